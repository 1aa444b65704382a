// The whole fit, from rows to a Density, on one thread.
#include "lepski/fit.hpp"

#include <benchmark/benchmark.h>

#include "inputs.hpp"

namespace lepski::benchmarks {
namespace {

void whole_fit(benchmark::State& state, Rule rule, double p, double noise_sd) {
  const auto dimension = static_cast<std::size_t>(state.range(0));
  std::vector<double> rows = mixture(state.range(1), dimension);
  Noise noise;
  if (noise_sd > 0.0) {
    noise = Noise::normal(std::vector(dimension, noise_sd));
    std::mt19937_64 random(1);
    std::normal_distribution<double> error(0.0, noise_sd);
    for (double& value : rows) value += error(random);
  }
  Options options;
  options.rule = rule;
  options.p = p;
  options.threads = 1;
  for (auto _ : state) benchmark::DoNotOptimize(fit(Rows(rows, dimension), noise, options));
  state.SetItemsProcessed(state.iterations() * state.range(1));
}

void usual_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"d", "rows"})->ArgsProduct({{1, 2, 3}, {1'000, 1'000'000}});
  benchmark->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(whole_fit, automatic, Rule::automatic, 2.0, 0.0)->Apply(usual_sizes);
BENCHMARK_CAPTURE(whole_fit, deconvolution, Rule::automatic, 2.0, 0.45)->Apply(usual_sizes);
BENCHMARK_CAPTURE(whole_fit, global_l2, Rule::global, 2.0, 0.0)->Apply(usual_sizes);
BENCHMARK_CAPTURE(whole_fit, global_l1, Rule::global, 1.0, 0.0)->Apply(usual_sizes);
BENCHMARK_CAPTURE(whole_fit, pointwise, Rule::pointwise, 2.0, 0.0)->Apply(usual_sizes);

}  // namespace
}  // namespace lepski::benchmarks
