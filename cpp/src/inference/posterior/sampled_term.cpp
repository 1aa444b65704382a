#include "inference/posterior/sampled_term.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace lepski::inline inference {

SampledTerm::SampledTerm(const LawTerm& term) : term_(&term) {
  for (std::size_t j = 0; j < term.dimension(); ++j)
    nodes_.emplace_back(term.jumps(j).points().size());
}

// A node's chance is its share of the jump's mass.
const SampledTerm::Nodes& SampledTerm::nodes(std::size_t axis, std::size_t jump) const {
  return nodes_[axis][jump].get([&] {
    const Jumps& jumps = term_->jumps(axis);
    Cubature rule = term_->cubature({&axis, 1}, {&jumps.points()[jump], 1},
                                    Reading(term_->dimension(), {1.0, true}));
    const std::vector<double> heights = jumps.axis_law().density.values(rule.points);
    std::vector<double> sums(heights.size());
    double total = 0.0;
    for (std::size_t k = 0; k < heights.size(); ++k)
      sums[k] = total += std::exp(rule.log_weights[k]) * heights[k];
    if (!(total > 0.0))
      return Nodes{{{0.0}, {-std::numeric_limits<double>::infinity()}}, GuideTable({1.0})};
    for (std::size_t k = 0; k < heights.size(); ++k) {
      sums[k] /= total;
      rule.log_weights[k] = std::log(total / heights[k]);
    }
    return Nodes{std::move(rule), GuideTable(std::move(sums))};
  });
}

std::vector<double> SampledTerm::log_values(std::span<const double> points, const Reading& reading,
                                            Random& random) const {
  const std::size_t dimension = term_->dimension();
  std::vector<double> latent(points.size());
  std::vector<double> logs(points.size() / dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    const double log_width = std::log(reading[j].width);
    for (std::size_t i = 0, k = j; i < logs.size(); ++i, k += dimension) {
      if (const auto jump = term_->jumps(j).find(points[k])) {
        const auto& [rule, chances] = nodes(j, *jump);
        const std::size_t node = chances.find(random.uniform());
        latent[k] = rule.points[node];
        logs[i] += rule.log_weights[node] - log_width;
      } else {
        const auto [z, slope] = term_->transform(j)(points[k]);
        latent[k] = z;
        logs[i] += std::log(slope);
      }
    }
  }
  std::ranges::transform(logs, term_->evaluator(false).log_values(latent), logs.begin(),
                         std::plus());
  return logs;
}

}  // namespace lepski::inline inference
