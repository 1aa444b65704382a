// Questions that the groups' characteristic functions answer at little cost.
#pragma once

#include <optional>

#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Whether X has the same marginal laws whatever the size of the noise. Each group estimates F[f]
/// as its empirical transform over its noise's. The groups below and above each size of noise are
/// compared at a ladder of frequencies, against the sampling error of the difference.
bool share_one_law(const Sample& sample);

struct Comparison {
  bool differs = false;    ///< At some frequency, by enough to be worth a full test.
  bool too_sharp = false;  ///< The rows' transform exceeds the noise's, as that of no law can.
};

/// Compares the transform of a law, given as masses at points, with what one column's rows imply.
Comparison compare_with_rows(const WeightedPoints& law, const Sample& sample);

/// How far the rows are from `guesses` at their true values, once these have their groups' noise:
/// the largest squared distance between the two transforms on any axis, in variances of the rows'
/// own.
double misfit_of(const Sample& guesses, const Sample& sample);

/// Whether the log-determinants of two covariances differ by more than a log variance's standard
/// error, sqrt(2 / n).
bool covariances_differ(const Sample& guesses, const Sample& sample);

struct CommonValue {
  double mean = 0.0, error = 0.0;
};

/// The precision-weighted mean of one column, if the noise explains all of its spread: by Cochran's
/// Q, and at every frequency, since a long-tailed noise seldom shows all of its variance.
std::optional<CommonValue> common_value(const Sample& sample);

}  // namespace lepski::inline automatic
