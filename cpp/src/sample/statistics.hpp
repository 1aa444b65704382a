// Plain statistics of a summarised sample.
#pragma once

#include <cstddef>
#include <vector>

#include "lepski/matrix.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline sample {

double total_weight(const WeightedPoints& data);
double total_weight(const Sample& sample);

/// Kish's effective number of rows, (sum w)^2 / sum w^2.
double effective_size(const Sample& sample);
double effective_size(const WeightedPoints& data);

/// The same for the rows in one point.
inline double effective_rows(const WeightedPoints& data, std::size_t index) {
  return data.weights[index] * (data.weights[index] / data.squared_weights[index]);
}

bool has_noise(const Sample& sample);

/// Every group's points in one point set.
WeightedPoints pooled(const Sample& sample);

struct Moments {
  std::vector<double> mean;
  Matrix covariance;
};

/// Of the rows as observed.
Moments moments(const WeightedPoints& data);

/// Of X: the observed moments less the noise's. Not finite where the noise has none.
Moments signal_moments(const Sample& sample);

/// The largest width of any group's noise on each axis; zeros without noise.
std::vector<double> noise_width(const Sample& sample);

/// Moves noise that every row carries to the origin, and the rows with it, so that one lattice
/// covers both the rows and the density. The law of X is unchanged.
Sample with_centred_noise(Sample sample);

}  // namespace lepski::inline sample
