#include "noise/table.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "base/lagrange.hpp"
#include "base/simd.hpp"

namespace lepski::inline noise {
namespace {

using Complex = std::complex<double>;

LEPSKI_CLONES void to_node_indices(const TransformTable& table, double* frequencies,
                                   std::size_t count) {
  const double inverse_knee = 1.0 / table.knee;
  const double inverse_step = 1.0 / table.step;
  const auto middle = static_cast<double>(table.half);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    double size = std::abs(frequencies[i]) * inverse_knee;
    size = size < 1e100 ? size : 1e100;
    const double nodes = simd_log(size + std::sqrt(1.0 + size * size)) * inverse_step;
    frequencies[i] = middle + (frequencies[i] < 0.0 ? -nodes : nodes);
  }
}

template <std::size_t rank>
LEPSKI_INLINE Complex contract(const Complex* corner, std::size_t side,
                               const std::array<double, 4>* weights) {
  if constexpr (rank == 0) {
    return *corner;
  } else {
    const std::size_t stride = rank == 1 ? 1 : (rank == 2 ? side : side * side);
    Complex sum;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      sum += (*weights)[k] * contract<rank - 1>(corner + k * stride, side, weights + 1);
    }
    return sum;
  }
}

template <std::size_t rank>
LEPSKI_INLINE void interpolate(const TransformTable& table, const double* indices, Complex* values,
                               std::size_t count) {
  const std::size_t side = 2 * table.half + 1;
  const auto last = static_cast<double>(side - 2);
  for (std::size_t i = 0; i < count; ++i) {
    std::array<std::array<double, 4>, rank> weights{};
    std::size_t corner = 0;
    bool inside = true;
    for (std::size_t r = 0; r < rank; ++r) {
      const double index = indices[r * count + i];
      inside = index >= 1.0 && index < last;
      if (!inside) break;
      const auto node = static_cast<std::size_t>(index);
      weights[r] = cubic_weights(index - static_cast<double>(node));
      corner = corner * side + node - 1;
    }
    values[i] *= inside ? contract<rank>(&table.values[corner], side, weights.data()) : Complex();
  }
}

}  // namespace

TransformTable table_layout(std::size_t rank, std::size_t half, double knee, double reach) {
  return {rank, half, knee, std::asinh(reach / knee) / static_cast<double>(half), {}, true};
}

std::size_t node_count(const TransformTable& table) {
  std::size_t count = 1;
  for (std::size_t r = 0; r < table.rank; ++r) count *= 2 * table.half + 1;
  return count;
}

std::vector<double> axis_nodes(const TransformTable& table) {
  std::vector<double> axis(2 * table.half + 1);
  for (std::size_t k = 1; k <= table.half; ++k) {
    axis[table.half + k] = table.knee * std::sinh(static_cast<double>(k) * table.step);
    axis[table.half - k] = -axis[table.half + k];
  }
  return axis;
}

std::vector<double> leading_nodes(const TransformTable& table) {
  const std::vector<double> axis = axis_nodes(table);
  const std::size_t side = axis.size();
  const std::size_t count = node_count(table) / 2 + 1;
  std::vector<double> nodes(count * table.rank);
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t rest = i;
    for (std::size_t r = table.rank; r-- > 0; rest /= side) {
      nodes[i * table.rank + r] = axis[rest % side];
    }
  }
  return nodes;
}

void fill_table(TransformTable& table, std::vector<Complex> leading) {
  const std::size_t count = node_count(table);
  table.values = std::move(leading);
  table.values.resize(count);
  table.values[count / 2] = 1.0;
  for (std::size_t i = 0; i < count / 2; ++i) {
    table.values[count - 1 - i] = std::conj(table.values[i]);
  }
}

void multiply_by_table(const TransformTable& table, std::span<double> frequencies,
                       std::span<Complex> values) {
  to_node_indices(table, frequencies.data(), table.rank * values.size());
  const auto run = table.rank == 1
                       ? cloned<interpolate<1>>
                       : (table.rank == 2 ? cloned<interpolate<2>> : cloned<interpolate<3>>);
  run(table, frequencies.data(), values.data(), values.size());
}

}  // namespace lepski::inline noise
