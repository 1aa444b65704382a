// Noise that differs from row to row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lepski/noise.hpp"
#include "lepski/rows.hpp"

namespace lepski {

/// Row i carries laws[labels[i]].
struct RowNoise {
  std::vector<Noise> laws;
  std::vector<std::uint16_t> labels;

  /// From a standard deviation for each value of `rows`, row-major; zeros are allowed. `law` is
  /// normal, Laplace or uniform. Rows with like errors share a law, of their mean variance, so that
  /// there are at most a few dozen.
  static RowNoise from_error_bars(const Rows& rows, std::span<const double> sd,
                                  Law law = Law::normal);

  /// The same from the covariance matrix of each row's normal error, one after another.
  static RowNoise from_covariances(const Rows& rows, std::span<const double> covariances);
};

/// Each subject's mean reading (row-major; NaN for a subject with none), and its error.
struct Replicated {
  std::vector<double> means;
  RowNoise noise;
};

/// `table` is row-major over subjects, `readings` and `dimension`, with NaN in its gaps. The
/// errors are independent, symmetric about zero, and share one law, unless those of a single
/// variable plainly change with its level.
Replicated replicates(std::span<const double> table, std::size_t readings,
                      std::size_t dimension = 1);

}  // namespace lepski
