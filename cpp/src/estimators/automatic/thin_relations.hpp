// Keeps relations between columns that a change of margins would break.
#pragma once

#include <span>
#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline automatic {

/// A column that is the total of others lies on a thin sheet, which is flat only on the scale that
/// was fitted. So a term that loses much by its present transforms hands `share` of its mass to a
/// copy with those that it was `fitted` under. Rows on the sheet then lose only log(1 / share).
/// Forests are drawn from in `order`, so that the loss does not depend on which column came first.
void keep_thin_relations(std::vector<TransformedField>& terms,
                         std::span<const std::vector<Transform>> fitted, double share,
                         std::span<const std::size_t> order);

}  // namespace lepski::inline automatic
