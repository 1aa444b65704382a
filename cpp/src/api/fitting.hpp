// The steps of `fit` that queries take again.
#pragma once

#include <span>

#include "lepski/density.hpp"

namespace lepski {

/// The estimate, or its derivative of this order, with the variance that the batches imply.
Estimate estimate_for(const Sample& sample, const Batches& batches, const Options& options,
                      std::span<const int> order = {});

/// Checks the sample and fits it, with options that were checked before.
Density fit_checked(Sample sample, Batches batches, Options options, bool single_precision = false);

}  // namespace lepski
