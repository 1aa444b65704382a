#include "refinement/likelihood.hpp"

#include <algorithm>

#include "base/simd.hpp"

namespace lepski {
namespace {

LEPSKI_CLONES double cross_entropy(std::span<const double> counts, const double* expected,
                                   double background) {
  double sum = 0.0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double mass = expected[i] > 0.0 ? expected[i] : 0.0;
    sum += (counts[i] + background) * simd_log(mass + background) - mass;
  }
  return sum;
}

}  // namespace

Likelihood::Likelihood(const Canvas& canvas) : counts_(canvas.counts) {
  const Observed& observed = canvas.observed;
  double inflation = 0.0;
  for (std::size_t i = 0; i < observed.transfer_variance.size(); ++i) {
    const double power = std::norm(observed.spectrum[i]);
    if (observed.size * power < 10.0) continue;
    const double signal = std::min(1.0, power / std::norm(observed.transfer[i]));
    inflation = std::max(inflation, observed.size * signal * observed.transfer_variance[i]);
  }
  size_ = observed.size / (1.0 + inflation);
  const double rows = observed.transfer_variance.empty() ? 0.01 : 0.3;
  background_ =
      std::max(rows / (size_ * static_cast<double>(counts_.size())), -std::ranges::min(counts_));
}

double Likelihood::of(std::span<const double> expected) const {
  return size_ * cross_entropy(counts_, expected.data(), background_);
}

std::vector<double> Likelihood::ratios(std::span<const double> expected) const {
  std::vector<double> result(counts_.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = (counts_[i] + background_) / (std::max(expected[i], 0.0) + background_);
  }
  return result;
}

}  // namespace lepski
