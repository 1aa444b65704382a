// Questions that the groups' characteristic functions answer before any fit.
#pragma once

#include <optional>

#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Whether X has the same marginal laws whatever the size of the noise. Each group estimates F[f]
/// as its empirical transform over its noise's. The groups below and above each size of noise are
/// compared at a ladder of frequencies, against the sampling error of the difference.
bool share_one_law(const Sample& sample);

struct CommonValue {
  double mean = 0.0, error = 0.0;
};

/// The precision-weighted mean of one column, if the noise explains all of its spread: by Cochran's
/// Q, and at every frequency, since a long-tailed noise seldom shows all of its variance.
std::optional<CommonValue> common_value(const Sample& sample);

}  // namespace lepski::inline automatic
