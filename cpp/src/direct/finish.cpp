#include "direct/finish.hpp"

#include <utility>

#include "direct/blob_estimate.hpp"
#include "direct/bounded_blobs.hpp"
#include "direct/summation.hpp"
#include "family/smoothness.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

Field gaussian_field(const DirectSum& sum) {
  std::vector<double> widths = sum.bandwidth;
  if (sum.kernel != Kernel::gaussian()) {
    for (double& width : widths) width *= gaussian_equivalent(sum.kernel);
  }
  return within_bounds(gaussian_blobs(pooled(sum.sample), widths), sum.bounds);
}

}  // namespace

Estimate finish_direct_estimate(Estimate estimate, DirectSum sum) {
  const std::size_t dimension = sum.sample.dimension();
  // Noise that no kernel can undo is refused now, and not at the first evaluation.
  if (has_noise(sum.sample)) static_cast<void>(Summation(sum, 0).smoother(sum.bandwidth));
  estimate.bandwidth = sum.bandwidth;
  estimate.rotation = sum.rotation;
  Surface& raw = estimate.raw.emplace();
  raw.field.dimension = estimate.density.dimension = dimension;
  if (dimension > max_lattice_dimension && sum.order.empty()) {
    if (has_noise(sum.sample)) {
      Options options;
      options.bounds = sum.bounds;
      estimate.density = estimate_by_blobs(sum.sample, options).density;
    } else {
      estimate.density = gaussian_field(sum);
      if (sum.kernel == Kernel::gaussian() && sum.bounds.empty() && sum.local.candidates.empty()) {
        raw.field = estimate.density;
        return estimate;
      }
    }
  }
  raw.direct = std::move(sum);
  return estimate;
}

}  // namespace lepski
