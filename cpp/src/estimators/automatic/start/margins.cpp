#include "estimators/automatic/start/margins.hpp"

#include <array>

#include "estimators/automatic/constants.hpp"
#include "sample/marginal.hpp"

namespace lepski::inline automatic {
namespace {

Frame axis_of(const Frame& frame, std::size_t axis) {
  return {.centre = {frame.centre[axis]},
          .lower = {frame.lower[axis]},
          .upper = {frame.upper[axis]},
          .padding = {frame.padding[axis]},
          .deviation = {frame.deviation[axis]},
          .resolution = {frame.resolution[axis]},
          .limits = {frame.limits[axis]}};
}

}  // namespace

Margin::Margin(const Sample& part, const BinnedGrid& whole, std::size_t axis)
    : rows(marginal_sample(part, std::array{axis})),
      grid(bin_on_grid(rows, axis_of(whole.frame, axis), {whole.lattice.shape[axis], 1, 1})) {}

Start Margin::fitted(const tuning::Refinement& constants) const {
  return line_start(rows, grid, tuning::most_clusters[0], constants);
}

}  // namespace lepski::inline automatic
