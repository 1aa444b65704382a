// Finds points that hold a share of the mass by themselves.
#pragma once

#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Takes the atoms' rows out of `sample`, which may leave it with no groups. Noisy rows have none.
std::vector<Atom> extract_atoms(Sample& sample);

/// Makes repeats of a point count as one heavy row. Among continuous values they are copies or
/// round figures, and so no evidence of a peak.
void merge_repeats(WeightedPoints& data);

}  // namespace lepski::inline automatic
