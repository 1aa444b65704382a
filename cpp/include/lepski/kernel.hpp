// One-dimensional kernels. In d dimensions the kernel is their product.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lepski {

/// The function w that a kernel is built on. Each is symmetric and has integral 1.
enum class KernelBase : std::uint8_t {
  exponential_power,  ///< F[w](t) = exp(-|t|^power), for a power from 2 to 32.
  gaussian,           ///< The standard normal density.
  boxes,              ///< The convolution of `power` equal boxes (2 to 16), on [-1, 1].
  epanechnikov,       ///< 3 (1 - y^2) / 4 on [-1, 1].
  flat_top,           ///< F[w] is 1 on [-1, 1] and falls linearly to 0 at 2.
  tabulated,          ///< w(i step) = table[i], and 0 past the table.
};

/// K(y) = sum_{i=1..order} C(order, i) (-1)^(i+1) w(y / i) / i, as in Lepski (2016), (3.29). Its
/// moments below `order` vanish, and order 1 is w itself. Plain data, so that a fit can be saved.
struct Kernel {
  double power = 6.0;
  KernelBase base = KernelBase::exponential_power;
  int order = 1;  ///< From 1 to 12.
  std::vector<double> table;
  double step = 0.0;

  // Each of these throws std::invalid_argument for a parameter out of range.
  static Kernel exponential_power(double power = 6.0);
  static Kernel gaussian(int order = 1);
  static Kernel boxes(int count, int order = 1);
  static Kernel epanechnikov(int order = 1);
  static Kernel flat_top();
  /// From equally spaced values of w on [0, support], both ends included. They are scaled to
  /// integral 1.
  static Kernel tabulated(std::vector<double> values, double support, int order = 1);

  /// Throws std::invalid_argument unless the fields describe a kernel.
  void validate() const;

  /// Such as "gaussian(order=4)".
  [[nodiscard]] std::string name() const;

  /// F[K](t). It is real because kernels are symmetric.
  [[nodiscard]] double transform(double frequency) const;

  /// F[K](t bandwidth) at each frequency t. Values below 1e-12 become exactly zero, so that no
  /// noise law can amplify them. An infinite bandwidth gives the zero filter.
  [[nodiscard]] std::vector<double> filter(std::span<const double> frequencies,
                                           double bandwidth) const;

  /// K(y), and its derivative of order `times`. Kernels that are defined by their transform take
  /// microseconds a call, so tabulate them for inner loops.
  [[nodiscard]] double value(double position) const;
  [[nodiscard]] double derivative(double position, int times) const;

  /// Past this frequency |F[K]| stays below `tolerance`.
  [[nodiscard]] double cutoff(double tolerance = 1e-12) const;

  /// The frequency at which F[K] falls to 1/2. Two kernels smooth alike when their bandwidths are
  /// in the ratio of these.
  [[nodiscard]] double half_frequency() const;

  /// Past this distance |K| stays below about `tolerance` times K(0).
  [[nodiscard]] double reach(double tolerance = 1e-12) const;

  /// The r for which |F[K](t)| falls as |t|^-r; infinite if it falls faster than any power.
  [[nodiscard]] double decay() const;

  /// The L_p norm of K, for 1 <= p <= infinity, to a relative 1e-4. It takes milliseconds.
  [[nodiscard]] double norm(double p) const;

  bool operator==(const Kernel&) const = default;
};

}  // namespace lepski
