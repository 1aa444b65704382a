// The global L_p rule of Lepski (2016), Section 3.4, as printed.
#pragma once

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "select/candidates.hpp"

namespace lepski::inline printed {

/// Selects as if the rows had no noise. Fills in `selection` and `notices`.
Estimate select_as_printed(WeightedPoints data, const Kernel& kernel, const Options& options);

/// The user's candidates in order. Throws std::invalid_argument if there are too many to search.
Candidates checked_candidates(std::vector<std::vector<double>> axes, bool isotropic);

}  // namespace lepski::inline printed
