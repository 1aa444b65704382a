#include "estimators/automatic/start/pearson.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"

namespace lepski::inline automatic {
namespace {

using enum PearsonComponent::Parameter;

// Past a root of its denominator a Pearson curve is zero. Rounding the denominator off at about
// this height makes it fall very steeply instead, which keeps the likelihood smooth.
constexpr double softness = 0.1;

/// In least widths. The step is then about as wide as the binned grid's own blur.
constexpr double cut_scale = 0.47;

/// u at the midpoint below node i is start + i step.
struct Standardised {
  double start, step, skew, tail, rounding;
  int count;
  bool peaked, normal;

  Standardised(const PearsonComponent& curve, const NodeLine& line)
      : start((line.first - 0.5 * line.step - curve.values[mode]) / line.width(curve)),
        step(line.step / line.width(curve)),
        skew(curve.values[PearsonComponent::skew]),
        tail(curve.values[PearsonComponent::tail]),
        rounding(line.least_rounding / line.width(curve)),
        count(static_cast<int>(line.count)),
        peaked(curve.peaked),
        normal(!peaked && !curve.free[PearsonComponent::skew] &&
               !curve.free[PearsonComponent::tail]) {}
};

/// The slope's denominator at one place, with its derivatives in u, the skew and the tail.
struct Denominator {
  double value, by_u, by_skew, by_tail;
};

template <bool Peaked>
LEPSKI_INLINE Denominator denominator(const Standardised& curve, double u) {
  if constexpr (Peaked) {
    const double root =
        std::sqrt(u * u + curve.tail * curve.tail + curve.rounding * curve.rounding);
    const double lean = curve.skew < -0.97 ? -0.97 : (curve.skew > 0.97 ? 0.97 : curve.skew);
    return {root + lean * u, u / root + lean, u, curve.tail / root};
  }
  const double raw = 1.0 + u * (curve.skew + u * curve.tail);
  const double root = std::sqrt(raw * raw + softness * softness);
  const double value = 0.5 * (raw + root);
  const double by_raw = value / root;
  return {value, by_raw * (curve.skew + 2.0 * u * curve.tail), by_raw * u, by_raw * u * u};
}

/// The rise of the curve's log from each node to the next.
template <bool Peaked>
LEPSKI_INLINE void write_rises(const Standardised curve, double* rises) {
#pragma omp simd
  for (int i = 0; i < curve.count; ++i) {
    const double u = curve.start + i * curve.step;
    const double rise = -curve.step * u / denominator<Peaked>(curve, u).value;
    rises[i] = rise < -50.0 ? -50.0 : (rise > 50.0 ? 50.0 : rise);
  }
}

template <bool Peaked>
LEPSKI_INLINE void write_rise_derivatives(const Standardised curve, const double* masses,
                                          const std::array<double*, 4>& rows) {
  double *const by_mode = rows[0], *const by_width = rows[1];
  double *const by_skew = rows[2], *const by_tail = rows[3];
#pragma omp simd
  for (int i = 0; i < curve.count; ++i) {
    const double u = curve.start + i * curve.step;
    const auto [value, by_u, skew, tail] = denominator<Peaked>(curve, u);
    // Where the curve has no mass its huge slopes would only swamp the running sums' digits.
    const double scale = (masses[i] > 1e-40 ? curve.step : 0.0) / (value * value);
    by_mode[i] = scale * (value - u * by_u);
    by_width[i] =
        u * (by_mode[i] + scale * value) -
        (Peaked ? scale * u * curve.rounding * curve.rounding / (value - curve.skew * u) : 0.0);
    by_skew[i] = scale * u * skew;
    by_tail[i] = scale * u * tail;
  }
}

LEPSKI_INLINE void running_sum(double* values, int count) {
  double sum = 0.0;
  for (int i = 0; i < count; ++i) values[i] = sum += values[i];
}

/// A step's argument at node i is start + i step, and rises towards the curve's own side.
struct Cut {
  double start, step;

  Cut(const PearsonComponent& curve, std::size_t side, const NodeLine& line) {
    const double scale = std::hypot(cut_scale * line.least_width, curve.cut_blurs[side]);
    step = (side == 0 ? line.step : -line.step) / scale;
    start = step * (line.first - curve.values[lower_cut + side]) / line.step;
  }

  [[nodiscard]] LEPSKI_INLINE double at(int i) const {
    const double u = start + i * step;
    return 1.0 / (1.0 + simd_exp(u > 60.0 ? -60.0 : (u < -60.0 ? 60.0 : -u)));
  }
};

LEPSKI_CLONES void apply_cut(Cut cut, int count, double* masses) {
#pragma omp simd
  for (int i = 0; i < count; ++i) masses[i] *= cut.at(i);
}

/// The derivative of the step's log in its place, in nodes.
LEPSKI_CLONES void cut_derivative(Cut cut, int count, double* row) {
#pragma omp simd
  for (int i = 0; i < count; ++i) row[i] = cut.step * (cut.at(i) - 1.0);
}

LEPSKI_CLONES void evaluate_curve(Standardised curve, double* masses) {
  if (curve.normal) {
#pragma omp simd
    for (int i = 0; i < curve.count; ++i) {
      const double u = curve.start + (i + 0.5) * curve.step;
      masses[i] = -0.5 * u * u;
    }
  } else {
    curve.peaked ? write_rises<true>(curve, masses) : write_rises<false>(curve, masses);
    running_sum(masses, curve.count);
  }
  // Written so that a step gone astray, to NaN, still reads a node.
  const double place = -curve.start / curve.step;
  const double peak_place = place > 0.0 ? std::min(place, curve.count - 1.0) : 0.0;
  const double peak = masses[static_cast<int>(peak_place)];
#pragma omp simd
  for (int i = 0; i < curve.count; ++i) {
    // The floor keeps later products clear of subnormal numbers, which are slow.
    const double log_mass = masses[i] - peak;
    masses[i] = simd_exp(log_mass < -150.0 ? -150.0 : log_mass);
  }
}

LEPSKI_CLONES void add_normalised(double share, int count, double* masses, double* total) {
  double sum = 0.0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; ++i) sum += masses[i];
  const double scale = 1.0 / sum;
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    masses[i] *= scale;
    total[i] += share * masses[i];
  }
}

/// The derivatives of the curve's log in its mode and log-width (both in units of the width), its
/// skew and its tail, each up to a constant.
LEPSKI_CLONES void log_derivatives(Standardised curve, const double* masses,
                                   const std::array<double*, 4>& rows) {
  double* const by_mode = rows[0];
  double* const by_width = rows[1];
  double* const by_skew = rows[2];
  double* const by_tail = rows[3];
  if (curve.normal) {
#pragma omp simd
    for (int i = 0; i < curve.count; ++i) {
      by_mode[i] = curve.start + (i + 0.5) * curve.step;
      by_width[i] = by_mode[i] * by_mode[i];
    }
    return;
  }
  curve.peaked ? write_rise_derivatives<true>(curve, masses, rows)
               : write_rise_derivatives<false>(curve, masses, rows);
  std::array<double, 4> sums{};
  for (int i = 0; i < curve.count; ++i) {
    by_mode[i] = sums[0] += by_mode[i];
    by_width[i] = sums[1] += by_width[i];
    by_skew[i] = sums[2] += by_skew[i];
    by_tail[i] = sums[3] += by_tail[i];
  }
}

/// The derivative of the normalised masses, from that of their log.
LEPSKI_CLONES void normalised_derivative(const double* of_log, const double* masses, double scale,
                                         int count, double* row) {
  double mean = 0.0;
#pragma omp simd reduction(+ : mean)
  for (int i = 0; i < count; ++i) mean += masses[i] * of_log[i];
#pragma omp simd
  for (int i = 0; i < count; ++i) row[i] = scale * masses[i] * (of_log[i] - mean);
}

}  // namespace

double NodeLine::width(const PearsonComponent& curve) const {
  return std::sqrt(least_width * least_width + std::exp(2.0 * curve.values[log_width]));
}

PearsonMasses::PearsonMasses(const PearsonMixture& mixture, const NodeLine& line)
    : line_(line), curves_(mixture.size() * line.count), total_(line.count) {
  double sum = 0.0;
  for (const PearsonComponent& curve : mixture) sum += std::exp(curve.values[log_weight]);
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    shares_.push_back(std::exp(mixture[k].values[log_weight]) / sum);
    double* masses = &curves_[k * line.count];
    const auto count = static_cast<int>(line.count);
    evaluate_curve({mixture[k], line}, masses);
    for (std::size_t side = 0; side < 2; ++side) {
      if (mixture[k].free[lower_cut + side]) apply_cut({mixture[k], side, line}, count, masses);
    }
    add_normalised(shares_[k], count, masses, total_.data());
  }
}

void PearsonMasses::derivatives(const PearsonMixture& mixture, double* rows,
                                std::size_t stride) const {
  const std::size_t count = line_.count;
  std::vector<double> scratch(4 * count);
  const std::array<double*, 4> of_log{scratch.data(), &scratch[count], &scratch[2 * count],
                                      &scratch[3 * count]};
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    const PearsonComponent& curve = mixture[k];
    const double* masses = &curves_[k * count];
    if (curve.free[log_weight]) {
      const double share = shares_[k];
      for (std::size_t i = 0; i < count; ++i) rows[i] = share * (masses[i] - total_[i]);
      rows += stride;
    }
    log_derivatives({curve, line_}, masses, of_log);
    const double width = line_.width(curve);
    const std::array<double, 4> chain{
        1.0 / width, std::exp(2.0 * curve.values[log_width]) / (width * width), 1.0, 1.0};
    for (std::size_t p = 0; p < of_log.size(); ++p) {
      if (!curve.free[p + 1]) continue;
      normalised_derivative(of_log[p], masses, shares_[k] * chain[p], static_cast<int>(count),
                            rows);
      rows += stride;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      if (!curve.free[lower_cut + side]) continue;
      cut_derivative({curve, side, line_}, static_cast<int>(count), scratch.data());
      normalised_derivative(scratch.data(), masses, shares_[k] / line_.step,
                            static_cast<int>(count), rows);
      rows += stride;
    }
  }
}

}  // namespace lepski::inline automatic
