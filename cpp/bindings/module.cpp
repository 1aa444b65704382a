// The private module lepski._core: one registration function for each topic.
#include "common.hpp"

namespace lepski::bindings {}  // namespace lepski::bindings

PYBIND11_MODULE(_core, module) { module.doc() = "The compiled core of lepski. Private."; }
