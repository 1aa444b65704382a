// The default estimator's analytic derivatives and vector code, against plain references.
#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "base/fft.hpp"
#include "base/simd.hpp"
#include "estimators/automatic/start/pearson.hpp"
#include "estimators/automatic/start/warped.hpp"
#include "grid/frequencies.hpp"

using namespace lepski;

namespace {

constexpr double nudge = 1e-6;

void check_difference(const std::vector<double>& above, const std::vector<double>& below,
                      const double* derivative, double tolerance) {
  double worst = 0.0;
  for (std::size_t i = 0; i < above.size(); ++i) {
    worst = std::max(worst, std::abs((above[i] - below[i]) / (2 * nudge) - derivative[i]));
  }
  CHECK(worst < tolerance);
}

WarpedComponent bent_cluster() {
  return {.log_weight = -0.3,
          .shift = {0.2, -0.1, 0.3},
          .matrix = {{{1.1, 0.3, 0.0}, {-0.2, 1.4, 0.0}, {0, 0, 1}}},
          .bend = {{{}, {0.2, 0, 0}, {-0.1, 0.15, 0}}},
          .skew = {0.2, -0.3, 0.1},
          .log_tail = {-1.5, -1.0, -2.0}};
}

}  // namespace

TEST_CASE("the vector exp and log match the library's") {
  for (int step = -600; step <= 600; ++step) {
    const double x = 1.013 * step;
    CHECK(simd_exp(x) / std::exp(x) == doctest::Approx(1.0).epsilon(1e-12));
    CHECK(std::abs(simd_log(std::exp(x)) - x) < 1e-11);
  }
}

TEST_CASE("the FFT matches a direct sum, and inverts") {
  for (const Shape& shape : {Shape{10, 1, 1}, Shape{9, 1, 1}, Shape{6, 5, 1}, Shape{4, 3, 6}}) {
    const Lattice lattice{.dimension = shape[2] > 1 ? 3U : (shape[1] > 1 ? 2U : 1U),
                          .shape = shape};
    std::vector<double> values(lattice.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::sin(static_cast<double>(i * i));
    const Spectrum spectrum = forward_fft(lattice, values);
    const std::vector<double> frequencies = data_frequencies(lattice);
    for (std::size_t k = 0; k < spectrum.size(); ++k) {
      Complex sum;
      for (std::size_t i = 0; i < values.size(); ++i) {
        const Shape index{i / (shape[1] * shape[2]), i / shape[2] % shape[1], i % shape[2]};
        const double* frequency = &frequencies[k * lattice.dimension];
        sum += values[i] *
               std::polar(1.0, -std::inner_product(frequency, frequency + lattice.dimension,
                                                   index.begin(), 0.0));
      }
      CHECK(std::abs(spectrum[k] - sum) < 1e-11);
    }
    const std::vector<double> back = inverse_fft(lattice, spectrum);
    for (std::size_t i = 0; i < values.size(); ++i) CHECK(back[i] == doctest::Approx(values[i]));
  }
}

TEST_CASE("a Pearson curve with a tail is Student's law") {
  const NodeLine line{.first = -20.0, .step = 0.02, .count = 2001};
  const PearsonComponent curve{.values = {0, 0, 0.5 * std::log(0.8), 0, 0.2},
                               .free = {true, true, true, true, true}};
  const std::vector<double> masses = PearsonMasses({curve}, line).total();
  for (const std::size_t node : {1000U, 1050U, 1200U}) {
    const double x = line.first + line.step * static_cast<double>(node);
    CHECK(masses[node] / line.step / (0.375 * std::pow(1 + x * x / 4, -2.5)) ==
          doctest::Approx(1.0).epsilon(0.01));
  }
}

TEST_CASE("Pearson derivatives match differences") {
  const NodeLine line{
      .first = -4.0, .step = 0.05, .count = 161, .least_width = 0.1, .least_rounding = 0.1};
  constexpr std::array<bool, 7> all{true, true, true, true, true};
  PearsonMixture mixture{{.values = {0.3, -1.0, -0.5}},
                         {.values = {0.1, -0.5, 0.2, 0.2, 0.0, -1.2, 0.8},
                          .free = {true, true, true, true, false, true, true}},
                         {.values = {0.0, 0.5, -0.3, 0.3, 0.1}, .free = all},
                         {.values = {-0.4, 1.0, -0.7, -0.2, 0.6}, .free = all, .peaked = true}};
  std::vector<double> rows(19 * line.count);
  PearsonMasses(mixture, line).derivatives(mixture, rows.data(), line.count);
  const double* row = rows.data();
  for (PearsonComponent& curve : mixture) {
    for (std::size_t p = 0; p < curve.values.size(); ++p) {
      if (!curve.free[p]) continue;
      const auto moved = [&](double by) {
        curve.values[p] += by;
        return PearsonMasses(mixture, line).total();
      };
      const std::vector<double> above = moved(nudge);
      check_difference(above, moved(-2 * nudge), row, 1e-6);
      moved(nudge);
      row += line.count;
    }
  }
}

TEST_CASE("a warped cluster has its weight as mass") {
  constexpr std::size_t side = 400;
  constexpr double cell = 0.1;
  std::vector<double> first, second, density(side * side);
  for (std::size_t i = 0; i < density.size(); ++i) {
    first.push_back(cell * static_cast<double>(i / side) - 20.0);
    second.push_back(cell * static_cast<double>(i % side) - 20.0);
  }
  add_density(bent_cluster(),
              {.dimension = 2, .count = density.size(), .values = {first.data(), second.data()}},
              density.data());
  CHECK(std::reduce(density.begin(), density.end()) * cell * cell ==
        doctest::Approx(std::exp(-0.3)).epsilon(1e-3));
}

TEST_CASE("warped derivatives match differences") {
  constexpr std::size_t count = 100;
  std::vector<double> values(3 * count);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = 1.5 * std::sin(static_cast<double>(i * i));
  for (const std::size_t dimension : {2U, 3U}) {
    const Columns points{.dimension = dimension,
                         .count = count,
                         .values = {values.data(), &values[count], &values[2 * count]}};
    WarpedComponent cluster = bent_cluster();
    std::vector<double> rows(WarpedComponent::parameter_count(dimension) * count);
    write_derivatives(cluster, points, std::vector<double>(count, 1.0).data(), rows.data());
    const double* row = rows.data();
    for (double* parameter : cluster.parameters(dimension)) {
      const auto moved = [&](double by) {
        *parameter += by;
        std::vector<double> density(count);
        add_density(cluster, points, density.data());
        return density;
      };
      const std::vector<double> above = moved(nudge);
      check_difference(above, moved(-2 * nudge), row, 1e-6);
      moved(nudge);
      row += count;
    }
  }
}
