#include "column/scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/bounds.hpp"
#include "column/tabulation.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"

namespace lepski::inline column {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double trace = 1e-7;

/// Far past any latent mass.
constexpr double farthest_score = 1e6;

}  // namespace

Transform normal_scores(const FittedLaw& law, const Bounds& support, double tolerance) {
  const Cumulative& cumulative = law.cumulative();
  // The score just below an atom of this share, if there is one.
  const auto score = [&](double x, double atom) {
    const double below = std::max(cumulative.cdf(x) - atom, 0.0);
    const double tail = below < 0.999 ? std::min(below, 1.0 - below) : cumulative.sf(x) + atom;
    const double z = normal_quantile(trace + (1.0 - 2.0 * trace) * tail, -infinity, infinity);
    return below < 0.5 ? z : -z;
  };
  const auto images_below = [&](double end, double atom) {
    return [&, end, atom](std::span<const double> places) {
      const std::vector<double> heights = law.values(places);
      std::vector<Transform::Image> images(places.size());
      for (std::size_t k = 0; k < places.size(); ++k) {
        const double z = score(places[k], places[k] == end ? atom : 0.0);
        images[k] = {z, heights[k] / normal_height(z)};
      }
      return images;
    };
  };
  std::vector<Atom> atoms(law.atoms().begin(), law.atoms().end());
  std::ranges::sort(atoms, {}, &Atom::point);
  Transform scores;
  if (law.is_discrete(0)) {
    for (const Atom& atom : atoms) {
      const double x = atom.point[0];
      const double lower = scores.is_identity() ? score(x, atom.share) : scores.values.back();
      scores.knots.insert(scores.knots.end(), {x, x});
      scores.values.insert(scores.values.end(), {lower, std::max(lower, score(x, 0.0))});
    }
    scores.slopes.assign(scores.knots.size(), 1.0 / law.columns()[0].width);
    return scores;
  }
  // A distant bound has no more than the trace beyond it, and changes nothing.
  const double first = cumulative.invert(trace), last = cumulative.invert(1.0 - trace);
  std::vector<double> seeds;
  for (const auto& [bound, end] : {std::pair{support.lower, first}, {support.upper, last}}) {
    const bool distant = !support.periodic && std::abs(end - bound) > 0.1 * (last - first);
    seeds.push_back(distant ? end : bound);
  }
  // It does cut a column's floor, which moves those ends. Knots further in keep the others still.
  for (const double tail : {1e-5, 1.0 - 1e-5}) {
    if (!law.terms().back().latent().mixtures.empty()) break;
    const double x = cumulative.invert(tail);
    if (std::min(x - seeds[0], seeds[1] - x) > 0.01 * (last - first)) seeds.push_back(x);
  }
  for (const Atom& atom : atoms) seeds.push_back(atom.point[0]);
  std::ranges::sort(seeds);
  seeds.erase(std::ranges::unique(seeds).begin(), seeds.end());
  const auto share_at = [&](double x) {
    const auto found = std::ranges::find(atoms, x, [](const Atom& atom) { return atom.point[0]; });
    return found == atoms.end() ? 0.0 : found->share;
  };
  const auto add_knot = [&](double x, double atom) {
    tabulate_into(scores, images_below(x, atom), {&x, 1}, tolerance);
  };
  if (share_at(seeds.front()) > 0.0) add_knot(seeds.front(), share_at(seeds.front()));
  for (std::size_t k = 1; k < seeds.size(); ++k) {
    tabulate_into(scores, images_below(seeds[k], share_at(seeds[k])),
                  std::span(seeds).subspan(k - 1, 2), tolerance);
  }
  if (share_at(seeds.back()) > 0.0) add_knot(seeds.back(), 0.0);
  // The law may have no density at a bound, and so flat an end would throw its trace to infinity.
  const double mean =
      (scores.values.back() - scores.values.front()) / (seeds.back() - seeds.front() + 1e-300);
  for (const auto& [slope, bound] :
       {std::pair{&scores.slopes.front(), seeds.front() == support.lower},
        {&scores.slopes.back(), seeds.back() == support.upper}})
    *slope = std::max(*slope, bound ? mean : 1e-3 * mean);
  return scores;
}

Transform matching_margin(const Transform& scores, Field margin) {
  // Only the margin's smooth departure from the normal law is at stake.
  constexpr double tolerance = 4e-3;

  normalise(margin);
  const Transform own =
      normal_scores(FittedLaw(margin, {}, {}, {}), bounds_on(margin, 0), tolerance);
  Transform result = undone_by(scores, own);
  if (const Bounds bounds = bounds_on(margin, 0); bounds.periodic) {
    // Scores are ill-conditioned at the ends, where the slopes must agree.
    const double near = 1e-3 * (bounds.upper - bounds.lower);
    for (std::size_t k = result.knots.size() - 1; k-- > 1;) {
      if (result.knots[k] > bounds.lower + near && result.knots[k] < bounds.upper - near) continue;
      for (std::vector<double>* part : {&result.knots, &result.values, &result.slopes})
        part->erase(part->begin() + static_cast<std::ptrdiff_t>(k));
    }
    return result;
  }
  // An atom at an end takes all that lies beyond it.
  const std::size_t last = result.knots.size() - 1;
  if (result.knots[0] == result.knots[1]) result.values[0] -= farthest_score;
  if (result.knots[last] == result.knots[last - 1]) result.values[last] += farthest_score;
  return result;
}

Transform matching_tails(const Transform& natural, Transform matching, const Transform& scores) {
  // An earlier start bends more of a thin relation. From 2.8, deviations are up to a tenth worse.
  constexpr double first_score = 2.4, run = 1.0;
  const std::size_t count = matching.knots.size();
  std::vector<double> least_rises(count);  // Up to each knot.
  std::size_t middle = 0;
  double last_natural = -infinity, last_matching = -infinity;
  for (std::size_t k = 0; k < count; ++k) {
    const double x = matching.knots[k];
    const bool foot = k + 1 < count && matching.knots[k + 1] == x;  // Of a jump.
    const auto image = [&](const Transform& map) {
      Transform::Image found = map(x);
      if (foot) found.value = map.interval(x).lower;
      return found;
    };
    const auto [score, score_slope] = image(scores);
    const auto [value, slope] = image(natural);
    const double t = std::clamp((std::abs(score) - first_score) / run, 0.0, 1.0);
    const double share = t * t * (3.0 - 2.0 * t);
    const double share_slope = std::copysign(6.0 * t * (1.0 - t) / run, score) * score_slope;
    const double apart = matching.values[k] - value;
    const double between = std::lerp(slope, matching.slopes[k], share);
    least_rises[k] = 0.1 * std::min(value - last_natural, matching.values[k] - last_matching);
    if (least_rises[k] > 0.0)
      least_rises[k] += least_rise(std::abs(value) + std::abs(matching.values[k]));
    last_natural = value;
    last_matching = matching.values[k];
    middle += score < 0.0 && k + 1 < count ? 1 : 0;
    matching.values[k] = std::lerp(value, matching.values[k], share);
    matching.slopes[k] = std::max({between + share_slope * apart, 0.1 * between, 1e-150});
  }
  // Where the two are far apart the blend could fall, or stall and leave rows with no density.
  std::vector<double>& values = matching.values;
  for (std::size_t k = middle + 1; k < count; ++k)
    values[k] = std::max(values[k], values[k - 1] + least_rises[k]);
  for (std::size_t k = middle; k > 0; --k)
    values[k - 1] = std::min(values[k - 1], values[k] - least_rises[k]);
  return matching;
}

}  // namespace lepski::inline column
