#include "select/printed_majorants.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "base/messages.hpp"

namespace lepski::inline select {
namespace {

double volume(std::span<const double> bandwidth) {
  return std::reduce(bandwidth.begin(), bandwidth.end(), 1.0, std::multiplies());
}

// int |F[K](t)| (1 + t^2)^(mu / 2) dt.
double weighted_transform_norm(const Kernel& kernel, double mu) {
  constexpr int count = 1 << 14;
  const double step = std::min(kernel.cutoff(1e-16), 128 * kernel.half_frequency()) / count;
  double inner = 0.0;
  double outer = 0.0;
  for (int k = 0; k < count; ++k) {
    const double t = (k + 0.5) * step;
    (2 * k < count ? inner : outer) += std::abs(kernel.transform(t)) * std::pow(1 + t * t, mu / 2);
  }
  // Under a power law, each octave holds a fixed share of the one before.
  const double beyond = outer / (std::exp2(kernel.decay() - mu - 1) - 1);
  return 2 * step * (inner + outer + beyond);
}

}  // namespace

bool within_dyadic_grid(std::span<const double> bandwidth, double rows) {
  return std::ranges::max(bandwidth) <= 1 && volume(bandwidth) >= std::log(rows) / rows &&
         volume(bandwidth) <= std::exp(-std::sqrt(std::log(rows)));
}

std::vector<double> dyadic_grid(double rows, std::size_t dimension, bool isotropic) {
  std::vector<double> grid;
  if (rows < 2) return grid;
  std::vector<double> bandwidth(dimension, 1.0);
  // An odometer over the exponents, which carries whenever the volume is too small.
  for (std::size_t wheel = dimension; wheel > 0;) {
    if (within_dyadic_grid(bandwidth, rows)) {
      grid.insert(grid.end(), bandwidth.begin(), bandwidth.end());
    }
    if (grid.size() > most_printed_candidates * dimension) {
      refuse("constants='theory': the paper's grid has more than ", most_printed_candidates,
             " bandwidth vectors here. Pass isotropic=True or candidates.");
    }
    if (isotropic) {
      for (double& width : bandwidth) width /= 2;
      if (volume(bandwidth) < std::log(rows) / rows) break;
      continue;
    }
    for (wheel = dimension; wheel > 0; --wheel) {
      bandwidth[wheel - 1] /= 2;
      if (volume(bandwidth) >= std::log(rows) / rows) break;
      bandwidth[wheel - 1] = 1.0;
    }
  }
  return grid;
}

GlobalMajorant::GlobalMajorant(const Kernel& kernel, std::size_t dimension, double p, double rows)
    : p_(p),
      rows_(rows),
      l1_norm_(std::pow(kernel.norm(1), dimension)),
      lp_norm_(std::pow(kernel.norm(p), dimension)) {}

double GlobalMajorant::operator()(std::span<const double> bandwidth, double empirical) const {
  const double size = rows_ * volume(bandwidth);
  if (p_ < 2) return 128 * l1_norm_ * lp_norm_ * std::pow(size, 1 / p_ - 1);
  if (p_ == 2) return 9 * l1_norm_ * lp_norm_ / std::sqrt(size);
  return 480 * p_ * l1_norm_ / std::log(p_) * (empirical + 2 * lp_norm_ / std::sqrt(size));
}

double kernel_bound(const Kernel& kernel, const NoiseAssumption& assumption, double alpha) {
  double bound = 1 / (alpha < 1 ? assumption.epsilon : assumption.upsilon);
  for (const double mu : assumption.mu) {
    bound *= weighted_transform_norm(kernel, mu) / (2 * std::numbers::pi);
  }
  return std::max(1.0, bound);
}

PointwiseMajorant printed_pointwise_majorant(const LocalRule& rule,
                                             std::span<const double> bandwidth, double rows) {
  double lambda = 4 * std::log(rule.kernel_bound) + 6 * std::log(rows);
  double damped_volume = 1.0;
  for (std::size_t j = 0; j < bandwidth.size(); ++j) {
    lambda += (8 * rule.p + 26) * (1 + rule.decay[j]) * std::abs(std::log(bandwidth[j]));
    damped_volume *= bandwidth[j] * std::pow(std::min(bandwidth[j], 1.0), rule.decay[j]);
  }
  return {rule.majorant_scale * std::sqrt(2 * lambda),
          rule.majorant_scale * 4 * rule.kernel_bound * lambda / (3 * rows * damped_volume)};
}

}  // namespace lepski::inline select
