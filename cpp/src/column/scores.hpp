// Normal scores: the scale on which a column's fitted law is standard normal.
#pragma once

#include "law/law.hpp"
#include "lepski/transform.hpp"

namespace lepski::inline column {

/// z = Phi^-1(F(x)) for a law on the line, to a relative `tolerance` in slope. An atom becomes a
/// jump. A trace of the normal law is left past each end of the `support`, so that it has a finite
/// score.
Transform normal_scores(const FittedLaw& law, const Bounds& support, double tolerance);

/// The transform under which the `margin` of a latent field gives a column exactly the law that
/// has these `scores`: G^-1(F(x)), where G is the margin's cdf (Sklar 1959).
Transform matching_margin(const Transform& scores, Field margin);

/// `natural` in the bulk of a column, and `matching` in its outer percent. That
/// keeps a latent field's tails within the column's support, and does not bend its thin ridges.
Transform matching_tails(const Transform& natural, Transform matching, const Transform& scores);

}  // namespace lepski::inline column
