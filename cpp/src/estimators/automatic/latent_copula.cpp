#include "estimators/automatic/latent_copula.hpp"

#include <algorithm>
#include <cmath>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "field/normal_axis.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// The rows' normal scores, in which those of atoms are free within their intervals.
class LatentRows {
 public:
  LatentRows(Dequantised& drawn, std::span<const Axis> axes)
      : drawn_(&drawn),
        axes_(axes),
        order_(canonical_order(drawn.rows)),
        scores_(placed(drawn, axes, Scales(axes.size(), AxisScale::scores)).rows) {}

  /// The inverse of the second moments of every `stride`-th row, shrunk towards independence.
  [[nodiscard]] Matrix precision(std::size_t stride) const {
    const std::size_t dimension = axes_.size();
    const std::size_t count = (scores_.size() + stride - 1) / stride;
    std::vector<double> columns(dimension * count), weights(count);
    double total = 0.0;
    for (std::size_t i = 0; i < count; ++i) {
      total += weights[i] = scores_.weights[i * stride];
      for (std::size_t j = 0; j < dimension; ++j)
        columns[j * count + i] = scores_.point(i * stride)[j];
    }
    const double prior = tuning::copula_prior_rows * static_cast<double>(dimension) /
                         static_cast<double>(count + dimension);
    for (double& weight : weights) weight *= (1.0 - prior) / total;
    Matrix factor(dimension), inverse(dimension);
    add_weighted_products(columns.data(), weights, factor);
    for (std::size_t j = 0; j < dimension; ++j) factor(j, j) += prior;
    factorise_with_floor(factor, {});
    for (std::size_t j = 0; j < dimension; ++j) {
      inverse(j, j) = 1.0;
      solve_cholesky(factor, {&inverse(j, 0), dimension});
    }
    return inverse;
  }

  /// One sweep of Gibbs's sampler over every `stride`-th row.
  void redraw(const Matrix& precision, std::size_t stride) {
    const std::size_t count = (scores_.size() + stride - 1) / stride;
    parallel_for(count, 256, [&](std::size_t begin, std::size_t end, int /*thread*/) {
      for (std::size_t i = begin; i < end; ++i) redraw_row(precision, i * stride);
    });
    ++sweeps_;
  }

 private:
  void redraw_row(const Matrix& precision, std::size_t row) {
    const std::size_t dimension = axes_.size();
    const std::span<double> z(&scores_.points[row * dimension], dimension);
    Random random(sweeps_, row);
    for (const std::size_t j : order_) {
      double& in_atom = drawn_->in_atom[row * dimension + j];
      if (in_atom == 0.0) continue;
      const auto [lower, upper, periodic] = axes_[j].scores.interval(drawn_->rows.point(row)[j]);
      const double variance = 1.0 / precision(j, j), deviation = std::sqrt(variance);
      const double mean = z[j] - variance * dot({&precision.values[j * dimension], dimension}, z);
      const double step =
          normal_quantile(random.uniform(), (lower - mean) / deviation, (upper - mean) / deviation);
      z[j] = std::clamp(mean + deviation * step, lower, upper);
      in_atom = std::fmin(std::fmax(normal_mass(lower, z[j]) / normal_mass(lower, upper), 1e-6),
                          1.0 - 1e-6);
    }
  }

  Dequantised* drawn_;
  std::span<const Axis> axes_;
  std::vector<std::size_t> order_;
  WeightedPoints scores_;
  std::uint64_t sweeps_ = 0;
};

}  // namespace

void draw_atoms_jointly(Dequantised& drawn, std::span<const Axis> axes) {
  if (std::ranges::none_of(axes, [](const Axis& axis) { return axis.model.has_atoms(); })) return;
  LatentRows rows(drawn, axes);
  const std::size_t stride = 1 + drawn.rows.size() / tuning::copula_rows;
  for (int sweep = 0; sweep < tuning::copula_sweeps; ++sweep)
    rows.redraw(rows.precision(stride), stride);
  // The other rows need only catch up.
  for (int sweep = 0; sweep < 4 && stride > 1; ++sweep)
    rows.redraw(rows.precision(sweep == 0 ? stride : 1), 1);
}

}  // namespace lepski::inline automatic
