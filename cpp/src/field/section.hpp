// Fields of fewer dimensions: marginals and conditionals.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// What becomes of each axis. Those in neither list are integrated out.
struct Section {
  std::vector<std::size_t> kept;  ///< In the order of the new field's axes.
  std::vector<std::size_t> fixed;
  std::vector<double> values;  ///< One for each fixed axis, inside the bounds.
};

/// The section of a non-negative field, up to a factor that saves it from underflow. It is exact,
/// except that rotated patches are resampled at half their step.
Field section_of(const Field& field, const Section& section);

/// One axis of a field, of the same mass, with its Student components pooled: see `pooled_on_line`.
Field pooled_margin(const Field& field, std::size_t axis);

/// A field of patches and kernels with all its axes in this order, exactly.
Field permuted(const Field& field, std::span<const std::size_t> axes);

/// The entries at `axes`, in that order; nothing from nothing.
template <typename Value>
std::vector<Value> picked(const std::vector<Value>& values, std::span<const std::size_t> axes) {
  std::vector<Value> result;
  for (const std::size_t axis : axes) {
    if (axis < values.size()) result.push_back(values[axis]);
  }
  return result;
}

/// How far bandwidths that act along the rows of `rotation` reach along each of the data's axes.
std::vector<double> along_data_axes(const std::vector<double>& bandwidth, const Matrix& rotation);

}  // namespace lepski::inline field
