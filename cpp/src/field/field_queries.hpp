// What the engines ask of a field while they build it.
#pragma once

#include <span>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/field.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline field {

/// Values at row-major points. To ask more than once, keep an Evaluator.
std::vector<double> values(const Field& field, std::span<const double> points);

/// The exact integral, after every cut at limits and bounds.
double mass(const Field& field);

/// The exact mean and covariance of the field divided by its mass. A periodic axis counts as the
/// interval between its bounds.
Moments moments(const Field& field);

/// Multiplies every piece by `factor`.
void scale(Field& field, double factor);

/// Scales the field, whose mass must be positive, to the mass `target`.
void normalise(Field& field, double target = 1.0);

/// Adds a wide normal density that holds `share` of the field's mass, and keeps the total.
void add_floor(Field& field, double share);

/// The density of mass `target` nearest to a signed estimate. It keeps the estimate's mean and
/// covariance where a non-negative function can, and has a floor.
Field projected(const Surface& surface, double target = 1.0);

/// The field's bounds on one axis, infinite if it has none.
inline Bounds bounds_on(const Field& field, std::size_t axis) {
  return field.bounds.empty() ? Bounds{} : field.bounds[axis];
}

/// Of all the field's Student mixtures.
std::size_t component_count(const Field& field);

}  // namespace lepski::inline field
