// Builds the errors that bad input gets.
#pragma once

#include <cstddef>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>

namespace lepski::inline base {

/// Throws std::invalid_argument with the pieces written one after another.
template <typename... Pieces>
[[noreturn]] void refuse(const Pieces&... pieces) {
  std::ostringstream message;
  (message << ... << pieces);  // NOLINT: string literals decay on purpose.
  throw std::invalid_argument(message.str());
}

/// "column 'age'", or "column 2" without names.
inline std::string column_name(std::span<const std::string> names, std::size_t axis) {
  return "column " + (axis < names.size() ? "'" + names[axis] + "'" : std::to_string(axis));
}

}  // namespace lepski::inline base
