#include "field/direct/point_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/simd.hpp"
#include "field/field_queries.hpp"

namespace lepski::inline field {
namespace {

using Block = RowTree::Block;
using Buffer = std::array<double, rows_per_block>;

// Copies further than this many periods matter only to a bandwidth wider than the whole support.
constexpr double most_periods = 64;

LEPSKI_INLINE void add_to(PointSum& sum, const Block& block, const Buffer& values, double scale) {
  double value = 0.0;
  double square = 0.0;
#pragma omp simd reduction(+ : value, square)
  for (std::size_t i = 0; i < block.size; ++i) {
    // Squares of negligible terms would be subnormal, and slow.
    const double term = std::abs(values[i]) > 1e-150 ? values[i] : 0.0;
    value += block.weights[i] * term;
    square += block.squared_weights[i] * term * term;
  }
  sum.value += scale * value;
  sum.square += scale * scale * square;
}

// Axes with one image, which is all of them without bounds, share a single exponential.
LEPSKI_CLONES void add_normal(PointSum& sum, const Block& block, const RowKernel& kernel,
                              const Images& images) {
  alignas(64) Buffer values{};
  for (std::size_t j = 0; j < images.size(); ++j) {
    if (images[j].size() > 1) continue;
    const double* column = block.columns + j * block.stride;
    const double position = images[j].front().position;
    const double scale = kernel.inverse_widths[j];
#pragma omp simd
    for (std::size_t i = 0; i < block.size; ++i) {
      const double distance = (position - column[i]) * scale;
      values[i] += distance * distance;
    }
  }
#pragma omp simd
  for (std::size_t i = 0; i < block.size; ++i) values[i] = simd_exp(-0.5 * values[i]);

  for (std::size_t j = 0; j < images.size(); ++j) {
    if (images[j].size() == 1) continue;
    const double* column = block.columns + j * block.stride;
    const double scale = kernel.inverse_widths[j];
    alignas(64) Buffer factor{};
    for (const Image image : images[j]) {
#pragma omp simd
      for (std::size_t i = 0; i < block.size; ++i) {
        const double distance = (image.position - column[i]) * scale;
        factor[i] += simd_exp(-0.5 * distance * distance);
      }
    }
#pragma omp simd
    for (std::size_t i = 0; i < block.size; ++i) values[i] *= factor[i];
  }
  add_to(sum, block, values, kernel.peak);
}

LEPSKI_INLINE void add_table(Buffer& factor, const AxisTables& tables, std::size_t which,
                             Image image, const double* column, std::size_t size) {
  const double* table = tables.coefficients[which].data();
  const auto last = static_cast<double>(tables.coefficients[which].size() - 3);
  const double origin = tables.origin;
  const double scale = 1 / tables.step;
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) {
    double index = ((image.position - column[i]) - origin) * scale;
    index = index > 1.0 ? index : 1.0;
    index = index < last ? index : last;
    const int node = static_cast<int>(index);
    const double fraction = index - node;
    const double before = table[node - 1];
    const double left = table[node];
    const double right = table[node + 1];
    const double after = table[node + 2];
    // The B-spline in Horner's form: an array of weights here keeps g++ from vectorising.
    const double cubic = after - before + 3 * (left - right);
    const double quadratic = 3 * (before + right) - 6 * left;
    const double value =
        before + 4 * left + right +
        fraction * (3 * (right - before) + fraction * (quadratic + fraction * cubic));
    factor[i] += image.sign * (1.0 / 6) * value;
  }
}

LEPSKI_CLONES void add_products(PointSum& sum, const Block& block, const RowKernel& kernel,
                                const Images& images) {
  alignas(64) Buffer values{};
  for (const RowKernel::Term& term : kernel.terms) {
    alignas(64) Buffer product;
    product.fill(term.coefficient);
    for (std::size_t j = 0; j < images.size(); ++j) {
      alignas(64) Buffer factor{};
      for (const Image image : images[j]) {
        add_table(factor, *kernel.axes[j], term.tables[j], image, block.columns + j * block.stride,
                  block.size);
      }
#pragma omp simd
      for (std::size_t i = 0; i < block.size; ++i) product[i] *= factor[i];
    }
#pragma omp simd
    for (std::size_t i = 0; i < block.size; ++i) values[i] += product[i];
  }
  add_to(sum, block, values, 1.0);
}

/// Room for the rows of one block that a kernel reaches, in up to three dimensions.
struct Gathered {
  std::array<double, max_lattice_dimension * rows_per_block> columns;
  Buffer weights, squared_weights;
};

// Isolated rows lie so far apart that a kernel reaches few of a block's, and testing a row is much
// cheaper than reading a table for it.
LEPSKI_CLONES Block within_reach(const Block& block, const RowKernel& kernel, const Images& images,
                                 Gathered& room) {
  alignas(64) Buffer misses{};
  for (std::size_t j = 0; j < images.size(); ++j) {
    if (images[j].size() > 1) continue;
    const double* column = block.columns + j * block.stride;
    const double lowest = images[j].front().position - kernel.upper[j];
    const double highest = images[j].front().position - kernel.lower[j];
#pragma omp simd
    for (std::size_t i = 0; i < block.size; ++i) {
      misses[i] += (column[i] < lowest ? 1.0 : 0.0) + (column[i] > highest ? 1.0 : 0.0);
    }
  }
  std::array<std::size_t, rows_per_block> kept;
  std::size_t count = 0;
  for (std::size_t i = 0; i < block.size; ++i) {
    kept[count] = i;
    count += misses[i] == 0 ? 1 : 0;
  }
  if (2 * count > block.size) return block;
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t j = 0; j < images.size(); ++j) {
      room.columns[j * rows_per_block + k] = block.columns[j * block.stride + kept[k]];
    }
    room.weights[k] = block.weights[kept[k]];
    room.squared_weights[k] = block.squared_weights[kept[k]];
  }
  return {room.columns.data(), rows_per_block, room.weights.data(), room.squared_weights.data(),
          count};
}

void add_joint(PointSum& sum, const Block& block, const RowKernel& kernel, const Images& images) {
  const std::size_t dimension = images.size();
  std::size_t combinations = 1;
  for (const std::vector<Image>& axis : images) combinations *= axis.size();
  Buffer total{};
  std::vector<double> offsets(block.size * dimension);
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    double sign = 1.0;
    for (std::size_t j = 0, rest = combination; j < dimension; rest /= images[j++].size()) {
      const Image image = images[j][rest % images[j].size()];
      sign *= image.sign;
      for (std::size_t i = 0; i < block.size; ++i) {
        offsets[i * dimension + j] = image.position - block.columns[j * block.stride + i];
      }
    }
    const std::vector<double> found = values(kernel.joint, offsets);
    for (std::size_t i = 0; i < block.size; ++i) total[i] += sign * found[i];
  }
  add_to(sum, block, total, 1.0);
}

}  // namespace

void find_images(double position, const Bounds& bounds, double reach, int order,
                 std::vector<Image>& images) {
  const double length = bounds.upper - bounds.lower;
  if (bounds.periodic) position -= length * std::floor((position - bounds.lower) / length);
  images.assign(1, {position, 1.0});
  const auto add = [&](double image, double sign) {
    if (image > bounds.lower - reach && image < bounds.upper + reach) {
      images.push_back({image, sign});
    }
  };
  const double flip = order % 2 == 0 ? 1.0 : -1.0;
  if (!std::isfinite(length)) {
    if (std::isfinite(bounds.lower)) add(2 * bounds.lower - position, flip);
    if (std::isfinite(bounds.upper)) add(2 * bounds.upper - position, flip);
    return;
  }
  const double period = bounds.periodic ? length : 2 * length;
  const int turns = static_cast<int>(std::min(reach / period + 1, most_periods));
  for (int turn = -turns; turn <= turns; ++turn) {
    if (turn != 0) add(position + turn * period, 1.0);
    if (!bounds.periodic) add(2 * bounds.lower - position + turn * period, flip);
  }
}

PointSum sum_at(const RowTree& rows, const RowKernel& kernel, const Images& images) {
  const auto overlaps = [&](const double* lower, const double* upper) {
    for (std::size_t j = 0; j < images.size(); ++j) {
      const auto near = [&](Image image) {
        return image.position - upper[j] <= kernel.upper[j] &&
               image.position - lower[j] >= kernel.lower[j];
      };
      if (std::none_of(images[j].begin(), images[j].end(), near)) return false;
    }
    return true;
  };
  PointSum sum;
  Gathered room;
  rows.search(overlaps, [&](Block block) {
    if (!kernel.inverse_widths.empty()) return add_normal(sum, block, kernel, images);
    if (images.size() <= max_lattice_dimension) block = within_reach(block, kernel, images, room);
    if (block.size == 0) return;
    if (!kernel.terms.empty()) {
      add_products(sum, block, kernel, images);
    } else {
      add_joint(sum, block, kernel, images);
    }
  });
  return sum;
}

}  // namespace lepski::inline field
