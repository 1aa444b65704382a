// The inverse of a distribution function.
#pragma once

#include <array>
#include <vector>

#include "base/guide_table.hpp"
#include "base/lazy.hpp"
#include "field/cumulative.hpp"

namespace lepski::inline field {

/// Between its knots the distribution function is matched by quartics to 1e-11, and those are
/// solved. Each stretch is tabulated when a query first lands in it.
class Quantiles {
 public:
  /// `law` must outlive this.
  explicit Quantiles(const Cumulative& law);

  /// For a probability in (0, 1).
  [[nodiscard]] double operator()(double probability) const;

 private:
  /// The law's cdf at start + width t is base + sum_k terms[k] t^(k + 1), and `top` at t = 1.
  struct Quartic {
    double start, width, base, top;
    std::array<double, 4> terms;
    bool fits = true;  ///< False where the law has a step that the halvings could not reach.

    [[nodiscard]] double rise(double t) const;
    [[nodiscard]] double solve(double probability) const;
  };

  void tabulate(double start, double end, std::array<double, 3> known, int depth,
                std::vector<Quartic>& table) const;

  const Cumulative* law_;
  std::vector<double> knots_;
  GuideTable heights_;  ///< The cdf at the knots.
  std::vector<Lazy<std::vector<Quartic>>> stretches_;
};

}  // namespace lepski::inline field
