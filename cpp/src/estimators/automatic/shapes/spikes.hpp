// Finds spikes that are too light to move the global bandwidth, and too narrow for its lattice.
#pragma once

#include <optional>
#include <utility>

#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// For clean rows on a line: the excess rows of the clearest spike whose width is between `least`
/// and `most`, and the other rows.
std::optional<std::pair<Sample, Sample>> split_off_spike(const Sample& part, double least,
                                                         double most);

}  // namespace lepski::inline automatic
