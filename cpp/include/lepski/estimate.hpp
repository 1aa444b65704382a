// What a rule hands back: plain data, from which a Density answers every question.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lepski/direct_sum.hpp"
#include "lepski/field.hpp"
#include "lepski/lattice.hpp"
#include "lepski/matrix.hpp"
#include "lepski/selection.hpp"

namespace lepski {

/// A function that may be negative: a named rule's estimate, or a derivative. The sum of its parts.
struct Surface {
  Field field;
  std::optional<DirectSum> direct;
};

/// A point that holds a share of the mass by itself.
struct Atom {
  std::vector<double> point;
  double share = 0.0;
};

/// The values of one column that hold mass of their own. Beside other columns, that is mass on a
/// line or a plane.
struct ColumnAtoms {
  std::vector<double> values;  ///< Ascending.
  /// The length that one of them stands for, which turns its mass into a density: the column's
  /// step, or if that is finer and the column is not discrete, a hundredth of its spread.
  double width = 0.0;
  bool discrete = false;  ///< The column takes no other values.
};

/// The bandwidth vector at each node of a lattice, row-major.
struct BandwidthMap {
  Lattice lattice;
  std::vector<double> bandwidths;
};

/// Statistical doubt that the user should hear of.
struct Notice {
  std::string flag;  ///< A stable name, such as "grid_end".
  std::string message;
};

enum class EstimateKind : std::uint8_t {
  proper,  ///< The default fit: its law is the estimate.
  /// A named rule's estimate, or a derivative: `surface` is the estimate. Whatever needs a law uses
  /// `density`, or the projection of `surface` if that is empty.
  surface,
};

struct Estimate {
  EstimateKind kind = EstimateKind::proper;
  Surface surface;
  /// The law is the sum of these three, and no piece of it is negative. `density` always has the
  /// dimension and the bounds, and `transformed` has no more than a trace of mass outside them.
  Field density;
  std::vector<TransformedField> transformed;
  std::vector<Atom> atoms;
  std::vector<ColumnAtoms> columns;  ///< One for each axis, or empty.

  std::vector<double> bandwidth;
  /// Row j is the unit vector that bandwidth j acts along; empty for the data's own axes.
  Matrix rotation;
  /// Where the bandwidth varies. The first map that covers a point speaks for it.
  std::vector<BandwidthMap> local_bandwidths;
  Selection selection;

  std::vector<double> rounding;  ///< The step found on each axis, 0 for none; or empty.
  std::vector<Bounds> edges;     ///< Jumps found at the edge of the support; or empty.
  std::vector<Notice> notices;

  [[nodiscard]] bool is_proper() const { return kind == EstimateKind::proper; }
};

}  // namespace lepski
