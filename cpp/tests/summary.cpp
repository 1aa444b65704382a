#include "lepski/summary.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <set>
#include <stdexcept>

#include "base/radix_sort.hpp"
#include "base/random.hpp"
#include "lepski/execution.hpp"
#include "sample/marginal.hpp"
#include "sample/pieces.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"
#include "summary/summarise.hpp"

namespace {

using namespace lepski;

std::vector<double> draw(std::size_t count, const auto& transform) {
  Random random(count);
  std::vector<double> values(count);
  for (double& value : values) {
    // Platforms evaluate a call's arguments in different orders.
    const double first = random.normal();
    value = transform(first, random.normal());
  }
  return values;
}

double sum_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

double first_moment(const WeightedPoints& data, std::size_t axis) {
  double sum = 0.0;
  for (std::size_t i = 0; i < data.size(); ++i) sum += data.weights[i] * data.point(i)[axis];
  return sum;
}

TEST_CASE("a summary keeps the weights, the mean and the range, on any number of threads") {
  const auto values = draw(420'000, [](double a, double b) { return a / b; });
  for (std::size_t dimension = 1; dimension <= 3; ++dimension) {
    Rows rows(values, dimension);
    const auto weights = draw(rows.count, [](double a, double) { return std::max(a + 1.0, 0.0); });
    rows.weights = weights;
    const WeightedPoints exact = row_for_row(rows);
    std::vector<std::size_t> sizes;
    for (const int threads : {1, 3}) {
      const ScopedExecution execution(threads);
      const WeightedPoints data = summarise(rows);
      check_points(data);
      sizes.push_back(data.size());
      CHECK(data.size() < exact.size());
      CHECK((data.rows == exact.rows && data.lower == exact.lower && data.upper == exact.upper));
      CHECK(sum_of(data.weights) == doctest::Approx(sum_of(exact.weights)).epsilon(1e-11));
      CHECK(sum_of(data.squared_weights) ==
            doctest::Approx(sum_of(exact.squared_weights)).epsilon(1e-11));
      CHECK(first_moment(data, dimension - 1) ==
            doctest::Approx(first_moment(exact, dimension - 1)).epsilon(1e-7));
    }
    CHECK(sizes[0] == sizes[1]);
  }
}

TEST_CASE("rounded values and atoms keep their exact places") {
  auto rounded = draw(200'000, [](double a, double) { return std::round(7.0 * a) / 10.0; });
  rounded[5] = 1e9;
  const std::set<double> values(rounded.begin(), rounded.end());
  for (std::size_t dimension = 1; dimension <= 2; ++dimension) {
    const WeightedPoints data = summarise(Rows(rounded, dimension));
    CHECK(std::set<double>(data.points.begin(), data.points.end()).size() <= values.size() + 12);
    CHECK(std::ranges::all_of(data.points,
                              [&](double x) { return std::abs(x) > 1.5 || values.contains(x); }));
    CHECK(sum_of(data.extents) == 0.0);
  }

  const auto mixed = draw(200'000, [](double a, double b) { return b > 0.0 ? 0.3 : a; });
  const WeightedPoints data = summarise(Rows(mixed));
  const auto atom =
      static_cast<std::size_t>(std::ranges::max_element(data.weights) - data.weights.begin());
  CHECK((data.points[atom] == 0.3 && data.extents[atom] == 0.0));
  CHECK(data.weights[atom] == static_cast<double>(std::ranges::count(mixed, 0.3)));
}

TEST_CASE("a column of few distinct values is kept as those values, in any order and in chunks") {
  auto values = draw(300'000, [](double a, double) { return std::round(40.0 * std::exp(2 * a)); });
  const auto weights = draw(values.size(), [](double a, double) { return std::max(a + 1, 0.0); });
  for (const int threads : {1, 3}) {
    const ScopedExecution execution(threads);
    Rows rows(values);
    if (threads > 1) rows.weights = weights;
    const WeightedPoints exact = row_for_row(rows);
    std::map<double, std::array<double, 2>> expected;
    for (std::size_t i = 0; i < exact.size(); ++i) {
      expected[exact.points[i]][0] += exact.weights[i];
      expected[exact.points[i]][1] += exact.squared_weights[i];
    }
    Summary summary;
    for (std::size_t k = 0; k < 10; ++k) summary.add(slice(rows, k * 20'000, 20'000));
    summary.add(slice(rows, 200'000, 100'000));
    for (const WeightedPoints& data : {summarise(rows), compacted(summary.data())}) {
      REQUIRE(data.size() == expected.size());
      CHECK((data.cell.empty() && data.extents.empty() && data.rows == exact.rows));
      double error = 0.0;
      for (std::size_t i = 0; i < data.size(); ++i) {
        const auto [weight, square] = expected.at(data.points[i]);
        error += std::abs(data.weights[i] - weight) + std::abs(data.squared_weights[i] - square);
      }
      CHECK(error < 1e-6);
    }
    std::ranges::sort(values);
  }
}

TEST_CASE("merged rows keep each column's own summary") {
  const auto values = draw(900'000, [](double a, double) { return std::exp(a); });
  const Rows rows(values, 2);
  CHECK(summarise(rows).columns.empty());
  const Sample sample{{{summarise(rows, {}, Columns::keep), {}}}};
  const WeightedPoints alone = summarise(column_of(rows, 1));
  const WeightedPoints kept = marginal_sample(sample, std::array{std::size_t{1}}).groups[0].data;
  CHECK((kept.points == alone.points && kept.weights == alone.weights));

  Summary summary;
  summary.add(slice(rows, 0, 1000));
  summary.add(slice(rows, 1000, 400'000));
  summary.add(slice(rows, 401'000, 49'000));
  const WeightedPoints merged = compacted(summary.data(), Columns::keep);
  check_points(merged);
  REQUIRE(merged.columns.size() == 2);
  CHECK(merged.columns[1].rows == rows.count);
  CHECK(first_moment(merged.columns[1], 0) == doctest::Approx(first_moment(alone, 0)));

  Sample noisy = sample;
  noisy.groups[0].noise = Noise::laplace({0.1, 0.0}).shifted(std::vector{0.0, 2.0});
  const WeightedPoints moved = with_centred_noise(noisy).groups[0].data;
  CHECK(first_moment(moved.columns[1], 0) == doctest::Approx(first_moment(moved, 1)));
}

/// The whole array's summary, and those of its chunks as they come and sorted if in one column.
std::vector<WeightedPoints> summaries_of(std::vector<double> values, std::size_t dimension) {
  const Rows rows(values, dimension);
  std::vector<WeightedPoints> all{summarise(rows)};
  for (const std::size_t chunks : {3, 20}) {
    Summary summary;
    for (std::size_t k = 0; k < chunks; ++k) {
      summary.add(slice(rows, k * (rows.count / chunks), rows.count / chunks));
    }
    all.push_back(compacted(summary.data()));
    if (dimension == 1) std::ranges::sort(values);
  }
  return all;
}

/// Chi-squared, arcsine, lognormal(0, 2) and Pareto(1.5) values, all of which start at 0.
constexpr std::array<double (*)(double, double), 4> steep_laws{
    [](double a, double) { return a * a; },
    [](double a, double b) { return a * a / (a * a + b * b); },
    [](double a, double) { return std::exp(2.0 * a); },
    [](double a, double b) { return std::expm1((a * a + b * b) / 3.0); }};

TEST_CASE("cells are graded towards a pole or a steep edge") {
  for (const auto law : steep_laws) {
    auto values = draw(1'500'000, law);
    const auto summaries = summaries_of(values, 1);
    std::ranges::sort(values);
    for (const WeightedPoints& data : summaries) {
      CHECK(std::ranges::max(data.weights) < 1'500'000 / 450);
      double widest = 0.0;
      for (std::size_t i = 0; i < data.size(); ++i) {
        if (data.weights[i] > 60) widest = std::max(widest, data.extents[i] / data.points[i]);
      }
      CHECK(widest < 0.13);
      // Spread over their extents, the points give the rows' distribution function.
      for (const std::size_t rank : {300, 3000, 30'000, 300'000}) {
        double below = 0.0;
        for (std::size_t i = 0; i < data.size(); ++i) {
          const double place = (values[rank] - data.points[i]) / (data.extents[i] + 1e-300);
          below += data.weights[i] * std::clamp(place + 0.5, 0.0, 1.0);
        }
        CHECK(std::abs(below - static_cast<double>(rank)) < std::sqrt(rank));
      }
    }
  }
}

TEST_CASE("no slab of cells holds much of a steep column") {
  for (const auto law : steep_laws) {
    for (const std::size_t dimension : {2, 3}) {
      const auto values = draw(200'000 * dimension, law);
      const WeightedPoints data = summarise(Rows(values, dimension));
      auto sorted = values;
      std::ranges::sort(sorted);
      std::ptrdiff_t most = 0;
      for (std::size_t i = 0; i < data.points.size(); ++i) {
        if (data.weights[i / dimension] < 8) continue;
        const double half = 0.5 * data.extents[i];
        most = std::max(most, std::ranges::lower_bound(sorted, data.points[i] + half) -
                                  std::ranges::lower_bound(sorted, data.points[i] - half));
      }
      CHECK(most < static_cast<std::ptrdiff_t>(values.size() * 3 * (dimension - 1) / 100));
    }
  }
}

TEST_CASE("hundreds of narrow peaks keep their widths, whole or in chunks") {
  for (const std::size_t peaks : {200, 1000}) {
    auto values = draw(300'000, [](double a, double) { return 0.02 * a; });
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += static_cast<double>(i % peaks);
    for (const WeightedPoints& data : summaries_of(values, 1)) {
      const double extent =
          std::inner_product(data.weights.begin(), data.weights.end(), data.extents.begin(), 0.0);
      CHECK(extent / 300'000 < 0.005);
    }
  }
}

TEST_CASE("a value that holds half a percent of a column stays exact in the joint cells") {
  const auto counts = [](double a, double) { return std::floor(8.0 * std::exp(1.5 * a)); };
  const auto capped = [](double a, double) { return std::min(a, 2.5); };
  const auto levels = [](double a, double b) { return b > 3.0 ? a : std::round(4.0 * a); };
  for (const std::size_t dimension : {2, 3}) {
    for (const auto& column :
         {draw(300'000, counts), draw(300'000, capped), draw(300'000, levels)}) {
      auto values = draw(column.size() * dimension, [](double a, double) { return a; });
      std::map<double, double> rows;
      for (std::size_t i = 0; i < column.size(); ++i) ++rows[values[i * dimension + 1] = column[i]];
      std::erase_if(rows, [](const auto& entry) { return entry.second < 1500; });
      REQUIRE(!rows.empty());
      for (const WeightedPoints& data : summaries_of(values, dimension)) {
        std::map<double, double> exact;
        for (std::size_t i = 0; i < data.size(); ++i) {
          if (data.extents[i * dimension + 1] == 0.0) exact[data.point(i)[1]] += data.weights[i];
        }
        for (const auto& [value, count] : rows) CHECK(exact[value] == doctest::Approx(count));
      }
    }
  }
}

TEST_CASE("three columns of hundreds of levels fall back to shared cells") {
  const auto values = draw(3'000'000, [](double a, double) {
    return std::round(99 * std::erf(a / std::numbers::sqrt2));
  });
  const WeightedPoints data = summarise(Rows(values, 3));
  CHECK(sum_of(data.weights) == 1e6);
  CHECK(std::ranges::max(data.extents) < 6.0);
}

TEST_CASE("values at the limits of precision lose no row") {
  const std::array<double (*)(double, double), 6> shapes{
      [](double a, double) { return 1e9 + 2e-7 * a; },
      [](double a, double b) { return b > 3.0 ? -1e99 : 1e-99 * a; },
      [](double a, double b) { return std::copysign(std::exp(40.0 * a), b); },
      [](double a, double) { return a > 0.0 ? 0.3 : 0.1 + 0.2; },
      [](double a, double) { return a > 4.0 ? 1e-320 : 0.0; },
      [](double a, double b) { return 1e3 * std::round(60.0 * a) + b; }};
  for (const auto shape : shapes) {
    const auto values = draw(80'000, shape);
    for (std::size_t dimension = 1; dimension <= 2; ++dimension) {
      const Rows rows(values, dimension);
      const WeightedPoints data = summarise(rows);
      const WeightedPoints merged = compacted(data);
      check_points(data);
      check_points(merged);
      CHECK(sum_of(data.weights) == static_cast<double>(rows.count));
      CHECK(sum_of(merged.weights) == doctest::Approx(rows.count));
    }
  }
}

TEST_CASE("pieces tile their point's cell") {
  const WeightedPoints data{2,      {1, 2, 5, 5}, {60, 1}, {60, 1},         {0, 0},
                            {9, 9}, 61,           {},      {0.3, 0.2, 0, 0}};
  CHECK(cut_into_pieces(data, std::array{0.3, 0.3}).parents.empty());
  const Pieces pieces = cut_into_pieces(data, std::array{0.11, 0.11});
  CHECK(pieces.shared(data.weights) == std::vector<double>{10, 10, 10, 10, 10, 10, 1});
  const std::array expected{0.9,  1.95, 1.0,  1.95, 1.1,  1.95, 0.9,
                            2.05, 1.0,  2.05, 1.1,  2.05, 5.0,  5.0};
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(pieces.points[i] == doctest::Approx(expected[i]));
}

TEST_CASE("the radix sort agrees with std::sort") {
  using Law = double (*)(double, double);
  // Past the first: ties, values that single precision cannot tell apart, and some beyond its
  // range.
  const std::array<Law, 4> laws{
      [](double a, double b) { return a / b; },
      [](double a, double) { return std::round(a); },
      [](double a, double b) { return 1e9 * std::round(a) + 1e-6 * b; },
      [](double a, double b) { return a * std::pow(10.0, 25.0 * b); },
  };
  for (const Law law : laws) {
    for (const std::size_t count : {0, 399, 4096}) {
      auto values = draw(count, law), sorted = values;
      radix_sort(sorted, std::identity{});
      std::ranges::sort(values);
      CHECK(sorted == values);
    }
  }
}

TEST_CASE("a summary refuses damaged points") {
  Summary summary;
  summary.add(Rows(std::span<const double>(std::array{1.0, 2.0, 4.0})));
  WeightedPoints data = summary.data();
  CHECK(Summary(data).rows() == 3);
  data.points.pop_back();
  CHECK_THROWS_AS(Summary{data}, std::invalid_argument);
}

}  // namespace
