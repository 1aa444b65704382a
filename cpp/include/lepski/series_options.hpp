// What the caller may choose about an orthogonal series.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lepski/bounds.hpp"

namespace lepski {

/// On an axis rescaled to [0, 1], term k is cos(pi k u), or the pair cos and sin of 2 pi k u.
enum class SeriesBasis : std::uint8_t { cosine, fourier };

/// The weight of term k, for a given number of terms N.
enum class SeriesWeights : std::uint8_t {
  projection,  ///< 1 up to N, and then 0.
  tapered,     ///< 1 up to N + 1/2, and then falling linearly to 0 at 2 N + 1.
};

struct SeriesOptions {
  std::vector<Bounds> box;  ///< Finite limits for each axis.
  SeriesBasis basis = SeriesBasis::cosine;
  SeriesWeights weights = SeriesWeights::tapered;
  /// The values of N to search on each axis; empty for the default.
  std::vector<std::vector<std::size_t>> terms;
  int threads = 0;
};

}  // namespace lepski
