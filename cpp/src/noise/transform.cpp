// The characteristic function of a noise, and its sampling variance.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "base/simd.hpp"
#include "base/threads.hpp"
#include "lepski/noise.hpp"
#include "noise/table.hpp"
#include "noise/trigonometry.hpp"

namespace lepski {
namespace {

using Complex = std::complex<double>;

constexpr std::size_t block_size = 256;
constexpr std::size_t frequencies_per_task = 64 * block_size;

/// Some frequencies, and the product of closed forms there: factor exp(exponent + i phase).
struct Block {
  const double* frequencies = nullptr;
  std::size_t count = 0;
  std::size_t dimension = 1;
  std::array<double, block_size> factor{}, exponent{}, phase{};
};

LEPSKI_CLONES void project(const Block& block, const double* direction, double* projections) {
  const std::size_t count = block.count;
  const std::size_t dimension = block.dimension;
  std::fill_n(projections, count, 0.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    const double scale = direction[j];
    if (scale == 0.0) continue;
    const double* column = block.frequencies + j;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) projections[i] += scale * column[i * dimension];
  }
}

LEPSKI_CLONES void multiply_by_law(Block& block, Law law, double shape, const double* t) {
  const std::size_t count = block.count;
  if (law == Law::normal) {  // NOLINT(bugprone-branch-clone): it cannot see into the loops.
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) block.exponent[i] -= 0.5 * t[i] * t[i];
  } else if (law == Law::cauchy) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) block.exponent[i] -= std::abs(t[i]);
  } else if (law == Law::laplace) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) block.factor[i] /= 1.0 + t[i] * t[i];
  } else if (law == Law::uniform) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      const double angle = std::abs(t[i]) + 1e-100;
      block.factor[i] *= simd_phasor(angle).sine / angle;
    }
  } else {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      block.exponent[i] -= 0.5 * shape * simd_log(1.0 + t[i] * t[i]);
      block.phase[i] += shape * (simd_atan(t[i]) - t[i]);
    }
  }
}

LEPSKI_CLONES void write_product(const Block& block, bool real, Complex* values) {
  auto* parts = reinterpret_cast<double*>(values);  // NOLINT: std::complex guarantees the layout.
  const std::size_t count = block.count;
  if (real) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      parts[2 * i] = block.factor[i] * simd_exp(block.exponent[i]);
      parts[2 * i + 1] = 0.0;
    }
    return;
  }
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double size = block.factor[i] * simd_exp(block.exponent[i]);
    const Phasor turn = simd_phasor(block.phase[i]);
    parts[2 * i] = size * turn.cosine;
    parts[2 * i + 1] = size * turn.sine;
  }
}

void evaluate(const Noise& noise, Block& block, std::span<Complex> values) {
  block.factor.fill(1.0);
  block.exponent.fill(0.0);
  project(block, noise.offset.data(), block.phase.data());
  bool real = std::ranges::all_of(noise.offset, [](double shift) { return shift == 0.0; });
  std::array<double, max_table_rank * block_size> projections;  // NOLINT: `project` fills it.
  for (const NoiseTerm& term : noise.terms) {
    if (term.law == Law::table) continue;
    real = real && term.law != Law::gamma;
    for (std::size_t start = 0; start < term.loadings.size(); start += block.dimension) {
      project(block, &term.loadings[start], projections.data());
      multiply_by_law(block, term.law, term.shape, projections.data());
    }
  }
  write_product(block, real, values.data());
  for (const NoiseTerm& term : noise.terms) {
    if (term.law != Law::table) continue;
    for (std::size_t r = 0; r < term.table->rank; ++r) {
      project(block, &term.loadings[r * block.dimension], &projections[r * block.count]);
    }
    multiply_by_table(*term.table, projections, values);
  }
  if (noise.alpha == 1.0) return;
  for (Complex& value : values) value = (1.0 - noise.alpha) + noise.alpha * value;
}

/// Multiplies `signal` by |phi|^2 for one term, and `total` by |phi|^2 plus its sampling variance.
/// That variance follows from the empirical transform's, (1 - |base|^2) / draws, by the delta
/// method, with the base held above its own error so that a root stays bounded.
LEPSKI_CLONES void propagate(const NoiseTerm& term, const Complex* values, double* signal,
                             double* total, std::size_t count) {
  const double power = term.power;
  const double inverse_draws = term.draws > 0.0 ? 1.0 / term.draws : 0.0;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double squared =
        values[i].real() * values[i].real() + values[i].imag() * values[i].imag();
    const double base = simd_exp(simd_log(squared + 1e-300) / power);
    const double error = (base < 1.0 ? 1.0 - base : 0.0) * inverse_draws;
    const double slope = power * power * simd_exp((power - 1.0) * simd_log(base + error + 1e-300));
    signal[i] *= squared;
    total[i] *= squared + slope * error;
  }
}

}  // namespace

std::vector<Complex> Noise::transform(std::span<const double> frequencies,
                                      std::size_t dimension) const {
  std::vector<Complex> values(frequencies.size() / dimension, 1.0);
  if (none()) return values;
  if (dimension != offset.size()) {
    throw std::invalid_argument("the noise has " + std::to_string(offset.size()) +
                                " axes, but the frequencies have " + std::to_string(dimension));
  }
  parallel_for(values.size(), frequencies_per_task, [&](std::size_t begin, std::size_t end, int) {
    Block block;
    block.dimension = dimension;
    for (std::size_t start = begin; start < end; start += block_size) {
      block.frequencies = &frequencies[start * dimension];
      block.count = std::min(block_size, end - start);
      evaluate(*this, block, std::span(values).subspan(start, block.count));
    }
  });
  return values;
}

std::vector<double> Noise::transform_variance(std::span<const double> frequencies,
                                              std::size_t dimension) const {
  if (none() || std::ranges::none_of(terms, [](const auto& term) { return term.draws > 0.0; })) {
    return {};
  }
  const std::size_t count = frequencies.size() / dimension;
  std::vector<double> signal(count, 1.0);
  std::vector<double> total(count, 1.0);
  for (const NoiseTerm& term : terms) {
    const Noise alone{1.0, std::vector<double>(dimension), {term}};
    propagate(term, alone.transform(frequencies, dimension).data(), signal.data(), total.data(),
              count);
  }
  for (std::size_t i = 0; i < count; ++i) total[i] = alpha * alpha * (total[i] - signal[i]);
  return total;
}

}  // namespace lepski
