// A fitted density: immutable, cheap to copy, and safe to query from many threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/matrix.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Points are row-major, `dimension()` values to each. A NaN in a query gives NaN, and no value
/// depends on the other queries. Bad arguments throw std::invalid_argument.
///
/// `pdf` of a named rule is the paper's estimate, which may dip below zero. Whatever needs a
/// proper law uses its projection onto densities, which is made on first use.
class Density {
 public:
  Density(Sample sample, Options options, Estimate estimate);

  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] const Sample& sample() const;
  [[nodiscard]] const Options& options() const;
  [[nodiscard]] const Estimate& estimate() const;

  /// How many rows were fitted.
  [[nodiscard]] std::uint64_t rows() const;

  /// Integrates to 1 less the atoms' share.
  [[nodiscard]] std::vector<double> pdf(std::span<const double> points) const;

  /// `pdf` on the product of `axes`, row-major.
  [[nodiscard]] std::vector<double> pdf_grid(std::span<const std::vector<double>> axes) const;

  /// Finite at every finite point inside the bounds.
  [[nodiscard]] std::vector<double> logpdf(std::span<const double> points) const;

  /// The partial derivative with `order[j]` along axis j. It selects its own smoothing, so it is
  /// not the slope of `pdf`.
  [[nodiscard]] std::vector<double> derivative(std::span<const double> points,
                                               std::span<const int> order) const;

  /// The bandwidth vector used at each point, row-major.
  [[nodiscard]] std::vector<double> bandwidth_at(std::span<const double> points) const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace lepski
