#include "estimators/automatic/moment_match.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/separable.hpp"
#include "base/spline.hpp"
#include "estimators/automatic/positivity.hpp"
#include "grid/filters.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

constexpr std::size_t powers = 5;

/// The exponents of a monomial in the standardised coordinates.
using Monomial = Shape;

/// The sums of masses times every monomial of degree up to 4 on each axis.
class MomentTable {
 public:
  MomentTable(std::vector<double> masses, Shape shape, const AxisFactors& coordinates) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (coordinates[axis].empty()) continue;
      const AxisView view(shape, axis);
      std::vector<double> sums(view.outer * powers * view.inner);
      for (std::size_t line = 0; line < view.outer * view.length; ++line) {
        double power = 1.0;
        const double* in = &masses[line * view.inner];
        for (std::size_t p = 0; p < powers; ++p, power *= coordinates[axis][line % view.length]) {
          double* out = &sums[(line / view.length * powers + p) * view.inner];
          for (std::size_t i = 0; i < view.inner; ++i) out[i] += power * in[i];
        }
      }
      masses = std::move(sums);
      shape[axis] = powers;
    }
    sums_ = std::move(masses);
    shape_ = shape;
  }

  [[nodiscard]] double mean(const Monomial& a, const Monomial& b = {}) const {
    return sums_[((a[0] + b[0]) * shape_[1] + a[1] + b[1]) * shape_[2] + a[2] + b[2]] / sums_[0];
  }
  [[nodiscard]] double covariance(const Monomial& a, const Monomial& b) const {
    return mean(a, b) - mean(a) * mean(b);
  }

 private:
  std::vector<double> sums_;
  Shape shape_{};
};

struct Target {
  Monomial monomial;
  double mean;
};

/// Coordinates are centred on the signal's mean, so the first moments should vanish.
std::vector<Target> targets(const Matrix& covariance, const BinnedGrid& grid,
                            const Coordinates& step) {
  const std::size_t dimension = grid.lattice.dimension;
  const Basis duals = grid.lattice.duals();
  std::vector<Target> result;
  for (std::size_t j = 0; j < dimension; ++j) {
    Monomial linear{};
    linear[j] = 1;
    result.push_back({linear, 0.0});
    for (std::size_t k = 0; k <= j; ++k) {
      double cells = j == k ? -spline_variance : 0.0;
      for (std::size_t a = 0; a < dimension; ++a) {
        for (std::size_t b = 0; b < dimension; ++b)
          cells += duals[j][a] * covariance(a, b) * duals[k][b];
      }
      Monomial quadratic = linear;
      ++quadratic[k];
      result.push_back({quadratic, cells * step[j] * step[k]});
    }
  }
  return result;
}

void tilt(std::vector<double>& coefficients, const Shape& shape, const AxisFactors& coordinates,
          const std::vector<Target>& terms, std::span<const double> slopes, double constant) {
  const std::size_t last = coordinates[2].empty() ? (coordinates[1].empty() ? 0 : 1) : 2;
  const std::vector<double>& along = coordinates[last];
  for (std::size_t line = 0; line * along.size() < coefficients.size(); ++line) {
    const Shape index = last == 2 ? Shape{line / shape[1], line % shape[1], 0} : Shape{line, 0, 0};
    Coordinates polynomial{constant, 0.0, 0.0};
    for (std::size_t t = 0; t < terms.size(); ++t) {
      double term = slopes[t];
      for (std::size_t j = 0; j < last; ++j) {
        for (std::size_t p = 0; p < terms[t].monomial[j]; ++p) term *= coordinates[j][index[j]];
      }
      polynomial[terms[t].monomial[last]] += term;
    }
    double* values = &coefficients[line * along.size()];
    for (std::size_t i = 0; i < along.size(); ++i) {
      const double change = polynomial[0] + along[i] * (polynomial[1] + along[i] * polynomial[2]);
      values[i] *= changed_positively(1.0, change);
    }
  }
}

}  // namespace

void match_moments(std::vector<double>& coefficients, const Sample& part, const BinnedGrid& grid,
                   double slack) {
  const Moments wanted = signal_moments(part);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (grid.periodic() || !std::ranges::all_of(wanted.covariance.values, finite)) return;
  const Lattice& lattice = grid.lattice;
  const Coordinates centre = lattice.index_of(wanted.mean);
  Coordinates step{};
  AxisFactors coordinates;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    step[j] = grid.cell[j] / grid.frame.deviation[j];
    for (std::size_t k = 0; k < lattice.shape[j]; ++k) {
      coordinates[j].push_back((static_cast<double>(k) - centre[j]) * step[j]);
    }
  }
  const std::vector<Target> terms = targets(wanted.covariance, grid, step);
  const MomentTable data(grid.counts, lattice.shape, coordinates);
  const double largest =
      std::min(0.25, 4.0 * std::sqrt(static_cast<double>(terms.size()) / grid.observed.size));
  // The bend that keeps the fit positive spoils a step a little, and the next makes up for it.
  for (int round = 0; round < 3; ++round) {
    const MomentTable fit(coefficients, lattice.shape, coordinates);
    std::vector<double> slopes;
    Matrix covariance(terms.size());
    bool near = true;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const Monomial& monomial = terms[t].monomial;
      const double error =
          std::sqrt(std::max(data.covariance(monomial, monomial), 0.0) / grid.observed.size);
      const double gap = terms[t].mean - fit.mean(monomial);
      slopes.push_back(gap - std::clamp(gap, -slack * error, slack * error));
      near = near && std::abs(slopes.back()) <= (round == 0 ? 0.0 : 0.1 * error);
      for (std::size_t u = 0; u <= t; ++u)
        covariance(t, u) = fit.covariance(monomial, terms[u].monomial);
    }
    const auto factor = cholesky(covariance);
    if (near || !factor) break;
    const std::vector<double> gaps = slopes;
    solve_cholesky(*factor, slopes);
    // A step much larger than sampling error would bend the fit's core to make up for its tails.
    const double size =
        std::sqrt(std::inner_product(gaps.begin(), gaps.end(), slopes.begin(), 0.0));
    double constant = 0.0;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      slopes[t] /= std::max(1.0, size / largest);
      constant -= slopes[t] * fit.mean(terms[t].monomial);
    }
    tilt(coefficients, lattice.shape, coordinates, terms, slopes, constant);
  }
  normalise_masses(coefficients);
}

}  // namespace lepski::inline automatic
