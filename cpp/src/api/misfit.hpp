// Checks a finished noisy fit against its rows.
#pragma once

#include <optional>

#include "lepski/density.hpp"

namespace lepski {

/// A notice that names the likely cause, if no law of X explains some column under its noise.
std::optional<Notice> misfit_of(const Density& density);

}  // namespace lepski
