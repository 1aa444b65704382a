// Which prior and which likelihood each row of a Posterior gets.
#pragma once

#include "api/posterior_state.hpp"

namespace lepski {

/// Sets the laws, and any doubt of them, from the prior and the readings.
void model_rows(Posterior::State& state);

}  // namespace lepski
