// Selection by pairwise comparisons, and the table that records it.
#pragma once

#include <cstddef>
#include <vector>

namespace lepski {

/// criterion = comparison + penalty, where comparison(h) = max_eta [distance - threshold]_+.
struct Selection {
  std::vector<double> candidates;  ///< Row-major: one bandwidth vector for each candidate.
  std::vector<double> comparison;
  std::vector<double> penalty;
  std::vector<double> criterion;
  std::size_t chosen = 0;
};

}  // namespace lepski
