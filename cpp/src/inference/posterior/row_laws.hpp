// What is asked of the posteriors of many rows, in any dimension.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lepski::inline inference {

/// Row-major.
struct RowMoments {
  std::vector<double> means, covariances, log_evidence;
  std::vector<double> effective_draws;  ///< Empty where nothing is sampled.
};

/// Row-major points, and weights that add up to 1; or nothing for an impossible row.
struct RowQuadrature {
  std::vector<double> points, weights;
};

/// A table has an entry for each cell. `arguments` holds whole tables, and gets as many back.
class RowLaws {
 public:
  RowLaws() = default;
  RowLaws(const RowLaws&) = delete;
  RowLaws(RowLaws&&) = delete;
  RowLaws& operator=(const RowLaws&) = delete;
  RowLaws& operator=(RowLaws&&) = delete;
  virtual ~RowLaws() = default;

  [[nodiscard]] virtual RowMoments moments() const = 0;
  [[nodiscard]] virtual std::vector<double> cdf(std::span<const double> arguments) const = 0;
  [[nodiscard]] virtual std::vector<double> quantiles(std::span<const double> arguments) const = 0;

  [[nodiscard]] virtual RowQuadrature quadrature(std::size_t row) const = 0;

  /// A table for each of `count` draws. They are the same on any thread count.
  [[nodiscard]] virtual std::vector<double> draws(std::size_t count, std::uint64_t seed) const = 0;
};

}  // namespace lepski::inline inference
