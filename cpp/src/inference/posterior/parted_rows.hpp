// The posteriors of rows that do not all share one prior, or one kind of likelihood.
#pragma once

#include <memory>

#include "inference/posterior/row_laws.hpp"

namespace lepski::inline inference {

struct RowPart {
  std::vector<std::size_t> rows;  ///< Their places among all, ascending.
  std::unique_ptr<RowLaws> laws;
};

/// Each row is in one part.
std::unique_ptr<RowLaws> parted_rows(std::vector<RowPart> parts, std::size_t dimension);

}  // namespace lepski::inline inference
