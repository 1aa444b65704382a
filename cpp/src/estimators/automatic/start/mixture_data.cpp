#include "estimators/automatic/start/mixture_data.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/simd.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/start/likelihood.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

struct Cell {
  double weight = 0.0;
  Coordinates sum{};
};

/// Merges each block of 2, and then of 4, cells a side that holds less than `least` weight. Most
/// cells are in the tails, where clusters are broad. Blocks are laid from the middle, so that
/// mirrored rows give mirrored blocks.
void merge_light_blocks(std::vector<Cell>& cells, const Lattice& lattice, double least) {
  std::vector<std::size_t> occupied;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].weight > 0.0) occupied.push_back(i);
  }
  const Shape& shape = lattice.shape;
  for (const std::size_t side : {2U, 4U}) {
    std::vector<std::size_t> blocks;
    std::vector<double> weights(cells.size());
    for (const std::size_t i : occupied) {
      const Shape index{i / (shape[1] * shape[2]), i / shape[2] % shape[1], i % shape[2]};
      std::size_t first = 0;
      for (std::size_t j = 0; j < max_lattice_dimension; ++j)
        first = first * shape[j] + index[j] -
                std::min(index[j], (index[j] + side - shape[j] / 2 % side) % side);
      weights[blocks.emplace_back(first)] += cells[i].weight;
    }
    for (std::size_t k = 0; k < occupied.size(); ++k) {
      if (weights[blocks[k]] >= least || blocks[k] == occupied[k]) continue;
      const Cell cell = std::exchange(cells[std::exchange(occupied[k], blocks[k])], {});
      cells[blocks[k]].weight += cell.weight;
      for (std::size_t j = 0; j < max_lattice_dimension; ++j)
        cells[blocks[k]].sum[j] += cell.sum[j];
    }
    std::ranges::sort(occupied);
    occupied.erase(std::ranges::unique(occupied).begin(), occupied.end());
  }
}

CoarseData centroids(const Sample& part, const BinnedGrid& grid) {
  const Lattice& lattice = grid.lattice;
  const std::size_t dimension = lattice.dimension;
  const Basis duals = lattice.duals();
  // Rounded values can lie just on a boundary, where their last digits must not pick the cell.
  constexpr double half = 0.5 + 1e-7;
  std::vector<Cell> cells(lattice.size());
  Coordinates squares{};
  for (const auto& [data, noise] : part.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      Coordinates index{};
      std::size_t place = 0;
      for (std::size_t j = 0; j < dimension; ++j) {
        for (std::size_t k = 0; k < dimension; ++k)
          index[j] += duals[j][k] * (data.points[i * dimension + k] - lattice.origin[k]);
        const auto last = static_cast<int>(lattice.shape[j] - 1);
        place = place * lattice.shape[j] +
                static_cast<std::size_t>(std::clamp(static_cast<int>(index[j] + half), 0, last));
      }
      const double weight = data.weights[i];
      cells[place].weight += weight;
      for (std::size_t j = 0; j < max_lattice_dimension; ++j) {
        cells[place].sum[j] += weight * index[j];
        squares[j] += weight * index[j] * index[j];
      }
      for (std::size_t j = 0; j < dimension && !data.extents.empty(); ++j) {
        // The summary has already averaged rows over its own cells.
        const double rows = effective_rows(data, i);
        for (std::size_t k = 0; k < dimension; ++k) {
          const double extent = duals[j][k] * data.extents[i * dimension + k];
          squares[j] += weight * (1.0 - 1.0 / rows) * extent * extent / 12.0;
        }
      }
    }
  }
  const NodeCoordinates nodes(grid);
  const double total = total_weight(part);
  const double size = effective_size(part);
  merge_light_blocks(cells, lattice, tuning::light_block_share[dimension - 1] * total);
  CoarseData coarse;
  for (const auto& [weight, sum] : cells) {
    if (weight == 0.0) continue;
    coarse.data.rows.push_back(weight * size / total);
    for (std::size_t j = 0; j < dimension; ++j) {
      coarse.data.points.push_back(nodes.at(j, sum[j] / weight));
      squares[j] -= sum[j] * sum[j] / weight;
    }
  }
  for (std::size_t j = 0; j < dimension; ++j) {
    coarse.lost_variance[j] = std::max(squares[j], 0.0) / total * nodes.step[j] * nodes.step[j];
  }
  return coarse;
}

LEPSKI_CLONES void exponentiate(std::span<const double> logs, double shift, double* values) {
#pragma omp simd
  for (std::size_t i = 0; i < logs.size(); ++i)
    values[i] = simd_exp(logs[i] < -100.0 ? -100.0 : logs[i] + shift);
}

/// The expectation step of EM under noise, which is one step of Richardson and Lucy.
struct ExpectedRows {
  std::size_t nodes;
  Likelihood likelihood;
  std::vector<std::size_t> places;
  double log_cell;

  double operator()(std::span<const double> log_density, std::span<double> rows) const {
    exponentiate(log_density, log_cell, rows.data());
    std::vector<double> masses(nodes);
    double held = 0.0;
    for (std::size_t i = 0; i < places.size(); ++i) held += masses[places[i]] = rows[i];
    const std::vector<double> expected = likelihood.expected(masses);
    const std::vector<double> back = likelihood.support(expected);
    for (std::size_t i = 0; i < places.size(); ++i)
      rows[i] *= likelihood.size() * std::max(back[places[i]], 0.0);
    // Mass that misses the nodes is lost to the model, not excused from it.
    return likelihood.of(expected) + likelihood.size() * std::min(held, 1.0);
  }
};

CoarseData noisy_nodes(const Sample& part, const BinnedGrid& grid) {
  const NodeCoordinates nodes(grid);
  const Shape& shape = grid.lattice.shape;
  ExpectedRows expectation{.nodes = grid.lattice.size(),
                           .likelihood = Likelihood(part, grid, true),
                           .places = {},
                           .log_cell = std::log(nodes.cell_volume())};

  // One step from a flat density finds every node that could have sent a row.
  const std::vector<double> flat(expectation.nodes, 1.0);
  const std::vector<double> reached =
      expectation.likelihood.support(expectation.likelihood.expected(flat));
  CoarseData coarse;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const double rows = reached[i] * expectation.likelihood.size();
    if (rows < 2e-3) continue;
    const Shape index{i / (shape[1] * shape[2]), i / shape[2] % shape[1], i % shape[2]};
    for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
      coarse.data.points.push_back(nodes.at(j, static_cast<double>(index[j])));
    }
    coarse.data.rows.push_back(rows);
    expectation.places.push_back(i);
  }
  coarse.data.expect_rows = std::move(expectation);
  const std::vector<double> widths = noise_width(part);
  const Basis duals = grid.lattice.duals();
  for (std::size_t j = 0; j < widths.size(); ++j) {
    double variance = 0.0;
    for (std::size_t k = 0; k < widths.size(); ++k)
      variance += std::pow(nodes.step[j] * duals[j][k] * widths[k], 2);
    coarse.data.noise_variance.push_back(variance);
  }
  return coarse;
}

}  // namespace

NodeCoordinates::NodeCoordinates(const BinnedGrid& grid) {
  const Coordinates centre = grid.lattice.index_of(grid.frame.centre);
  for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
    step[j] = grid.cell[j] / grid.frame.deviation[j];
    first[j] = -centre[j] * step[j];
  }
}

CoarseData coarse_data(const Sample& part, const BinnedGrid& grid) {
  CoarseData coarse = grid.noisy() ? noisy_nodes(part, grid) : centroids(part, grid);
  coarse.data.dimension = grid.lattice.dimension;
  const NodeCoordinates nodes(grid);
  for (std::size_t j = 0; j < coarse.data.dimension; ++j) {
    // A narrower cluster could sit on one node, or on one rounded value.
    const double rounding =
        tuning::least_width_in_steps * grid.frame.resolution[j] / grid.frame.deviation[j];
    const double cell = (grid.noisy() ? 0.65 : 0.2) * nodes.step[j];
    coarse.data.least_variance.push_back(
        std::max(rounding * rounding, cell * cell + 4.0 * coarse.lost_variance[j]));
  }
  return coarse;
}

}  // namespace lepski::inline automatic
