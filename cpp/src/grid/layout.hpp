// Lays a periodic lattice over a box. A bound within reach becomes a mirror through the origin,
// for the reflection method (Schuster 1985): the estimate is f(b + x) + f(b - x) at a bound b.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "grid/target.hpp"
#include "lepski/field.hpp"
#include "lepski/lattice.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline grid {

struct Box {
  Coordinates lower{}, upper{};

  [[nodiscard]] Box widened(const Coordinates& margins) const;
};

Box box_of(const Sample& sample);

struct LatticeLayout {
  Lattice lattice;
  /// 1 where the support lies above a mirror, -1 where it lies below, and 0 with no mirror.
  std::array<int, max_lattice_dimension> side{};
  /// The count of nodes. Past tuning::most_nodes the lattice itself is not filled in.
  double cells = 1.0;

  [[nodiscard]] bool mirrored() const { return side != decltype(side){}; }
};

/// A lattice that covers `box` with cells of at most `cell`. While it would have more than
/// `fold_to` nodes, the longest axis has its period halved: that keeps every scale far below the
/// period, which is all that selection needs.
LatticeLayout lay_out(const Target& target, const Box& box, const Coordinates& cell,
                      double fold_to = std::numeric_limits<double>::infinity());

/// The nodes of `lattice`, which spans the layout's box, that lie on the support's side of every
/// mirror or a few cells beyond it.
Lattice support_nodes(const LatticeLayout& layout, const Lattice& lattice);

/// The coordinates of `count` nodes on each axis, from node `first`.
std::vector<std::vector<double>> node_axes(const Lattice& nodes, const Shape& first,
                                           const Shape& count);

/// A patch over the layout's box, cut down to its `support_nodes`.
Patch cropped(const LatticeLayout& layout, Patch patch);

/// Makes a patch vanish beyond the layout's mirrors, and wrap on periodic axes.
void set_limits(const LatticeLayout& layout, const Target& target, Patch& patch);

}  // namespace lepski::inline grid
