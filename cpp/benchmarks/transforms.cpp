// The FFT back end, and the step from a summarised sample to its spectrum.
#include <benchmark/benchmark.h>

#include "base/fft.hpp"
#include "grid/observed.hpp"
#include "inputs.hpp"
#include "lepski/execution.hpp"
#include "lepski/fit.hpp"

namespace lepski::benchmarks {
namespace {

void usual_lattices(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "nodes"})->Args({1, 1024})->Args({2, 256})->Args({3, 64});
  benchmark->Unit(benchmark::kMicrosecond);
}

void fft_round_trip(benchmark::State& state) {
  const Lattice lattice = box(state.range(0), state.range(1));
  const std::vector<double> values = mixture(lattice.size(), 1);
  for (auto _ : state) benchmark::DoNotOptimize(inverse_fft(lattice, forward_fft(lattice, values)));
}
BENCHMARK(fft_round_trip)->Apply(usual_lattices);

void spread_and_transform(benchmark::State& state) {
  const ScopedExecution one_thread(1);
  const Lattice lattice = box(state.range(0), state.range(1));
  const std::vector<double> rows = mixture(100'000, lattice.dimension);
  const Density density = fit(Rows(rows, lattice.dimension));
  for (auto _ : state) benchmark::DoNotOptimize(observe(density.sample(), lattice));
}
BENCHMARK(spread_and_transform)->Apply(usual_lattices);

}  // namespace
}  // namespace lepski::benchmarks
