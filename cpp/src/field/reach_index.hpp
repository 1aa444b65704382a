// Finds the few kernels that reach a point, without looking at the others.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/simd.hpp"

namespace lepski::inline field {

/// Along one axis: for each cell, the set of intervals that meet it, one bit to an interval. Cells
/// widen in proportion to their distance from zero, as the gaps between isolated rows do.
class ReachIndex {
 public:
  static constexpr std::size_t cells = 512;

  ReachIndex(std::span<const double> centres, std::span<const double> radii);

  /// Never decreases with x.
  [[nodiscard]] LEPSKI_INLINE std::size_t cell(double x) const {
    constexpr std::uint64_t half = cells / 2;
    const std::uint64_t distance = std::min(warped(x) >> shift_, half - 1);
    return x < 0.0 ? half - 1 - distance : half + distance;
  }

  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] const std::uint64_t* reaching(std::size_t cell) const {
    return bits_.data() + cell * words_;
  }

 private:
  // The bits of a double grow as its logarithm does.
  [[nodiscard]] LEPSKI_INLINE std::uint64_t warped(double x) const {
    return std::bit_cast<std::uint64_t>(std::abs(x) + unit_) - std::bit_cast<std::uint64_t>(unit_);
  }

  double unit_;
  unsigned shift_ = 0;
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
};

/// Calls visit(index) for each bit that is set in word number `word`.
template <typename Visit>
LEPSKI_INLINE void for_each_bit(std::uint64_t bits, std::size_t word, Visit visit) {
  for (; bits != 0; bits &= bits - 1)
    visit(64 * word + static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace lepski::inline field
