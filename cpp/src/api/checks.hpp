// What stands between the caller and the engines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lepski/options.hpp"
#include "lepski/row_noise.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Refuses impossible options. In the result every list has an entry for each axis or none, and
/// a bandwidth or candidates have turned the automatic rule into the global one.
Options checked_options(Options options, std::size_t dimension);

/// Refuses constant and collinear columns. `single_precision` says how the rows were stored.
void check_columns(const WeightedPoints& data, const Options& options, bool single_precision);

/// Refuses noise that does not fit the sample, and drops noise too small to matter.
void settle_noise(Sample& sample, const Options& options);

/// Wraps the points on periodic axes, and refuses those outside bounds that no noise explains.
void settle_bounds(Sample& sample, const Options& options, bool single_precision);

/// Refuses too few rows, and then does those three.
void check_sample(Sample& sample, const Options& options, bool single_precision);

/// Refuses labels that do not give each of so many rows a law.
void check_labels(const RowNoise& noise, std::size_t rows);

}  // namespace lepski
