// Each row's own error, kept as it is. RowNoise is the same in a few groups, for fitting.
#pragma once

#include <vector>

#include "lepski/noise.hpp"

namespace lepski {

/// Zero means that a cell is exact, and infinity that it was not observed.
struct ErrorBars {
  /// A standard deviation for each cell, row-major; or each row's covariance matrix, one after
  /// another. Empty for none.
  std::vector<double> values;
  bool covariances = false;
  Law law = Law::normal;  ///< Normal, Laplace or uniform. Covariances are normal.
};

}  // namespace lepski
