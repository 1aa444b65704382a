#include "inference/box_shares.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/products.hpp"
#include "column/column.hpp"
#include "field/box.hpp"
#include "inference/merged_rows.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {

double copies_in(const Sample& sample, std::span<const Bounds> bounds) {
  // Cells of several columns hide the repeats, and on one axis they line up as if they were some.
  const auto hides = [](const Group& group) {
    return group.data.dimension > 1 && !group.data.cell.empty() && group.data.columns.empty();
  };
  if (sample.groups.empty() || std::ranges::any_of(sample.groups, hides)) return 1.0;
  std::optional<double> least;
  for (std::size_t j = 0; j < sample.dimension() && least != 1.0; ++j) {
    const WeightedPoints values = pooled(marginal_sample(sample, {&j, 1}));
    const Column column(values, has_noise(sample) ? Bounds{} : bounds[j]);
    // On a grid, independent rows tie too, and a preferred value is no sign of dependence.
    if (column.atoms.discrete || column.step > 0.0) continue;
    const double copies = values.cell.empty() ? column.copies : column.dispersion;
    least = std::min(least.value_or(copies), copies);
  }
  return least.value_or(1.0);
}

Share counted_share(const Sample& sample, const Batches& batches, const FittedLaw& law,
                    const Estimate& estimate, std::span<const Bounds> box, Rounded rounded) {
  // Sums over the rows of w c, w^2, w^2 c and w^2 c^2, where c is what a row counts for.
  double weighted = 0.0;
  std::array<double, 3> squared{};
  for (const auto& [data, noise] : sample.groups) {
    std::vector<double> counts(data.size(), 1.0);
    for (std::size_t j = 0; j < box.size(); ++j) {
      const double step = rounded == Rounded::spread ? estimate.rounding[j] : 0.0;
      const auto below = [&](std::size_t i, double x) {
        if (x >= law.bounds()[j].upper) return 1.0;
        return step > 0.0 && !is_on_atom(estimate, data.point(i), j)
                   ? std::clamp(0.5 + (x - data.point(i)[j]) / step, 0.0, 1.0)
                   : share_below(data, i, j, x, estimate);
      };
      const std::vector<Bounds> parts = unwrapped(box[j], law.bounds()[j]);
      for (std::size_t i = 0; i < counts.size(); ++i) {
        double inside = 0.0;
        for (const Bounds& part : parts)
          inside += std::max(below(i, part.upper) - below(i, part.lower), 0.0);
        counts[i] *= inside;
      }
    }
    weighted += dot(data.weights, counts);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      squared[0] += data.squared_weights[i];
      squared[1] += data.squared_weights[i] * counts[i];
      squared[2] += data.squared_weights[i] * counts[i] * counts[i];
    }
  }
  const double weight = total_weight(sample);
  const double share = weighted / weight;
  Share found{share,
              (squared[2] - share * (2.0 * squared[1] - share * squared[0])) / weight / weight};
  std::vector<double> totals;
  std::vector<double> weights;
  for (const Sample& batch : batches.samples) {
    weights.push_back(total_weight(batch));
    totals.push_back(weights.back() * counted_share(batch, {}, law, estimate, box, rounded).value);
  }
  found.allow_for_batches(found.variance, totals, weights);
  return found;
}

Bounds wilson_interval(const Share& share, double size, double deviations) {
  const double pull = deviations * deviations * share.design_effect / size;
  const double half =
      std::sqrt(deviations * deviations * std::max(share.variance, 0.0) + pull * pull / 4);
  // An estimate outside [0, 1] must not leave an interval of no width.
  const double centre = std::clamp(share.value, 0.0, 1.0) + pull / 2;
  return {std::max((centre - half) / (1.0 + pull), 0.0),
          std::min((centre + half) / (1.0 + pull), 1.0)};
}

}  // namespace lepski::inline inference
