// Selection by pairwise comparisons, and the table that records it.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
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

/// A number for the candidates with indices h and eta.
using PairFunction = std::function<double(std::size_t h, std::size_t eta)>;

/// Completes a table from its two terms, and picks the least criterion. Ties go to the largest
/// bandwidth volume; if `candidates` is empty, to the least penalty and then to the first.
Selection choose(std::vector<double> comparison, std::vector<double> penalty,
                 std::vector<double> candidates = {});

/// The form that every rule takes: criterion(h) = max_eta [excess(h, eta)]_+ + penalty[h], where
/// the excess is a distance less its threshold. Calls `excess` on this thread, with h varying
/// fastest.
Selection select_pairwise(const PairFunction& excess, std::vector<double> penalty,
                          std::vector<double> candidates = {});

/// The (Psi, l) rule of Lepski (2016), Section 2. distance(h, eta) is the loss between the
/// auxiliary estimator of the pair and the estimator eta. The threshold is 2 majorants[eta] and the
/// penalty is 2 majorants[h].
Selection select_abstract(const PairFunction& distance, std::span<const double> majorants,
                          std::vector<double> candidates = {});

}  // namespace lepski
