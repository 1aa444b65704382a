// Checks a finished fit against its rows, and corrects it where it contradicts them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "column/column.hpp"
#include "lepski/field.hpp"

namespace lepski::inline automatic {

/// Whether `cdf` stays within `band` of the distribution function of a column with its atoms.
bool is_faithful(const std::function<double(double)>& cdf, const Column& column, double band);

/// Reweights `curves`, of mass 1, as smoothly as will bring their distribution function within
/// `band` of that of the column's continuous part. Most fits are left as they are.
void make_faithful(std::span<TransformedField> curves, const Column& column, double band);

}  // namespace lepski::inline automatic
