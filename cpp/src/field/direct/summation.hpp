// A direct sum made ready for evaluation at any bandwidth.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "field/direct/point_sum.hpp"
#include "lepski/direct_sum.hpp"

namespace lepski::inline field {

/// The kernel estimate from all of a sample.
DirectSum sum_over(Sample sample, Kernel kernel, std::vector<double> bandwidth = {});

/// Row-major points in the frame of `rotation`, which may be empty.
std::vector<double> rotated(std::span<const double> points, const Matrix& rotation);

/// Rows with different noise are each deconvolved with their own law, and each group counts in
/// inverse proportion to its variance.
class Summation {
 public:
  /// One bandwidth vector's kernels, and the factor for each group's weights.
  struct Smoother {
    std::vector<RowKernel> kernels;
    std::vector<double> factors;
    std::vector<double> reach;  ///< On each axis.
    double largest_step = 0.0;  ///< About the most that one row adds to the estimate.
  };

  /// Holds one row of points for each fold.
  struct Sums {
    std::vector<double> values;     ///< The folds add up to the estimate.
    std::vector<double> variances;  ///< Not centred.
  };

  /// Deals the rows out in turn to `folds` sums. `queries` is how many evaluations will follow.
  /// Folds serve selection only, so with more than one the kernels are less exact.
  Summation(const DirectSum& sum, std::size_t queries, std::size_t folds = 1);

  /// With `eta`, the auxiliary estimator of the convolution family.
  [[nodiscard]] Smoother smoother(std::span<const double> bandwidth,
                                  std::span<const double> eta = {});

  /// The log of the factor by which noise raises the variance of the most precise group; 0 if any
  /// rows are clean.
  [[nodiscard]] double log_variance_gain(std::span<const double> bandwidth) const;

  /// Threaded. A point with a NaN gives NaN, and one outside the bounds gives 0.
  [[nodiscard]] Sums at(const Smoother& smoother, std::span<const double> points) const;

  /// Each fold's part of the total weight.
  [[nodiscard]] std::vector<double> fold_shares(const Smoother& smoother) const;

 private:
  struct Part {
    RowKernels kernels;
    std::vector<RowTree> folds;
    std::vector<double> fold_weights;
    bool all_noisy = false;
    double weight = 0.0;
    double typical_weight = 0.0;
  };

  [[nodiscard]] bool outside(std::span<const double> point) const;

  std::size_t dimension_, folds_, rows_ = 0;
  double total_weight_;
  Matrix rotation_;
  std::vector<int> order_;
  std::vector<Bounds> bounds_;
  std::vector<Part> parts_;
};

}  // namespace lepski::inline field
