// The local maxima of a density.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "field/climb.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

struct Seeding {
  double spare = 0.0;  ///< The mass of each patch that may be passed over.
  /// For a function with finer detail than the field's: how many seeds to share among its pieces.
  double seeds = 0.0;
  Heights cells{};  ///< If given, a label for each point. No hill spans two labels.
};

/// The hills of `heights`, with rough tops. `field` says where the mass is, and on what scale the
/// function varies.
std::vector<Hill> rough_hills(const Field& field, const Heights& heights, const Seeding& seeding);

/// Keeps the `most` heaviest, less those under `least_mass` and under half the heaviest.
void keep_heaviest(std::vector<Hill>& hills, double least_mass, std::size_t most = 4096);

/// Merges the hills that no dip of this share of the height separates, and puts the highest first.
/// `bounds` has one entry for each axis.
void join_hills(std::vector<Hill>& hills, const Heights& heights, std::span<const Bounds> bounds,
                double least_dip);

}  // namespace lepski::inline field
