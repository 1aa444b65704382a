#include "inference/dependence/batching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "base/messages.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "inference/constants.hpp"
#include "inference/dependence/batches.hpp"
#include "inference/dependence/chain_test.hpp"
#include "sample/gaps.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline inference {
namespace {

using Kind = Batches::Kind;

void add_batch(Batches& batches, const Rows& rows, std::span<const std::size_t> chosen,
               const Summariser& summarise) {
  check_interrupt();
  if (chosen.empty()) return;
  std::vector<double> values;
  std::vector<double> weights;
  std::vector<double> counts;
  append_rows(rows, chosen, values);
  if (!rows.weights.empty()) append_rows(Rows(rows.weights), chosen, weights);
  if (!rows.counts.empty()) append_rows(Rows(rows.counts), chosen, counts);
  Rows part(values, rows.dimension);
  part.weights = weights;
  part.counts = counts;
  Sample sample = summarise(part, chosen);
  std::erase_if(sample.groups, [](const Group& group) { return group.data.size() == 0; });
  if (!sample.groups.empty()) batches.samples.push_back(std::move(sample));
}

bool are_long_enough(const Batches& batches) {
  return draws_in(batches) >= tuning::draws_per_batch * static_cast<double>(batches.samples.size());
}

Batches stretches_of(const Rows& rows, Kind kind, const Summariser& summarise) {
  Batches batches{kind};
  for (std::size_t b = 0; b < tuning::batches; ++b) {
    const std::size_t first = b * rows.count / tuning::batches;
    std::vector<std::size_t> chosen((b + 1) * rows.count / tuning::batches - first);
    std::iota(chosen.begin(), chosen.end(), first);
    add_batch(batches, rows, chosen, summarise);
  }
  while (batches.samples.size() >= 2 * tuning::fewest_stretches && !are_long_enough(batches)) {
    const std::vector<Sample> shorter = std::exchange(batches.samples, {});
    for (std::size_t b = 0; b < shorter.size(); b += 2) {
      batches.samples.push_back(
          merged(std::span(shorter).subspan(b, std::min<std::size_t>(2, shorter.size() - b))));
    }
  }
  return batches;
}

Batches clusters_of(const Rows& rows, std::span<const std::int64_t> clusters,
                    const Summariser& summarise) {
  std::vector<std::int64_t> labels(clusters.begin(), clusters.end());
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  // Dealing so few would make some batches twice as large as others.
  const std::size_t count = labels.size() < 2 * tuning::batches ? labels.size() : tuning::batches;
  // Labels in turn might follow a trend, which would make the batches too alike.
  std::vector<std::size_t> places(labels.size());
  std::iota(places.begin(), places.end(), std::size_t{0});
  Random(0).shuffle(places);
  std::vector<std::vector<std::size_t>> members(count);
  for (std::size_t i = 0; i < rows.count; ++i) {
    const auto rank = std::ranges::lower_bound(labels, clusters[i]) - labels.begin();
    members[places[static_cast<std::size_t>(rank)] % count].push_back(i);
  }
  Batches batches{Kind::clusters};
  for (const auto& chosen : members) add_batch(batches, rows, chosen, summarise);
  if (batches.samples.size() < 2) {
    refuse("clusters puts every row that has a weight in one cluster, which cannot show its own ",
           "error: at least 2 are needed");
  }
  return batches;
}

}  // namespace

void check_dependence(const Dependence& dependence, std::size_t rows) {
  const std::size_t labels = dependence.clusters.size();
  if (labels == 0) return;
  if (labels != rows) refuse("clusters has ", labels, " labels, but the data have ", rows, " rows");
  if (dependence.chain)
    refuse("chain and clusters cannot both be given: for several chains, pass chain alone");
}

Batches batches_of(const Rows& rows, const Dependence& dependence, const Summariser& summarise) {
  check_dependence(dependence, rows.count);
  if (!dependence.clusters.empty()) return clusters_of(rows, dependence.clusters, summarise);
  if (!dependence.chain && !looks_like_chain(rows)) return {};
  Batches batches =
      stretches_of(rows, dependence.chain ? Kind::chain : Kind::apparent_chain, summarise);
  if (batches.samples.size() >= 2) return batches;
  if (dependence.chain) refuse("all the weight of the chain lies in one short stretch of it");
  return {};
}

std::optional<Sample> rows_for_selection(const Sample& sample, const Batches& batches) {
  if (batches.kind != Kind::chain && batches.kind != Kind::clusters) return {};
  const double effect = fine_design_effect(batches);
  if (batches.kind == Kind::clusters || sample.dimension() <= max_lattice_dimension)
    return with_inflated_variance(sample, effect);
  // Forests are judged on held-out rows, whose neighbours in the chain would give them away.
  // Thinning cuts the Kullback-Leibler error of a slow chain in five columns from 1.0 to 0.23.
  const double most = effective_size(sample) / static_cast<double>(2 * sample.dimension());
  const double stride = std::max(std::floor(std::min(effect, most)), 1.0);
  Sample thinned = sample;
  for (auto& [data, noise] : thinned.groups)
    data = every_nth(data, static_cast<std::size_t>(stride), 0);
  return thinned;
}

std::optional<Notice> short_chain_notice(const Batches& batches) {
  if (batches.kind != Kind::chain || batches.samples.size() > tuning::fewest_stretches ||
      are_long_enough(batches))
    return {};
  return Notice{"short_chain",
                "The chain is worth only about " + std::to_string(std::lround(draws_in(batches))) +
                    " independent draws, too few to measure its own error, so intervals may be too "
                    "narrow. Run it for longer, drop its burn-in, and check that chains agree."};
}

}  // namespace lepski::inline inference
