#include "estimators/automatic/start/margins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/separable.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/start/likelihood.hpp"
#include "grid/filters.hpp"
#include "mixture/model_average.hpp"
#include "sample/marginal.hpp"

namespace lepski::inline automatic {
namespace {

Frame axis_of(const Frame& frame, std::size_t axis) {
  return {.centre = {frame.centre[axis]},
          .lower = {frame.lower[axis]},
          .upper = {frame.upper[axis]},
          .padding = {frame.padding[axis]},
          .deviation = {frame.deviation[axis]},
          .resolution = {frame.resolution[axis]},
          .limits = {frame.limits[axis]}};
}

std::vector<double> sums_along(const std::vector<double>& masses, const Shape& shape,
                               std::size_t axis) {
  const AxisView view(shape, axis);
  std::vector<double> sums(view.length);
  const double* next = masses.data();
  for (std::size_t outer = 0; outer < view.outer; ++outer) {
    for (std::size_t k = 0; k < view.length; ++k, next += view.inner)
      sums[k] += std::reduce(next, next + view.inner);
  }
  return sums;
}

/// The marginal that the start should have; empty if its own will do.
std::vector<double> better_marginal(const std::vector<double>& own, const Margin& margin,
                                    const tuning::Refinement& constants) {
  const Likelihood likelihood(margin.rows, margin.grid);
  const double before = likelihood.of(likelihood.expected(own));
  if (before > likelihood.attainable()) return {};
  Start fitted = margin.fitted(constants);
  const double gain = likelihood.of(likelihood.expected(fitted.masses)) - before;
  const double share = 1.0 / (1.0 + std::exp((constants.marginal_cost * fitted.parameters - gain) /
                                             constants.temperature));
  if (share < faint_weight) return {};
  for (std::size_t k = 0; k < own.size(); ++k)
    fitted.masses[k] = own[k] + share * (fitted.masses[k] - own[k]);
  return std::move(fitted.masses);
}

}  // namespace

Margin::Margin(const Sample& part, const BinnedGrid& whole, std::size_t axis)
    : rows(marginal_sample(part, std::array{axis})),
      grid(bin_on_grid(rows, axis_of(whole.frame, axis), {whole.lattice.shape[axis], 1, 1})) {}

Start Margin::fitted(const tuning::Refinement& constants) const {
  return line_start(rows, grid, tuning::most_clusters[0], constants);
}

void match_marginals(Start& start, const Sample& part, const BinnedGrid& grid,
                     const tuning::Refinement& constants) {
  const Lattice& lattice = grid.lattice;
  if (!lattice.aligned()) return;
  AxisFactors wanted;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    wanted[j] =
        better_marginal(sums_along(start.masses, lattice.shape, j), {part, grid, j}, constants);
  }
  const auto changed = static_cast<double>(
      std::ranges::count_if(wanted, [](const auto& masses) { return !masses.empty(); }));
  // Axes are rescaled together, so that their order does not matter. On dependent axes that counts
  // a change twice, so with several the steps are halved and repeated.
  const int rounds = changed > 1 ? 4 : static_cast<int>(changed);
  for (int round = 0; round < rounds; ++round) {
    AxisFactors factors = wanted;
    for (std::size_t j = 0; j < lattice.dimension; ++j) {
      if (factors[j].empty()) continue;
      const std::vector<double> own = sums_along(start.masses, lattice.shape, j);
      // Where the start has next to no mass, its shape across the axis means nothing.
      const double least = 0.01 / (grid.observed.size * static_cast<double>(own.size()));
      for (std::size_t k = 0; k < own.size(); ++k) {
        factors[j][k] = std::pow((wanted[j][k] + least) / (own[k] + least), rounds > 1 ? 0.6 : 1.0);
      }
    }
    multiply_separable(start.masses, lattice.shape, factors);
    normalise_masses(start.masses);
  }
}

}  // namespace lepski::inline automatic
