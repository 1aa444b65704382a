#include "field/student_tail.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "base/power_integrals.hpp"
#include "base/simd.hpp"

namespace lepski::inline field {
namespace {

/// Horner's rule in t^2, on the even and the odd terms side by side. Replaces t by the sum.
/// Inlined, it is left scalar by clang 19.
LEPSKI_CLONES void sum_series(std::span<const double> series, Lanes& t) {
  Lanes odd{};
  Lanes even{};
  Lanes square;
  LEPSKI_EACH_LANE(i) square[i] = t[i] * t[i];
  for (std::size_t k = 0; k < series.size(); k += 2) {
    LEPSKI_EACH_LANE(i) {
      odd[i] = odd[i] * square[i] + series[k];
      even[i] = even[i] * square[i] + series[k + 1];
    }
  }
  LEPSKI_EACH_LANE(i) t[i] = even[i] + t[i] * odd[i];
}

LEPSKI_CLONES void fill_cdf(std::span<const double> series, double degrees, const Lanes& v,
                            Lanes& result) {
  Lanes gap;
  Lanes power;
  LEPSKI_EACH_LANE(i) {
    const double far = std::abs(v[i]) < 1e150 ? std::abs(v[i]) : 1e150;
    const double square = 1.0 + far * far;
    const double exponent = -0.5 * degrees * simd_log(square);
    gap[i] = 1.0 / (square + far * std::sqrt(square));
    power[i] = exponent > -700.0 ? simd_exp(exponent) : 0.0;
  }
  // The coefficients fall, so far from the centre a few terms give the same 47 bits.
  double widest = 0.0;
#pragma omp simd reduction(max : widest)
  for (std::size_t i = 0; i < lane_count; ++i) widest = gap[i] > widest ? gap[i] : widest;
  const std::size_t halvings = 1023 - (std::bit_cast<std::uint64_t>(widest) >> 52U);
  const std::size_t terms = halvings > 1 ? 2 * (24 / (halvings - 1) + 1) : series.size();
  sum_series(series.last(std::min(terms, series.size())), gap);
  LEPSKI_EACH_LANE(i) result[i] = v[i] < 0.0 ? power[i] * gap[i] : 1.0 - power[i] * gap[i];
}

/// Newton's method in y = asinh v, where the tail's logarithm is concave. It starts from the root
/// of the bound cosh(y)^-nu / 2, which lies beyond the answer, and so descends all the way.
LEPSKI_CLONES void fill_quantile(std::span<const double> series, double degrees,
                                 const Lanes& probability, Lanes& result) {
  Lanes target;
  Lanes growth;  // e^y.
  LEPSKI_EACH_LANE(i) {
    const double tail = probability[i] < 0.5 ? probability[i] : 1.0 - probability[i];
    target[i] = simd_log(tail > 1e-300 ? tail : 1e-300);
    const double cosh = simd_exp((simd_log(0.5) - target[i]) / degrees);
    growth[i] = cosh + std::sqrt(std::abs(cosh * cosh - 1.0));
  }
  const double density = degrees * series.back();  // Of y, over cosh(y)^-nu.
  for (int step = 0; step < 3; ++step) {
    Lanes sum;
    LEPSKI_EACH_LANE(i) sum[i] = 2.0 / (1.0 + growth[i] * growth[i]);
    sum_series(series, sum);
    LEPSKI_EACH_LANE(i) {
      const double log_tail =
          simd_log(sum[i]) - degrees * simd_log(0.5 * (growth[i] + 1.0 / growth[i]));
      growth[i] *= simd_exp((log_tail - target[i]) * sum[i] / density);
    }
  }
  LEPSKI_EACH_LANE(i)
  result[i] = (probability[i] < 0.5 ? -0.5 : 0.5) * (growth[i] - 1.0 / growth[i]);
}

}  // namespace

StudentTail::StudentTail(double degrees) : degrees_(degrees), series_{1.0} {
  while (series_.back() > 1e-14 || series_.size() % 2 == 1) {
    const auto k = static_cast<double>(series_.size());
    series_.push_back(series_.back() * (degrees + k - 1.0) / (degrees + 2.0 * k));
  }
  // Half the mass lies above 0, which fixes the constant.
  const double sum = std::reduce(series_.begin(), series_.end());
  for (double& term : series_) term *= 0.5 / sum;
  std::ranges::reverse(series_);
}

Lanes StudentTail::cdf(const Lanes& v) const {
  Lanes result;
  fill_cdf(series_, degrees_, v, result);
  return result;
}

Lanes StudentTail::quantile(const Lanes& probability) const {
  Lanes result;
  fill_quantile(series_, degrees_, probability, result);
  return result;
}

TurnedIntervals::TurnedIntervals(const StudentTail& law, const Lanes& lower, const Lanes& upper) {
  Lanes from;
  Lanes to;
  LEPSKI_EACH_LANE(i) {
    sign[i] = lower[i] > -upper[i] ? -1.0 : 1.0;
    from[i] = sign[i] < 0.0 ? -upper[i] : lower[i];
    to[i] = sign[i] < 0.0 ? -lower[i] : upper[i];
  }
  below = law.cdf(from);
  mass = law.cdf(to);
  for (std::size_t i = 0; i < lane_count; ++i) mass[i] = std::max(mass[i] - below[i], 0.0);
}

StudentLeftMass::StudentLeftMass(const StudentMixture& mixture, double sign, const Bounds& limits)
    : tail_(mixture.degrees),
      limits_(limits),
      weights_(blocks_for(mixture.weights.size())),
      centres_(weights_.size()),
      units_(weights_.size()) {
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    weights_[c / lane_count][c % lane_count] = mixture.weights[c];
    centres_[c / lane_count][c % lane_count] = sign * mixture.centres[c];
    units_[c / lane_count][c % lane_count] =
        1.0 / (mixture.factors[c] * std::sqrt(mixture.degrees));
  }
  if (std::isfinite(limits.lower)) cut_ = (*this)(limits.lower);
}

double StudentLeftMass::operator()(double x) const {
  x = std::clamp(x, limits_.lower, limits_.upper);
  Lanes sum{};
  for (std::size_t b = 0; b < weights_.size(); ++b) {
    Lanes v;
    LEPSKI_EACH_LANE(i) v[i] = (x - centres_[b][i]) * units_[b][i];
    const Lanes below = tail_.cdf(v);
    LEPSKI_EACH_LANE(i) sum[i] += weights_[b][i] * below[i];
  }
  return std::max(std::reduce(sum.begin(), sum.end()) - cut_, 0.0);
}

StudentMixture pooled_on_line(const StudentMixture& mixture) {
  // Of the cells, in the logarithm of the scale and in scales along the line.
  constexpr double step = 0.25;
  struct Sums {
    double origin = 0.0, weight = 0.0, first = 0.0, second = 0.0;
  };
  const double variance = mixture.degrees / (mixture.degrees - 2.0);
  std::map<std::pair<double, double>, Sums> cells;
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    const double size = std::round(std::log(mixture.factors[c] / mixture.factors[0]) / step);
    const double width = 2.0 * step * mixture.factors[0] * std::exp(step * size);
    const std::pair cell{size, std::round((mixture.centres[c] - mixture.centres[0]) / width)};
    Sums& sums = cells.try_emplace(cell, Sums{.origin = mixture.centres[c]}).first->second;
    const double offset = mixture.centres[c] - sums.origin;
    sums.weight += mixture.weights[c];
    sums.first += mixture.weights[c] * offset;
    sums.second +=
        mixture.weights[c] * (offset * offset + variance * std::pow(mixture.factors[c], 2));
  }
  StudentMixture pooled{mixture.degrees, {}, {}, {}};
  for (const auto& [cell, sums] : cells) {
    if (!(sums.second > 0.0)) continue;
    const double offset = sums.first / sums.weight;
    pooled.weights.push_back(sums.weight);
    pooled.centres.push_back(sums.origin + offset);
    pooled.factors.push_back(std::sqrt((sums.second / sums.weight - offset * offset) / variance));
  }
  return pooled;
}

double student_moment(const StudentMixture& mixture, int order, double about) {
  using Limits = std::numeric_limits<double>;
  if (order >= mixture.degrees) return order % 2 == 0 ? Limits::infinity() : Limits::quiet_NaN();
  EvenMoments even{1.0};
  for (std::size_t k = 1; std::cmp_less_equal(2 * k, order); ++k) {
    const auto power = static_cast<double>(2 * k);
    even[k] = even[k - 1] * (power - 1.0) * mixture.degrees / (mixture.degrees - power);
  }
  double total = 0.0;
  for (std::size_t c = 0; c < mixture.weights.size(); ++c)
    total += mixture.weights[c] *
             shifted_moment(even, order, mixture.centres[c] - about, mixture.factors[c]);
  return total;
}

}  // namespace lepski::inline field
