#include "inference/confidence_band.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "estimators/rules/linear.hpp"
#include "field/evaluator.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "inference/constants.hpp"
#include "inference/merged_rows.hpp"
#include "inference/undersmoothing.hpp"
#include "sample/parts.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline inference {
namespace {

/// The user's bounds, tightened to the edges that the fit found.
std::vector<Bounds> support_of(const Options& options, const Estimate& estimate,
                               std::size_t dimension) {
  std::vector<Bounds> support = options.bounds;
  support.resize(dimension);
  for (std::size_t j = 0; j < estimate.edges.size(); ++j)
    support[j] = intersection(support[j], estimate.edges[j]);
  if (std::ranges::all_of(support, is_open)) support.clear();
  return support;
}

std::vector<double> in_frame(const Lattice& frame, std::span<const double> points) {
  std::vector<double> result(points.begin(), points.end());
  if (frame.aligned()) return result;
  const Basis duals = frame.duals();
  const std::size_t dimension = frame.dimension;
  for (std::size_t k = 0; k < result.size(); ++k) {
    const auto point = points.subspan(k - k % dimension, dimension);
    result[k] = std::inner_product(point.begin(), point.end(), duals[k % dimension].begin(), 0.0);
  }
  return result;
}

void move_into_frame(const Lattice& frame, Group& group) {
  WeightedPoints& data = group.data;
  data.points = in_frame(frame, data.points);
  data.cell.clear();
  data.extents.clear();
  data.columns.clear();
  data.lower = data.upper = {data.point(0).begin(), data.point(0).end()};
  for (std::size_t k = 0; k < data.points.size(); ++k) {
    const std::size_t j = k % data.dimension;
    data.lower[j] = std::min(data.lower[j], data.points[k]);
    data.upper[j] = std::max(data.upper[j], data.points[k]);
  }
  std::vector<double> matrix(data.dimension * data.dimension);
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    matrix[k] = frame.duals()[k / data.dimension][k % data.dimension];
  }
  group.noise = group.noise.mapped(matrix);
}

}  // namespace

ConfidenceBand::ConfidenceBand(const Sample& sample, const Options& options,
                               const Estimate& estimate)
    : frame_{.dimension = sample.dimension()} {
  Sample rows = reweighted(with_centred_noise(sample), [&](std::span<const double> point) {
    for (std::size_t j = 0; j < point.size(); ++j) {
      if (is_column_atom(estimate, j, point[j])) return 0.0;
    }
    const auto here = [&](const Atom& atom) { return std::ranges::equal(atom.point, point); };
    return std::ranges::any_of(estimate.atoms, here) ? 0.0 : 1.0;
  });
  if (rows.groups.empty() || effective_size(rows) < 1.1)
    refuse("pdf_interval needs at least 2 rows that are not atoms");
  const std::vector<Bounds> support = support_of(options, estimate, frame_.dimension);
  std::vector<double> fitted = along_data_axes(estimate.bandwidth, estimate.rotation);
  if (support.empty() && estimate.rotation.size > 0) {
    fitted = estimate.bandwidth;
    for (std::size_t j = 0; j < frame_.dimension; ++j) {
      for (std::size_t k = 0; k < frame_.dimension; ++k)
        frame_.steps[j][k] = estimate.rotation(j, k);
    }
    if (!(frame_.cell_volume() > 1e-100)) refuse("the fit's axes are degenerate");
    for (Group& group : rows.groups) move_into_frame(frame_, group);
  }
  factor_ = total_weight(rows) / total_weight(sample) / frame_.cell_volume();
  const Undersmoothing linear(std::move(rows), support,
                              starting_bandwidths(options, estimate, fitted));
  if (frame_.dimension == 1) {
    const double least_reach =
        tuning::sparse_reach * std::max(linear.bandwidth[0], noise_width(linear.sample)[0]);
    sparse_.emplace(linear.sample,
                    has_noise(sample) ? Bounds{.periodic = linear.target.bounds[0].periodic}
                                      : linear.target.bounds[0],
                    least_reach);
  }
  estimate_ = linear_estimate(linear.sample, linear.target, linear.bandwidth);
  variance_ = linear_variance(linear.sample, linear.target, linear.bandwidth);
  size_ = effective_size(sample);
  unit_variance_ = linear.unit_variance;
  inflation_ = linear.density_inflation;
}

// Wilson's (1927) interval, for a variance u f in proportion to the density: at z deviations it is
// f + z^2 u / 2 +- sqrt(z^2 variance + (z^2 u / 2)^2), which keeps a width where no row lies.
Intervals ConfidenceBand::at(std::span<const double> points, double deviations) const {
  const std::vector<double> moved = in_frame(frame_, points);
  const std::vector<double> dense = values(estimate_.field, moved);
  const std::vector<double> squares = values(variance_, moved);
  std::vector<double> isolated(dense.size());
  add_direct_values(estimate_, moved, isolated);
  const double shift = 0.5 * deviations * deviations * unit_variance_;
  Intervals band;
  for (std::size_t i = 0; i < dense.size(); ++i) {
    const double value = dense[i] + isolated[i];
    const double variance = inflation_ * std::max(squares[i] - dense[i] * dense[i] / size_, 0.0) +
                            unit_variance_ * std::abs(isolated[i]);
    const double half = std::sqrt(deviations * deviations * variance + shift * shift);
    double lower = std::max(value + shift - half, 0.0);
    double upper = std::max(value, 0.0) + shift + half;
    if (sparse_) sparse_->tighten(points[i], deviations, lower, upper);
    band.lower.push_back(factor_ * lower);
    band.upper.push_back(factor_ * upper);
  }
  return band;
}

}  // namespace lepski::inline inference
