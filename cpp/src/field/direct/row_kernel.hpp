// What one row adds to an estimate: the deconvolution kernel M_h, or a derivative of it.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "field/direct/axis_tables.hpp"
#include "field/direct/constants.hpp"
#include "field/direct/noise_expansion.hpp"
#include "lepski/field.hpp"
#include "lepski/kernel.hpp"

namespace lepski::inline field {

/// A function of x - Z, in the frame of the bandwidths. It takes one of three forms.
struct RowKernel {
  /// coefficient times the product over the axes of axes[j]->coefficients[tables[j]].
  struct Term {
    double coefficient = 1.0;
    std::vector<std::size_t> tables;
  };

  std::vector<double> inverse_widths;  ///< If filled, a normal density of height `peak`.
  std::vector<Term> terms;             ///< If filled, a sum of products.
  std::vector<std::shared_ptr<const AxisTables>> axes;
  Field joint;  ///< Otherwise one table over all the axes.

  std::vector<double> lower, upper;  ///< It is negligible outside this box.
  double peak = 0.0;                 ///< About its largest magnitude.
};

/// Makes the kernels of one noise law, and shares tables between bandwidth vectors.
class RowKernels {
 public:
  /// `noise` and `order` are along the data's axes, and bandwidths along the rows of `frame`.
  /// Throws std::invalid_argument if the noise couples more than three axes in a way that no short
  /// sum of products can undo.
  RowKernels(Kernel kernel, const Noise& noise, const Matrix& frame, std::span<const int> order,
             double rows, tuning::KernelPrecision precision);

  /// M_h, or its convolution with K_eta if `eta` is given.
  [[nodiscard]] RowKernel make(std::span<const double> bandwidth, std::span<const double> eta = {});

  /// About log(int M_h^2 / int K_h^2), taking the axes as independent.
  [[nodiscard]] double log_variance_gain(std::span<const double> bandwidth) const;

 private:
  [[nodiscard]] Complex inverse(Complex transform) const;
  [[nodiscard]] std::vector<Spectrum> multipliers(std::size_t axis,
                                                  std::span<const double> frequencies) const;
  [[nodiscard]] RowKernel normal(std::span<const double> bandwidth,
                                 std::span<const double> eta) const;
  [[nodiscard]] RowKernel products(std::span<const double> bandwidth, std::span<const double> eta);
  [[nodiscard]] RowKernel joint(std::span<const double> bandwidth,
                                std::span<const double> eta) const;

  Kernel kernel_;
  Noise noise_;
  double ridge_;
  double tails_;
  std::optional<std::vector<double>> series_;
  /// The derivative as a sum of derivatives along the frame's axes: orders and their coefficient.
  std::map<std::vector<std::size_t>, double> derivatives_;
  std::vector<std::size_t> orders_per_axis_;  ///< One more than the highest order on each axis.
  std::map<std::tuple<std::size_t, double, double>, std::shared_ptr<const AxisTables>> tables_;
};

}  // namespace lepski::inline field
