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
  proper,  ///< The default fit: `density` and `atoms` are the estimate.
  /// A named rule's estimate, or a derivative: `surface` is the estimate. Whatever needs a law uses
  /// `density`, or the projection of `surface` if that is empty.
  surface,
};

struct Estimate {
  EstimateKind kind = EstimateKind::proper;
  Surface surface;
  /// Non-negative pieces, whose mass is 1 less the atoms' share.
  Field density;
  std::vector<Atom> atoms;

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
