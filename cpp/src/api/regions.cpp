// Where a Density is high: its modes, and its highest-density regions.
#include "api/state.hpp"
#include "base/messages.hpp"
#include "law/level_sets.hpp"
#include "law/peaks.hpp"

namespace lepski {

std::vector<double> Density::modes(double min_share) const {
  if (!(min_share >= 0.0 && min_share <= 1.0))
    refuse("min_share must lie between 0 and 1; got ", min_share);
  // A shortcut's small errors could pass for peaks.
  const auto heights = [this](std::span<const double> points) {
    return !estimate().is_proper() ? pdf(points) : state_->law().values(points, true);
  };
  return find_modes(state_->law(), heights, min_share);
}

Region Density::region(double level) const {
  check_level(level);
  const LevelSet set = smallest_set(state_->law(), level);
  Region region{set.threshold, {}};
  for (const Bounds& piece : set.pieces) {
    region.intervals.lower.push_back(piece.lower);
    region.intervals.upper.push_back(piece.upper);
  }
  return region;
}

}  // namespace lepski
