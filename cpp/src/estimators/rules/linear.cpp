#include "estimators/rules/linear.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/threads.hpp"
#include "estimators/rules/constants.hpp"
#include "estimators/rules/tiles.hpp"
#include "grid/smoother.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline rules {
namespace {

enum class Output : std::uint8_t { estimate, variance };

/// One point for each group, holding all its weight: enough to pool the noise as the whole does.
Sample outline(const Sample& sample) {
  std::vector<Pick> firsts(sample.groups.size());
  for (std::size_t g = 0; g < sample.groups.size(); ++g) firsts[g].group = g;
  Sample result = subset(sample, firsts);
  const double size = effective_size(sample);
  const double total = total_weight(sample);
  for (std::size_t g = 0; g < sample.groups.size(); ++g) {
    WeightedPoints& data = result.groups[g].data;
    data.weights = {total_weight(sample.groups[g].data)};
    data.squared_weights = {data.weights[0] * total / size};
  }
  return result;
}

/// A tile's term of the whole sample's spectrum, with the whole sample's transfer.
Observed observe_tile(const Tile& tile, const Sample& whole) {
  Observed own = observe(tile.rows, tile.layout.lattice);
  const double share = total_weight(tile.rows) / total_weight(whole);
  for (Complex& entry : own.spectrum) entry *= share;
  if (whole.groups.size() == 1) {
    own.size = effective_size(whole);
    own.ridge = pooled_ridge(whole);
    return own;
  }
  Observed pooled = observe(whole, tile.layout.lattice);
  for (std::size_t i = 0; i < own.spectrum.size(); ++i) {
    const Complex transfer = own.transfer.empty() ? 1.0 : own.transfer[i];
    pooled.spectrum[i] = own.spectrum[i] * std::conj(transfer) / pooled.transfer[i].real();
  }
  return pooled;
}

Surface sum_of_tiles(const Sample& sample, const Target& target, std::span<const double> bandwidth,
                     Output output) {
  const Coordinates cell =
      cells_for(sample, target, bandwidth, tuning::estimate_oversampling[target.dimension - 1]);
  const Coordinates margins = margins_for(sample, target, bandwidth);
  const double weight = total_weight(sample);
  const auto patch_of = [&](Observed observed, const Sample& rows, const LatticeLayout& layout) {
    Smoother smoother(std::move(observed), layout, target);
    if (output == Output::variance) smoother.count_squares(rows, weight);
    const Shape& shape = layout.lattice.shape;
    Patch patch =
        cropped(layout, output == Output::variance ? smoother.variance(bandwidth, shape).patch
                                                   : smoother.estimate(bandwidth, shape));
    set_limits(layout, target, patch);
    return patch;
  };

  Surface surface;
  surface.field.dimension = target.dimension;
  surface.field.bounds = target.field_bounds();
  const LatticeLayout layout = lay_out(target, box_of(sample).widened(margins), cell);
  if (fits_one_patch(sample, layout.cells)) {
    surface.field.patches.push_back(patch_of(observe(sample, layout.lattice), sample, layout));
    return surface;
  }

  Tiling tiling = tile(sample, target, cell, margins);
  const Sample whole = outline(sample);
  surface.field.patches.resize(tiling.tiles.size());
  parallel_for(tiling.tiles.size(), 1, [&](std::size_t begin, std::size_t end, int /*thread*/) {
    for (std::size_t i = begin; i < end; ++i) {
      const Tile& tile = tiling.tiles[i];
      surface.field.patches[i] = patch_of(observe_tile(tile, whole), tile.rows, tile.layout);
    }
  });
  if (tiling.isolated.groups.empty()) return surface;
  DirectSum& direct = surface.direct.emplace();
  // Noise is pooled over all the groups, which the isolated rows cannot do alone. So far from any
  // other row their mass matters and their shape does not, so they are taken as exact.
  direct.sample = sample.groups.size() > 1 ? Sample{{{pooled(tiling.isolated), Noise{}}}}
                                           : std::move(tiling.isolated);
  direct.total_weight = weight;
  direct.kernel = target.kernel;
  direct.bandwidth.assign(bandwidth.begin(), bandwidth.end());
  if (target.differentiates())
    direct.order.assign(target.order.data(), target.order.data() + target.dimension);
  direct.bounds = surface.field.bounds;
  return surface;
}

}  // namespace

Surface linear_estimate(const Sample& sample, const Target& target,
                        std::span<const double> bandwidth) {
  return sum_of_tiles(sample, target, bandwidth, Output::estimate);
}

Field linear_variance(const Sample& sample, const Target& target,
                      std::span<const double> bandwidth) {
  return sum_of_tiles(sample, target, bandwidth, Output::variance).field;
}

}  // namespace lepski::inline rules
