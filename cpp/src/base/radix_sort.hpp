// Sorting by a number, in linear time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace lepski::inline base {

/// Sorts by `less`, which must put any item of a lesser `key` first. No key may be NaN.
///
/// A radix sort orders the keys in single precision, and comparisons only settle its ties. From a
/// few thousand items up that takes a third of the time of std::sort.
template <typename Item>
void radix_sort(std::vector<Item>& items, const auto& key, const auto& less) {
  constexpr unsigned bits = 11;
  constexpr std::uint32_t mask = (1U << bits) - 1;
  if (std::ranges::is_sorted(items, less)) return;
  if (items.size() < 400) {
    std::ranges::sort(items, less);
    return;
  }
  // A far origin would leave single precision no digits.
  const double middle = std::invoke(key, items[items.size() / 2]);
  const double origin = std::isfinite(middle) ? middle : 0.0;
  const auto code = [&](const Item& item) {
    const double offset = std::clamp(std::invoke(key, item) - origin, -1e38, 1e38);
    const auto pattern = std::bit_cast<std::uint32_t>(static_cast<float>(offset) + 0.0F);
    return pattern ^ ((0U - (pattern >> 31U)) | 0x80000000U);
  };
  std::array<std::array<std::uint32_t, mask + 1>, 3> starts{};
  for (const Item& item : items) {
    const std::uint32_t own = code(item);
    for (unsigned digit = 0; digit < starts.size(); ++digit)
      ++starts[digit][own >> (bits * digit) & mask];
  }
  std::vector<Item> moved(items.size());
  for (unsigned digit = 0; digit < starts.size(); ++digit) {
    auto& next = starts[digit];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Item& item : items) moved[next[code(item) >> (bits * digit) & mask]++] = item;
    items.swap(moved);
  }
  for (auto first = items.begin(); first != items.end();) {
    const std::uint32_t own = code(*first);
    const auto last =
        std::find_if(first + 1, items.end(), [&](const Item& item) { return code(item) != own; });
    if (last - first > 1) std::sort(first, last, less);
    first = last;
  }
}

template <typename Item>
void radix_sort(std::vector<Item>& items, const auto& key) {
  radix_sort(items, key, [&](const Item& one, const Item& other) {
    return std::invoke(key, one) < std::invoke(key, other);
  });
}

}  // namespace lepski::inline base
