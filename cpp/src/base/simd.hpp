// Run-time SIMD dispatch, and elementary functions that vectorise.
#pragma once

#include <bit>
#include <cstdint>

#include "base/platform.hpp"

namespace lepski::inline base {

template <auto function, typename Pointer = decltype(function)>
struct Clones;

template <auto function, typename Result, typename... Arguments>
struct Clones<function, Result (*)(Arguments...)> {
  LEPSKI_CLONES static Result call(Arguments... arguments) { return function(arguments...); }
};

/// LEPSKI_CLONES for an instance of a LEPSKI_INLINE template. clang clones no function template,
/// but it does clone the members of a class template.
template <auto function>
inline constexpr auto cloned = &Clones<function>::call;

/// exp(x) to a relative 1e-13, with x held within [-700, 700]. Unlike std::exp it vectorises.
LEPSKI_INLINE double simd_exp(double x) {
  constexpr double round_to_integer = 0x1.8p52;
  x = x < -700.0 ? -700.0 : x;
  x = x > 700.0 ? 700.0 : x;
  const double shifted = x * 1.4426950408889634 + round_to_integer;
  const double r = x - (shifted - round_to_integer) * 0.6931471805599453;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high =
      (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
  const auto power_of_two = (std::bit_cast<std::uint64_t>(shifted) + 1023U) << 52U;
  return (low + r4 * (middle + r4 * high)) * std::bit_cast<double>(power_of_two);
}

/// log(x) to an absolute 1e-12, for positive normal x. Unlike std::log it vectorises.
LEPSKI_INLINE double simd_log(double x) {
  // Moves the mantissa into [sqrt(1/2), sqrt(2)), where the series of atanh converges quickly.
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcdU;
  constexpr std::uint64_t one = 0x3ff0000000000000U;
  const auto bits = std::bit_cast<std::uint64_t>(x) + (one - root_half);
  const double exponent =
      std::bit_cast<double>((bits >> 52U) | 0x4330000000000000U) - (0x1p52 + 1023.0);
  const double mantissa = std::bit_cast<double>((bits & 0x000fffffffffffffU) + root_half);
  const double s = (mantissa - 1.0) / (mantissa + 1.0);
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double series = (1.0 + s2 * (1.0 / 3)) + s4 * (1.0 / 5 + s2 * (1.0 / 7)) +
                        s4 * s4 * ((1.0 / 9 + s2 * (1.0 / 11)) + s4 * (1.0 / 13));
  return exponent * 0.6931471805599453 + 2.0 * s * series;
}

}  // namespace lepski::inline base
