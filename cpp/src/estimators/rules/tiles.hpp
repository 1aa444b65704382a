// Shares out a sample's points among patches, for one bandwidth.
#pragma once

#include <vector>

#include "grid/layout.hpp"
#include "grid/target.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline rules {

struct Tile {
  Sample rows;
  LatticeLayout layout;
};

/// A linear estimate is the sum of its tiles' estimates wherever the cuts fall, because each
/// lattice reaches `margins` past its own rows.
struct Tiling {
  std::vector<Tile> tiles;
  Sample isolated;  ///< Rows too scattered to repay a lattice. It may have no groups.
};

Tiling tile(const Sample& sample, const Target& target, const Coordinates& cell,
            const Coordinates& margins);

/// Whether one lattice of so many cells is the cheap way to hold `sample`.
bool fits_one_patch(const Sample& sample, double cells);

}  // namespace lepski::inline rules
