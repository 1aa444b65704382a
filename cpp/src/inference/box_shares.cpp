#include "inference/box_shares.hpp"

#include <algorithm>
#include <cmath>

#include "base/products.hpp"
#include "field/box.hpp"
#include "inference/merged_rows.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {

Share counted_share(const Sample& sample, const FittedLaw& law, const Estimate& estimate,
                    std::span<const Bounds> box, Rounded rounded) {
  // Sums over the rows of w c, w^2, w^2 c and w^2 c^2, where c is what a row counts for.
  double weighted = 0.0;
  std::array<double, 3> squared{};
  for (const auto& [data, noise] : sample.groups) {
    std::vector<double> counts(data.size(), 1.0);
    for (std::size_t j = 0; j < box.size(); ++j) {
      const double step = rounded == Rounded::spread ? estimate.rounding[j] : 0.0;
      const auto below = [&](std::size_t i, double x) {
        if (x >= law.bounds()[j].upper) return 1.0;
        return step > 0.0 ? std::clamp(0.5 + (x - data.point(i)[j]) / step, 0.0, 1.0)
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
  return {share, (squared[2] - share * (2.0 * squared[1] - share * squared[0])) / weight / weight};
}

Bounds wilson_interval(const Share& share, double size, double deviations) {
  const double pull = deviations * deviations / size;
  const double half =
      std::sqrt(deviations * deviations * std::max(share.variance, 0.0) + pull * pull / 4);
  // An estimate outside [0, 1] must not leave an interval of no width.
  const double centre = std::clamp(share.value, 0.0, 1.0) + pull / 2;
  return {std::max((centre - half) / (1.0 + pull), 0.0),
          std::min((centre + half) / (1.0 + pull), 1.0)};
}

}  // namespace lepski::inline inference
