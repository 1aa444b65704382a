// One account of a clean column, which every dimension uses: what its ties mean.
//
// Ties have four causes. A rounded value lies somewhere in its cell. A preferred digit is a lone
// spike that recurs at regular gaps, and lies somewhere between them. Copies of a value that was
// not rounded are one draw with a weight. An atom holds mass of its own.
#pragma once

#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline column {

class Column {
 public:
  /// What is left of a larger column keeps its `known` atoms and their width, however few rows
  /// and values remain.
  Column(const WeightedPoints& column, const Bounds& bounds, const ColumnAtoms& known = {});

  ColumnAtoms atoms;
  std::vector<double> atom_weights;
  /// The other rows, ascending, as they may have been before they were recorded. The squared
  /// weights give their true sampling variance. There are none in a discrete column.
  WeightedPoints continuous;
  double step = 0.0;        ///< Of the grid that the values lie on, if there is one.
  double heap_width = 0.0;  ///< Of the preferred digits that many rows lie on, if any.
  double dispersion = 1.0;  ///< See dispersion_of.
  double copies = 1.0;      ///< How many of its rows are worth one independent draw.
  /// The half-width of Kolmogorov's band about its distribution function. Rows count as they were
  /// recorded, repeats too: whatever they are worth, a fit must still describe them.
  double band = 1.0;

  /// A distinct value as it was recorded.
  struct Value {
    double value = 0.0;
    double weight = 0.0, atom_weight = 0.0;
    double below = 0.0;   ///< The weight of the lesser values, less that of their atoms.
    bool copied = false;  ///< Rows that share it are copies of one draw.
    bool exact = false;   ///< It is where it was recorded.
  };
  std::vector<Value> values;
  bool untied = false;  ///< Every value is exact, and none is an atom.

  /// The recorded value nearest to x.
  [[nodiscard]] const Value& nearest(double x) const;

  /// The point with this much of the weight of `continuous` below it.
  [[nodiscard]] double quantile(double weight) const;

 private:
  std::vector<double> cumulative_;
};

}  // namespace lepski::inline column
