// The reduction of the rows to weighted points.
#include <benchmark/benchmark.h>

#include "inputs.hpp"
#include "lepski/execution.hpp"
#include "lepski/summary.hpp"

namespace lepski::benchmarks {
namespace {

template <typename Real>
void binning(benchmark::State& state) {
  constexpr std::size_t count = 4'000'000;
  const auto dimension = static_cast<std::size_t>(state.range(0));
  const ScopedExecution execution(static_cast<int>(state.range(1)));
  const std::vector<double> values = mixture(count, dimension);
  const std::vector<Real> rows(values.begin(), values.end());
  for (auto _ : state) {
    Summary summary;
    summary.add(Rows(rows, dimension));
    benchmark::DoNotOptimize(summary);
  }
  state.SetItemsProcessed(state.iterations() * count);
}

void dimensions_and_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "threads"})->ArgsProduct({{1, 2, 3}, {1, 2}});
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(binning<double>)->Apply(dimensions_and_threads);
BENCHMARK(binning<float>)->Apply(dimensions_and_threads);

}  // namespace
}  // namespace lepski::benchmarks
