// Finds points that hold a share of the mass by themselves.
#pragma once

#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Takes the atoms' rows out of `sample`, which may leave it with no groups. Noisy rows have none.
std::vector<Atom> extract_atoms(Sample& sample);

}  // namespace lepski
