// Grows a mixture of curves where it falls shortest of the rows.
#pragma once

#include "estimators/automatic/start/line_fit.hpp"

namespace lepski::inline automatic {

/// The model's mixture with one more normal curve, at the greatest excess of rows.
PearsonMixture with_component(const LineModel& model, const BinnedGrid& grid,
                              const LineFitter& fitter);

/// The mixture with one more cut, in each way that it can take one.
std::vector<PearsonMixture> with_one_more_cut(const PearsonMixture& mixture, const NodeLine& line);

/// Shapes that no small step leads to from a whole curve: a power law that starts at a cut, if the
/// `shaped` fit leans, and a plateau between two, if its tails are light. They have about the mean
/// and variance of the `normal` fit.
std::vector<PearsonComponent> cut_curves_like(const PearsonComponent& normal,
                                              const PearsonComponent& shaped, const NodeLine& line);

}  // namespace lepski::inline automatic
