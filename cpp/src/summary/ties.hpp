// One column as its distinct values, for rounded, discrete and resampled data.
#pragma once

#include <cstdint>
#include <optional>

#include "lepski/weighted_points.hpp"
#include "summary/source.hpp"

namespace lepski::inline summary {

/// The distinct values of a one-column source, ascending, each with the summed weights and squared
/// weights of its rows; without a range or a row count. Nothing if they are too many, or are nearly
/// as many as the `rows` that the source stands for.
std::optional<WeightedPoints> distinct_values(const Source& source, std::uint64_t rows);

}  // namespace lepski::inline summary
