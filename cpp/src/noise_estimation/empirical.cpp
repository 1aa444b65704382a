#include "noise_estimation/empirical.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/separable.hpp"
#include "base/threads.hpp"
#include "noise/fourier_sum.hpp"
#include "noise/table.hpp"
#include "noise/trigonometry.hpp"
#include "noise_estimation/constants.hpp"

namespace lepski::inline noise_estimation {
namespace {

using Complex = std::complex<double>;

constexpr std::size_t block_size = 128;

/// exp(i t x) for a block of points.
struct alignas(64) Phasors {
  std::array<double, block_size> real, imaginary;
};

LEPSKI_CLONES void fill_phasors(const double* values, double frequency, Phasors& phasors) {
#pragma omp simd
  for (std::size_t i = 0; i < block_size; ++i) {
    const Phasor turn = simd_phasor(frequency * values[i]);
    phasors.real[i] = turn.cosine;
    phasors.imaginary[i] = turn.sine;
  }
}

/// sums[k] += the sum over the block of weight first second last[k].
LEPSKI_CLONES void add_line(const double* weights, const Phasors& first, const Phasors& second,
                            std::span<const Phasors> last, Complex* sums) {
  Phasors product;  // NOLINT: filled at once.
#pragma omp simd
  for (std::size_t i = 0; i < block_size; ++i) {
    product.real[i] =
        weights[i] * (first.real[i] * second.real[i] - first.imaginary[i] * second.imaginary[i]);
    product.imaginary[i] =
        weights[i] * (first.real[i] * second.imaginary[i] + first.imaginary[i] * second.real[i]);
  }
  for (std::size_t k = 0; k < last.size(); ++k) {
    double real = 0.0;
    double imaginary = 0.0;
#pragma omp simd reduction(+ : real, imaginary)
    for (std::size_t i = 0; i < block_size; ++i) {
      real += product.real[i] * last[k].real[i] - product.imaginary[i] * last[k].imaginary[i];
      imaginary += product.real[i] * last[k].imaginary[i] + product.imaginary[i] * last[k].real[i];
    }
    sums[k] += Complex(real, imaginary);
  }
}

/// On a product of nodes the exponential factors, so each point needs only one for each node of
/// each axis.
std::vector<Complex> joint_transform(const WeightedPoints& data, const TransformTable& layout) {
  const std::vector<double> nodes = axis_nodes(layout);
  const std::size_t side = nodes.size();
  const std::size_t rank = layout.rank;
  const std::size_t lines = node_count(layout) / side / 2 + 1;
  std::vector<Complex> sums(lines * side);
  std::vector<Phasors> phasors(rank * side);
  for (std::size_t first = 0; first < data.size(); first += block_size) {
    check_interrupt();
    const std::size_t count = std::min(block_size, data.size() - first);
    std::array<double, block_size> values{};
    for (std::size_t r = 0; r < rank; ++r) {
      for (std::size_t i = 0; i < count; ++i) values[i] = data.point(first + i)[r];
      for (std::size_t k = 0; k < side; ++k)
        fill_phasors(values.data(), nodes[k], phasors[r * side + k]);
    }
    std::copy_n(&data.weights[first], count, values.begin());
    for (std::size_t line = 0; line < lines; ++line) {
      // In two dimensions the node at the origin supplies a factor of 1.
      const Phasors& outer = phasors[rank == 3 ? line / side : layout.half];
      add_line(values.data(), outer, phasors[(rank - 2) * side + line % side],
               std::span(phasors).last(side), &sums[line * side]);
    }
  }
  sums.resize(node_count(layout) / 2 + 1);
  return sums;
}

/// Replaces each value by its mean over the window about it, along every axis.
void average_locally(std::vector<double>& values, const TransformTable& layout) {
  const std::vector<double> nodes = axis_nodes(layout);
  const std::size_t side = nodes.size();
  std::vector<std::array<std::size_t, 2>> windows;
  for (const double node : nodes) {
    const double reach = tuning::window + tuning::window_growth * std::abs(node);
    windows.push_back(
        {static_cast<std::size_t>(std::ranges::lower_bound(nodes, node - reach) - nodes.begin()),
         static_cast<std::size_t>(std::ranges::upper_bound(nodes, node + reach) - nodes.begin())});
  }
  Shape shape{1, 1, 1};
  std::fill_n(shape.begin(), layout.rank, side);
  std::vector<double> running(side + 1);
  for (std::size_t axis = 0; axis < layout.rank; ++axis) {
    const AxisView view(shape, axis);
    for (std::size_t line = 0; line < view.outer * view.inner; ++line) {
      double* start = &values[line / view.inner * side * view.inner + line % view.inner];
      for (std::size_t k = 0; k < side; ++k) running[k + 1] = running[k] + start[k * view.inner];
      for (std::size_t k = 0; k < side; ++k) {
        const auto [from, to] = windows[k];
        start[k * view.inner] = (running[to] - running[from]) / static_cast<double>(to - from);
      }
    }
  }
}

}  // namespace

std::vector<Complex> empirical_transform(const Draws& draws, const TransformTable& layout) {
  std::vector<Complex> values =
      layout.rank == 1 ? fourier_sum(draws.data.points, draws.data.weights, leading_nodes(layout))
                       : joint_transform(draws.data, layout);
  if (draws.paired) {
    for (Complex& value : values) value = value.real();
  }
  return values;
}

std::vector<double> departure_shares(const Draws& draws, const TransformTable& layout,
                                     const std::vector<Complex>& empirical,
                                     const std::vector<Complex>& smooth) {
  const std::size_t count = node_count(layout);
  std::vector<double> energy(count);
  std::vector<double> error(count);
  for (std::size_t i = 0; i < empirical.size(); ++i) {
    const double lost = std::max(0.0, 1.0 - std::norm(smooth[i]));
    energy[i] = energy[count - 1 - i] = std::norm(empirical[i] - smooth[i]);
    // A real part alone has half the variance far out, and much less near the origin. The margin
    // over a half allows for its having one degree of freedom in place of two.
    error[i] = error[count - 1 - i] = (draws.paired ? 0.7 * lost * lost : lost) / draws.count;
  }
  // Twice, so that the shares vary smoothly.
  for (int pass = 0; pass < 2; ++pass) {
    average_locally(energy, layout);
    average_locally(error, layout);
  }
  const std::vector<double> nodes = leading_nodes(layout);
  std::vector<double> shares(empirical.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    double radius = 1.0;
    for (std::size_t r = 0; r < layout.rank; ++r) radius += std::pow(nodes[i * layout.rank + r], 2);
    const double threshold = (tuning::departure_threshold + std::log(radius)) * error[i];
    shares[i] = energy[i] > threshold ? 1.0 - std::pow(threshold / energy[i], 2) : 0.0;
  }
  return shares;
}

}  // namespace lepski::inline noise_estimation
