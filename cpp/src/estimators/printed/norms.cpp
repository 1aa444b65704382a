#include "estimators/printed/norms.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <utility>

#include "estimators/direct/probes.hpp"
#include "field/direct/summation.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/observed.hpp"
#include "select/lp_norm.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline printed {
namespace {

// Small problems are refined up to the first size. Past the second, integrals are sampled.
constexpr double ample_cells = 0x1p16;
constexpr double most_cells = 0x1p23;
constexpr std::size_t probe_count = 4096;

// Shortens the gaps between rows on one axis to `gap`, and returns the range that is left. Kernels
// do not reach across such a gap, so no norm changes, and outliers cost few cells.
double close_gaps(WeightedPoints& data, std::size_t axis, double gap) {
  const double range = data.upper[axis] - data.lower[axis];
  if (range < 4 * gap) return range;
  std::vector<std::pair<double, std::size_t>> sorted;
  sorted.reserve(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) sorted.emplace_back(data.point(i)[axis], i);
  std::ranges::sort(sorted);
  double place = 0.0;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    if (k > 0) place += std::min(sorted[k].first - sorted[k - 1].first, gap);
    data.points[sorted[k].second * data.dimension + axis] = place;
  }
  data.lower[axis] = 0.0;
  return data.upper[axis] = place;
}

// The spectrum of the rows on a lattice that resolves eta and leaves room for `widest`.
std::optional<Observed> observe_whole(const DirectSum& sum, std::span<const double> eta,
                                      std::span<const double> widest, double p) {
  const std::size_t dimension = eta.size();
  if (dimension > max_lattice_dimension) return std::nullopt;
  // Squared kernels, which p > 2 needs, reach twice the frequency.
  const double spacing = std::numbers::pi / sum.kernel.cutoff(1e-3) / (p > 2 ? 2.0 : 1.25);
  const double reach = 1.5 * sum.kernel.reach(1e-3);
  Sample sample = sum.sample;
  WeightedPoints& data = sample.groups.front().data;
  Coordinates ranges{};
  double cells = 1.0;
  for (std::size_t j = 0; j < dimension; ++j) {
    ranges[j] = close_gaps(data, j, 2 * reach * widest[j]);
    cells *= (ranges[j] + reach * widest[j]) / (spacing * eta[j]);
  }
  if (!(cells <= most_cells)) return std::nullopt;

  const double spare = std::pow(ample_cells / cells, 1 / static_cast<double>(dimension));
  const double refinement = std::clamp(spare, 1.0, 8.0);
  const double room = std::clamp(spare / refinement, 1.0, 8.0);
  Lattice lattice;
  lattice.dimension = dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    lattice.origin[j] = data.lower[j];
    lattice.steps[j][j] = spacing * eta[j] / refinement;
    const double length = ranges[j] + room * reach * widest[j];
    lattice.shape[j] = fast_length(static_cast<std::size_t>(length / lattice.steps[j][j]) + 1);
  }
  return observe(sample, lattice);
}

class LatticeNorms final : public Norms {
 public:
  LatticeNorms(Observed observed, const DirectSum& sum, std::span<const double> eta, double p)
      : observed_(std::move(observed)), kernel_(sum.kernel), own_(filters(eta)), p_(p) {}

  double estimate() override { return norm(on_nodes(filtered(observed_.spectrum, own_))); }

  double deviation() override {
    AxisFactors squares;
    for (std::size_t j = 0; j < observed_.lattice.dimension; ++j) squares[j] = squared_filter(j);
    std::vector<double> values = on_nodes(filtered(observed_.spectrum, squares));
    // The lattice's values are masses, and this root is of a squared mass.
    for (double& value : values) value = std::sqrt(std::max(value, 0.0) / observed_.size);
    return norm(values);
  }

  double distance(std::span<const double> h) override {
    if (smoothed_.empty()) smoothed_ = filtered(observed_.spectrum, own_);
    Spectrum difference = filtered(smoothed_, filters(h));
    std::ranges::transform(difference, smoothed_, difference.begin(), std::minus());
    return norm(on_nodes(std::move(difference)));
  }

  [[nodiscard]] bool sampled() const override { return false; }

 private:
  [[nodiscard]] AxisFactors filters(std::span<const double> bandwidth) const {
    return kernel_factors(observed_.lattice, kernel_, bandwidth);
  }

  [[nodiscard]] std::vector<double> squared_filter(std::size_t axis) const {
    Lattice line;
    const std::size_t nodes = line.shape[0] = observed_.lattice.shape[axis];
    const auto half = std::span(own_[axis]).first(nodes / 2 + 1);
    std::vector<double> values = inverse_fft(line, {half.begin(), half.end()});
    for (double& value : values) value *= value;
    const Spectrum spectrum = forward_fft(line, values);
    std::vector<double> filter(own_[axis].size());
    for (std::size_t k = 0; k < filter.size(); ++k)
      filter[k] = spectrum[std::min(k, nodes - k)].real();
    return filter;
  }

  [[nodiscard]] Spectrum filtered(Spectrum spectrum, const AxisFactors& factors) const {
    multiply_separable(spectrum, half_shape(observed_.lattice), factors);
    return spectrum;
  }

  [[nodiscard]] std::vector<double> on_nodes(Spectrum spectrum) const {
    return inverse_fft(observed_.lattice, std::move(spectrum));
  }

  [[nodiscard]] double norm(std::span<const double> masses) const {
    return lp_norm(masses, {}, p_) * std::pow(observed_.lattice.cell_volume(), 1 / p_ - 1);
  }

  Observed observed_;
  Kernel kernel_;
  AxisFactors own_;
  double p_;
  Spectrum smoothed_;
};

class SampledNorms final : public Norms {
 public:
  SampledNorms(const DirectSum& sum, std::span<const double> eta, std::span<const double> widest,
               double p)
      : eta_(eta.begin(), eta.end()), p_(p), summation_(sum, probe_count) {
    // The core of a kernel, its wings, and the wings of the widest auxiliary kernel.
    const double core = gaussian_equivalent(sum.kernel);
    std::vector<std::vector<double>> widths(4, eta_);
    for (std::size_t j = 0; j < eta.size(); ++j) {
      widths[0][j] *= core / std::sqrt(std::min(p, 4.0));
      widths[1][j] *= 1.5 * core;
      widths[2][j] *= 3 * core;
      widths[3][j] = 2 * core * widest[j];
    }
    probes_ = draw_probes(sum.sample, widths, {}, probe_count);
    own_ = summation_.at(summation_.smoother(eta), probes_.points);
  }

  double estimate() override { return probes_.norm(own_.values, p_); }

  double deviation() override { return std::sqrt(probes_.norm(own_.variances, p_ / 2)); }

  double distance(std::span<const double> h) override {
    std::vector<double> values = summation_.at(summation_.smoother(h, eta_), probes_.points).values;
    std::ranges::transform(values, own_.values, values.begin(), std::minus());
    return probes_.norm(values, p_);
  }

  [[nodiscard]] bool sampled() const override { return true; }

 private:
  std::vector<double> eta_;
  double p_;
  Summation summation_;
  Probes probes_;
  Summation::Sums own_;
};

}  // namespace

std::unique_ptr<Norms> make_norms(const DirectSum& sum, std::span<const double> eta,
                                  std::span<const double> widest, double p) {
  if (std::optional<Observed> observed = observe_whole(sum, eta, widest, p)) {
    return std::make_unique<LatticeNorms>(std::move(*observed), sum, eta, p);
  }
  return std::make_unique<SampledNorms>(sum, eta, widest, p);
}

}  // namespace lepski::inline printed
