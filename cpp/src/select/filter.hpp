// The weights that a family of estimates gives to each frequency.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "lepski/kernel.hpp"

namespace lepski::inline select {

/// A kernel's transform, or weights that no integrable kernel has, such as a projection's.
struct Filter {
  using Weights = std::function<std::vector<double>(std::span<const double>, double)>;

  Weights weights;  ///< At some frequencies, for a bandwidth.
  double cutoff;    ///< They vanish once frequency times bandwidth is past this.

  Filter(Weights function, double limit) : weights(std::move(function)), cutoff(limit) {}

  /// `kernel` must outlive this.
  Filter(const Kernel& kernel)  // NOLINT(*-explicit-*)
      : weights(std::bind_front(&Kernel::filter, &kernel)), cutoff(kernel.cutoff()) {}
};

}  // namespace lepski::inline select
