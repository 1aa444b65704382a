// The inner loops of the grid-free engine: one kernel, summed over the rows near one point.
#pragma once

#include <span>
#include <vector>

#include "field/direct/row_kernel.hpp"
#include "field/direct/row_tree.hpp"
#include "lepski/options.hpp"

namespace lepski::inline field {

/// A place on one axis whose value is folded onto the query's.
struct Image {
  double position = 0.0;
  double sign = 1.0;
};

/// For each axis, the query's own coordinate and its reflections or periodic copies.
using Images = std::vector<std::vector<Image>>;

/// Replaces `images` with those of `position` that a kernel of this reach can see from inside the
/// bounds. A reflection changes the sign of an odd derivative.
void find_images(double position, const Bounds& bounds, double reach, int order,
                 std::vector<Image>& images);

struct PointSum {
  double value = 0.0;   ///< Sum of w M.
  double square = 0.0;  ///< Sum of w^2 M^2.
};

PointSum sum_at(const RowTree& rows, const RowKernel& kernel, const Images& images);

}  // namespace lepski::inline field
