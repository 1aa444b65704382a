// The maximum-likelihood shares of known components, from counts in cells.
#pragma once

#include <span>
#include <vector>

namespace lepski::inline automatic {

struct Shares {
  std::vector<double> values;  ///< They add up to 1.
  double log_likelihood = 0.0;
};

/// Each component gives the chance of each cell. It is EM, with steps that lengthen while they gain
/// (Salakhutdinov and Roweis 2003). No cell is less likely than `background`.
Shares likeliest_shares(std::span<const std::vector<double>> components,
                        std::span<const double> counts, double background);

}  // namespace lepski::inline automatic
