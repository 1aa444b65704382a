// Options, chunks and threads, on two columns of which only the first is noisy.
#include <cmath>
#include <cstdio>
#include <lepski/lepski.hpp>
#include <random>
#include <vector>

namespace {

std::vector<float> next_chunk(std::mt19937_64& random) {
  std::normal_distribution<float> normal;
  std::exponential_distribution<float> exponential;
  std::vector<float> chunk;
  for (int row = 0; row < 20'000; ++row) {
    const float signal = normal(random);
    chunk.push_back(signal + 0.5F * normal(random));
    chunk.push_back(exponential(random));
  }
  return chunk;
}

}  // namespace

int main() {
  std::mt19937_64 random(0);
  // --8<-- [start:tour]
  const lepski::ScopedExecution two_threads(2);  // Governs every call in this scope.

  lepski::Summary summary;
  for (int i = 0; i < 5; ++i) {
    const std::vector<float> chunk = next_chunk(random);
    summary.add(lepski::Rows(chunk, 2));  // Row-major, two columns.
  }

  lepski::Options options;
  options.bounds = {{}, {.lower = 0.0}};  // Only the second column is bounded.
  const lepski::Density density = lepski::fit(summary, lepski::Noise::normal({0.5, 0.0}), options);

  const double variance = density.cov()(0, 0);
  std::printf("variance of the first column, less its noise: %.3f\n", variance);
  // --8<-- [end:tour]
  return std::abs(variance - 1.0) < 0.05 ? 0 : 1;
}
