// Whether the order of some rows gives them away as a Markov chain.
#pragma once

#include "lepski/rows.hpp"

namespace lepski::inline inference {

/// True if some column moves in small steps, as often up as down, and no column drifts. It reads a
/// few thousand rows at most.
///
/// Sorted rows drift or only rise. Grouped rows differ as much at lag 1 as at lag 2, where a Markov
/// chain's variogram has no nugget: it grows by the factor 1 + rho, for the autocorrelation rho.
bool looks_like_chain(const Rows& rows);

}  // namespace lepski::inline inference
