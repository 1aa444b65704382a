// Bisection that ends on the last bit, whatever the units.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>

namespace lepski::inline base {

/// The least double in (lower, upper] at which `holds`, which must be false and then true. The
/// doubles are halved by count and not by length, so it takes at most 64 steps.
template <typename Predicate>
double first_true(Predicate holds, double lower = -std::numeric_limits<double>::infinity(),
                  double upper = std::numeric_limits<double>::infinity()) {
  // Its own inverse: it reverses the negative doubles, whose bits count away from zero.
  const auto ordered = [](std::int64_t bits) {
    return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits;
  };
  std::int64_t low = ordered(std::bit_cast<std::int64_t>(lower));
  std::int64_t high = ordered(std::bit_cast<std::int64_t>(upper));
  while (low + 1 < high) {
    const std::int64_t middle = std::midpoint(low, high);
    (holds(std::bit_cast<double>(ordered(middle))) ? high : low) = middle;
  }
  return std::bit_cast<double>(ordered(high));
}

}  // namespace lepski::inline base
