// What the global and the pointwise rule share: the options, and the parts to look at.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimators/rules/bandwidth_grid.hpp"
#include "estimators/rules/constants.hpp"
#include "grid/smoother.hpp"
#include "lepski/estimate.hpp"
#include "lepski/options.hpp"

namespace lepski::inline rules {

/// The choices that a search takes from the options.
struct Search {
  double p = 2.0;
  Family family = Family::join;
  bool isotropic = false;
  std::optional<Candidates> candidates;  ///< The user's.
  tuning::RuleConstants constants;
};

/// Sorts the user's candidates, and refuses too many.
Search search_from(const Options& options, std::size_t dimension,
                   const tuning::RuleConstants& constants);

/// Parts of a sample that each fit on a lattice. The first holds most of the L2 norm.
struct Portion {
  Sample rows;
  double share = 1.0;
  Coordinates scales{};  ///< Positive, even if the part is a single point.
};

/// `whole` spans all the data. It gives a scale to an axis on which `sample` has none.
std::vector<Portion> parts_of(Sample sample, const Target& target, const Box& whole);

struct Choice {
  Selection selection;
  std::vector<double> bandwidth;
  Depths depths{};  ///< Only for a choice on the bandwidth grid.
  std::vector<Notice> notices;
};

/// The global rule. It sees all of `sample`, on a lattice whose period covers only `core`: rows
/// beyond fold in, which keeps their share of the variance. `bandwidths` is unused with the user's
/// candidates.
Choice choose_globally(const Sample& sample, const Box& core, const Target& target,
                       const BandwidthGrid& bandwidths, const Search& search);

/// Whether one lattice can hold the comparison of a user's candidates. If not, it is refused.
bool has_room_for(const Candidates& candidates, const Sample& sample, const Box& core,
                  const Target& target, double p);

/// The pointwise rule, run on each part.
Estimate estimate_pointwise(std::vector<Portion> parts, const Target& target, const Search& search);

/// `estimate_on_lattice` with other constants, for calibration.
Estimate estimate_with_constants(const Sample& sample, const Options& options,
                                 std::span<const int> order,
                                 const tuning::RuleConstants& constants);

/// Throws std::invalid_argument, naming the candidates, if `values` is above `limit`.
void require_room(double values, double limit);

}  // namespace lepski::inline rules
