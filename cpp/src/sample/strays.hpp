// Rows that lie far from all the others.
#pragma once

#include <optional>
#include <utility>

#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// The bulk and the rows beyond it, if an empty shell lies between them that neither the bulk's
/// tail nor the noise explains. No row's noise crosses it, so each side is deconvolved alone.
/// Noise must be centred, and no axis periodic.
std::optional<std::pair<Sample, Sample>> split_off_strays(const Sample& sample);

}  // namespace lepski::inline sample
