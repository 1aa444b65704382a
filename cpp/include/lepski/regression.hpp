// Regression on a regular grid, and the white noise model that it samples. Lepski (2016), Remark 1,
// says that its families carry over to these models; the estimator and its majorants are our own.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "lepski/kernel.hpp"
#include "lepski/options.hpp"
#include "lepski/selection.hpp"

namespace lepski {

struct RegressionOptions {
  Rule rule = Rule::global;        ///< Global or pointwise.
  std::optional<double> noise_sd;  ///< Estimated from the values if absent.
  std::optional<Kernel> kernel;
  /// The bandwidths to search on each axis, in cells; empty for the default.
  std::vector<std::vector<double>> candidates;
  bool isotropic = false;
  int threads = 0;
};

struct Regression {
  std::vector<double> values;
  double noise_sd = 0.0;
  std::vector<double> bandwidth;         ///< The global rule's choice, in cells.
  Selection selection;                   ///< The global rule's table, in units of the noise.
  std::vector<double> local_bandwidths;  ///< Under the pointwise rule, a vector for each cell.
};

/// Estimates a function from its row-major `values` on a grid of one to three dimensions, each with
/// independent noise of one variance. The grid is continued by reflection. Values with no noise
/// come back as they are, with bandwidth 0. Throws std::invalid_argument for bad input.
Regression denoise(std::span<const double> values, std::span<const std::size_t> shape,
                   const RegressionOptions& options = {});

}  // namespace lepski
