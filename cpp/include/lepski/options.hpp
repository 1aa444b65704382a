// What the caller may choose about a fit. The defaults need no tuning.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/kernel.hpp"

namespace lepski {

enum class Rule : std::uint8_t {
  automatic,  ///< The most accurate proper density that the pairwise comparisons give.
  global,     ///< One bandwidth vector, by Lepski's L_p rule.
  pointwise,  ///< A bandwidth vector for each point, by the Lepski-Willer rule.
  plugin,     ///< Select on one half as if there were no noise, and estimate on the other.
};

enum class Constants : std::uint8_t { calibrated, theory };

/// The auxiliary estimators that a pair of bandwidths is compared through.
enum class Family : std::uint8_t { join, convolution };

struct Options {
  Rule rule = Rule::automatic;
  double p = 2.0;  ///< The index of the L_p loss.
  Constants constants = Constants::calibrated;
  std::vector<double> bandwidth;  ///< The h of F[K](th) for each axis; empty to select it.
  std::optional<Kernel> kernel;
  /// The bandwidths to search on each axis; their product is the lattice. Empty for the default.
  std::vector<std::vector<double>> candidates;
  bool isotropic = false;  ///< Search only the lattice's diagonal.
  std::optional<Family> family;
  double majorant_scale = 1.0;     ///< Multiplies the printed majorants of Constants::theory.
  std::vector<Bounds> bounds;      ///< One for each axis, or empty.
  std::vector<std::string> names;  ///< Column names for messages, or empty.
  int threads = 0;                 ///< 0 for all.
  /// Values of one noisy column that may hold mass of their own, for the default rule.
  std::vector<double> atoms{};
};

}  // namespace lepski
