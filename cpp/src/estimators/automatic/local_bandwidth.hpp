// The bandwidth that the default fit amounts to at each place.
#pragma once

#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// The default fit has no one kernel. So Lepski's comparisons are put to the fit itself: at each
/// node, the largest bandwidth whose smoothing would change the fit there by less than a kernel
/// estimate's standard error. One map for each patch, finest first.
std::vector<BandwidthMap> equivalent_bandwidths(const Field& density, const Sample& sample);

}  // namespace lepski::inline automatic
