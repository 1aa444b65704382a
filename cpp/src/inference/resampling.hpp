// Random half-samples (McCarthy 1969). A statistic of half the rows differs from that of all of
// them by about its sampling error. Unlike draws with replacement they repeat no row, so an
// estimator reads their ties as it read the sample's.
#pragma once

#include <array>

#include "base/random.hpp"
#include "lepski/dependence.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline inference {

struct HalfSample {
  Sample sample;
  Batches batches;
};

/// The rows' variance over the part of it that halves can show. It exceeds 1 where a row is worth
/// less than one draw, as when its gaps were filled.
double variance_per_split(const Sample& sample);

/// Splits the batches, or without any the rows. An estimated noise law is moved and stretched by a
/// draw of its own error. `estimate` is the fit of the whole.
std::array<HalfSample, 2> random_halves(const Sample& sample, const Batches& batches,
                                        const Estimate& estimate, Random& random);

}  // namespace lepski::inline inference
