// A bounded sample of rows with too many columns for cells.
//
// This is priority sampling (Duffield, Lund and Thorup 2007). A row's priority is its weight over a
// uniform number, which is a hash of its values. So the sample does not depend on how the rows were
// chunked or ordered, unless equal rows lie in several chunks.
#pragma once

#include <cstddef>

#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// How many distinct rows of so many columns are sampled.
std::size_t sampled_rows(std::size_t dimension);

/// The rows that may yet be in the sample, whatever rows come later. They keep their own weights.
WeightedPoints highest_priorities(const WeightedPoints& data);

/// The sample, weighted so that its sums are unbiased; or `data` itself if that is small enough.
WeightedPoints priority_sample(const WeightedPoints& data);

}  // namespace lepski::inline summary
