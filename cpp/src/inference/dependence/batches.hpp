// The variance of a statistic of dependent rows, from how it differs between their batches: the
// method of batch means for a chain, and of random groups for a survey (Wolter 2007, chapter 2).
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "lepski/dependence.hpp"

namespace lepski::inline inference {

/// Their rows in one sample, with a group for each noise.
Sample merged(std::span<const Sample> samples);

/// `change` of each batch. Those left with no rows are dropped, and a lone one too.
Batches changed(const Batches& batches, const std::function<Sample(const Sample&)>& change);

/// Of the mean sum(totals) / sum(weights), by leaving out each batch in turn.
double jackknife_variance(std::span<const double> totals, std::span<const double> weights);

/// Of that variance: Kish's effective number of batches, less one. Infinite without batches.
double degrees_of_freedom(const Batches& batches);

/// The t for which P(|T| < t) = level under Student's law, which is normal at infinite degrees.
double student_deviations(double level, double degrees);

// A design effect is how many rows are worth one independent draw, and at least 1. A column's is
// Rao and Scott's (1981) mean over a histogram of equal counts, here linearly binned. Dependence
// fades with the scale, so it depends on the number of bins.

/// On a mean, in the worst column.
double coarse_design_effect(const Batches& batches);

/// On a density's detail: the geometric mean of the columns'. The worst would let one trait of
/// whole clusters blur every other column.
double fine_design_effect(const Batches& batches);

/// How many independent draws the rows are worth to a mean.
double draws_in(const Batches& batches);

}  // namespace lepski::inline inference
