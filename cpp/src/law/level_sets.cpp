#include "law/level_sets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "law/moments.hpp"

namespace lepski::inline law {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr int even_probes = 1024;

// Rounding must not shred a flat top, or part levels of equal mass.
constexpr double slack = 1.0 - 1e-10;

// Halvings of the gap between two probes, before a straight line finds the crossing in what is
// left. The first is good to 1e-9 of the gap, or 1e-5 where the density jumps.
constexpr int search_halvings = 16;
constexpr int final_halvings = 64;

/// The sets {density >= threshold} on the line.
class LineSets {
 public:
  explicit LineSets(const FittedLaw& law) : law_(&law), atoms_(law.atoms_on(0)) {
    for (const LawTerm& term : law.terms()) {
      if (!(term.mass() > 0.0)) continue;
      std::ranges::copy(breakpoints(term, 0), std::back_inserter(probes_));
      for (const NormalKernels& kernels : term.latent().kernels) {
        if (kernels.centres.size() > even_probes) continue;
        for (const double z : kernels.centres) probes_.push_back(term.transform(0).inverse(z));
      }
    }
    for (int k = 1; k < even_probes; ++k)
      probes_.push_back(law.quantile(static_cast<double>(k) / even_probes));
    const Bounds bounds = law.bounds()[0];
    probes_.insert(probes_.end(), {bounds.lower, bounds.upper});
    std::erase_if(probes_, [&](double x) { return !is_inside(bounds, x); });
    std::ranges::sort(probes_);
    heights_ = law.values(probes_);
  }

  [[nodiscard]] double top() const { return heights_.empty() ? 0.0 : std::ranges::max(heights_); }

  [[nodiscard]] std::vector<Bounds> above(double threshold, int halvings) const {
    std::vector<double> ends = crossings(threshold, halvings);
    if (!heights_.empty() && heights_.front() >= threshold)
      ends.insert(ends.begin(), probes_.front());
    if (ends.size() % 2 == 1) ends.push_back(probes_.back());
    std::vector<Bounds> pieces;
    for (std::size_t k = 0; k < ends.size(); k += 2) pieces.push_back({ends[k], ends[k + 1]});
    return pieces;
  }

  /// With every atom.
  [[nodiscard]] double mass_above(double threshold) const {
    const std::vector<Bounds> pieces = above(threshold, search_halvings);
    double total = 0.0;
    for (const Bounds& piece : pieces) total += law_->box_mass({&piece, 1});
    for (const Atom& atom : atoms_) {
      const auto piece = std::ranges::lower_bound(pieces, atom.point[0], {}, &Bounds::upper);
      if (piece == pieces.end() || piece->lower >= atom.point[0]) total += atom.share;
    }
    return total;
  }

 private:
  /// All are bisected together, because a call for values can cost far more than one point does.
  [[nodiscard]] std::vector<double> crossings(double threshold, int halvings) const {
    struct End {
      double x, height;
    };
    std::vector<End> inner;
    std::vector<End> outer;
    for (std::size_t k = 1; k < probes_.size(); ++k) {
      const bool rises = heights_[k] >= threshold;
      if (rises == (heights_[k - 1] >= threshold)) continue;
      (rises ? inner : outer).push_back({probes_[k], heights_[k]});
      (rises ? outer : inner).push_back({probes_[k - 1], heights_[k - 1]});
    }
    std::vector<double> points(inner.size());
    for (int round = 0; round < halvings; ++round) {
      check_interrupt();
      for (std::size_t k = 0; k < points.size(); ++k)
        points[k] = std::midpoint(inner[k].x, outer[k].x);
      const std::vector<double> heights = law_->values(points);
      for (std::size_t k = 0; k < points.size(); ++k)
        (heights[k] >= threshold ? inner : outer)[k] = {points[k], heights[k]};
    }
    for (std::size_t k = 0; k < points.size(); ++k) {
      const double share = (inner[k].height - threshold) / (inner[k].height - outer[k].height);
      points[k] =
          halvings == final_halvings ? inner[k].x : std::lerp(inner[k].x, outer[k].x, share);
    }
    return points;
  }

  const FittedLaw* law_;
  std::vector<Atom> atoms_;
  std::vector<double> probes_, heights_;
};

void add_point(std::vector<Bounds>& pieces, double x) {
  const auto place = std::ranges::lower_bound(pieces, x, {}, &Bounds::upper);
  if (place == pieces.end() || place->lower > x) pieces.insert(place, {x, x});
}

LevelSet line_set(const FittedLaw& law, double probability) {
  const std::vector<Atom> atoms = law.atoms_on(0);
  LevelSet set{infinity, {}};
  double held = 0.0;
  for (const Atom& atom : atoms) held += atom.share;
  if (probability > held) {
    const LineSets sets(law);
    Bounds range{1e-300, 2.0 * sets.top()};
    while (range.lower < range.upper * (1.0 - 1e-11)) {
      const double middle = std::sqrt(range.lower) * std::sqrt(range.upper);
      (sets.mass_above(middle) < probability ? range.upper : range.lower) = middle;
    }
    set.threshold = range.upper * slack;
    set.pieces = sets.above(set.threshold, final_halvings);
  }
  for (const Atom& atom : atoms) add_point(set.pieces, atom.point[0]);
  return set;
}

/// The likeliest levels of one discrete axis, in runs of neighbours.
LevelSet likeliest_levels(const FittedLaw& law, double probability) {
  const ColumnAtoms& column = law.columns()[0];
  const std::vector<double> heights = law.values(column.values);
  std::vector<double> sorted = heights;
  std::ranges::sort(sorted, std::greater{});
  LevelSet set;
  double held = 0.0;
  for (std::size_t k = 0; k < sorted.size() && held < probability; ++k) {
    held += sorted[k] * column.width;
    set.threshold = sorted[k] * slack;
  }
  for (std::size_t k = 0; k < heights.size(); ++k) {
    if (heights[k] < set.threshold) continue;
    const double x = column.values[k];
    if (set.pieces.empty() || x - set.pieces.back().upper > 1.5 * column.width ||
        heights[k - 1] < set.threshold)
      set.pieces.push_back({x, x});
    set.pieces.back().upper = x;
  }
  return set;
}

/// Hyndman's (1996) density quantile.
LevelSet drawn_set(const FittedLaw& law, double probability) {
  const auto& [logs, share] = law.scores();
  if (probability <= 1.0 - share || logs.empty()) return {infinity, {}};
  const double outside = std::min((1.0 - probability) / share, 1.0);
  const auto rank = static_cast<std::size_t>(outside * static_cast<double>(logs.size() - 1));
  return {std::exp(logs[rank]) * slack, {}};
}

}  // namespace

LevelSet smallest_set(const FittedLaw& law, double probability) {
  if (law.dimension() > 1) return drawn_set(law, probability);
  return law.is_discrete(0) ? likeliest_levels(law, probability) : line_set(law, probability);
}

}  // namespace lepski::inline law
