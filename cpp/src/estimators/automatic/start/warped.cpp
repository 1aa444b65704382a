#include "estimators/automatic/start/warped.hpp"

#include <cmath>
#include <numbers>

#include "base/simd.hpp"

namespace lepski::inline automatic {
namespace {

// Keeps the whole line in the support, and the closed form of y clear of cancellation.
constexpr double least_tail = 0.02;

/// A cluster with everything that does not depend on the point worked out.
struct Prepared {
  WarpedComponent cluster;
  Basis inverse_transpose{};
  Coordinates curve{}, per_curve{}, per_origin{}, curve_by_skew{}, curve_by_tail{};
  double log_height = 0.0;

  Prepared(const WarpedComponent& source, std::size_t dimension) : cluster(source) {
    const Lattice map{.dimension = dimension, .steps = cluster.matrix};
    inverse_transpose = map.duals();
    log_height = cluster.log_weight + std::log(map.cell_volume());
    for (std::size_t j = 0; j < dimension; ++j) {
      const double tail = std::exp(cluster.log_tail[j]);
      curve[j] = std::hypot(cluster.skew[j], tail, least_tail);
      per_curve[j] = 1.0 / curve[j];
      per_origin[j] = 1.0 / (cluster.skew[j] + curve[j]);
      curve_by_skew[j] = cluster.skew[j] / curve[j];
      curve_by_tail[j] = tail * tail / curve[j];
      log_height += std::log(cluster.sharpening[j] / std::sqrt(2.0 * std::numbers::pi));
    }
  }
};

constexpr std::size_t chunk = 64;
using Chunk = std::array<double, chunk>;

/// The stages of the map at a few points. `rate` is y'(w), and `per_sum` the reciprocal of the sum
/// whose log gives y.
struct Stages {
  alignas(64) std::array<Chunk, max_lattice_dimension> z, w, y, rate, per_sum;
  alignas(64) Chunk density;
};

LEPSKI_INLINE void map_points(const Prepared& prepared, const Columns& points, std::size_t start,
                              std::size_t count, Stages& out) {
  const WarpedComponent& cluster = prepared.cluster;
  alignas(64) Chunk exponent;
  exponent.fill(prepared.log_height);
  out.density.fill(1.0);
  for (std::size_t j = 0; j < points.dimension; ++j) {
    // An absent axis has zero coefficients, so any column can stand in for it.
    const double *first = points.values[0] + start, *second = points.values[1] + start;
    const double* third = points.values[points.dimension - 1] + start;
    const Coordinates row = cluster.matrix[j];
    const double shift = cluster.shift[j];
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      out.w[j][i] = out.z[j][i] =
          row[0] * first[i] + row[1] * second[i] + row[2] * third[i] - shift;
    }
    for (std::size_t k = 0; k < j; ++k) {
      const double bend = cluster.bend[j][k];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i)
        out.w[j][i] -= bend * (out.z[k][i] * out.z[k][i] - 1.0);
    }
    const double skew = cluster.skew[j], curve = prepared.curve[j];
    const double sharpening = cluster.sharpening[j];
    const double per_curve = prepared.per_curve[j], per_origin = prepared.per_origin[j];
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      const double w = out.w[j][i] * sharpening;
      const double root = std::sqrt(1.0 + w * (2.0 * skew + curve * curve * w));
      const double raw_sum = skew + curve * (curve * w + root);
      const double sum = raw_sum > 1e-15 ? raw_sum : 1e-15;
      const double both = 1.0 / (root * sum);
      const double y = simd_log(sum * per_origin) * per_curve;
      out.y[j][i] = y;
      out.rate[j][i] = both * sum;
      out.per_sum[j][i] = both * root;
      exponent[i] -= 0.5 * y * y;
      out.density[i] *= both * sum;
    }
  }
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    out.density[i] *= simd_exp(exponent[i] < -150.0 ? -150.0 : exponent[i]);
  }
}

LEPSKI_CLONES void add_densities(const Prepared& prepared, const Columns& points, double* density) {
  Stages stages;
  for (std::size_t start = 0; start < points.count; start += chunk) {
    const std::size_t count = std::min(chunk, points.count - start);
    map_points(prepared, points, start, count, stages);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) density[start + i] += stages.density[i];
  }
}

LEPSKI_CLONES void write_rows(const Prepared& prepared, const Columns& points,
                              const double* factors, double* rows) {
  const std::size_t dimension = points.dimension;
  const std::size_t first_bend = WarpedComponent::first_shape(dimension);
  const std::size_t first_skew = first_bend + dimension * (dimension - 1) / 2;
  Stages s;
  alignas(64) std::array<Chunk, max_lattice_dimension> by_w;
  for (std::size_t start = 0; start < points.count; start += chunk) {
    const std::size_t count = std::min(chunk, points.count - start);
    const auto row = [&](std::size_t parameter) { return rows + parameter * points.count + start; };
    map_points(prepared, points, start, count, s);
    double* const share = row(0);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) share[i] = s.density[i] * factors[start + i];
    for (std::size_t j = 0; j < dimension; ++j) {
      const double skew = prepared.cluster.skew[j], curve = prepared.curve[j];
      const double per_curve = prepared.per_curve[j], per_origin = prepared.per_origin[j];
      const double via_skew = prepared.curve_by_skew[j], via_tail = prepared.curve_by_tail[j];
      double *const by_skew = row(first_skew + j), *const by_tail = row(first_skew + dimension + j);
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const double w = s.w[j][i], y = s.y[j][i], rate = s.rate[j][i];
        const double root = (1.0 + w * (2.0 * skew + curve * curve * w)) * rate;
        const double y_by_skew =
            ((1.0 + curve * w * rate) * s.per_sum[j][i] - per_origin) * per_curve;
        const double y_by_curve =
            ((root + curve * w * (2.0 + curve * w * rate)) * s.per_sum[j][i] - per_origin - y) *
            per_curve;
        const double by_curve = -y * y_by_curve - curve * w * w * rate * rate;
        by_skew[i] = share[i] * (via_skew * by_curve - y * y_by_skew - w * rate * rate);
        by_tail[i] = share[i] * via_tail * by_curve;
        by_w[j][i] = -share[i] * rate * (y + rate * (skew + curve * curve * w));
      }
    }
    for (std::size_t k = 0; k < dimension; ++k) {
      double* const by_shift = row(1 + k);
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) by_shift[i] = -by_w[k][i];
      for (std::size_t j = k + 1; j < dimension; ++j) {
        double* const by_bend = row(first_bend + j * (j - 1) / 2 + k);
        const double bend = prepared.cluster.bend[j][k];
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) {
          by_shift[i] += 2.0 * bend * s.z[k][i] * by_w[j][i];
          by_bend[i] = by_w[j][i] * (1.0 - s.z[k][i] * s.z[k][i]);
        }
      }
      for (std::size_t l = 0; l < dimension; ++l) {
        double* const by_entry = row(1 + dimension + k * dimension + l);
        const double* x = points.values[l] + start;
        const double by_volume = prepared.inverse_transpose[k][l];
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i)
          by_entry[i] = share[i] * by_volume - by_shift[i] * x[i];
      }
    }
  }
}

}  // namespace

std::vector<double*> WarpedComponent::parameters(std::size_t dimension) {
  std::vector<double*> all{&log_weight};
  const auto add = [&](Coordinates& values, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) all.push_back(&values[k]);
  };
  add(shift, dimension);
  for (std::size_t j = 0; j < dimension; ++j) add(matrix[j], dimension);
  for (std::size_t j = 0; j < dimension; ++j) add(bend[j], j);
  add(skew, dimension);
  add(log_tail, dimension);
  return all;
}

void add_density(const WarpedComponent& cluster, const Columns& points, double* density) {
  add_densities({cluster, points.dimension}, points, density);
}

void write_derivatives(const WarpedComponent& cluster, const Columns& points, const double* factors,
                       double* rows) {
  write_rows({cluster, points.dimension}, points, factors, rows);
}

}  // namespace lepski::inline automatic
