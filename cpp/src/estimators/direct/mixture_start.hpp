// The normal mixture that the default estimator starts from, past three dimensions.
#pragma once

#include "lepski/sample.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline direct {

/// A mixture for X, from a shuffled sample of about unit scale. It is fitted to the rows as
/// observed, and noise is then removed by the EM algorithm that treats X as missing.
NormalMixture mixture_start(const Sample& sample);

}  // namespace lepski::inline direct
