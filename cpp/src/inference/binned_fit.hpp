// A fit and its rows on one lattice, whose unit of length is the cell.
#pragma once

#include <vector>

#include "base/separable.hpp"
#include "inference/cell_axis.hpp"
#include "lepski/dependence.hpp"

namespace lepski::inline inference {

/// Whether the rows that lie on the atoms hold nearly all their mass, as with bars of zero.
bool rows_show_atoms(const Sample& sample, const Estimate& estimate, const FittedLaw& law);

struct BinnedFit {
  /// For at most three dimensions. Both the fit and the rows keep the atoms, or both leave them
  /// out.
  BinnedFit(const Sample& sample, const Batches& batches, const FittedLaw& law,
            const Estimate& estimate, bool with_atoms);

  std::vector<CellAxis> axes;
  Lattice lattice;
  std::vector<double> masses;  ///< The fit's probability of each cell.
  Sample rows;                 ///< With their noise, centred. Their weights are shares of all rows.
  double size = 0.0;           ///< The effective number of all rows.
  std::vector<double> noise_widths;
  bool one_law = true;  ///< Whether the true values have one law, whatever their noise.
  /// For dependent rows: each batch's share of all the weight, and the part of that at each node.
  std::vector<double> batch_shares;
  std::vector<std::vector<double>> batch_masses;

  /// The product of `factor(axis, k)` over the axes, at every node.
  template <typename Factor>
  [[nodiscard]] std::vector<double> product(Factor factor) const {
    std::vector<double> values(lattice.size(), 1.0);
    for (std::size_t j = 0; j < axes.size(); ++j) {
      std::vector<double> factors(axes[j].size());
      for (std::size_t k = 0; k < factors.size(); ++k) factors[k] = factor(j, k);
      multiply_along(values, lattice.shape, j, factors);
    }
    return values;
  }

  /// Continues the values past margins and bounds as mirror images, so that the end of a column is
  /// no jump.
  [[nodiscard]] std::vector<double> mirrored(std::vector<double> values) const;
};

}  // namespace lepski::inline inference
