// A direct sum with its kernels tabulated and its rows sorted, for many calls.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "lepski/direct_sum.hpp"

namespace lepski::inline field {

/// Values at row-major points.
using PreparedSum = std::function<std::vector<double>(std::span<const double>)>;

/// `queries` is about how many points will be asked for in all.
PreparedSum prepared(const DirectSum& sum, std::size_t queries);

}  // namespace lepski::inline field
