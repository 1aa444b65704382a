// The least that a binned estimator must do: find the rows' range, then bin them linearly.
// speed.py compiles this for the machine at hand and times it beside a whole fit.
#include <array>
#include <cstddef>
#include <vector>

namespace {

template <std::size_t Dimension>
double scan_and_bin(const double* rows, std::size_t count, std::size_t cells, int threads) {
  std::array<double, Dimension> lower, scale;
  constexpr std::size_t lanes = 16 * Dimension;  // Whole rows, so that the scan vectorises.
  double low[lanes], high[lanes];
  for (std::size_t k = 0; k < lanes; ++k) low[k] = high[k] = rows[k];
#pragma omp parallel for num_threads(threads) reduction(min : low) reduction(max : high)
  for (std::size_t block = 0; block < count / 16; ++block) {
#pragma omp simd
    for (std::size_t k = 0; k < lanes; ++k) {
      const double value = rows[block * lanes + k];
      low[k] = value < low[k] ? value : low[k];
      high[k] = value > high[k] ? value : high[k];
    }
  }
  std::size_t nodes = 1;
  for (std::size_t j = 0; j < Dimension; ++j) {
    for (std::size_t k = j; k < lanes; k += Dimension) {
      low[j] = low[k] < low[j] ? low[k] : low[j];
      high[j] = high[k] > high[j] ? high[k] : high[j];
    }
    lower[j] = low[j];
    scale[j] = static_cast<double>(cells - 2) / (high[j] - low[j]);
    nodes *= cells;
  }

  double total = 0.0;
#pragma omp parallel num_threads(threads) reduction(+ : total)
  {
    std::vector<double> bins(nodes);
#pragma omp for
    for (std::size_t i = 0; i < count; ++i) {
      std::array<double, Dimension> fraction;
      std::size_t first = 0;
      for (std::size_t j = 0; j < Dimension; ++j) {
        const double position = (rows[i * Dimension + j] - lower[j]) * scale[j];
        const int cell = static_cast<int>(position);
        fraction[j] = position - cell;
        first = first * cells + cell;
      }
#pragma GCC unroll 8
      for (std::size_t corner = 0; corner < (1U << Dimension); ++corner) {
        double share = 1.0;
        std::size_t offset = 0;
        for (std::size_t j = 0; j < Dimension; ++j) {
          const bool above = ((corner >> (Dimension - 1 - j)) & 1U) != 0;
          share *= above ? fraction[j] : 1.0 - fraction[j];
          offset = offset * cells + above;
        }
        bins[first + offset] += share;
      }
    }
    for (const double bin : bins) total += bin;
  }
  return total;
}

}  // namespace

/// Returns the binned mass, which should be `count`. `count` is a positive multiple of 16.
extern "C" double bare_loop(const double* rows, std::size_t count, std::size_t dimension,
                            std::size_t cells, int threads) {
  if (dimension == 1) return scan_and_bin<1>(rows, count, cells, threads);
  if (dimension == 2) return scan_and_bin<2>(rows, count, cells, threads);
  return scan_and_bin<3>(rows, count, cells, threads);
}
