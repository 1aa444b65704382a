#include "estimators/automatic/shapes/periodic_cuts.hpp"

#include <algorithm>
#include <cmath>

#include "base/bounds.hpp"
#include "base/separable.hpp"
#include "estimators/automatic/positivity.hpp"
#include "grid/filters.hpp"
#include "sample/marginal.hpp"

namespace lepski::inline automatic {

std::vector<Bounds> with_quiet_cuts(Sample& sample, std::vector<Bounds> bounds) {
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    if (!bounds[j].periodic) continue;
    constexpr std::size_t bins = 64;
    for (auto& [data, noise] : sample.groups) {
      data.lower[j] = bounds[j].lower;
      data.upper[j] = bounds[j].upper;
    }
    const std::vector<double> rows = histogram(sample, j, bins);
    std::vector<double> crowding(bins);
    for (std::size_t k = 0; k < bins; ++k) {
      for (std::size_t i = 0; i < bins; ++i) {
        const auto apart =
            static_cast<double>(std::min((k + bins - i) % bins, (i + bins - k) % bins));
        crowding[k] += rows[i] / (4.0 + apart * apart);
      }
    }
    const double period = bounds[j].upper - bounds[j].lower;
    const auto quietest =
        static_cast<double>(std::ranges::min_element(crowding) - crowding.begin());
    bounds[j].lower += period * (quietest + 0.5) / bins;
    bounds[j].upper = bounds[j].lower + period;
    for (auto& [data, noise] : sample.groups) {
      data.lower[j] = bounds[j].lower;
      data.upper[j] = bounds[j].upper;
      data.columns.clear();
      for (std::size_t i = j; i < data.points.size(); i += data.dimension) {
        data.points[i] = wrapped(data.points[i], bounds[j]);
      }
    }
  }
  return bounds;
}

void close_cuts(std::vector<double>& masses, const BinnedGrid& grid, const Coordinates& bandwidth) {
  const Lattice& lattice = grid.lattice;
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    if (!grid.frame.limits[axis].periodic) continue;
    const AxisView view(lattice.shape, axis);
    const double width = std::max(bandwidth[axis] / grid.cell[axis], 2.0);
    for (std::size_t line = 0; line < view.outer * view.inner; ++line) {
      double* first = &masses[line / view.inner * view.length * view.inner + line % view.inner];
      const auto at = [&](std::size_t k) -> double& { return first[k * view.inner]; };
      const std::size_t last = view.length - 1;
      // Half the jump between the two sides, each carried on to the periodic cut.
      const double gap = 0.25 * (3.0 * (at(0) - at(last)) - (at(1) - at(last - 1)));
      for (std::size_t k = 0; 2 * k < view.length; ++k) {
        const double fade =
            std::exp(-0.5 * std::pow((static_cast<double>(k) + 0.5) / width + 1.0, 2) + 0.5);
        at(k) = changed_positively(at(k), -gap * fade);
        at(last - k) = changed_positively(at(last - k), gap * fade);
      }
    }
  }
}

}  // namespace lepski::inline automatic
