// Error bars that are a function of the value.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski::inline inference {

/// The width of the noise at each true value. A bar that was computed from the reading says nothing
/// more of X, so Bayes's rule needs this function in its place.
class BarFunction {
 public:
  /// Of one column under centred noise, if its values leave little doubt of their bars. It goes
  /// through each group's mean and width, whether the bars come from readings or from true values.
  static std::optional<BarFunction> of(const Sample& column);

  [[nodiscard]] double operator()(double value) const;

  /// Whether a fitted row that read `value` could have had this bar.
  [[nodiscard]] bool explains(double value, double bar) const;

  /// To first order, the likelihood is that of a constant bar about a reading moved this far: the
  /// slope of the variance, by Tweedie's formula.
  [[nodiscard]] double shift(double value) const;

  struct Knot {
    double value, bar;
    double variance, weight;  ///< Of the rows that it stands for.
  };

 private:
  explicit BarFunction(std::vector<Knot> knots) : knots_(std::move(knots)) {}

  std::vector<Knot> knots_;  ///< Ascending.
};

/// Whether the bars of one column move so fast with its values that it matters whether they were
/// computed from the readings.
bool bars_follow_values(const Sample& column);

}  // namespace lepski::inline inference
