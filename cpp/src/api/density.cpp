// Density's values at points. Its probabilities and its uncertainty have their own files.
#include "lepski/density.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "api/state.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "field/field_queries.hpp"
#include "field/gaussian_tails.hpp"
#include "inference/dependence/batches.hpp"
#include "sample/statistics.hpp"

namespace lepski {
namespace {

// 8 GiB of values.
constexpr double max_grid_size = 1 << 30;

// No sample says anything of a higher one, and its powers of the frequency would overflow.
constexpr int max_derivative_order = 16;

/// The bandwidths at the nearest node, if the map covers the point.
const double* mapped_bandwidth(const BandwidthMap& map, const Basis& duals,
                               std::span<const double> point) {
  std::size_t node = 0;
  for (std::size_t j = 0; j < point.size(); ++j) {
    double index = 0.5;
    for (std::size_t k = 0; k < point.size(); ++k)
      index += duals[j][k] * (point[k] - map.lattice.origin[k]);
    if (!(index >= 0.0 && index < static_cast<double>(map.lattice.shape[j]))) return nullptr;
    node = node * map.lattice.shape[j] + static_cast<std::size_t>(index);
  }
  return &map.bandwidths[node * point.size()];
}

/// Whether the fit is a lattice's copy of the ordinary Gaussian estimate from the rows that it
/// holds.
bool is_tabulated_gaussian_sum(const Density& fit) {
  const Options& options = fit.options();
  const bool one_bandwidth_for_all_rows =
      options.rule == Rule::global || !options.bandwidth.empty();
  return one_bandwidth_for_all_rows && options.kernel == Kernel::gaussian() &&
         !fit.estimate().is_proper() && fit.dimension() <= max_lattice_dimension &&
         fit.estimate().bandwidth.size() == fit.dimension() && !fit.sample().groups.empty() &&
         !has_noise(fit.sample());
}

}  // namespace

Density::Density(Sample sample, Options options, Estimate estimate, Batches batches)
    : state_(std::make_shared<State>(std::move(sample), std::move(options), std::move(estimate),
                                     std::move(batches))) {}

const Density::State& state_of(const Density& density) { return *density.state_; }

std::size_t Density::dimension() const { return state_->dimension(); }
const Sample& Density::sample() const { return state_->sample; }
const Options& Density::options() const { return state_->options; }
const Estimate& Density::estimate() const { return state_->estimate; }
const Batches& Density::batches() const { return state_->batches; }

double Density::effective_rows() const {
  state_->require_rows("effective_rows");
  if (batches().samples.empty()) return effective_size(sample()) / state_->copies();
  return draws_in(batches());
}

std::uint64_t Density::rows() const {
  std::uint64_t total = 0;
  for (const Group& group : sample().groups) total += group.data.rows;
  return total;
}

std::vector<Atom> Density::atoms() const {
  return dimension() == 1 && !estimate().transformed.empty() ? column_atoms(0) : estimate().atoms;
}

std::vector<Atom> Density::column_atoms(std::size_t axis) const {
  if (axis >= dimension())
    refuse("axis ", axis, " is out of range for ", dimension(), " dimension(s)");
  // Not from the state's law, for which a named rule must first be projected.
  return (estimate().is_proper() ? state_->law().atoms_on(axis)
                                 : FittedLaw(estimate()).atoms_on(axis));
}

std::vector<double> Density::pdf(std::span<const double> points) const {
  state_->count(points);
  if (estimate().is_proper()) return state_->law().values(points);
  std::vector<double> result = state_->surface_values().values(points);
  state_->add_direct_sum(estimate().surface, points, result);
  return result;
}

std::vector<double> Density::pdf_grid(std::span<const std::vector<double>> axes) const {
  if (axes.size() != dimension()) {
    refuse("pdf_grid needs one array for each of the ", dimension(), " axes; got ", axes.size());
  }
  double size = 1.0;
  for (const std::vector<double>& axis : axes) size *= static_cast<double>(axis.size());
  if (size > max_grid_size) {
    refuse("the grid has more than 2^30 points; use shorter axes, or a marginal");
  }
  if (estimate().is_proper()) return state_->law().grid(axes);
  std::vector<double> result = state_->surface_values().grid(axes);
  const Surface& surface = estimate().surface;
  constexpr std::size_t block = 1 << 18;
  for (std::size_t begin = 0; surface.direct && begin < result.size(); begin += block) {
    const std::size_t end = std::min(begin + block, result.size());
    state_->add_direct_sum(surface, grid_points(axes, begin, end),
                           std::span(result).subspan(begin, end - begin));
  }
  return result;
}

std::vector<double> Density::logpdf(std::span<const double> points) const {
  state_->count(points);
  std::vector<double> logs = state_->law().log_values(points);
  if (is_tabulated_gaussian_sum(*this))
    sum_gaussian_tails(sample(), estimate().bandwidth, options().bounds, points, logs);
  return logs;
}

std::vector<double> Density::derivative(std::span<const double> points,
                                        std::span<const int> order) const {
  state_->count(points);
  if (order.size() != dimension() || std::ranges::min(order) < 0) {
    refuse("order must be a non-negative integer for each of the ", dimension(), " axes");
  }
  if (std::reduce(order.begin(), order.end(), 0.0) > max_derivative_order) {
    refuse("order must add up to at most ", max_derivative_order, " over the axes");
  }
  if (std::ranges::max(order) == 0) return pdf(points);
  state_->require_rows("derivative");
  const Surface& surface = state_->derivative({order.begin(), order.end()});
  std::vector<double> result = values(surface.field, points);
  state_->add_direct_sum(surface, points, result);
  return result;
}

Selection Density::selection_at(std::span<const double> point) const {
  if (point.size() != dimension() ||
      !std::ranges::all_of(point, [](double x) { return std::isfinite(x); })) {
    refuse("selection_at takes one finite point");
  }
  const Surface& surface = estimate().surface;
  const bool afresh = surface.direct && !surface.direct->local.candidates.empty();
  return afresh ? surface.direct->selection_at(point) : estimate().selection;
}

const std::vector<BandwidthMap>& Density::local_bandwidths() const {
  return state_->local_bandwidths();
}

std::vector<double> Density::bandwidth_at(std::span<const double> points) const {
  const std::size_t count = state_->count(points);
  const Estimate& fit = estimate();
  const bool direct = fit.surface.direct && !fit.surface.direct->local.candidates.empty();
  const Field& field = fit.is_proper() ? fit.density : fit.surface.field;
  std::vector<double> finite(points.begin(), points.end());
  for (std::size_t k = 0; k < finite.size(); ++k) {
    constexpr double far = 1e150;
    const double x = wrapped(finite[k], bounds_on(field, k % dimension()));
    finite[k] = std::isnan(x) ? 0.0 : std::clamp(x, -far, far);
  }
  std::vector<double> slopes(finite.size(), 1.0);
  const LawTerm* term = state_->mapped_term();
  for (std::size_t k = 0; k < finite.size() && term != nullptr; ++k) {
    const Transform::Image image = term->transform(k % dimension())(finite[k]);
    finite[k] = image.value;
    slopes[k] = image.slope;
  }
  std::vector<double> result = direct ? fit.surface.direct->bandwidths_at(finite) : finite;
  const std::vector<BandwidthMap>& maps = state_->local_bandwidths();
  std::vector<Basis> duals;
  duals.reserve(maps.size());
  for (const BandwidthMap& map : maps) duals.push_back(map.lattice.duals());
  for (std::size_t start = 0; start < count * dimension(); start += dimension()) {
    const auto target = std::span(result).subspan(start, dimension());
    const double* found = nullptr;
    for (std::size_t m = 0; m < duals.size() && found == nullptr; ++m) {
      found = mapped_bandwidth(maps[m], duals[m], std::span(finite).subspan(start, dimension()));
    }
    const bool mapped = found != nullptr;
    if (!mapped && !direct && !fit.bandwidth.empty()) found = fit.bandwidth.data();
    if (found != nullptr) std::copy_n(found, dimension(), target.begin());
    for (std::size_t j = 0; j < dimension() && mapped; ++j) {
      const bool flat = !(slopes[start + j] > 0.0) && !fit.bandwidth.empty();
      target[j] = flat ? fit.bandwidth[j] : target[j] / slopes[start + j];
    }
    if ((found == nullptr && !direct) ||
        std::ranges::any_of(points.subspan(start, dimension()),
                            [](double x) { return std::isnan(x); })) {
      std::ranges::fill(target, std::numeric_limits<double>::quiet_NaN());
    }
  }
  return result;
}

}  // namespace lepski
