// Views a NumPy array as rows.
#pragma once

#include <optional>

#include "common.hpp"
#include "lepski/rows.hpp"

namespace lepski::bindings {

/// `data` has two axes and holds aligned, native float32 or float64, as `as_table` leaves it.
inline Rows rows_of(const py::array& data, const std::optional<Doubles>& weights = {},
                    const std::optional<Doubles>& counts = {}) {
  const bool single = data.dtype().equal(py::dtype::of<float>());
  if (data.ndim() != 2 || (!single && !data.dtype().equal(py::dtype::of<double>()))) {
    throw py::type_error("the core reads two-dimensional arrays of float32 or float64");
  }
  Rows rows;
  if (single) {
    rows.data = static_cast<const float*>(data.data());
  } else {
    rows.data = static_cast<const double*>(data.data());
  }
  rows.count = static_cast<std::size_t>(data.shape(0));
  rows.dimension = static_cast<std::size_t>(data.shape(1));
  rows.row_stride = data.strides(0) / data.itemsize();
  rows.column_stride = data.strides(1) / data.itemsize();
  if (weights) rows.weights = view(*weights);
  if (counts) rows.counts = view(*counts);
  return rows;
}

}  // namespace lepski::bindings
