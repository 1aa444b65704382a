// A row's answers in one dimension depend only on its value and its error bar. So for many rows
// they are computed at a few nodes, and interpolated.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "lepski/bounds.hpp"

namespace lepski::inline inference {

/// A value and an error bar.
using Place = std::array<double, 2>;
using Answers = std::array<double, 3>;

/// A tree of boxes, each with a Chebyshev series whose last terms are within tolerance. Boxes with
/// too few rows to repay one get none.
class Interpolant {
 public:
  struct Exact {
    Answers answers, tolerances;
  };

  /// Each place of `sample` is finite, and stands for `rows_each` rows. `is_plain(values, bar)`
  /// says whether no feature could hide between nodes laid over these values, at this bar or above.
  Interpolant(std::vector<Place> sample, double rows_each, std::function<Exact(const Place&)> exact,
              std::function<bool(const Bounds&, double)> is_plain);

  /// The first answer is NaN where there is no series.
  void evaluate(std::span<const Place> places, std::span<Answers> results) const;

  static constexpr std::array<std::size_t, 2> terms{10, 6};

  struct Series {
    Place centre{}, inverse_half{};  ///< Zero on an axis along which the box has no length.
    /// By the degree in the bar, then in the value. A fourth answer pads each to a vector.
    std::array<std::array<std::array<double, 4>, terms[0]>, terms[1]> coefficients{};
  };

  /// A leaf leads to itself.
  struct Node {
    double threshold = 0.0;
    std::uint32_t axis = 0, series = 0;
    std::array<std::uint32_t, 2> next{};
  };

 private:
  std::uint32_t grow(std::span<Place> sample, std::array<Bounds, 2> box);

  /// Fits the series, and returns its error along each axis in units of the tolerance.
  Place fit(const std::array<Bounds, 2>& box, Series& series) const;

  double rows_each_;
  std::array<Bounds, 2> box_;
  std::function<Exact(const Place&)> exact_;
  std::function<bool(const Bounds&, double)> is_plain_;
  std::vector<Node> nodes_;
  std::vector<Series> series_;  ///< The first covers nothing.
};

}  // namespace lepski::inline inference
