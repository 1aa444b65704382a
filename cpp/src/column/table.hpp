// Clean rows of several columns, with what their ties hide drawn back in.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "column/column.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline column {

/// The columns by skewness, an order that depends neither on their given order nor on their units.
std::vector<std::size_t> canonical_order(const WeightedPoints& rows);

/// Each distinct row once, sorted by the columns in their canonical order.
WeightedPoints distinct_rows(const WeightedPoints& rows);

/// Gives distinct rows the variance that their columns imply. Equal rows are copies of one draw if
/// any of their values is, and otherwise as dispersed as their least dispersed column.
void allow_for_copies(WeightedPoints& rows, std::span<const Column* const> columns);

/// Takes out the rows that are an atom in every column, and common enough to be one themselves.
/// That is every row of a small table with few empty cells.
std::vector<Atom> take_point_atoms(WeightedPoints& rows, std::span<const Column* const> columns);

/// Dequantised rows (Uria, Murray and Larochelle 2013): each rounded value is drawn from its cell.
struct Dequantised {
  WeightedPoints rows;
  /// Like the points. For a value that is an atom, a uniform draw that places it in the atom's
  /// latent interval; else 0.
  std::vector<double> in_atom;
};

/// A point that stands for many rows is split into as many as its share of `budget` allows. With
/// `thin`, light points are dropped to keep within the budget, and cells are drawn from too.
Dequantised dequantised(const WeightedPoints& rows, std::span<const Column* const> columns,
                        std::size_t budget, bool thin);

/// The rows with no value that is an atom among continuous ones.
WeightedPoints without_atoms(const Dequantised& drawn, std::span<const Column* const> columns);

}  // namespace lepski::inline column
