// Cuts the dense middle out of a part, so that a fine lattice need not span the part's tails.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "estimators/rules/search.hpp"

namespace lepski::inline rules {

/// The core and the rest, whose weights add up to the part's. Nothing unless the core is small
/// and holds most of the rows. `bandwidth` is the part's global choice.
std::optional<std::array<Portion, 2>> split_off_core(const Portion& part, const Target& target,
                                                     std::span<const double> bandwidth);

}  // namespace lepski::inline rules
