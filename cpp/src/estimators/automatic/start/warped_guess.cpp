#include "estimators/automatic/start/warped_guess.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/linear_algebra.hpp"

namespace lepski::inline automatic {
namespace {

constexpr std::size_t axes = max_lattice_dimension;

/// The products z_a z_b with b <= a.
using Pairs = std::array<double, axes*(axes + 1) / 2>;

Pairs pairs_of(const Coordinates& z, double mixed) {
  return {z[0] * z[0],         mixed * z[1] * z[0], z[1] * z[1],
          mixed * z[2] * z[0], mixed * z[2] * z[1], z[2] * z[2]};
}

/// Third and fourth moments in whitened coordinates.
class HigherMoments {
 public:
  void add(const Coordinates& z, double rows) {
    const Pairs pairs = pairs_of(z, 1.0);
    rows_ += rows;
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      const double weighted = rows * pairs[p];
      second_[p] += weighted;
      for (std::size_t k = 0; k < axes; ++k) third_[p][k] += weighted * z[k];
      for (std::size_t q = 0; q < pairs.size(); ++q) fourth_[p][q] += weighted * pairs[q];
    }
  }

  [[nodiscard]] double rows() const { return rows_; }

  /// The mean of (u.z)^2 (v.z).
  [[nodiscard]] double third(const Coordinates& u, const Coordinates& v) const {
    const Pairs pairs = pairs_of(u, 2.0);
    double sum = 0.0;
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      for (std::size_t k = 0; k < axes; ++k) sum += pairs[p] * third_[p][k] * v[k];
    }
    return sum / rows_;
  }

  /// The excess kurtosis of u.z.
  [[nodiscard]] double excess(const Coordinates& u) const {
    const Pairs pairs = pairs_of(u, 2.0);
    double sum = 3.0 * rows_;
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      sum -= 6.0 * pairs[p] * second_[p];
      for (std::size_t q = 0; q < pairs.size(); ++q) sum += pairs[p] * fourth_[p][q] * pairs[q];
    }
    return sum / rows_;
  }

  /// About the log-likelihood a row that a cluster on these axes could gain.
  [[nodiscard]] double explained(const Basis& turn, std::size_t dimension) const {
    double sum = 0.0;
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k <= j; ++k)
        sum += std::pow(third(turn[k], turn[j]), 2) / (j == k ? 12.0 : 4.0);
      const double heavy = std::max(excess(turn[j]), 0.0);
      sum += heavy * heavy / (48.0 + 48.0 * heavy);
    }
    return sum;
  }

 private:
  double rows_ = 1e-9;
  Pairs second_{};
  std::array<Coordinates, std::tuple_size_v<Pairs>> third_{};
  std::array<Pairs, std::tuple_size_v<Pairs>> fourth_{};
};

/// The orthonormal axes that explain most, by a coarse search in each plane in turn.
Basis best_turn(const HigherMoments& moments, std::size_t dimension) {
  constexpr int angles = 12;
  Basis best{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  double most = moments.explained(best, dimension);
  for (std::size_t sweep = 1; sweep < dimension; ++sweep) {
    for (std::size_t j = 1; j < dimension; ++j) {
      for (std::size_t k = 0; k < j; ++k) {
        const Basis from = best;
        for (int step = 1; step < angles; ++step) {
          const double angle = std::numbers::pi * step / angles;
          Basis turn = from;
          for (std::size_t a = 0; a < axes; ++a) {
            turn[k][a] = std::cos(angle) * from[k][a] + std::sin(angle) * from[j][a];
            turn[j][a] = std::cos(angle) * from[j][a] - std::sin(angle) * from[k][a];
          }
          const double explained = moments.explained(turn, dimension);
          if (explained <= most) continue;
          most = explained;
          best = turn;
        }
      }
    }
  }
  return best;
}

}  // namespace

WarpedGuess warped_guess(const NormalComponent& component, const MixtureData& data,
                         std::span<const double> rows) {
  const std::size_t dimension = data.dimension;
  const Matrix whiten = whitening(principal_axes(component));
  HigherMoments moments;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 1e-2) continue;
    Coordinates z{};
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k < dimension; ++k) {
        z[j] += whiten(j, k) * (data.points[i * dimension + k] - component.mean[k]);
      }
    }
    moments.add(z, rows[i]);
  }

  const Basis turn = best_turn(moments, dimension);
  WarpedComponent cluster{.log_weight = std::log(component.weight)};
  for (std::size_t j = 0; j < dimension; ++j) {
    // Each shape starts short of its moment estimate, which a few far rows can inflate.
    for (std::size_t k = 0; k < j; ++k) {
      cluster.bend[j][k] = std::clamp(moments.third(turn[k], turn[j]) / 2.5, -0.4, 0.4);
    }
    cluster.skew[j] = std::clamp(moments.third(turn[j], turn[j]) / 6.0, -0.2, 0.2);
    cluster.log_tail[j] = std::log(0.25);
    for (std::size_t k = 0; k < dimension; ++k) {
      cluster.matrix[j][k] = 0.0;
      for (std::size_t a = 0; a < dimension; ++a) cluster.matrix[j][k] += turn[j][a] * whiten(a, k);
      cluster.shift[j] += cluster.matrix[j][k] * component.mean[k];
    }
  }
  return {.cluster = cluster, .gain = moments.rows() * moments.explained(turn, dimension)};
}

}  // namespace lepski::inline automatic
