#include "estimators/automatic/imputation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/bounds.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/stack.hpp"
#include "field/section.hpp"
#include "mixture/deconvolution.hpp"
#include "mixture/noise_parts.hpp"
#include "mixture/partial_sum.hpp"
#include "sample/gaps.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"
#include "summary/summarise.hpp"

namespace lepski::inline automatic {
namespace {

/// So many neighbouring rows share a Latin hypercube, so that their draws' errors mostly cancel.
constexpr std::size_t stratum_rows = 32;
constexpr std::size_t rows_per_task = 64 * stratum_rows;

constexpr std::size_t drawn_noise_parts = 6;

/// The observed cells of a column are no fair sample of it, so they serve only to lay it out.
Axis axis_of(const Sample& sample, std::size_t j, const Bounds& bounds,
             const tuning::Refinement& constants) {
  std::vector<double> values, weights;
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (std::isnan(data.point(i)[j])) continue;
      values.push_back(data.point(i)[j]);
      weights.push_back(data.weights[i]);
    }
  }
  Rows rows(values);
  if (std::ranges::count(weights, 1.0) != std::ssize(weights)) rows.weights = weights;
  const bool noisy = noise_width(sample)[j] > 0.0;
  Axis axis(ColumnModel(summarise(rows), noisy && !bounds.periodic ? Bounds{} : bounds));
  axis.noisy = noisy;
  if (!noisy) axis.fit_alone(constants);
  return axis;
}

/// A value within the column's support, and on its grid or among its tied values if it has such.
double as_recorded(const ColumnModel& model, double x) {
  const Column& column = model.column;
  const auto [lower, upper, periodic] = model.support;
  // A Student tail, the more so on a tame scale, now and then draws a value that would set the
  // column's variance. Gaps may hide values past the observed range, but not by many times it.
  const double first = column.values.front().value, last = column.values.back().value;
  if (const double inner = std::clamp(x, first, last); !periodic && x != inner) {
    const double reach = 1.5 * (last - first);
    x = inner + reach * std::tanh((x - inner) / reach);
  }
  // Reflection puts no heap on a bound.
  x = periodic ? wrapped(x, model.support)
               : std::clamp(x < lower ? 2.0 * lower - x : (x > upper ? 2.0 * upper - x : x), lower,
                            upper);
  const Column::Value& nearest = column.nearest(x);
  if (column.atoms.discrete) return nearest.value;
  if (column.step > 0.0) {
    const double steps = std::round((x - nearest.value) / column.step);
    return std::clamp(nearest.value + steps * column.step, lower, upper);
  }
  const bool inside = x > first && x < last;
  return inside && !nearest.exact && nearest.atom_weight == 0.0 ? nearest.value : x;
}

/// The stacked forests' law of one group's rows, noise included.
class Imputer {
 public:
  Imputer(std::span<const Candidate> candidates, std::span<const Axis> axes,
          const NormalMixture& noise)
      : axes_(axes), latent_(axes.size()) {
    for (const auto& [scales, field] : candidates) {
      for (const StudentMixture& mixture : field.mixtures)
        levels_.push_back({&scales, {with_noise(mixture, noise), axes.size()}});
    }
  }

  /// There are three `uniforms` more than axes, and then one for each axis.
  void fill(std::span<double> row, std::span<const double> uniforms) {
    const Level& level = choose(row, uniforms.subspan(3 + row.size()), uniforms[0]);
    const std::vector<double> drawn = level.sum.draw(uniforms.subspan(1));
    for (std::size_t k = 0; k < drawn.size(); ++k) {
      const std::size_t j = level.sum.gaps()[k];
      row[j] = as_recorded(axes_[j].model, axes_[j].value_at((*level.scales)[j], drawn[k]));
    }
  }

 private:
  struct Level {
    const Scales* scales;
    PartialSum sum;
    double chance = 0.0;
  };

  /// Lays the row on a frame, and returns the log of the slopes. `places` serve its atoms.
  double place(std::span<const double> row, const Scales& scales, std::span<const double> places) {
    double log_slope = 0.0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      latent_[j] = row[j];
      if (std::isnan(row[j]) || scales[j] == AxisScale::own) continue;
      const bool atom = std::ranges::binary_search(axes_[j].model.column.atoms.values, row[j]);
      const auto [value, slope] = axes_[j].place(scales[j], row[j], atom ? places[j] : 0.0);
      latent_[j] = value;
      log_slope += std::log(std::max(slope, 1e-300));
    }
    return log_slope;
  }

  /// One level, by its share of the density of the observed cells.
  const Level& choose(std::span<const double> row, std::span<const double> places, double u) {
    const Scales* frame = nullptr;
    double log_slope = 0.0;
    for (Level& level : levels_) {
      if (level.scales != frame) log_slope = place(row, *(frame = level.scales), places);
      level.chance = log_slope + level.sum.condition(latent_);
    }
    const double top = std::ranges::max_element(levels_, {}, &Level::chance)->chance;
    double total = 0.0;
    for (Level& level : levels_) level.chance = total += std::exp(level.chance - top);
    return *std::ranges::lower_bound(levels_.begin(), levels_.end() - 1, u * total, {},
                                     &Level::chance);
  }

  std::span<const Axis> axes_;
  std::vector<Level> levels_;
  std::vector<double> latent_;
};

/// Row-major: `count` points, of which one lies in each of `count` equal slices of every axis.
std::vector<double> latin_hypercube(std::size_t count, std::size_t dimension, Random random) {
  std::vector<double> points(count * dimension);
  std::vector<double> slices(count);
  std::iota(slices.begin(), slices.end(), 0.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    random.shuffle(slices);
    for (std::size_t i = 0; i < count; ++i)
      points[i * dimension + j] = (slices[i] + random.uniform()) / static_cast<double>(count);
  }
  return points;
}

/// The rows with gaps, by their pattern and then by their values.
std::vector<std::size_t> incomplete_rows(const WeightedPoints& data) {
  std::vector<std::size_t> rows;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (has_gaps(data.point(i))) rows.push_back(i);
  }
  std::ranges::sort(rows, [&](std::size_t i, std::size_t k) {
    const auto row = data.point(i), other = data.point(k);
    if (has_earlier_gaps(row, other)) return true;
    if (has_earlier_gaps(other, row)) return false;
    if (std::ranges::equal(row, other, {}, gaps_last, gaps_last))
      return data.weights[i] < data.weights[k];
    return std::ranges::lexicographical_compare(row, other, {}, gaps_last, gaps_last);
  });
  return rows;
}

void fill_gaps(Group& group, std::span<const Candidate> candidates, std::span<const Axis> axes,
               std::uint64_t seed) {
  const std::size_t dimension = axes.size();
  const std::size_t draws = 3 + 2 * dimension;
  const NormalMixture noise =
      group.noise.none() ? NormalMixture{} : noise_parts(group.noise, dimension, drawn_noise_parts);
  const std::vector<std::size_t> rows = incomplete_rows(group.data);
  parallel_for(rows.size(), rows_per_task, [&](std::size_t begin, std::size_t end, int) {
    Imputer imputer(candidates, axes, noise);
    for (std::size_t first = begin; first < end; first += stratum_rows) {
      const std::size_t count = std::min(stratum_rows, end - first);
      const std::vector<double> uniforms = latin_hypercube(count, draws, Random(seed, first));
      for (std::size_t i = 0; i < count; ++i) {
        imputer.fill(std::span(group.data.points).subspan(rows[first + i] * dimension, dimension),
                     std::span(uniforms).subspan(i * draws, draws));
      }
    }
  });
}

std::vector<Candidate> forests_of(Sample sample, std::span<const Axis> axes,
                                  const tuning::Refinement& constants) {
  for (auto& [data, noise] : sample.groups) {
    data = distinct_rows(data);
    allow_for_copies(data, columns_of(axes));
  }
  const WeightedPoints rows = pooled(sample);
  Stack stack(rows, axes, constants);
  stack.set_noise(sample);
  stack.add_forests();
  return std::move(stack).stacked();
}

}  // namespace

Sample imputed(const Sample& sample, const std::vector<Bounds>& bounds,
               const tuning::Refinement& constants) {
  const std::size_t dimension = sample.dimension();
  // The draws must not depend on which column came first.
  const std::vector<std::size_t> order = canonical_order(pooled(sample));
  const Sample centred = with_centred_noise(sample);
  Sample sorted = marginal_sample(centred, order);
  std::vector<std::optional<Axis>> fitted(dimension);
  parallel_for(dimension, 1, [&](std::size_t j, std::size_t /*end*/, int /*thread*/) {
    fitted[j] = axis_of(sorted, j, bounds.empty() ? Bounds{} : bounds[order[j]], constants);
  });
  std::vector<Axis> axes;
  axes.reserve(dimension);
  for (std::optional<Axis>& axis : fitted) axes.push_back(std::move(*axis));
  const std::vector<Candidate> candidates = forests_of(sorted, axes, constants);
  for (std::size_t g = 0; g < sorted.groups.size(); ++g)
    fill_gaps(sorted.groups[g], candidates, axes, g);
  std::vector<std::size_t> back(dimension);
  for (std::size_t k = 0; k < dimension; ++k) back[order[k]] = k;
  Sample result = marginal_sample(sorted, back);
  for (std::size_t g = 0; g < result.groups.size(); ++g) {
    auto& [data, noise] = result.groups[g];
    noise = sample.groups[g].noise;
    const std::vector<double> from = centred.groups[g].noise.centre(dimension);
    const std::vector<double> to = noise.centre(dimension);
    for (std::size_t e = 0; e < data.points.size(); ++e)
      data.points[e] += to[e % dimension] - from[e % dimension];
  }
  return result;
}

}  // namespace lepski::inline automatic
