#include "estimators/rules/core.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline rules {
namespace {

double weighted_median(const Sample& sample, std::size_t axis) {
  const std::vector<Tally> values = tallies(sample, axis);
  double above = 0.0;
  for (const Tally& tally : values) above += 0.5 * tally.rows;
  for (const Tally& tally : values) {
    above -= tally.rows;
    if (above <= 1e-6) return tally.value;
  }
  return values.back().value;
}

}  // namespace

std::optional<std::array<Portion, 2>> split_off_core(const Portion& part, const Target& target,
                                                     std::span<const double> bandwidth) {
  const std::vector<double> noise = noise_width(part.rows);
  Coordinates reach{};
  double volume = 1.0;
  for (std::size_t j = 0; j < target.dimension; ++j) {
    const double wanted = std::max(tuning::core_bandwidths * bandwidth[j] / target.half_frequency,
                                   tuning::core_noise_widths * noise[j]);
    const double share = 2.0 * wanted / range_of(part.rows, j).width();
    if (target.bounds[j].periodic || !(share < 1.0)) continue;
    reach[j] = wanted;
    volume *= share;
  }
  if (volume > 1.0 / 3) return std::nullopt;

  Coordinates centre{};
  for (std::size_t j = 0; j < target.dimension; ++j) centre[j] = weighted_median(part.rows, j);
  const auto taper = [&](std::span<const double> point) {
    double share = 1.0;
    for (std::size_t j = 0; j < point.size(); ++j) {
      if (reach[j] == 0.0) continue;
      share *= raised_cosine(2.0 * std::abs(point[j] - centre[j]) / reach[j] - 1.0);
    }
    return share;
  };
  Sample inner = reweighted(part.rows, taper);
  Sample outer = reweighted(part.rows, [&](auto point) { return 1.0 - taper(point); });
  const double total = total_weight(part.rows);
  if (outer.groups.empty() || total_weight(inner) < 0.5 * total) return std::nullopt;
  const auto as_part = [&](Sample& rows) {
    const double share = part.share * total_weight(rows) / total;
    return Portion{std::move(rows), share, part.scales};
  };
  return std::array{as_part(inner), as_part(outer)};
}

}  // namespace lepski::inline rules
