#include "inference/cell_axis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/bounds.hpp"
#include "base/median.hpp"
#include "field/box.hpp"
#include "field/normal_axis.hpp"
#include "inference/constants.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The `cells + 1` points that cut the knots' range into parts of equal total length.
std::vector<double> equal_parts(std::span<const double> knots, std::span<const double> lengths,
                                std::size_t cells) {
  const double part = std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(cells);
  std::vector<double> edges{knots.front()};
  double before = 0.0;
  for (std::size_t i = 0; i < lengths.size(); before += lengths[i++]) {
    const auto wanted = [&] { return part * static_cast<double>(edges.size()) - before; };
    while (edges.size() < cells && wanted() < lengths[i])
      edges.push_back(std::lerp(knots[i], knots[i + 1], wanted() / lengths[i]));
  }
  edges.resize(cells + 1, knots.back());
  return edges;
}

std::vector<double> steps_of(std::span<const double> values) {
  std::vector<double> steps(values.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i)
    steps[i] = std::max(values[i + 1] - values[i], 0.0);
  return steps;
}

}  // namespace

CellAxis::CellAxis(const FittedLaw& law, const NoiseProfile& noise, std::size_t dimension)
    : stabilised(noise.varies()), bounds(law.bounds()[0]) {
  const std::size_t cells = tuning::cells[dimension - 1];
  last = cells;
  if (bounds.periodic) {
    edges = equal_parts({{bounds.lower, bounds.upper}}, {{1.0}}, cells);
    unit = width(0);
    return;
  }
  const double reach = tuning::farthest_score[dimension - 1];
  const double score_step = 2.0 * reach / tuning::quantile_knots;
  std::vector<double> below;
  std::vector<double> knots;
  for (int i = 0; i <= tuning::quantile_knots; ++i) {
    below.push_back(normal_mass(-infinity, i * score_step - reach));
    knots.push_back(law.quantile(below.back()));
  }
  const std::vector<double> masses = steps_of(below);
  std::vector<double> gaps = steps_of(knots);
  std::vector<double> lengths(gaps.size()), between(gaps.size());
  // The mass strictly between two knots leaves out an atom at either. The trace keeps the levels of
  // a discrete column apart.
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    between[i] = law.cdf(knots[i + 1] - 1e-3 * gaps[i]) - law.cdf(knots[i]);
    lengths[i] = std::sqrt(std::max(between[i], 1e-4 * masses[i]) * gaps[i]);
  }
  // A pole would fill one cell, and the filter that passed it would leave all the band ragged.
  const double least = tuning::least_cells_per_mass * std::reduce(lengths.begin(), lengths.end());
  for (std::size_t i = 0; i < gaps.size(); ++i)
    lengths[i] = std::max(lengths[i], least * between[i]);
  margin = cells / 8;
  edges = equal_parts(knots, lengths, cells - 2 * margin);
  const std::vector<double> widths = steps_of(edges);
  const double noise_width = noise.width();
  equal_cells = false;
  for (std::size_t k = 0; k < widths.size(); ++k)
    equal_cells |= noise_width * noise.stretch(edges[k]) > widths[k];
  if (!equal_cells) {
    // A law that is all one atom has no scale of its own.
    unit = median_of(widths) > 0.0 ? median_of(widths) : 1.0;
    edges.insert(edges.begin(), margin, edges.front());
    edges.insert(edges.end(), margin, edges.back());
    for (const Atom& level : law.is_discrete(0) ? law.atoms_on(0) : std::vector<Atom>())
      levels.push_back(level.point[0]);
    first = margin;
    last = cells - margin;
    return;
  }
  const auto central_gap = [&] {
    const auto central = std::span(gaps).subspan(2 * gaps.size() / 5, gaps.size() / 5);
    return median_of({central.begin(), central.end()});
  };
  if (stabilised) {
    const double central = central_gap();
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const double finest = tuning::finest_noise * std::min(gaps[i], central) / score_step;
      gaps[i] /=
          std::hypot(noise.stretch(std::midpoint(knots[i], knots[i + 1])), finest / noise_width);
    }
  }
  const double usual = tuning::longest_gap * (central_gap() + noise_width * score_step);
  // Outward from the median. The noise's reach past any dense stretch is kept at its true length.
  for (const std::ptrdiff_t way : {-1, 1}) {
    double spare = 0.0;
    for (auto at = std::ssize(gaps) / 2; at >= 0 && at < std::ssize(gaps); at += way) {
      const auto i = static_cast<std::size_t>(at);
      spare += usual + tuning::longest_gap * static_cast<double>(cells) * masses[i] * noise_width;
      lengths[i] = std::min(gaps[i], spare);
      spare = std::min(spare - lengths[i], tuning::noise_reach * noise_width);
    }
  }
  const double room =
      tuning::noise_reach * noise_width + std::reduce(lengths.begin(), lengths.end()) / 16.0;
  knots.insert(knots.begin(), knots.front() - room * noise.stretch(knots.front()));
  knots.push_back(knots.back() + room * noise.stretch(knots.back()));
  lengths.insert(lengths.begin(), room);
  lengths.push_back(room);
  margin = 0;
  edges = equal_parts(knots, lengths, cells);
  unit = std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(cells);
  if (bounds.lower > edges.front()) first = std::min(cell_of(bounds.lower) + 1, cells - 1);
  if (bounds.upper < edges.back()) last = std::max(cell_of(bounds.upper), first + 1);
}

std::size_t CellAxis::mirrored(std::size_t k) const {
  if (k < first) return std::min(2 * first - 1 - k, last - 1);
  return k < last ? k : last - 1 - std::min(k - last, last - 1 - first);
}

double CellAxis::width(std::size_t k) const {
  const std::size_t own = equal_cells ? k : mirrored(k);
  const double found = edges[own + 1] - edges[own];
  return found > 0.0 ? found : unit;
}

std::size_t CellAxis::cell_of(double x) const {
  const auto inner = std::span(edges).subspan(margin + 1, size() - 2 * margin - 1);
  return margin + static_cast<std::size_t>(std::ranges::lower_bound(inner, x) - inner.begin());
}

double CellAxis::position(double x) const {
  const double inside = std::clamp(x, edges.front(), edges.back());
  const std::size_t k = cell_of(inside);
  const double beyond = equal_cells ? (x - inside) / width(k) : 0.0;
  return static_cast<double>(k) - 0.5 + (inside - edges[k]) / width(k) + beyond;
}

std::vector<double> CellAxis::shares_in(const Bounds& side) const {
  std::vector<double> shares(size());
  // No mass lies past a bound, so whatever a filter puts there belongs inside.
  const auto end = [&](double x) {
    if (!levels.empty()) {
      // Halfway between two levels, an end cuts through the cell of neither.
      const auto next = std::ranges::upper_bound(levels, x);
      if (next == levels.begin()) return -infinity;
      x = next == levels.end() ? infinity : std::midpoint(*next, *std::prev(next));
    }
    if (x < bounds.lower || x < edges.front()) return -infinity;
    return x >= bounds.upper || x >= edges.back() ? infinity : position(x) + 0.5;
  };
  for (const Bounds& part : unwrapped(side, bounds)) {
    const double lower = end(part.lower);
    const double upper = end(std::max(part.lower, part.upper));
    for (std::size_t k = 0; k < size(); ++k) {
      const auto start = static_cast<double>(k);
      shares[k] += std::clamp(upper - start, 0.0, 1.0) - std::clamp(lower - start, 0.0, 1.0);
    }
  }
  return shares;
}

}  // namespace lepski::inline inference
