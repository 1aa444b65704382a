#include "lepski/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <sstream>
#include <utility>

#include "base/messages.hpp"
#include "base/simd.hpp"
#include "kernel/bases.hpp"

namespace lepski {
namespace {

constexpr double negligible = 1e-12;
constexpr std::size_t largest_table = 4097;

/// The weight of w(y / i) / i in Lepski (2016), (3.29).
double dilation_weight(int order, int i) { return (i % 2 == 1 ? 1.0 : -1.0) * binomial(order, i); }

void require(bool condition, const char* expected, double received) {
  if (!condition) refuse("kernel: ", expected, "; got ", received);
}

Kernel checked(KernelBase base, double power, int order) {
  Kernel kernel;
  kernel.base = base;
  kernel.power = power;
  kernel.order = order;
  kernel.validate();
  return kernel;
}

LEPSKI_CLONES void exponential_power_filter(const double* frequencies, std::size_t count,
                                            double bandwidth, double power, double* filter) {
#pragma omp simd
  for (std::size_t k = 0; k < count; ++k) {
    const double t = std::abs(frequencies[k] * bandwidth) + 1e-300;
    const double value = simd_exp(-simd_exp(power * simd_log(t)));
    filter[k] = value < negligible ? 0.0 : value;
  }
}

}  // namespace

Kernel Kernel::exponential_power(double power) {
  return checked(KernelBase::exponential_power, power, 1);
}
Kernel Kernel::gaussian(int order) { return checked(KernelBase::gaussian, 0.0, order); }
Kernel Kernel::boxes(int count, int order) { return checked(KernelBase::boxes, count, order); }
Kernel Kernel::epanechnikov(int order) { return checked(KernelBase::epanechnikov, 0.0, order); }
Kernel Kernel::flat_top() { return checked(KernelBase::flat_top, 0.0, 1); }

Kernel Kernel::tabulated(std::vector<double> values, double support, int order) {
  require(support > 0.0 && std::isfinite(support), "support must be positive and finite", support);
  require(values.size() >= 33, "a table needs at least 33 values",
          static_cast<double>(values.size()));
  const double step = support / static_cast<double>(values.size() - 1);
  const double mass = step * (2.0 * std::reduce(values.begin(), values.end()) - values.front());
  require(mass > 0.0 && std::isfinite(mass), "the integral must be positive and finite", mass);
  for (double& value : values) value /= mass;
  Kernel kernel{0.0, KernelBase::tabulated, order, std::move(values), step};
  kernel.validate();
  return kernel;
}

void Kernel::validate() const {
  require(base <= KernelBase::tabulated, "the base must be a known one", static_cast<int>(base));
  require(order >= 1 && order <= 12, "order must be from 1 to 12", order);
  if (base == KernelBase::exponential_power) {
    require(power >= 2.0 && power <= 32.0, "power must be from 2 to 32", power);
  } else if (base == KernelBase::boxes) {
    require(power >= 2.0 && power <= 16.0 && power == std::floor(power),
            "the number of boxes must be from 2 to 16", power);
  } else if (base == KernelBase::tabulated) {
    require(table.size() >= 33 && table.size() <= largest_table,
            "a table must hold from 33 to 4097 values", static_cast<double>(table.size()));
    require(step > 1e-100 && step < 1e100, "the table's step must be positive and finite", step);
    const double mass = base_transform(*this, 0.0);
    require(std::abs(mass - 1.0) < 1e-9, "the integral must be 1", mass);
  }
}

std::string Kernel::name() const {
  std::ostringstream text;
  switch (base) {
    case KernelBase::exponential_power:
      text << "exponential_power(" << power;
      break;
    case KernelBase::gaussian:
      text << "gaussian(";
      break;
    case KernelBase::boxes:
      text << "boxes(" << power;
      break;
    case KernelBase::epanechnikov:
      text << "epanechnikov(";
      break;
    case KernelBase::flat_top:
      text << "flat_top(";
      break;
    case KernelBase::tabulated:
      text << "custom(support=" << base_reach(*this, negligible);
      break;
  }
  if (order > 1) text << (text.str().back() == '(' ? "" : ", ") << "order=" << order;
  return text.str() + ")";
}

double Kernel::transform(double frequency) const {
  double sum = 0.0;
  for (int i = 1; i <= order; ++i) {
    sum += dilation_weight(order, i) * base_transform(*this, i * frequency);
  }
  return sum;
}

std::vector<double> Kernel::filter(std::span<const double> frequencies, double bandwidth) const {
  std::vector<double> values(frequencies.size());
  if (std::isinf(bandwidth)) return values;
  if (base == KernelBase::exponential_power && order == 1) {
    exponential_power_filter(frequencies.data(), values.size(), bandwidth, power, values.data());
    return values;
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double value = transform(frequencies[k] * bandwidth);
    values[k] = std::abs(value) < negligible ? 0.0 : value;
  }
  return values;
}

double Kernel::value(double position) const { return derivative(position, 0); }

double Kernel::derivative(double position, int times) const {
  require(times >= 0 && times <= 32, "a derivative's order must be from 0 to 32", times);
  double sum = 0.0;
  for (int i = 1; i <= order; ++i) {
    sum += dilation_weight(order, i) * base_derivative(*this, position / i, times) /
           std::pow(i, times + 1);
  }
  return sum;
}

double Kernel::cutoff(double tolerance) const {
  return base_cutoff(*this, tolerance / (std::ldexp(1.0, order) - 1.0));
}

double Kernel::half_frequency() const {
  if (base == KernelBase::exponential_power && order == 1) {
    return std::pow(std::numbers::ln2, 1.0 / power);
  }
  // A transform of high order ripples, so come down from above to meet its last crossing.
  double low = cutoff(0.25);
  while (transform(low) < 0.5) low /= 1.05;
  double high = low * 1.05;
  for (int i = 0; i < 30; ++i) {
    const double middle = 0.5 * (low + high);
    (transform(middle) < 0.5 ? high : low) = middle;
  }
  return low;
}

double Kernel::reach(double tolerance) const { return order * base_reach(*this, tolerance); }

double Kernel::decay() const { return base_decay(*this); }

double Kernel::norm(double p) const {
  require(p >= 1.0, "a norm's index must be at least 1", p);
  const double far = reach(base == KernelBase::flat_top ? 1e-6 : 1e-8);
  const int count = std::clamp(static_cast<int>(far * half_frequency() * 32.0), 2048, 1 << 16);
  const double width = far / count;
  std::vector<double> sizes(count);
  for (int i = 0; i < count; ++i) sizes[i] = std::abs(value((i + 0.5) * width));
  const double peak = std::max(std::abs(value(0.0)), std::ranges::max(sizes));
  if (std::isinf(p)) return peak;
  double sum = 0.0;
  for (const double size : sizes) sum += std::pow(size / peak, p) * width;
  if (base == KernelBase::flat_top) {
    // Its tail is a periodic function over y^2, so the outer half of the range predicts the rest.
    double outer = 0.0;
    for (int i = count / 2; i < count; ++i) outer += std::pow(sizes[i] / peak, p) * width;
    sum += outer / (std::exp2(2.0 * p - 1.0) - 1.0);
  }
  return peak * std::pow(2.0 * sum, 1.0 / p);
}

}  // namespace lepski
