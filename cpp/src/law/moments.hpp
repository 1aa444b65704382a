// Integrals over a law.
#pragma once

#include <cstddef>
#include <vector>

#include "law/law.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline law {

/// Ascending values of one axis of a term. Between two neighbours its density is smooth, and beyond
/// the ends lies only a trace of its mass.
std::vector<double> breakpoints(const LawTerm& term, std::size_t axis);

/// Nodes in the data's units, with weights that add up to 1, for the law of one axis of a term. It
/// integrates a smooth function to 1e-6, and atoms exactly. A forest is pooled first, which moves
/// its moments by some 1e-4.
Quadrature axis_quadrature(const LawTerm& term, std::size_t axis);

/// Exact for plain terms and atoms. A transformed term's means and variances are by quadrature.
/// Its correlations are those of fixed draws, or without `correlated` are left out.
Moments law_moments(const FittedLaw& law, bool correlated);

}  // namespace lepski::inline law
