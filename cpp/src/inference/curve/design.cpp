#include "inference/curve/design.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/random.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"

namespace lepski::inline inference {
namespace {

using Members = std::vector<std::size_t>;

constexpr std::size_t most_strata = 1U << 13U;

/// The first cells tried, in a covariate's u and in the logarithm of an error bar.
constexpr double finest_value_step = 1.0 / 256;
constexpr double finest_bar_step = 1.0 / 16;

/// The rows in each cell of values and error bars, in order of appearance; none if there are too
/// many cells.
std::vector<Members> in_cells(const Readings& readings, std::span<const std::size_t> rows,
                              const CurveBasis& basis, double coarsening) {
  std::unordered_map<std::uint64_t, std::size_t> places;
  std::vector<Members> cells;
  for (const std::size_t row : rows) {
    std::uint64_t key = readings.label(row);
    const auto add = [&](double steps) {
      key = Random::hash(key) + std::bit_cast<std::uint64_t>(std::floor(steps / coarsening));
    };
    for (std::size_t j = 0; j < readings.dimension(); ++j) {
      const CurveAxis& axis = basis.axes()[j];
      const double t = (readings.value(row, j) - axis.centre) / axis.scale;
      add(std::isnan(t) ? t : std::copysign(simd_log(1.0 + std::abs(t)), t) / finest_value_step);
      if (readings.has_bars())
        add(simd_log(readings.bar(row, j) / axis.scale + 0.01) / finest_bar_step);
    }
    const auto [place, is_new] = places.try_emplace(key, cells.size());
    if (is_new && cells.size() == most_strata) return {};
    (is_new ? cells.emplace_back() : cells[place->second]).push_back(row);
  }
  return cells;
}

/// The member whose values and error bars are nearest to the mean of all.
std::size_t most_typical(const Readings& readings, const Members& members,
                         const CurveBasis& basis) {
  const auto features = [&](std::size_t row) {
    std::array<double, 2 * max_covariates> found{};
    for (std::size_t j = 0; j < readings.dimension(); ++j) {
      if (std::isnan(readings.value(row, j))) continue;
      found[2 * j] = (readings.value(row, j) - basis.axes()[j].centre) / basis.axes()[j].scale;
      found[2 * j + 1] = readings.bar(row, j) / basis.axes()[j].scale;
    }
    return found;
  };
  std::array<double, 2 * max_covariates> mean{};
  for (const std::size_t row : members) {
    const auto found = features(row);
    for (std::size_t k = 0; k < mean.size(); ++k)
      mean[k] += found[k] / static_cast<double>(members.size());
  }
  return std::ranges::min(members, {}, [&](std::size_t row) {
    const auto found = features(row);
    double square = 0.0;
    for (std::size_t k = 0; k < mean.size(); ++k)
      square += (found[k] - mean[k]) * (found[k] - mean[k]);
    return square;
  });
}

Stratum stratum_of(const RowQuadrature& rule, const CurveBasis& basis) {
  const std::size_t dimension = basis.axes().size();
  Stratum stratum;
  std::vector<double> masses(basis.nodes());
  for (std::size_t i = 0; i < rule.weights.size(); ++i) {
    const auto point = std::span(rule.points).subspan(i * dimension, dimension);
    basis.deposit(point, rule.weights[i], masses);
    const auto values = basis.polynomials_at(point);
    for (std::size_t k = 0; k < values.size(); ++k) stratum.means[k] += rule.weights[i] * values[k];
  }
  for (std::uint32_t node = 0; node < masses.size(); ++node) {
    if (std::abs(masses[node]) > 1e-7)
      stratum.masses.push_back({node, static_cast<float>(masses[node])});
  }
  return stratum;
}

}  // namespace

std::vector<Stratum> strata_of(const Readings& readings, const RowLaws& laws,
                               std::span<const double> outcomes, const CurveBasis& basis) {
  Members rows;
  for (std::size_t row = 0; row < readings.size(); ++row) {
    const bool seen = !std::isnan(readings.value(row, 0)) ||
                      !std::isnan(readings.value(row, readings.dimension() - 1));
    if (seen && !std::isnan(outcomes[row])) rows.push_back(row);
  }
  std::vector<Members> cells;
  if (rows.size() <= most_strata) {
    for (const std::size_t row : rows) cells.push_back({row});
  }
  for (double coarsening = 1.0; cells.empty() && !rows.empty(); coarsening *= 1.25) {
    check_interrupt();
    cells = in_cells(readings, rows, basis, coarsening);
  }
  std::vector<Stratum> strata(cells.size());
  parallel_for(cells.size(), 16, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t k = begin; k < end; ++k) {
      strata[k] = stratum_of(laws.quadrature(most_typical(readings, cells[k], basis)), basis);
      for (const std::size_t row : cells[k]) strata[k].outcomes.push_back(outcomes[row]);
    }
  });
  std::erase_if(strata, [](const Stratum& stratum) { return stratum.masses.empty(); });
  return strata;
}

}  // namespace lepski::inline inference
