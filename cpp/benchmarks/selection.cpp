// Each selection loop, and the pointwise sweep beside the double loop that it replaces.
#include "lepski/selection.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "base/simd.hpp"
#include "grid/observed.hpp"
#include "inputs.hpp"
#include "lepski/execution.hpp"
#include "lepski/fit.hpp"
#include "select/parseval.hpp"
#include "select/sweep.hpp"

namespace lepski::benchmarks {
namespace {

// Both loops work on a tile of points at once. Each is timed on several widths, since they differ
// in which fits the cache; compare their best items_per_second.
template <std::size_t tile>
struct PointwiseFamily {
  Candidates candidates = bandwidth_grid(2, 16, 0.05);
  std::vector<double> estimates = mixture(candidates.size(), tile);
  std::vector<double> majorants = std::vector<double>(estimates.size());

  PointwiseFamily() {
    for (std::size_t i = 0; i < majorants.size(); ++i) {
      const std::vector<double> bandwidth = candidates.bandwidth(i / tile);
      majorants[i] = 0.05 / std::sqrt(bandwidth[0] * bandwidth[1]);
    }
  }
};

/// Only the comparison term, with joins looked up: less work than the sweep is timed for.
template <std::size_t tile>
LEPSKI_INLINE void compare_all_pairs(const double* estimates, const double* majorants,
                                     const std::uint32_t* joins, std::size_t count,
                                     double* comparison) {
  constexpr double threshold = SweepConstants{}.threshold;
  for (std::size_t h = 0; h < count; ++h) {
    double largest[tile] = {};
    for (std::size_t eta = 0; eta < count; ++eta) {
      const std::size_t own = eta * tile;
      const std::size_t joined = joins[h * count + eta] * tile;
#pragma omp simd
      for (std::size_t x = 0; x < tile; ++x) {
        const double excess = std::abs(estimates[joined + x] - estimates[own + x]) -
                              threshold * (majorants[joined + x] + majorants[own + x]);
        largest[x] = excess > largest[x] ? excess : largest[x];
      }
    }
    std::copy_n(largest, tile, comparison + h * tile);
  }
}

template <std::size_t tile>
void pointwise_sweep(benchmark::State& state) {
  const PointwiseFamily<tile> family;
  PointwiseSweep sweep(family.candidates);
  std::vector<std::uint32_t> chosen(tile);
  for (auto _ : state) {
    sweep.select(family.estimates, family.majorants, chosen);
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * tile);
}
BENCHMARK(pointwise_sweep<8>)->Unit(benchmark::kMicrosecond);
BENCHMARK(pointwise_sweep<16>)->Unit(benchmark::kMicrosecond);
BENCHMARK(pointwise_sweep<64>)->Unit(benchmark::kMicrosecond);

template <std::size_t tile>
void pointwise_double_loop(benchmark::State& state) {
  const PointwiseFamily<tile> family;
  const std::size_t count = family.candidates.size();
  std::vector<std::uint32_t> joins(count * count);
  for (std::size_t pair = 0; pair < joins.size(); ++pair) {
    joins[pair] = family.candidates.join(pair / count, pair % count);
  }
  std::vector<double> comparison(family.estimates.size());
  for (auto _ : state) {
    cloned<compare_all_pairs<tile>>(family.estimates.data(), family.majorants.data(), joins.data(),
                                    count, comparison.data());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * tile);

  std::vector<std::uint32_t> chosen(tile);
  std::vector<double> swept(comparison.size()), penalty(comparison.size());
  PointwiseSweep(family.candidates)
      .select(family.estimates, family.majorants, chosen, swept, penalty);
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-12; };
  if (!std::ranges::equal(comparison, swept, close)) {
    throw std::logic_error("the sweep and the double loop disagree");
  }
}
BENCHMARK(pointwise_double_loop<8>)->Unit(benchmark::kMicrosecond);
BENCHMARK(pointwise_double_loop<16>)->Unit(benchmark::kMicrosecond);
BENCHMARK(pointwise_double_loop<64>)->Unit(benchmark::kMicrosecond);

void global_by_parseval(benchmark::State& state) {
  const ScopedExecution one_thread(1);
  const auto dimension = static_cast<std::size_t>(state.range(0));
  const Lattice lattice = box(dimension, state.range(1));
  const std::vector<double> rows = mixture(10'000, dimension);
  const Observed observed = observe(fit(Rows(rows, dimension)).sample(), lattice);
  std::vector<double> power;
  for (const Complex value : observed.spectrum) power.push_back(std::norm(value));
  const PowerSpectrum spectrum{.lattice = lattice,
                               .power = power,
                               .gain = {},
                               .size = observed.size,
                               .roughness = std::pow(0.2, dimension)};
  const Candidates candidates = bandwidth_grid(dimension, state.range(2), lattice.steps[0][0]);
  const Kernel kernel;
  for (auto _ : state) benchmark::DoNotOptimize(select_by_parseval(spectrum, kernel, candidates));
}
BENCHMARK(global_by_parseval)
    ->ArgNames({"d", "nodes", "levels"})
    ->Args({1, 1024, 32})
    ->Args({2, 128, 16})
    ->Args({3, 48, 8})
    ->Unit(benchmark::kMicrosecond);

void abstract_rule(benchmark::State& state) {
  const std::vector<double> estimates = mixture(state.range(0), 1);
  const std::vector<double> majorants(estimates.size(), 0.1);
  const auto distance = [&](std::size_t h, std::size_t eta) {
    return std::abs(estimates[std::max(h, eta)] - estimates[eta]);
  };
  for (auto _ : state) benchmark::DoNotOptimize(select_abstract(distance, majorants));
}
BENCHMARK(abstract_rule)->ArgName("candidates")->Arg(256)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace lepski::benchmarks
