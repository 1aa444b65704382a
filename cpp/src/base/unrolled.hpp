// Loops over a few axes, written once and compiled for each small count. Unrolled, they keep a
// block of points in registers. The callables must be LEPSKI_INLINE_LAMBDA.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "base/platform.hpp"

namespace lepski::inline base {

template <std::size_t value>
using Constant = std::integral_constant<std::size_t, value>;

inline constexpr std::size_t most_unrolled = 8;

/// Calls work(count), with a Constant if `count` is from 1 to `most_unrolled`.
template <std::size_t fixed = most_unrolled>
LEPSKI_INLINE void with_constant(std::size_t count, const auto& work) {
  if constexpr (fixed == 0) {
    work(count);
  } else if (count == fixed) {
    work(Constant<fixed>{});
  } else {
    with_constant<fixed - 1>(count, work);
  }
}

/// Calls work(0), ..., work(count - 1), with Constants if `count` is one.
LEPSKI_INLINE void each_below(std::size_t count, const auto& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

template <std::size_t count>
LEPSKI_INLINE void each_below(Constant<count> /*count*/, const auto& work) {
  if constexpr (count > 0) {
    each_below(Constant<count - 1>{}, work);
    work(Constant<count - 1>{});
  }
}

}  // namespace lepski::inline base
