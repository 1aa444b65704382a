// Each row's own error, as Resolved.for_each_row gives it.
#pragma once

#include <string>
#include <tuple>

#include "common.hpp"
#include "lepski/error_bars.hpp"
#include "lepski/row_noise.hpp"

namespace lepski::bindings {

using Labels = py::array_t<std::uint16_t, py::array::c_style | py::array::forcecast>;

/// The laws, their labels, the error bars or covariances, and the law of those.
using GivenErrors = std::tuple<std::vector<Noise>, Labels, Doubles, std::string>;

inline Law law_named(const std::string& name) {
  return name == "normal" ? Law::normal : (name == "laplace" ? Law::laplace : Law::uniform);
}

inline std::pair<RowNoise, ErrorBars> errors_of(const GivenErrors& given) {
  const auto& [laws, labels, bars, law] = given;
  return {{laws, {labels.data(), labels.data() + labels.size()}},
          {{bars.data(), bars.data() + bars.size()}, bars.ndim() == 3, law_named(law)}};
}

}  // namespace lepski::bindings
