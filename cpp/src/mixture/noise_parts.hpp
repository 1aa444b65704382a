// Any law of the noise as a small mixture of normal laws.
#pragma once

#include <cstddef>

#include "lepski/noise.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline mixture {

/// The law of eY in at most `most` parts, and one more for any rows that carry no
/// noise. It keeps the mean and the covariance where they exist. Covariances may be singular.
NormalMixture noise_parts(const Noise& noise, std::size_t dimension, std::size_t most);

}  // namespace lepski::inline mixture
