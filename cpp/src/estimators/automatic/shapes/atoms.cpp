#include "estimators/automatic/shapes/atoms.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "estimators/automatic/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline automatic {
namespace {

/// A distinct point: one of its places in the point set, and the rows and weight that it holds.
struct Tie {
  std::size_t place = 0;
  double rows = 0.0, weight = 0.0;
};

std::vector<Tie> distinct_points(const WeightedPoints& data) {
  const std::size_t slots = std::bit_ceil(2 * data.size());
  std::vector<std::uint32_t> table(slots);
  std::vector<Tie> ties;
  ties.reserve(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    std::uint64_t hash = 0;
    for (const double value : data.point(i)) {
      // Adding zero makes -0 and 0 one value.
      hash ^= std::bit_cast<std::uint64_t>(value + 0.0);
      hash = (hash ^ (hash >> 32U)) * 0x9e3779b97f4a7c15U;
    }
    std::size_t slot = (hash >> 32U) & (slots - 1);
    while (table[slot] != 0 &&
           !std::ranges::equal(data.point(ties[table[slot] - 1].place), data.point(i))) {
      slot = (slot + 1) & (slots - 1);
    }
    if (table[slot] == 0) {
      ties.push_back({.place = i});
      table[slot] = static_cast<std::uint32_t>(ties.size());
    }
    Tie& tie = ties[table[slot] - 1];
    tie.rows += effective_rows(data, i);
    tie.weight += data.weights[i];
  }
  return ties;
}

/// The most rows on any of a point's nearest neighbours, or on any other within a comb's period.
double busiest_neighbour(const WeightedPoints& data, const std::vector<Tie>& ties, const Tie& tie,
                         const Moments& spread, const Rounding& rounding) {
  std::vector<std::pair<double, double>> others;
  double busiest = 0.0;
  for (const Tie& other : ties) {
    if (other.place == tie.place) continue;
    double distance = 0.0;
    bool within_period = true;
    for (std::size_t j = 0; j < data.dimension; ++j) {
      const double gap = std::abs(data.point(other.place)[j] - data.point(tie.place)[j]);
      distance += gap * gap / spread.covariance(j, j);
      within_period = within_period && gap <= 1.5 * rounding.resolution[j];
    }
    if (within_period) busiest = std::max(busiest, other.rows);
    others.emplace_back(distance, other.rows);
  }
  const std::size_t nearest = std::min(others.size(), 4 * data.dimension);
  std::ranges::partial_sort(others, others.begin() + static_cast<std::ptrdiff_t>(nearest));
  for (std::size_t k = 0; k < nearest; ++k) busiest = std::max(busiest, others[k].second);
  return busiest;
}

/// A merged point's repeats can be told from its other rows only by comparing it with its
/// neighbours.
void mark_heaps(WeightedPoints& data) {
  std::vector<std::size_t> order(data.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (!std::ranges::is_sorted(data.points))
    std::ranges::sort(order, {}, [&](std::size_t i) { return data.points[i]; });
  std::vector<Tally> values(order.size());
  std::ranges::transform(order, values.begin(), [&](std::size_t i) {
    return Tally{data.points[i], effective_rows(data, i)};
  });
  const std::vector<double> heaped = heaped_rows(values);
  for (std::size_t k = 0; k < order.size(); ++k) {
    data.squared_weights[order[k]] +=
        std::pow(data.weights[order[k]] * heaped[k] / values[k].rows, 2);
  }
}

}  // namespace

std::vector<Atom> extract_atoms(Sample& sample) {
  if (has_noise(sample) || sample.groups.size() > 1) return {};
  const WeightedPoints& data = sample.groups.front().data;
  const double least_rows =
      std::max(tuning::least_atom_count, tuning::least_atom_share * static_cast<double>(data.rows));
  const std::vector<Tie> ties = distinct_points(data);
  if (std::ranges::max(ties, {}, &Tie::rows).rows < least_rows) return {};

  const Moments spread = moments(data);
  const Rounding rounding = find_rounding(sample);
  const double total = total_weight(data);
  std::vector<Atom> atoms;
  for (const Tie& tie : ties) {
    if (tie.rows < least_rows ||
        tie.rows < tuning::atom_prominence * busiest_neighbour(data, ties, tie, spread, rounding))
      continue;
    const std::span<const double> point = data.point(tie.place);
    atoms.push_back({.point = {point.begin(), point.end()}, .share = tie.weight / total});
  }
  if (atoms.empty()) return atoms;
  std::ranges::sort(atoms, {}, &Atom::point);
  sample = reweighted(sample, [&](std::span<const double> point) {
    const auto holds = [&](const Atom& atom) { return std::ranges::equal(atom.point, point); };
    return std::ranges::any_of(atoms, holds) ? 0.0 : 1.0;
  });
  return atoms;
}

void merge_repeats(WeightedPoints& data) {
  if (!data.cell.empty()) {
    if (data.dimension == 1) mark_heaps(data);
    return;
  }
  const std::vector<Tie> ties = distinct_points(data);
  for (std::size_t i = 0; i < ties.size(); ++i) {
    for (std::size_t j = 0; j < data.dimension; ++j)
      data.points[i * data.dimension + j] = data.point(ties[i].place)[j];
    data.weights[i] = ties[i].weight;
    data.squared_weights[i] = ties[i].weight * ties[i].weight;
  }
  data.rows = ties.size();
  data.extents.clear();
  data.points.resize(ties.size() * data.dimension);
  data.weights.resize(ties.size());
  data.squared_weights.resize(ties.size());
}

}  // namespace lepski::inline automatic
