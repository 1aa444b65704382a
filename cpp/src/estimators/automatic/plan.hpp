// Divides a sample into the parts that are fitted, each with its frame and lattices.
#pragma once

#include <span>
#include <vector>

#include "estimators/automatic/layout.hpp"
#include "sample/rounding.hpp"

namespace lepski::inline automatic {

struct Part {
  Sample rows;
  std::vector<Bounds> bounds;  ///< The user's, or the jumps that it lies between.
  Frame frame;
  Layout layout;
  bool tail = false;  ///< Light and sparse, and so worth less effort.
};

struct Plan {
  std::vector<Part> parts;  ///< Heaviest first, and at least one.
  Sample isolated;          ///< Rows too few and too far out to have a shape of their own.
  /// For an axis on which a part's rows are all equal: a small share of the narrowest other part.
  std::vector<double> least_deviations;
  bool resolved = true;  ///< No part had detail that its first lattice missed.
};

/// `whole` is the sample before its atoms were taken out.
Plan plan_parts(Sample sample, const Sample& whole, const Rounding& rounding,
                std::span<const Bounds> bounds, std::span<const double> jumps);

}  // namespace lepski::inline automatic
