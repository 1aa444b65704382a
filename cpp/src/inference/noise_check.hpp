// Whether any law of X, with the stated noise added, explains the rows. One axis at a time.
#pragma once

#include <span>

#include "law/law.hpp"
#include "lepski/intervals.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline inference {

/// The rows of one column, and the law that was fitted to it.
struct FittedColumn {
  const Sample* sample;
  const FittedLaw* law;
};

/// Chi-square tests at several bin widths, joined by Bonferroni's bound. The curves show the fit,
/// or the nearest law if the noise depends on X.
/// The tests are of the law that is nearest to the rows, so the fit's own smoothing fails none.
NoiseCheck check_columns(std::span<const FittedColumn> columns);

}  // namespace lepski::inline inference
