// The posteriors of many rows in two dimensions or more.
#pragma once

#include <memory>

#include "inference/posterior/importance.hpp"
#include "inference/posterior/row_laws.hpp"

namespace lepski::inline inference {

/// `prior` and `readings` must outlive the result.
std::unique_ptr<RowLaws> space_rows(const FittedLaw& prior, const Marginals& marginals,
                                    const Readings& readings);

}  // namespace lepski::inline inference
