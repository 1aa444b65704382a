// The pointwise rule of Lepski-Willer (2.2), exactly, without visiting the pairs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "select/candidates.hpp"

namespace lepski::inline select {

/// With estimates f and majorants U at one point,
///
///   comparison(h) = max_eta [|f(h v eta) - f(eta)| - threshold (U(h v eta) + U(eta))]_+,
///   penalty(h)    = penalty max_{eta >= h} U(eta).
///
/// The defaults are the paper's.
struct SweepConstants {
  double threshold = 4.0;
  double penalty = 8.0;
};

/// Costs O(d 2^d) for each candidate and point, where d counts the directions of the candidates'
/// shape. It owns scratch memory, so each thread needs its own copy.
class PointwiseSweep {
 public:
  explicit PointwiseSweep(const Candidates& candidates, SweepConstants constants = {});

  /// Picks a candidate for each point of a tile; ties go to the largest volume. `estimates` and
  /// `majorants` hold one row of chosen.size() points for each candidate. `comparison` and
  /// `penalty` are laid out alike, and are filled unless empty.
  void select(std::span<const double> estimates, std::span<const double> majorants,
              std::span<std::uint32_t> chosen, std::span<double> comparison = {},
              std::span<double> penalty = {});

 private:
  double* block(std::size_t index);
  void accumulate(const double* from, double* to, std::size_t axis, bool upwards) const;
  void compare(std::size_t depth, std::size_t first_axis, std::uint64_t subset);

  std::vector<std::size_t> shape_;
  std::vector<std::uint32_t> by_volume_;  ///< Largest first.
  SweepConstants constants_;
  std::vector<double> scratch_;
};

}  // namespace lepski::inline select
