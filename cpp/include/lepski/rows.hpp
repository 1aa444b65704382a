// A read-only view of the caller's data.
#pragma once

#include <cstddef>
#include <span>
#include <variant>

namespace lepski {

/// The most columns that the library takes.
inline constexpr std::size_t max_dimension = 128;

/// Rows are points. Nothing is copied, so the memory must outlive the view.
struct Rows {
  std::variant<const double*, const float*> data;
  std::size_t count = 0;
  std::size_t dimension = 1;
  std::ptrdiff_t row_stride = 1;     ///< In elements; may be negative.
  std::ptrdiff_t column_stride = 1;  ///< In elements; may be negative.
  std::span<const double> weights;   ///< One for each row, or empty for equal weights.
  /// How many rows each stands for, as in a frequency table or a histogram; or empty for one each.
  std::span<const double> counts;

  Rows() = default;

  /// Views row-major values, `columns` to a row.
  Rows(std::span<const double> values, std::size_t columns = 1)
      : data(values.data()),
        count(values.size() / columns),
        dimension(columns),
        row_stride(static_cast<std::ptrdiff_t>(columns)) {}
  Rows(std::span<const float> values, std::size_t columns = 1)
      : data(values.data()),
        count(values.size() / columns),
        dimension(columns),
        row_stride(static_cast<std::ptrdiff_t>(columns)) {}
};

}  // namespace lepski
