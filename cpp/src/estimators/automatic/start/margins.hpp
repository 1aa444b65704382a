// One axis of a part, fitted on its own. A marginal can be fitted far more closely than a joint
// density, and in one dimension the start knows about boundaries.
#pragma once

#include <cstddef>

#include "estimators/automatic/start/start.hpp"

namespace lepski::inline automatic {

/// An aligned binned grid's rows on one axis, on the same nodes.
struct Margin {
  Sample rows;
  BinnedGrid grid;

  Margin(const Sample& part, const BinnedGrid& whole, std::size_t axis);
  [[nodiscard]] Start fitted(const tuning::Refinement& constants) const;
};

}  // namespace lepski::inline automatic
