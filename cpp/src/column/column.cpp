#include "column/column.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "column/constants.hpp"
#include "column/spikes.hpp"
#include "column/tally.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline column {
namespace {

double rows_in(std::span<const Tie> ties) {
  return std::transform_reduce(ties.begin(), ties.end(), 0.0, std::plus{},
                               [](const Tie& tie) { return tie.rows; });
}

/// The quartile range, with no value counting for more than a twentieth of the rows.
double spread_of(std::span<const Tie> ties) {
  const double most = std::max(1.0, 0.05 * rows_in(ties));
  double total = 0.0;
  for (const Tie& tie : ties) total += std::min(tie.rows, most);
  Bounds middle{ties.front().value, ties.front().value};
  double below = 0.0;
  for (const Tie& tie : ties) {
    if (below < 0.2499 * total) middle.lower = tie.value;
    if (below < 0.7499 * total) middle.upper = tie.value;
    below += std::min(tie.rows, most);
  }
  return middle.upper > middle.lower ? middle.upper - middle.lower
                                     : ties.back().value - ties.front().value;
}

double step_of(std::span<const Tie> ties) {
  std::vector<Tally> values;
  for (const Tie& tie : ties) values.push_back({tie.value, tie.rows});
  return grid_step(values);
}

/// Unequal weights and dependence make rows worth less, but no less tied, so each counts `scale`
/// times its worth.
bool is_discrete(std::vector<Tie> ties, double step, double scale) {
  for (Tie& tie : ties) tie.rows *= scale;
  const double commonest = std::ranges::max(ties, {}, &Tie::rows).rows;
  const double rest = rows_in(ties) - commonest;
  if (ties.size() <= 2) return commonest > 2.5 || ties.size() == 1;
  if (rest < 3.0 * static_cast<double>(ties.size()) - 1e-6) return false;
  // Off a grid, values that were seen once promise new ones (Good 1953).
  const auto once = std::ranges::count_if(ties, [](const Tie& tie) { return tie.rows < 1.5; });
  if (step == 0.0 && 2 * once >= std::ssize(ties)) return false;
  double squares = -commonest * commonest;
  for (const Tie& tie : ties) squares += tie.rows * tie.rows;
  // Counts start at zero, or just above it, and nothing lies between them.
  const double first = step > 0.0 ? ties.front().value / step : -1.0;
  const bool counts = first > -0.01 && first < 2.01 && std::abs(first - std::round(first)) < 0.01;
  if (rest * rest < (counts ? tuning::count_diversity : tuning::discrete_diversity) * squares)
    return true;
  return ties.size() <= (step == 0.0 ? tuning::few_uneven_levels : tuning::few_even_levels);
}

/// The rows of the second commonest among a value's nearest dozen. Heaps are no atoms, however they
/// stand out, but two atoms may lie side by side.
double busy_neighbour(std::span<const Tie> ties, std::size_t index) {
  std::vector<double> rows{0.0, 0.0};
  for (const std::size_t stride : {std::size_t{1}, SIZE_MAX}) {
    for (std::size_t i = index + stride, taken = 0; i < ties.size() && taken < 6; i += stride) {
      if (ties[i].rows == 0.0) continue;
      rows.push_back(ties[i].rows);
      ++taken;
    }
  }
  std::ranges::sort(rows, std::greater{});
  return rows[1];
}

/// A value on the grid that the larger spikes lie on, and its step; 0 if there is none.
std::pair<double, double> heap_grid(std::vector<Tie> spikes) {
  if (spikes.size() < 4) return {};
  std::ranges::stable_sort(spikes, std::greater{}, &Tie::rows);
  const Tie largest = spikes[0];
  std::erase_if(spikes,
                [least = 0.2001 * spikes[3].rows](const Tie& spike) { return spike.rows < least; });
  std::ranges::sort(spikes, {}, &Tie::value);
  const double step = step_of(spikes);
  return {largest.value, step > 1.5 * largest.width() ? step : 0.0};
}

/// Sorts the rows into atoms and layers. The first layer has the values as recorded, and each
/// further one the heaps that stood out of the layer before.
class Layers {
 public:
  /// `band` is the half-width of Kolmogorov's, as a weight.
  Layers(std::vector<Tie> ties, const Bounds& support, double band, std::span<const double> known)
      : support_(support),
        band_(band),
        widest_heap_(tuning::widest_heap * spread_of(ties)),
        least_atom_rows_(
            std::max(tuning::least_atom_rows, tuning::least_atom_share * rows_in(ties)) - 1e-6),
        least_floor_rows_(std::min(tuning::zero_floor_ratio * least_atom_rows_,
                                   std::max(tuning::zero_floor_share * rows_in(ties), 2.5))) {
    for (Tie& tie : ties) {
      if (tie.weight > 0.0 && std::ranges::binary_search(known, tie.value))
        atoms.push_back(tie.split_off(1.0));
    }
    while (!ties.empty()) {
      for (Tie& tie : ties) {
        tie.lower = std::max(tie.lower, support_.lower);
        tie.upper = std::min(tie.upper, support_.upper);
      }
      // Such as even numbers, fives, tens and hundreds.
      constexpr std::size_t most_layers = 5;
      std::vector<Tie> heaps =
          layers.size() + 1 < most_layers ? take_heaps(ties) : std::vector<Tie>();
      const double own = dispersion_of(ties);
      if (layers.empty()) dispersion = own;
      settle(ties, own);
      layers.push_back(std::exchange(ties, std::move(heaps)));
    }
  }

  std::vector<std::vector<Tie>> layers;
  std::vector<Tie> atoms;
  double dispersion = 1.0;

 private:
  std::vector<Tie> take_heaps(std::vector<Tie>& ties) const {
    std::vector<Tie> spikes;
    std::vector<std::pair<std::size_t, double>> sources;
    // A spike at an end is a floor or a cap.
    for (std::size_t i = 1; i + 1 < ties.size(); ++i) {
      if (ties[i].rows < 2.0) continue;
      const Expectation expected = expected_rows(ties, i);
      if (!is_spike(ties[i].rows, expected)) continue;
      sources.emplace_back(i, 1.0 - expected.usual / ties[i].rows);
      spikes.push_back(Tie(ties[i]).split_off(sources.back().second));
    }
    const auto [origin, step] = heap_grid(spikes);
    const bool even = step > 0.0 && step <= widest_heap_;
    lay_by_gaps(spikes);
    std::vector<Tie> heaps;
    for (std::size_t k = 0; k < spikes.size(); ++k) {
      const bool heap = even ? std::abs(std::remainder(spikes[k].value - origin, step)) < 0.1 * step
                             : spikes[k].rounded && spikes[k].width() <= widest_heap_;
      if (!heap) continue;
      ties[sources[k].first].split_off(sources[k].second);
      heaps.push_back(spikes[k]);
    }
    if (even) lay_on_grid(heaps, step);
    return heaps;
  }

  /// Takes out the atoms, and sets the variance of what remains.
  void settle(std::vector<Tie>& ties, double own_dispersion) {
    const std::vector<Tie> given = ties;
    for (std::size_t i = 0; i < ties.size(); ++i) {
      Tie& tie = ties[i];
      if (tie.rows < 1.5) continue;
      const Expectation expected = expected_rows(given, i);
      const bool end = layers.empty() && (i == 0 || i + 1 == ties.size());
      const bool spike = is_spike(tie.rows, expected, own_dispersion);
      const double prominence =
          end && tie.rounded ? tuning::end_atom_prominence : tuning::atom_prominence;
      // A floor or a cap is no heap, whatever lies near it.
      const bool plain = tie.rounded && end;
      const double usual =
          spike && !plain ? std::max(expected.most, busy_neighbour(given, i)) : expected.most;
      // Among merged cells, only a value that many rows share has no width.
      // Half the cell of a common zero would be negative values, which no row has.
      const bool floor = end && i == 0 && tie.value == 0.0 && ties.size() > 1 &&
                         tie.rows > std::max(given[1].rows, least_floor_rows_);
      const bool stands_out = (spike && tie.rows > prominence * usual) || tie.width() == 0.0;
      // The curve keeps its own share of a cell inside a grid, or it would have a notch.
      const double excess = tie.rounded && !end ? 1.0 - expected.usual / tie.rows : 1.0;
      if (floor || (stands_out && tie.rows >= least_atom_rows_)) {
        atoms.push_back(tie.split_off(excess));
        tie.squared_weight *= own_dispersion;
        continue;
      }
      const double copies = spike && !end ? std::max(excess * excess * tie.rows, 1.0) : 1.0;
      const double factor =
          tie.rounded ? std::min(std::max(own_dispersion, copies), tie.rows) : tie.rows;

      // No curve passes within the band of a jump this large that rounding does not explain.
      if (std::sqrt(factor * tie.squared_weight) > tuning::heavy_tie * band_ &&
          tie.rows >= least_atom_rows_) {
        atoms.push_back(tie.split_off(factor > own_dispersion ? excess : 1.0));
        tie.squared_weight *= own_dispersion;
      } else {
        tie.squared_weight *= factor;
      }
    }
  }

  Bounds support_;
  double band_, widest_heap_, least_atom_rows_, least_floor_rows_;
};

double heap_width_of(const Layers& sorted) {
  std::vector<Tie> heaps;
  for (const std::vector<Tie>& layer : std::span(sorted.layers).subspan(1))
    heaps.insert(heaps.end(), layer.begin(), layer.end());
  double wanted = tuning::heaped_share * (rows_in(sorted.layers.front()) + rows_in(heaps));
  std::ranges::stable_sort(heaps, std::greater{}, &Tie::width);
  for (const Tie& heap : heaps) {
    wanted -= heap.rows;
    if (wanted < 0.0) return heap.width();
  }
  return 0.0;
}

/// Cuts a cell with many rows into slices that lean towards its fuller neighbour, by the slope of
/// van Leer's limiter. Flat cells would make a staircase, whose steps so many rows would prove.
void add_slices(std::span<const Tie> ties, std::size_t index, std::vector<Tie>& slices) {
  const Tie& tie = ties[index];
  const auto density = [&](std::size_t i) { return ties[i].weight / ties[i].width(); };
  const bool before = adjoins_next(ties, index - 1);
  const bool after = adjoins_next(ties, index);
  const double rise = before ? density(index) - density(index - 1) : 0.0;
  const double next = after ? density(index + 1) - density(index) : 0.0;
  double slope = rise * next > 0.0 ? 2.0 * rise * next / (rise + next) : 0.0;
  if (before != after) slope = rise + next;
  const int count = static_cast<int>(std::clamp(0.7 * std::sqrt(tie.rows), 1.0, 8.0));
  const double width = tie.width() / count;
  for (int k = 0; k < count; ++k) {
    const double place = (k + 0.5) / count - 0.5;
    const double lean = count > 1 ? std::clamp(slope / density(index), -2.0, 2.0) : 0.0;
    Tie& slice = slices.emplace_back(Tie(tie).split_off((1.0 + lean * place) / count));
    slice.lower = tie.lower + k * width;
    slice.upper = slice.lower + width;
    slice.value = slice.lower + 0.5 * width;
  }
}

WeightedPoints points_of(const Layers& sorted, const WeightedPoints& column, bool merged) {
  std::vector<Tie> slices;
  for (const std::vector<Tie>& layer : sorted.layers) {
    const bool as_they_are = merged && &layer == sorted.layers.data();
    const auto earlier = std::ssize(slices);
    for (std::size_t i = 0; i < layer.size(); ++i) {
      if (!(layer[i].weight > 0.0)) continue;
      if (layer[i].rounded && !as_they_are && layer[i].width() > 0.0) {
        add_slices(layer, i, slices);
      } else {
        slices.push_back(layer[i]);
      }
    }
    std::ranges::inplace_merge(slices, slices.begin() + earlier, {}, &Tie::value);
  }
  WeightedPoints points;
  if (slices.empty()) return points;
  points.lower = {slices.front().value};
  points.upper = {slices.back().value};
  if (merged) points.cell = column.cell;
  for (const Tie& slice : slices) {
    const double half = std::min(slice.value - slice.lower, slice.upper - slice.value);
    points.points.push_back(slice.value);
    points.weights.push_back(slice.weight);
    points.squared_weights.push_back(slice.squared_weight);
    points.extents.push_back(2.0 * half);
    points.lower[0] = std::min(points.lower[0], slice.value - half);
    points.upper[0] = std::max(points.upper[0], slice.value + half);
  }
  points.rows = std::max<std::uint64_t>(slices.size(), std::llround(rows_in(slices)));
  return points;
}

/// By how much the variance of the `continuous` rows exceeds that of as many independent ones.
double copies_in(const WeightedPoints& continuous, const WeightedPoints& column) {
  const auto variance = [](const WeightedPoints& points) {
    return std::reduce(points.squared_weights.begin(), points.squared_weights.end()) /
           total_weight(points);
  };
  return continuous.size() == 0 ? 1.0 : std::max(1.0, variance(continuous) / variance(column));
}

}  // namespace

Column::Column(const WeightedPoints& column, const Bounds& bounds, const ColumnAtoms& known)
    : band(std::max(tuning::kolmogorov_quantile / std::sqrt(effective_size(column)),
                    tuning::narrowest_band)) {
  std::vector<Tie> ties = ties_of(column);
  const bool merged = std::ranges::any_of(ties, &Tie::rounded);
  for (const Tie& tie : ties) values.push_back({.value = tie.value, .weight = tie.weight});
  // What is left of a larger column still has that one's number of rows.
  const double worth = rows_in(ties);
  const double rows = known.width > 0.0 ? worth : std::max(worth, static_cast<double>(column.rows));
  // A few ties show no grid, and treating them as copies costs next to nothing.
  const bool tied = !merged && rows > 1.05 * static_cast<double>(ties.size());
  if (tied && ties.size() > 1) step = step_of(ties);
  // A finer step would make each zero of a wide table outweigh any outlier in its row.
  atoms.width = std::max(step, 0.01 * spread_of(ties));

  std::vector<Tie> found;
  atoms.discrete = known.discrete || (tied && is_discrete(ties, step, rows / worth));
  if (!atoms.discrete) {
    std::vector<Tie> cells = ties;
    if (step > 0.0) {
      lay_on_grid(cells, step);
    } else if (!merged) {
      lay_by_gaps(cells);
    }
    for (auto value = values.begin(); const Tie& tie : cells) {
      if (!(tie.weight > 0.0)) continue;
      while (value->value < tie.value) ++value;
      value->copied = !tie.rounded;
      value->exact = merged || tie.width() == 0.0;
    }
    const Bounds range{cells.front().lower, cells.back().upper};
    Layers layers(std::move(cells), bounds.periodic ? range : intersection(range, bounds),
                  band * total_weight(column), known.values);
    continuous = points_of(layers, column, merged);
    dispersion = layers.dispersion;
    heap_width = heap_width_of(layers);
    copies = step > 0.0 || merged ? dispersion : copies_in(continuous, column);
    found = std::move(layers.atoms);
    // Heaps that are spread push the other rows aside.
    for (Value& value : values) value.exact = value.exact && layers.layers.size() == 1;
    atoms.discrete = continuous.size() == 0 || (tied && 2 * found.size() > ties.size());
  }
  if (atoms.discrete) {
    if (step > 0.0) atoms.width = step;
    for (std::size_t i = 1; i < ties.size() && step == 0.0; ++i) {
      const double gap = ties[i].value - ties[i - 1].value;
      atoms.width = i == 1 ? gap : std::min(atoms.width, gap);
    }
    found = std::move(ties);
    continuous = {};
    heap_width = 0.0;
    dispersion = copies = 1.0;
    for (Value& value : values) value.exact = false;
  }
  if (known.width > 0.0) atoms.width = known.width;
  for (const Tie& atom : found)
    std::ranges::lower_bound(values, atom.value, {}, &Value::value)->atom_weight += atom.weight;
  double below = 0.0;
  for (Value& value : values) {
    value.below = std::exchange(below, below + value.weight - value.atom_weight);
    if (value.atom_weight == 0.0) continue;
    value.copied = false;
    atoms.values.push_back(value.value);
    atom_weights.push_back(value.atom_weight);
  }
  untied = atoms.values.empty() && std::ranges::all_of(values, &Value::exact);
  cumulative_.resize(continuous.size());
  std::partial_sum(continuous.weights.begin(), continuous.weights.end(), cumulative_.begin());
}

const Column::Value& Column::nearest(double x) const {
  const auto after =
      std::ranges::lower_bound(values.begin(), values.end() - 1, x, {}, &Value::value);
  const bool back = after != values.begin() && x - std::prev(after)->value < after->value - x;
  return back ? *std::prev(after) : *after;
}

double Column::quantile(double weight) const {
  const auto k = static_cast<std::size_t>(
      std::lower_bound(cumulative_.begin(), cumulative_.end() - 1, weight) - cumulative_.begin());
  const double past = std::clamp((cumulative_[k] - weight) / continuous.weights[k], 0.0, 1.0);
  return continuous.points[k] + (0.5 - past) * continuous.extents[k];
}

}  // namespace lepski::inline column
