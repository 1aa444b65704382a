#include "lepski/selection.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "base/fft.hpp"
#include "select/parseval.hpp"
#include "select/sweep.hpp"

namespace {

using namespace lepski;

struct Tile {
  Candidates candidates;
  std::size_t points;
  std::vector<double> estimates, majorants, comparison, penalty;
  std::vector<std::uint32_t> chosen;

  Tile(std::size_t dimension, bool isotropic, std::mt19937& random) : points(1 + random() % 37) {
    candidates.isotropic = isotropic;
    for (std::size_t j = 0; j < dimension; ++j) {
      std::vector<double>& axis = candidates.axes.emplace_back(isotropic ? 6 : 1 + random() % 4);
      for (std::size_t k = 0; k < axis.size(); ++k) axis[k] = std::exp(static_cast<double>(k));
    }
    std::uniform_real_distribution<double> uniform;
    for (std::size_t i = 0; i < candidates.size() * points; ++i) {
      estimates.push_back(uniform(random));
      majorants.push_back(0.08 * uniform(random));
    }
    comparison = penalty = estimates;
    chosen.resize(points);
    PointwiseSweep(candidates).select(estimates, majorants, chosen, comparison, penalty);
  }

  /// Lepski-Willer (2.2), pair by pair.
  [[nodiscard]] Selection by_double_loop(std::size_t point) const {
    const auto f = [&](std::size_t h) { return estimates[h * points + point]; };
    const auto u = [&](std::size_t h) { return majorants[h * points + point]; };
    std::vector<double> penalties(candidates.size());
    for (std::size_t h = 0; h < penalties.size(); ++h) {
      for (std::size_t eta = 0; eta < penalties.size(); ++eta) {
        if (candidates.join(h, eta) == eta) penalties[h] = std::max(penalties[h], 8 * u(eta));
      }
    }
    const auto excess = [&](std::size_t h, std::size_t eta) {
      const std::size_t join = candidates.join(h, eta);
      return std::abs(f(join) - f(eta)) - 4 * u(join) - 4 * u(eta);
    };
    return select_pairwise(excess, penalties, candidates.table());
  }

  [[nodiscard]] double criterion(std::size_t h, std::size_t point) const {
    return comparison[h * points + point] + penalty[h * points + point];
  }
};

}  // namespace

TEST_CASE("the sweep equals the double loop") {
  std::mt19937 random(1);  // NOLINT: tests are repeatable.
  double worst = 0.0;
  double largest_comparison = 0.0;
  for (std::size_t trial = 0; trial < 60; ++trial) {
    const Tile tile(1 + trial % 4, trial % 5 == 0, random);
    for (std::size_t point = 0; point < tile.points; ++point) {
      const Selection table = tile.by_double_loop(point);
      for (std::size_t h = 0; h < table.criterion.size(); ++h) {
        worst = std::max(worst, std::abs(table.criterion[h] - tile.criterion(h, point)));
        largest_comparison = std::max(largest_comparison, table.comparison[h]);
      }
      worst = std::max(worst, table.criterion[tile.chosen[point]] - table.criterion[table.chosen]);
    }
  }
  CHECK(worst < 1e-14);
  CHECK(largest_comparison > 0.5);
}

TEST_CASE("the pointwise inequality holds") {
  std::mt19937 random(2);  // NOLINT: tests are repeatable.
  double worst = -1.0;
  for (std::size_t trial = 0; trial < 100; ++trial) {
    const Tile tile(1 + trial % 3, trial % 5 == 0, random);
    for (std::size_t a = 0; a < tile.candidates.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const double gap =
            std::abs(tile.estimates[a * tile.points] - tile.estimates[b * tile.points]);
        worst = std::max(worst, gap - tile.criterion(a, 0) - tile.criterion(b, 0));
      }
    }
  }
  CHECK(worst < 1e-14);
}

TEST_CASE("ties go to the largest volume") {
  CHECK(choose({0, 0, 0}, {1, 1, 1}, {1, 1, 3, 2, 5, 1}).chosen == 1);
  const Candidates candidates{{{1, 2}, {1, 2, 3}}};
  const std::vector<double> level(6, 1.0);
  std::uint32_t chosen = 0;
  PointwiseSweep(candidates).select(level, level, {&chosen, 1});
  CHECK(chosen == 5);
}

TEST_CASE("the zero filter wins exactly when the spectrum is all sampling error") {
  const Lattice lattice{.dimension = 2, .shape = {32, 24, 1}};
  const double infinity = std::numeric_limits<double>::infinity();
  const Candidates candidates{{{1, 2, 4, infinity}, {1, 2, 4, infinity}}};
  const double size = 1000;
  std::vector<double> power(std::size_t{32} * 13, 1 / size);
  const PowerSpectrum spectrum{lattice, power, {}, size, 1.0 / 200};
  const Selection flat = select_by_parseval(spectrum, Kernel{}, candidates);
  CHECK(flat.criterion[flat.chosen] == 0.0);
  CHECK(std::isinf(flat.candidates[2 * flat.chosen] * flat.candidates[2 * flat.chosen + 1]));
  power[1] = 0.5;
  const Selection bump = select_by_parseval(spectrum, Kernel{}, candidates);
  CHECK(bump.penalty[bump.chosen] > 0.0);
}
