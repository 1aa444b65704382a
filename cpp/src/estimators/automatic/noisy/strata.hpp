// Groups of rows whose error bars differ.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Whether the rows are enough, and varied enough, to be fitted by themselves.
bool has_shape(const Sample& sample);

/// Noise far wider than the spread of the more precise rows tells nothing, and would stretch every
/// lattice. A column with such noise, which explains its values, is drawn in towards those rows,
/// with its noise, so the group keeps its good columns. A group with none has no weight in any fit,
/// and is left out.
Sample with_tame_noise(Sample sample);

/// Rows of like noise.
struct Stratum {
  Sample rows;  ///< One group, under the mean covariance of the rows' noise.
  /// The largest skewness, 3 Cov(Z, sd^2) / Var(X)^(3/2) on an axis, that one noise for all rows
  /// would wrongly give to X. It is large where the error bar is a steep function of the value.
  double false_skewness = 0.0;
  /// For each cell, 1 if its own noise is like the mean or wider, and else less, with its variance.
  /// Strata are few, so on skewed rows with percentage bars one may hold bars of every size.
  std::vector<double> parts = {};
  /// The weight of groups with such finer noise that vary less than the mean noise does.
  double overstated = 0.0;
};

/// Their weights add up to the sample's. They overlap by smooth tapers, at least `radius` wide in
/// log error bars, so the sum of their laws has no seams. They are widened until the rows of nearly
/// all vary `least_ratio` times as much as their noise.
std::vector<Stratum> strata_of(const Sample& sample, double radius, std::size_t most,
                               double least_ratio);

/// Rows without noise that have the mean and covariance of X in each stratum: the constrained Bayes
/// estimates of Louis (1984). Their law is right to first order in the noise's variance. Cells
/// on the `atoms` of their column stay there.
WeightedPoints shrunk_rows(std::span<const Stratum> strata, std::span<const Bounds> bounds,
                           std::span<const std::vector<double>> atoms);

}  // namespace lepski::inline automatic
