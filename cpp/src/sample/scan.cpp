#include "sample/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/messages.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"

namespace lepski::inline sample {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t values_per_task = 1U << 18U;

/// The range of some values. A NaN among them shows only in `poison`, which it makes NaN too.
struct Extent {
  double lower = infinity, upper = -infinity, poison = 0.0;

  void include(const Extent& other) {
    lower = std::min(lower, other.lower);
    upper = std::max(upper, other.upper);
    poison += other.poison;
  }
};

/// Scans values that lie side by side and cycle through `columns` columns, a divisor of 48, as
/// that many independent lanes.
template <typename Value>
LEPSKI_INLINE void scan_dense(const Value* values, std::size_t count, std::size_t columns,
                              Extent* extents) {
  constexpr std::size_t lanes = 48;
  std::array<Value, lanes> lower{}, upper{}, poison{};
  lower.fill(std::numeric_limits<Value>::infinity());
  upper.fill(-std::numeric_limits<Value>::infinity());
  std::size_t start = 0;
  for (; start + lanes <= count; start += lanes) {
#pragma GCC unroll 6
    for (std::size_t k = 0; k < lanes; ++k) {
      const Value value = values[start + k];
      lower[k] = value < lower[k] ? value : lower[k];
      upper[k] = value > upper[k] ? value : upper[k];
      poison[k] += value * Value{0};
    }
  }
  for (std::size_t k = 0; k < lanes; ++k) {
    Extent& extent = extents[k % columns];
    extent.include({lower[k], upper[k], poison[k]});
    if (start + k >= count) continue;
    const double value = values[start + k];
    extent.include({value, value, value * 0.0});
  }
}

template <typename Value>
LEPSKI_INLINE Extent scan_strided(const Value* values, std::ptrdiff_t stride, const double* weights,
                                  std::size_t count) {
  double lower = infinity;
  double upper = -infinity;
  double poison = 0.0;
  const double always = 1.0;
  const std::size_t weight_stride = weights == nullptr ? 0 : 1;
  if (weights == nullptr) weights = &always;
#pragma omp simd reduction(min : lower) reduction(max : upper) reduction(+ : poison)
  for (std::size_t i = 0; i < count; ++i) {
    const double value = values[static_cast<std::ptrdiff_t>(i) * stride];
    const bool present = weights[i * weight_stride] >= least_weight;
    const double low = present ? value : infinity;
    const double high = present ? value : -infinity;
    lower = low < lower ? low : lower;
    upper = high > upper ? high : upper;
    poison += value * 0.0;
  }
  return {lower, upper, poison};
}

LEPSKI_CLONES std::size_t count_present(const double* weights, std::size_t count) {
  std::size_t present = 0;
#pragma omp simd reduction(+ : present)
  for (std::size_t i = 0; i < count; ++i) present += weights[i] >= least_weight ? 1 : 0;
  return present;
}

/// Widens `extents`, one for each column, and returns how many of the rows carry weight.
template <typename Value>
std::size_t scan_block(const Value* data, const Rows& rows, Extent* extents) {
  const std::size_t columns = rows.dimension;
  const std::size_t present =
      rows.weights.empty() ? rows.count : count_present(rows.weights.data(), rows.count);
  const bool all = present == rows.count;
  if (all && 48 % columns == 0 && rows.column_stride == 1 &&
      rows.row_stride == static_cast<std::ptrdiff_t>(columns)) {
    cloned<scan_dense<Value>>(data, rows.count * columns, columns, extents);
    return present;
  }
  for (std::size_t j = 0; j < columns; ++j) {
    const Value* column = data + static_cast<std::ptrdiff_t>(j) * rows.column_stride;
    if (all && rows.row_stride == 1) {
      cloned<scan_dense<Value>>(column, rows.count, 1, &extents[j]);
    } else {
      const double* weights = all ? nullptr : rows.weights.data();
      extents[j].include(cloned<scan_strided<Value>>(column, rows.row_stride, weights, rows.count));
    }
  }
  return present;
}

[[noreturn]] void refuse_first_bad_value(const Rows& rows, std::span<const std::string> names) {
  std::vector<double> row(rows.dimension);
  for (std::size_t i = 0; i < rows.count; ++i) {
    if (i % values_per_task == 0) check_interrupt();
    copy_rows(slice(rows, i, 1), row.data());
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (std::abs(row[j]) <= largest_value) continue;
      if (std::isfinite(row[j])) {
        refuse("data has ", row[j], " in row ", i, ", ", column_name(names, j),
               ", past the limit of ", largest_value, ": change its units, or drop the row");
      }
      refuse("data has ", std::isnan(row[j]) ? "NaN" : "an infinity", " in row ", i, ", ",
             column_name(names, j), ": drop such rows, or pass nan_policy='omit'",
             std::isnan(row[j]) && row.size() > 1 ? ", or 'partial' to use their other cells" : "");
    }
  }
  refuse("data changed while it was being read");
}

}  // namespace

void check_shape(std::uint64_t rows, std::size_t dimension) {
  if (dimension == 0) refuse("data has no columns");
  if (rows > 0 && rows < dimension && rows <= max_dimension) {
    refuse("data has ", rows, " row(s) and ", dimension, " columns, and at least ", dimension + 1,
           " rows are needed. Rows are points: did you mean its transpose, data.T?");
  }
  if (dimension > max_dimension) {
    refuse("data has ", dimension, " columns, past the limit of ", max_dimension,
           ": select fewer, or reduce the dimension first");
  }
  if (rows <= dimension) {
    refuse(rows == 0 ? "data is empty" : "data has too few rows", ": got ", rows, ", and at least ",
           dimension + 1, " rows are needed for ", dimension, " column(s)");
  }
}

Rows slice(Rows rows, std::size_t first, std::size_t count) {
  const std::ptrdiff_t skipped = static_cast<std::ptrdiff_t>(first) * rows.row_stride;
  std::visit([&](auto*& data) { data += skipped; }, rows.data);
  rows.count = count;
  if (!rows.weights.empty()) rows.weights = rows.weights.subspan(first, count);
  if (!rows.counts.empty()) rows.counts = rows.counts.subspan(first, count);
  return rows;
}

Rows column_of(Rows rows, std::size_t axis) {
  const std::ptrdiff_t skipped = static_cast<std::ptrdiff_t>(axis) * rows.column_stride;
  std::visit([&](auto*& data) { data += skipped; }, rows.data);
  rows.dimension = 1;
  return rows;
}

void copy_rows(const Rows& rows, double* out) {
  const auto count = static_cast<std::ptrdiff_t>(rows.count);
  const auto columns = static_cast<std::ptrdiff_t>(rows.dimension);
  const auto copy = [&](const auto* data) {
    if (rows.row_stride == columns && (rows.column_stride == 1 || columns == 1)) {
      std::copy_n(data, count * columns, out);
      return;
    }
    for (std::ptrdiff_t j = 0; j < columns; ++j) {
      const auto* column = data + j * rows.column_stride;
      for (std::ptrdiff_t i = 0; i < count; ++i) out[i * columns + j] = column[i * rows.row_stride];
    }
  };
  std::visit(copy, rows.data);
}

void append_rows(const Rows& rows, std::span<const std::size_t> chosen,
                 std::vector<double>& points) {
  std::size_t next = points.size();
  points.resize(next + chosen.size() * rows.dimension);
  const auto copy = [&](const auto* data) {
    for (const std::size_t row : chosen) {
      const auto* value = data + static_cast<std::ptrdiff_t>(row) * rows.row_stride;
      for (std::size_t j = 0; j < rows.dimension; ++j) {
        points[next++] = value[static_cast<std::ptrdiff_t>(j) * rows.column_stride];
      }
    }
  };
  std::visit(copy, rows.data);
}

double largest_weight(const Rows& rows) {
  if (rows.weights.empty()) return 1.0;
  if (rows.weights.size() != rows.count) {
    refuse("weights has ", rows.weights.size(), " entries, but the data have ", rows.count,
           " rows");
  }
  Extent extent;
  scan_dense(rows.weights.data(), rows.count, 1, &extent);
  if (extent.poison == 0.0 && extent.lower >= 0.0) return extent.upper;
  const auto bad =
      std::ranges::find_if(rows.weights, [](double w) { return !(w >= 0 && w < infinity); });
  const auto row = bad - rows.weights.begin();
  if (std::isfinite(*bad)) refuse("weights must not be negative; got ", *bad, " in row ", row);
  refuse("weights has ", std::isnan(*bad) ? "NaN" : "an infinity", " in row ", row,
         ": drop such rows, or pass nan_policy='omit'");
}

WeightedPoints scan(const Rows& rows, std::span<const std::string> names) {
  const std::size_t columns = rows.dimension;
  const auto threads = static_cast<std::size_t>(thread_count());
  std::vector<Extent> extents(threads * columns);
  std::vector<std::uint64_t> present(threads);
  parallel_for(rows.count, values_per_task / columns, [&](auto begin, auto end, int thread) {
    const Rows block = slice(rows, begin, end - begin);
    Extent* own = &extents[static_cast<std::size_t>(thread) * columns];
    present[static_cast<std::size_t>(thread)] +=
        std::visit([&](const auto* data) { return scan_block(data, block, own); }, block.data);
  });
  WeightedPoints data;
  data.dimension = columns;
  data.rows = std::reduce(present.begin(), present.end());
  for (std::size_t j = 0; j < columns; ++j) {
    Extent all;
    for (std::size_t thread = 0; thread < threads; ++thread)
      all.include(extents[thread * columns + j]);
    if (all.poison != 0.0 || all.lower < -largest_value || all.upper > largest_value) {
      refuse_first_bad_value(rows, names);
    }
    data.lower.push_back(all.lower);
    data.upper.push_back(all.upper);
  }
  return data;
}

std::vector<WeightedPoints> split_rows(const Rows& rows, std::span<const std::uint16_t> labels,
                                       std::size_t label_count) {
  std::vector<std::size_t> filled(label_count);
  for (const std::uint16_t label : labels) ++filled[label];
  std::vector<WeightedPoints> parts(label_count);
  for (std::size_t label = 0; label < label_count; ++label) {
    parts[label].points.resize(filled[label] * rows.dimension);
    parts[label].weights.resize(rows.weights.empty() ? 0 : filled[label]);
    filled[label] = 0;
  }
  const auto deal = [&](const auto* row) {
    for (std::size_t i = 0; i < rows.count; ++i, row += rows.row_stride) {
      WeightedPoints& part = parts[labels[i]];
      const std::size_t place = filled[labels[i]]++;
      for (std::size_t j = 0; j < rows.dimension; ++j) {
        part.points[place * rows.dimension + j] =
            row[static_cast<std::ptrdiff_t>(j) * rows.column_stride];
      }
      if (!rows.weights.empty()) part.weights[place] = rows.weights[i];
    }
  };
  std::visit(deal, rows.data);
  return parts;
}

}  // namespace lepski::inline sample
