#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "api/checks.hpp"
#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/median.hpp"
#include "base/messages.hpp"
#include "lepski/summary.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"

namespace lepski {
namespace {

/// Relative errors that a few operations leave in single and in double precision.
constexpr double single_rounding = 1e-6;
constexpr double double_rounding = 1e-12;

/// Below this one row holds about 95% of the weight.
constexpr double least_effective_size = 1.1;

/// Squares and reciprocals of spreads must stay far from overflow.
constexpr double least_range = 1e-100;

double median_magnitude(const WeightedPoints& data, std::size_t axis) {
  std::vector<double> sizes(data.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::abs(data.point(i)[axis]);
  return median_of(std::move(sizes));
}

/// Whether sum_j relation[j] (x_j - mean_j) is zero to rounding at every point. The covariance
/// alone cannot tell, because one far cluster also makes it nearly singular.
bool holds_everywhere(const WeightedPoints& data, std::span<const double> relation,
                      std::span<const double> mean, double rounding) {
  double usual = 0.0;
  for (std::size_t j = 0; j < relation.size(); ++j) {
    usual += std::abs(relation[j]) * median_magnitude(data, j);
  }
  for (std::size_t i = 0; i < data.size(); ++i) {
    double residual = 0.0;
    double size = usual;
    for (std::size_t j = 0; j < relation.size(); ++j) {
      residual += relation[j] * (data.point(i)[j] - mean[j]);
      size += std::abs(relation[j] * data.point(i)[j]);
    }
    if (std::abs(residual) > rounding * size) return false;
  }
  return true;
}

[[noreturn]] void refuse_collinear(std::span<const double> relation, const Matrix& covariance,
                                   const Options& options) {
  const std::size_t last = relation.size() - 1;
  std::string others;
  for (std::size_t j = 0; j < last; ++j) {
    if (relation[j] * relation[j] * covariance(j, j) < 1e-10 * covariance(last, last)) continue;
    others += (others.empty() ? "" : " and ") + column_name(options.names, j);
  }
  refuse("the data are collinear: ", column_name(options.names, last), " is a linear function of ",
         others, ", so they have no joint density; drop one of these columns");
}

/// Regresses each column on those before it, by growing the Cholesky factor a row at a time.
void check_collinearity(const WeightedPoints& data, const Options& options, bool single_precision) {
  const auto [mean, covariance] = moments(data);
  Matrix lower(data.dimension, 1.0);
  for (std::size_t axis = 0; axis < data.dimension; ++axis) {
    std::vector<double> row(data.dimension);
    for (std::size_t j = 0; j < axis; ++j) row[j] = covariance(axis, j);
    std::vector<double> relation = row;
    solve_lower(lower, row);
    double left = covariance(axis, axis);
    for (std::size_t j = 0; j < axis; ++j) left -= row[j] * row[j];
    const double share = left / covariance(axis, axis);
    if (share < 1e-6) {
      solve_cholesky(lower, relation);
      relation.resize(axis + 1);
      relation[axis] = -1.0;
      // So thin a residual is taken for single precision that was widened before it came here.
      const double rounding = single_precision || share < 1e-13 ? single_rounding : double_rounding;
      if (holds_everywhere(data, relation, mean, rounding)) {
        refuse_collinear(relation, covariance, options);
      }
    }
    if (!(left > 0.0)) return;
    for (std::size_t j = 0; j < axis; ++j) lower(axis, j) = row[j];
    lower(axis, axis) = std::sqrt(left);
  }
}

void move_axis(WeightedPoints& data, std::size_t axis, const auto& move) {
  if (!data.columns.empty()) move_axis(data.columns[axis], 0, move);
  data.lower[axis] = std::numeric_limits<double>::infinity();
  data.upper[axis] = -data.lower[axis];
  for (std::size_t i = axis; i < data.points.size(); i += data.dimension) {
    data.points[i] = move(data.points[i]);
    data.lower[axis] = std::min(data.lower[axis], data.points[i]);
    data.upper[axis] = std::max(data.upper[axis], data.points[i]);
  }
}

void confine(WeightedPoints& data, std::size_t axis, const Options& options, double rounding) {
  const Bounds& bounds = options.bounds[axis];
  const bool below = data.lower[axis] < bounds.lower - rounding * std::abs(bounds.lower);
  if (below || data.upper[axis] > bounds.upper + rounding * std::abs(bounds.upper)) {
    refuse(column_name(options.names, axis), " holds ", below ? data.lower[axis] : data.upper[axis],
           ", outside bounds=(", bounds.lower, ", ", bounds.upper,
           "): widen the bounds, drop such rows, or describe the noise that put them there");
  }
  move_axis(data, axis, [&](double x) { return std::clamp(x, bounds.lower, bounds.upper); });
}

}  // namespace

void check_columns(const WeightedPoints& data, const Options& options, bool single_precision) {
  for (std::size_t axis = 0; axis < data.dimension; ++axis) {
    const double range = data.upper[axis] - data.lower[axis];
    const double last_digit = single_precision ? 0x1p-23 : 0x1p-51;
    if (range <= last_digit * std::abs(data.upper[axis])) {
      refuse(column_name(options.names, axis), " is constant (every row is ", data.upper[axis],
             "), so it has no density; drop it");
    }
    if (range < least_range) {
      refuse(column_name(options.names, axis), " spans only ", range, ", under the limit of ",
             least_range, ": change its units");
    }
  }
  if (data.dimension > 1) check_collinearity(data, options, single_precision);
}

void settle_bounds(Sample& sample, const Options& options, bool single_precision) {
  if (options.bounds.empty()) return;
  const std::vector<double> widths = noise_width(sample);
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    const Bounds& bounds = options.bounds[axis];
    for (auto& [data, noise] : sample.groups) {
      if (data.lower[axis] >= bounds.lower && data.upper[axis] < bounds.upper) continue;
      if (bounds.periodic) {
        move_axis(data, axis, [&](double x) { return wrapped(x, bounds); });
      } else if (widths[axis] == 0.0 && noise.centre(widths.size())[axis] == 0.0) {
        confine(data, axis, options, single_precision ? single_rounding : double_rounding);
      }
    }
  }
}

void check_sample(Sample& sample, const Options& options, bool single_precision) {
  std::uint64_t rows = 0;
  for (const Group& group : sample.groups) rows += group.data.rows;
  if (rows == 0) refuse("counts or weights are all zero: at least two rows need a positive weight");
  check_shape(rows, sample.dimension());
  if (!(effective_size(sample) >= least_effective_size)) {
    refuse("weights put nearly everything on one row (the effective number of rows is ",
           effective_size(sample), "), and at least 2 rows are needed");
  }
  if (sample.groups.size() == 1) {
    check_columns(sample.groups.front().data, options, single_precision);
  } else {
    check_columns(pooled(sample), options, single_precision);
  }
  settle_noise(sample, options);
  settle_bounds(sample, options, single_precision);
}

void check_labels(const RowNoise& noise, std::size_t rows) {
  if (noise.labels.size() != rows) {
    refuse("the noise describes ", noise.labels.size(), " rows, but the data have ", rows);
  }
  if (std::ranges::max(noise.labels) >= noise.laws.size()) refuse("a row's label names no law");
}

}  // namespace lepski
