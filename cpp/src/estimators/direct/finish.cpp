#include "estimators/direct/finish.hpp"

#include <utility>

#include "estimators/automatic/automatic.hpp"
#include "estimators/direct/reflected_kernels.hpp"
#include "field/direct/summation.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline direct {
namespace {

Field gaussian_field(const DirectSum& sum) {
  std::vector<double> widths = sum.bandwidth;
  if (sum.kernel != Kernel::gaussian()) {
    for (double& width : widths) width *= gaussian_equivalent(sum.kernel);
  }
  return gaussian_kernels(pooled(sum.sample), widths, sum.bounds);
}

// The default fit needs that, and the plug-in rule's half of a few tied rows may lack it.
bool every_column_varies(const Sample& sample) {
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    if (range_of(sample, j).width() == 0) return false;
  }
  return true;
}

}  // namespace

Estimate finish_direct_estimate(Estimate estimate, DirectSum sum) {
  const std::size_t dimension = sum.sample.dimension();
  // Noise that no kernel can undo is refused now, and not at the first evaluation.
  if (has_noise(sum.sample)) static_cast<void>(Summation(sum, 0).smoother(sum.bandwidth));
  estimate.bandwidth = sum.bandwidth;
  estimate.rotation = sum.rotation;
  estimate.kind = EstimateKind::surface;
  Surface& surface = estimate.surface;
  surface.field.dimension = estimate.density.dimension = dimension;
  if (dimension > max_lattice_dimension && sum.order.empty()) {
    if (has_noise(sum.sample) && every_column_varies(sum.sample)) {
      Options options;
      options.bounds = sum.bounds;
      Estimate stand_in = refine(sum.sample, options, {}, {});
      estimate.density = std::move(stand_in.density);
      estimate.transformed = std::move(stand_in.transformed);
    } else {
      estimate.density = gaussian_field(sum);
      if (sum.kernel == Kernel::gaussian() && !has_noise(sum.sample) && sum.bounds.empty() &&
          sum.local.candidates.empty()) {
        surface.field = estimate.density;
        return estimate;
      }
    }
  }
  surface.direct = std::move(sum);
  return estimate;
}

}  // namespace lepski::inline direct
