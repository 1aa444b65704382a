// Circular functions that vectorise, for characteristic functions.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "base/simd.hpp"

namespace lepski::inline noise {

struct Phasor {
  double cosine, sine;
};

/// To an absolute 1e-14 + 1e-16 |angle|, and a relative 1e-14 for the sine of a small angle.
LEPSKI_INLINE Phasor simd_phasor(double angle) {
  constexpr double round_to_integer = 0x1.8p52;
  // Past this no digit of the phase is left, and the reduction below would overflow.
  angle = std::abs(angle) < 1e15 ? angle : 0.0;
  const double shifted = angle * std::numbers::inv_pi + round_to_integer;
  const double x = 0.5 * (angle - (shifted - round_to_integer) * std::numbers::pi);
  const double q = x * x;
  const double q2 = q * q;
  const double sine = x * ((1.0 - q * (1.0 / 6)) + q2 * (1.0 / 120 - q * (1.0 / 5040)) +
                           q2 * q2 *
                               ((1.0 / 362880 - q * (1.0 / 39916800)) +
                                q2 * (1.0 / 6227020800 - q * (1.0 / 1307674368000))));
  const double cosine =
      (1.0 - q * 0.5) + q2 * (1.0 / 24 - q * (1.0 / 720)) +
      q2 * q2 *
          ((1.0 / 40320 - q * (1.0 / 3628800)) + q2 * (1.0 / 479001600 - q * (1.0 / 87178291200)));
  // An odd number of half turns flips both signs.
  const auto sign = std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) << 63U) |
                                          std::bit_cast<std::uint64_t>(1.0));
  return {sign * (1.0 - 2.0 * sine * sine), sign * 2.0 * sine * cosine};
}

/// To a relative 1e-14, for |x| below 1e150.
LEPSKI_INLINE double simd_atan(double x) {
  // Three halvings of the angle leave a tangent under 0.2.
  double adjacent = 1.0 + std::sqrt(1.0 + x * x);
  adjacent += std::sqrt(adjacent * adjacent + x * x);
  adjacent += std::sqrt(adjacent * adjacent + x * x);
  const double z = x / adjacent;
  const double q = z * z;
  const double q2 = q * q;
  const double low = (1.0 - q * (1.0 / 3)) + q2 * (1.0 / 5 - q * (1.0 / 7));
  const double high =
      (1.0 / 9 - q * (1.0 / 11)) + q2 * (1.0 / 13 - q * (1.0 / 15) + q2 * (1.0 / 17));
  return 8.0 * z * (low + q2 * q2 * high);
}

}  // namespace lepski::inline noise
