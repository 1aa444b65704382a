// The posteriors of many rows in one dimension.
#pragma once

#include <memory>
#include <optional>

#include "inference/posterior/bar_function.hpp"
#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"
#include "law/law.hpp"

namespace lepski::inline inference {

/// `readings` must outlive the result.
std::unique_ptr<RowLaws> line_rows(const FittedLaw& prior, const Readings& readings);

/// The same where the error depends on X. With `bars`, it has the shape of the readings' noise and
/// that width. Without, every row has a LevelError, and none is negative.
std::unique_ptr<RowLaws> level_rows(const FittedLaw& prior, const Readings& readings,
                                    std::optional<BarFunction> bars);

}  // namespace lepski::inline inference
