#include "estimators/printed/printed_global.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "base/messages.hpp"
#include "base/threads.hpp"
#include "estimators/printed/norms.hpp"
#include "field/direct/summation.hpp"
#include "select/candidates.hpp"
#include "select/printed_majorants.hpp"

namespace lepski::inline printed {
namespace {

struct Grid {
  std::vector<double> table;
  std::size_t dimension;

  [[nodiscard]] std::size_t size() const { return table.size() / dimension; }
  std::span<const double> operator[](std::size_t index) const {
    return std::span(table).subspan(index * dimension, dimension);
  }
  [[nodiscard]] std::vector<double> widest() const {
    std::vector<double> top(dimension);
    for (std::size_t i = 0; i < table.size(); ++i) {
      top[i % dimension] = std::max(top[i % dimension], table[i]);
    }
    return top;
  }
  [[nodiscard]] double log_volume(std::size_t index) const {
    double sum = 0.0;
    for (const double width : (*this)[index]) sum += std::log(width);
    return sum;
  }
};

Grid make_grid(const WeightedPoints& data, const Options& options) {
  if (!options.candidates.empty()) {
    return {checked_candidates(options.candidates, options.isotropic).table(), data.dimension};
  }
  Grid grid{dyadic_grid(static_cast<double>(data.rows), data.dimension, options.isotropic),
            data.dimension};
  if (grid.size() == 0) {
    refuse(
        "constants='theory': the paper's grid is empty, because no dyadic bandwidth has a volume "
        "between ln(m)/m and exp(-sqrt(ln m)) for the m = ",
        data.rows, " rows that select it. Use more rows",
        (options.isotropic ? ", isotropic=False" : " (m of 27 or more)"),
        ", your own candidates, or constants='calibrated'.");
  }
  return grid;
}

void add_grid_notices(Estimate& estimate, const Grid& grid, double rows) {
  const double chosen = grid.log_volume(estimate.selection.chosen);
  bool largest = true;
  bool smallest = true;
  bool printed = true;
  for (std::size_t c = 0; c < grid.size(); ++c) {
    largest = largest && grid.log_volume(c) < chosen + 1e-9;
    smallest = smallest && grid.log_volume(c) > chosen - 1e-9;
    printed = printed && within_dyadic_grid(grid[c], rows);
  }
  if (largest || smallest) {
    estimate.notices.push_back(
        {"grid_end", std::string("The printed rule chose the ") +
                         (largest ? "largest" : "smallest") +
                         " bandwidth volume on its grid, so the grid's end made the choice. The "
                         "grid assumes data of unit scale, and the printed majorants are far above "
                         "the stochastic error. constants='calibrated' has neither limit."});
  }
  if (!printed) {
    estimate.notices.push_back(
        {"no_theorem",
         "Some candidates lie outside the paper's grid, where its majorants are not proved."});
  }
}

}  // namespace

Candidates checked_candidates(std::vector<std::vector<double>> axes, bool isotropic) {
  Candidates candidates = sorted_candidates(std::move(axes), isotropic);
  if (candidates.count() > most_printed_candidates) {
    refuse("constants='theory': the lattice has more than ", most_printed_candidates,
           " bandwidth vectors. Pass isotropic=True or fewer candidates.");
  }
  return candidates;
}

Estimate select_as_printed(WeightedPoints data, const Kernel& kernel, const Options& options) {
  const Grid grid = make_grid(data, options);
  const auto rows = static_cast<double>(data.rows);
  const double p = options.p;
  const GlobalMajorant majorant(kernel, grid.dimension, p, rows);
  const DirectSum sum = sum_over({{{std::move(data), {}}}}, kernel);

  // By Young's inequality no distance to eta exceeds (1 + ||K||_1) times the norm of eta's
  // estimate. Where that is below the threshold, eta adds nothing to any comparison.
  std::vector<double> majorants;
  std::vector<bool> silent;
  bool sampled = false;
  for (std::size_t eta = 0; eta < grid.size(); ++eta) {
    check_interrupt();
    const std::unique_ptr<Norms> norms = make_norms(sum, grid[eta], grid[eta], p);
    sampled = sampled || (p > 2 && norms->sampled());
    majorants.push_back(options.majorant_scale *
                        majorant(grid[eta], p > 2 ? norms->deviation() : 0.0));
    const double margin = norms->sampled() ? 1.5 : 1.01;
    silent.push_back(margin * (1 + majorant.kernel_l1_norm()) * norms->estimate() <
                     2 * majorants.back());
  }

  std::unique_ptr<Norms> norms;
  std::size_t held = grid.size();
  const auto distance = [&](std::size_t h, std::size_t eta) {
    if (silent[eta]) return 0.0;
    check_interrupt();
    if (std::exchange(held, eta) != eta) norms = make_norms(sum, grid[eta], grid.widest(), p);
    sampled = sampled || norms->sampled();
    return norms->distance(grid[h]);
  };
  Estimate estimate;
  estimate.selection = select_abstract(distance, majorants, grid.table);
  add_grid_notices(estimate, grid, rows);
  if (sampled) {
    estimate.notices.push_back({"sampled_norms",
                                "No lattice can hold these estimates, so norms in the criterion "
                                "are Monte Carlo integrals."});
  }
  return estimate;
}

}  // namespace lepski::inline printed
