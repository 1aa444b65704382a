// A density on the line, held as a piecewise quadratic logarithm. That is exact for normal, Laplace
// and uniform laws, never underflows, and a product of two is another.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "lepski/bounds.hpp"

namespace lepski::inline inference {

/// value + slope t + curvature t^2.
struct Quadratic {
  double value = 0.0, slope = 0.0, curvature = 0.0;

  [[nodiscard]] double operator()(double t) const { return value + t * (slope + t * curvature); }

  /// The same function of t - `origin`.
  [[nodiscard]] Quadratic about(double origin) const {
    return {(*this)(origin), slope + 2.0 * curvature * origin, curvature};
  }

  /// Where it is largest in [-half, half].
  [[nodiscard]] double summit(double half) const;
};

/// It is zero beyond its edges, and in cells whose value is minus infinity.
class LogDensity {
 public:
  using Logarithms = std::function<std::vector<double>(std::span<const double>)>;
  /// The mass between two points, or NaN where it is not known.
  using Mass = std::function<double(double, double)>;

  /// Each cell is a function of the distance from its middle. `centre` is a point in the bulk.
  LogDensity(std::vector<double> edges, std::vector<Quadratic> cells, double centre);

  /// Halves cells until their quadratics match `logarithms`, and `mass` if that is given, which
  /// finds spikes and poles. The bulk of the law lies within about `scale` of `centre`.
  static LogDensity tabulated(const Logarithms& logarithms, const Mass& mass, const Bounds& support,
                              double centre, double scale);

  /// With `copies` more of itself on each side.
  [[nodiscard]] LogDensity repeated(int copies) const;

  [[nodiscard]] double operator()(double x) const;

  /// The cell that holds x, or the nearest one.
  [[nodiscard]] std::size_t find(double x) const;

  /// An interval outside which the logarithm is below `level`.
  [[nodiscard]] Bounds above(double level) const;

  [[nodiscard]] double highest() const { return rising_.back(); }
  [[nodiscard]] double centre() const { return centre_; }
  [[nodiscard]] const std::vector<double>& edges() const { return edges_; }
  [[nodiscard]] const std::vector<Quadratic>& cells() const { return cells_; }
  [[nodiscard]] double middle(std::size_t cell) const {
    return 0.5 * (edges_[cell] + edges_[cell + 1]);
  }

 private:
  std::vector<double> edges_;
  std::vector<Quadratic> cells_;
  double centre_;
  std::vector<double> rising_, falling_;  ///< The largest value up to each cell, and from it on.
};

}  // namespace lepski::inline inference
