#include "direct/probes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

#include "base/simd.hpp"
#include "direct/summation.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

// Not std::normal_distribution, whose draws differ between standard libraries.
double normal_draw(std::mt19937_64& random) {
  const auto uniform = [&] { return (static_cast<double>(random() >> 11U) + 0.5) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace

LEPSKI_CLONES double weighted_norm(std::span<const double> values, std::span<const double> weights,
                                   double p) {
  const double* data = values.data();
  // Unit weights are read from a single cell.
  const double one = 1.0;
  const double* weight = weights.empty() ? &one : weights.data();
  const std::size_t stride = weights.empty() ? 0 : 1;
  double peak = 0.0;
#pragma omp simd reduction(max : peak)
  for (std::size_t i = 0; i < values.size(); ++i) {
    peak = std::abs(data[i]) > peak ? std::abs(data[i]) : peak;
  }
  if (peak < 1e-300) return 0.0;
  const double scale = 1 / peak;
  double sum = 0.0;
  if (p == 2) {
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum += weight[i * stride] * (data[i] * scale) * (data[i] * scale);
    }
  } else {
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum += weight[i * stride] * simd_exp(p * simd_log(std::abs(data[i]) * scale + 1e-300));
    }
  }
  return peak * std::pow(sum, 1 / p);
}

double Probes::norm(std::span<const double> values, double p) const {
  return weighted_norm(values, weights, p);
}

double gaussian_equivalent(const Kernel& kernel) {
  return std::sqrt(2 * std::numbers::ln2) / kernel.half_frequency();
}

DirectSum sum_over(Sample sample, Kernel kernel, std::vector<double> bandwidth) {
  DirectSum sum;
  sum.total_weight = total_weight(sample);
  sum.sample = std::move(sample);
  sum.kernel = std::move(kernel);
  sum.bandwidth = std::move(bandwidth);
  return sum;
}

Probes draw_probes(const Sample& sample, const std::vector<std::vector<double>>& widths,
                   std::span<const Bounds> bounds, std::size_t count) {
  const DirectSum plain =
      sum_over({{{pooled(with_centred_noise(sample)), {}}}}, Kernel::gaussian());
  const Cloud& cloud = plain.sample.groups.front().cloud;
  const std::size_t dimension = cloud.dimension;
  std::vector<double> cumulative(cloud.size());
  std::partial_sum(cloud.weights.begin(), cloud.weights.end(), cumulative.begin());

  count -= count % widths.size();
  std::mt19937_64 random(2);  // NOLINT(cert-*): a fit must repeat.
  Probes probes;
  for (std::size_t q = 0; q < count; ++q) {
    // Steps of the golden ratio spread the probes of every width evenly over the rows.
    const double place = std::fmod((static_cast<double>(q) + 0.5) * std::numbers::phi, 1.0);
    const auto row = std::ranges::lower_bound(cumulative, place * cumulative.back());
    const auto centre = cloud.point(static_cast<std::size_t>(row - cumulative.begin()));
    for (std::size_t j = 0; j < dimension; ++j) {
      probes.points.push_back(centre[j] +
                              widths[q * widths.size() / count][j] * normal_draw(random));
    }
  }

  Summation summation(plain, count);
  std::vector<double> density(count);
  for (const std::vector<double>& width : widths) {
    const auto sums = summation.at(summation.smoother(width), probes.points);
    std::ranges::transform(density, sums.values, density.begin(), std::plus());
  }
  for (std::size_t q = 0; q < count; ++q) {
    bool inside = density[q] > 0;
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      const double x = probes.points[q * dimension + j];
      inside = inside && x >= bounds[j].lower && x <= bounds[j].upper;
    }
    const double draws = static_cast<double>(count) / static_cast<double>(widths.size());
    probes.weights.push_back(inside ? 1 / (draws * density[q]) : 0.0);
  }
  return probes;
}

}  // namespace lepski
