// Where a Density is high: its modes, and its highest-density regions.
#include <algorithm>
#include <cmath>
#include <limits>

#include "api/state.hpp"
#include "base/bisection.hpp"
#include "base/messages.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/modes.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The region's mass then has a standard error of 0.0006 at 95%, and 0.0024 past three dimensions,
// where a value costs far more.
constexpr std::size_t lattice_draws = 1 << 17;
constexpr std::size_t direct_draws = 1 << 13;
constexpr int even_probes = 1024;

/// The sets {density >= threshold} on the line.
class LevelSets {
 public:
  LevelSets(const Field& field, const Evaluator& density)
      : density_(density), law_(field, {}), probes_(law_.knots()) {
    for (const NormalKernels& kernels : field.kernels) {
      if (kernels.centres.size() <= even_probes)
        probes_.insert(probes_.end(), kernels.centres.begin(), kernels.centres.end());
    }
    const Quantiles quantiles(law_);
    for (int k = 1; k < even_probes; ++k)
      probes_.push_back(quantiles(static_cast<double>(k) / even_probes));
    const Bounds bounds = bounds_on(field, 0);
    std::erase_if(probes_, [&](double x) { return x <= bounds.lower || x >= bounds.upper; });
    probes_.push_back(bounds.lower);
    probes_.push_back(bounds.upper);
    std::ranges::sort(probes_);
    heights_ = density.values(probes_);
  }

  [[nodiscard]] Intervals above(double threshold) const {
    Intervals set;
    bool inside = heights_.front() >= threshold;
    if (inside) set.lower.push_back(probes_.front());
    for (std::size_t k = 1; k < probes_.size(); ++k) {
      if ((heights_[k] >= threshold) == inside) continue;
      check_interrupt();
      const auto crossed = [&](double x) {
        return (density_.values({&x, 1})[0] >= threshold) != inside;
      };
      const double crossing = first_true(crossed, probes_[k - 1], probes_[k]);
      if (inside) set.upper.push_back(std::nextafter(crossing, -infinity));
      if (!inside) set.lower.push_back(crossing);
      inside = !inside;
    }
    if (inside) set.upper.push_back(probes_.back());
    return set;
  }

  [[nodiscard]] double mass_above(double threshold) const {
    const Intervals set = above(threshold);
    double total = 0.0;
    for (std::size_t k = 0; k < set.lower.size(); ++k)
      total += law_.between(set.lower[k], set.upper[k]);
    return total;
  }

 private:
  const Evaluator& density_;
  Cumulative law_;
  std::vector<double> probes_, heights_;
};

/// `field` has mass 1.
Region line_region(const Field& field, double level) {
  const Evaluator density(field);
  const LevelSets sets(field, density);
  const double past =
      first_true([&](double height) { return sets.mass_above(height) < level; }, 1e-300);
  // Rounding must not shred a flat top.
  const double threshold = past * (1.0 - 1e-10);
  return {threshold, sets.above(threshold)};
}

Region drawn_region(const Field& field, double level) {
  const std::size_t count = field.dimension <= max_lattice_dimension ? lattice_draws : direct_draws;
  std::vector<double> heights = values(field, Sampler(field, {}).draw(count, 0));
  std::erase_if(heights, [](double height) { return std::isnan(height); });
  if (heights.empty()) return {infinity, {}};
  const auto rank = heights.begin() + static_cast<std::ptrdiff_t>(
                                          (1.0 - level) * static_cast<double>(heights.size() - 1));
  std::ranges::nth_element(heights, rank);
  return {*rank, {}};
}

void add_atom(Intervals& set, double x) {
  const auto place = std::ranges::lower_bound(set.upper, x) - set.upper.begin();
  if (place < std::ssize(set.lower) && set.lower[static_cast<std::size_t>(place)] <= x) return;
  set.lower.insert(set.lower.begin() + place, x);
  set.upper.insert(set.upper.begin() + place, x);
}

}  // namespace

std::vector<double> Density::modes(double min_share) const {
  if (!(min_share >= 0.0 && min_share <= 1.0))
    refuse("min_share must lie between 0 and 1; got ", min_share);
  // A shortcut's small errors could pass for peaks.
  const auto heights = [this](std::span<const double> points) {
    return !estimate().is_proper() ? pdf(points) : state_->law().values(points, true);
  };
  return find_modes(state_->proper(), heights, min_share);
}

Region Density::region(double level) const {
  check_level(level);
  const double atoms = state_->atom_share();
  Region region{infinity, {}};
  if (level > atoms) {
    Field field = state_->proper();
    normalise(field);
    const double wanted = (level - atoms) / (1.0 - atoms);
    region = dimension() == 1 ? line_region(field, wanted) : drawn_region(field, wanted);
    region.threshold *= 1.0 - atoms;
  }
  for (const Atom& atom : estimate().atoms) {
    if (dimension() == 1) add_atom(region.intervals, atom.point[0]);
  }
  return region;
}

}  // namespace lepski
