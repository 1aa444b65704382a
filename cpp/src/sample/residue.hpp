// Values that differ only by floating-point residue, as the differences of rounded readings do.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lepski::inline sample {

/// Splits distinct ascending values into runs that are each one value, and gives the runs' ends.
/// `rows` is how many rows hold them all.
std::vector<std::size_t> residue_runs(std::span<const double> values, double rows);

}  // namespace lepski::inline sample
