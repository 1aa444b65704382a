#include "estimators/automatic/thin_relations.hpp"

#include <cmath>
#include <numeric>

#include "field/draws.hpp"
#include "field/evaluator.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"

namespace lepski::inline automatic {
namespace {

/// The Kullback-Leibler divergence of the term from itself as it was fitted, by 128 draws.
double loss_of(const TransformedField& term, std::span<const Transform> fitted) {
  constexpr std::size_t count = 128;
  const Evaluator density(term.latent);
  std::vector<double> draws = Sampler(term.latent, {}).draw(count, 0);
  const std::vector<double> before = density.log_values(draws);
  double loss = std::reduce(before.begin(), before.end());
  for (std::size_t e = 0; e < draws.size(); ++e) {
    const Transform& from = fitted[e % fitted.size()];
    const Transform& to = term.transforms[e % fitted.size()];
    if (from.values == to.values) continue;
    const double x = from.inverse(draws[e]);
    if (const Bounds jump = from.interval(x); jump.lower < jump.upper) continue;
    loss += std::log(from(x).slope / to(x).slope);
    draws[e] = to(x).value;
  }
  const std::vector<double> after = density.log_values(draws);
  return (loss - std::reduce(after.begin(), after.end())) / count;
}

}  // namespace

void keep_thin_relations(std::vector<TransformedField>& terms,
                         std::span<const std::vector<Transform>> fitted, double share,
                         std::span<const std::size_t> order) {
  for (std::size_t k = 0; k < fitted.size(); ++k) {
    const auto& [transforms, latent] = terms[k];
    const Section sorted{.kept = {order.begin(), order.end()}, .fixed = {}, .values = {}};
    const double loss = latent.mixtures.empty()
                            ? loss_of(terms[k], fitted[k])
                            : loss_of({picked(transforms, order), section_of(latent, sorted)},
                                      picked(fitted[k], order));
    if (!(loss > 0.1 - std::log(share))) continue;
    terms.push_back({fitted[k], terms[k].latent});
    scale(terms.back().latent, share);
    scale(terms[k].latent, 1.0 - share);
  }
}

}  // namespace lepski::inline automatic
