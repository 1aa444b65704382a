// The posteriors of many rows in one dimension.
#pragma once

#include <memory>

#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"
#include "law/law.hpp"

namespace lepski::inline inference {

/// `readings` must outlive the result.
std::unique_ptr<RowLaws> line_rows(const FittedLaw& prior, const Readings& readings);

}  // namespace lepski::inline inference
