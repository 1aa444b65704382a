// Rows that are not independent draws.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski {

/// What the caller knows of the rows. Nothing is copied.
struct Dependence {
  /// The rows are successive draws of a Markov chain, or of several laid end to end.
  bool chain = false;
  /// A label for each row, or empty. Rows that share one are dependent.
  std::span<const std::int64_t> clusters{};
};

/// Dependent rows, divided into a few dozen sets that are as good as independent of one another.
/// How these differ gives the variance of any statistic.
struct Batches {
  enum class Kind : std::uint8_t {
    none,
    chain,
    clusters,
    apparent_chain,  ///< The rows' order shows a chain. Only the intervals allow for it.
  };

  Kind kind = Kind::none;
  std::vector<Sample> samples{};  ///< At least two, unless the kind is `none`.
};

}  // namespace lepski
