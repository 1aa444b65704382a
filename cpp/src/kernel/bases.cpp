#include "kernel/bases.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

namespace lepski::inline kernel {
namespace {

using std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();

double sinc(double x) { return std::abs(x) < 1e-8 ? 1.0 : std::sin(x) / x; }

double support(const Kernel& kernel) {
  return kernel.step * static_cast<double>(kernel.table.size() - 1);
}

/// The trapezoid rule, which is the exact transform of the table's band-limited interpolant.
double table_transform(const Kernel& kernel, double frequency) {
  const double angle = std::abs(frequency) * kernel.step;
  if (angle >= pi) return 0.0;
  const std::complex<double> turn = std::polar(1.0, angle);
  std::complex<double> phase = 1.0;
  double sum = -0.5 * kernel.table.front();
  for (const double value : kernel.table) {
    sum += value * phase.real();
    phase *= turn;
  }
  return 2.0 * kernel.step * sum;
}

/// The largest |F[w]| near `frequency`, over enough of its ripples to miss their zeros.
double table_envelope(const Kernel& kernel, double frequency) {
  double largest = 0.0;
  for (int i = 0; i < 12; ++i) {
    const double nearby = frequency + 0.55 * i / support(kernel);
    largest = std::max(largest, std::abs(table_transform(kernel, nearby)));
  }
  return largest;
}

/// Cubic interpolation through the four nearest entries.
double table_value(const Kernel& kernel, double position) {
  const double index = std::abs(position) / kernel.step;
  const auto size = static_cast<std::ptrdiff_t>(kernel.table.size());
  if (!(index <= static_cast<double>(size - 1))) return 0.0;
  const auto first =
      std::clamp(static_cast<std::ptrdiff_t>(index) - 1, std::ptrdiff_t{0}, size - 4);
  const double u = index - static_cast<double>(first);
  const double* at = kernel.table.data() + first;
  return (u - 2) * (u - 3) * (3 * u * at[1] - (u - 1) * at[0]) / 6 +
         u * (u - 1) * ((u - 2) * at[3] - 3 * (u - 3) * at[2]) / 6;
}

/// Fourier inversion by the trapezoid rule, whose only error is a copy of w one period away.
double by_inversion(const Kernel& kernel, double position, int times) {
  const double reach = std::min(base_reach(kernel, 1e-14), 2000.0);
  if (std::abs(position) > reach) return 0.0;
  const double step = 2.0 * pi / (std::abs(position) + reach);
  const auto count = static_cast<int>(base_cutoff(kernel, 1e-13 / std::pow(4.0, times)) / step);
  double sum = times == 0 ? 0.5 : 0.0;
  for (int k = 1; k <= count + 1; ++k) {
    const double t = k * step;
    sum += base_transform(kernel, t) * std::pow(t, times) * std::cos(t * position + times * pi / 2);
  }
  return sum * step / pi;
}

double gaussian_derivative(double y, int times) {
  if (std::abs(y) > 40.0) return 0.0;
  double previous = 0.0;
  double current = std::exp(-0.5 * y * y) / std::sqrt(2.0 * pi);
  for (int k = 0; k < times; ++k) {
    const double next = -y * current - k * previous;
    previous = current;
    current = next;
  }
  return current;
}

/// The B-spline as a sum of truncated powers, taken from the nearer end to limit cancellation.
double boxes_derivative(int count, double y, int times) {
  const double x = 0.5 * count * (1.0 - std::abs(y));
  const int degree = count - 1 - times;
  if (x <= 0.0 || degree < 0) return 0.0;
  double sum = 0.0;
  for (int i = 0; i < x; ++i) {
    sum += (i % 2 == 0 ? 1.0 : -1.0) * binomial(count, i) * std::pow(x - i, degree);
  }
  const double sign = y > 0.0 && times % 2 == 1 ? -1.0 : 1.0;
  return sign * sum * std::pow(0.5 * count, times + 1) / std::tgamma(degree + 1.0);
}

double epanechnikov_derivative(double y, int times) {
  if (std::abs(y) >= 1.0 || times > 2) return 0.0;
  if (times == 0) return 0.75 * (1.0 - y * y);
  return times == 1 ? -1.5 * y : -1.5;
}

/// The integral of t^power exp(i t y) over [0, end].
std::complex<double> power_integral(int power, double y, double end) {
  const std::complex<double> z(0.0, y * end);
  std::complex<double> sum = 0.0;
  if (std::abs(y * end) < 4.0 + 0.5 * power) {
    std::complex<double> term = 1.0;
    for (int k = 0; k < 64; ++k) {
      sum += term / (power + k + 1.0);
      term *= z / (k + 1.0);
    }
  } else {
    const std::complex<double> phase = std::polar(1.0, y * end);
    sum = (phase - 1.0) / z;
    for (int k = 1; k <= power; ++k) sum = (phase - static_cast<double>(k) * sum) / z;
  }
  return sum * std::pow(end, power + 1);
}

double flat_top_derivative(double y, int times) {
  if (times == 0) return 1.5 / pi * sinc(1.5 * y) * sinc(0.5 * y);
  // The trapezoid is the triangle (2 - t)_+ less the triangle (1 - t)_+.
  const auto triangle = [&](double end) {
    return end * power_integral(times, y, end) - power_integral(times + 1, y, end);
  };
  return (std::polar(1.0, times * pi / 2) * (triangle(2.0) - triangle(1.0))).real() / pi;
}

/// The saddle-point decay of w, and the power tail that it has unless the power is even.
double exponential_power_reach(double q, double tolerance) {
  const double rate = (q - 1.0) * std::pow(q, -q / (q - 1.0)) * std::sin(0.5 * pi / (q - 1.0));
  const double core = std::pow(-std::log(tolerance) / rate, (q - 1.0) / q);
  if (std::fmod(q, 2.0) == 0.0) return core;
  const double tail = std::tgamma(q + 1.0) * std::abs(std::sin(0.5 * pi * q)) / 0.88;
  return std::max(core, std::pow(tail / tolerance, 1.0 / (q + 1.0)));
}

}  // namespace

double binomial(int count, int chosen) {
  double result = 1.0;
  for (int i = 1; i <= chosen; ++i) result = result * (count - chosen + i) / i;
  return result;
}

double base_transform(const Kernel& kernel, double frequency) {
  const double t = std::abs(frequency);
  if (std::isinf(t)) return 0.0;
  switch (kernel.base) {
    case KernelBase::exponential_power:
      return std::exp(-std::pow(t, kernel.power));
    case KernelBase::gaussian:
      return std::exp(-0.5 * t * t);
    case KernelBase::boxes:
      return std::pow(sinc(t / kernel.power), kernel.power);
    case KernelBase::epanechnikov:
      return t < 0.03 ? 1.0 - t * t * (0.1 - t * t / 280) : 3.0 * (sinc(t) - std::cos(t)) / (t * t);
    case KernelBase::flat_top:
      return std::clamp(2.0 - t, 0.0, 1.0);
    case KernelBase::tabulated:
      break;
  }
  return table_transform(kernel, t);
}

double base_derivative(const Kernel& kernel, double position, int times) {
  if (std::isnan(position)) return position;
  if (std::isinf(position)) return 0.0;
  switch (kernel.base) {
    case KernelBase::gaussian:
      return gaussian_derivative(position, times);
    case KernelBase::boxes:
      return boxes_derivative(static_cast<int>(kernel.power), position, times);
    case KernelBase::epanechnikov:
      return epanechnikov_derivative(position, times);
    case KernelBase::flat_top:
      return flat_top_derivative(position, times);
    case KernelBase::tabulated:
      if (times == 0) return table_value(kernel, position);
      break;
    case KernelBase::exponential_power:
      break;
  }
  return by_inversion(kernel, position, times);
}

double base_cutoff(const Kernel& kernel, double tolerance) {
  switch (kernel.base) {
    case KernelBase::exponential_power:
      return std::pow(-std::log(tolerance), 1.0 / kernel.power);
    case KernelBase::gaussian:
      return std::sqrt(-2.0 * std::log(tolerance));
    case KernelBase::boxes:
      return kernel.power * std::pow(tolerance, -1.0 / kernel.power);
    case KernelBase::epanechnikov:
      return std::sqrt(3.0 / tolerance + 1.0);
    case KernelBase::flat_top:
      return 2.0 - tolerance;
    case KernelBase::tabulated:
      break;
  }
  constexpr double ratio = 1.1;
  const double floor = std::max(tolerance, 1e-13);  // The table's own rounding error.
  double cutoff = pi / kernel.step;
  while (cutoff * support(kernel) > 0.1 && table_envelope(kernel, cutoff / ratio) < floor) {
    cutoff /= ratio;
  }
  return cutoff;
}

double base_reach(const Kernel& kernel, double tolerance) {
  switch (kernel.base) {
    case KernelBase::exponential_power:
      return exponential_power_reach(kernel.power, tolerance);
    case KernelBase::gaussian:
      return std::sqrt(-2.0 * std::log(tolerance));
    case KernelBase::boxes:
    case KernelBase::epanechnikov:
      return 1.0;
    case KernelBase::flat_top:
      return std::sqrt(4.0 / (3.0 * tolerance));
    case KernelBase::tabulated:
      break;
  }
  return support(kernel);
}

double base_decay(const Kernel& kernel) {
  if (kernel.base == KernelBase::boxes) return kernel.power;
  if (kernel.base == KernelBase::epanechnikov) return 2.0;
  if (kernel.base != KernelBase::tabulated) return infinity;
  // The slope over two octaves, well below the table's own Nyquist frequency.
  const double high = table_envelope(kernel, 0.25 * pi / kernel.step);
  if (high < 1e-13) return infinity;
  return std::round(0.5 * std::log2(table_envelope(kernel, 0.0625 * pi / kernel.step) / high));
}

}  // namespace lepski::inline kernel
