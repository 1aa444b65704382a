// Lepski's global L_p rule without a grid.
#pragma once

#include "lepski/direct_sum.hpp"
#include "select/candidates.hpp"

namespace lepski::inline direct {

/// Selects a bandwidth vector for `sum`, whose rows must be shuffled and of about unit scale.
///
/// The rows are dealt into 16 folds. Adding the folds' estimates gives the estimate; adding them
/// with balanced signs gives 15 replicas of its stochastic error (balanced repeated replication). A
/// pair's distance is the squared L_p norm of its difference, and its threshold is the mean of the
/// same over the replicas plus a multiple of their spread. All norms use the same probes, so the
/// threshold also covers the quadrature's own error. The penalty is a multiple of the replicas'
/// mean squared norm.
///
/// With `stop_early` the candidates are totally ordered, and those below the first whose estimate
/// is nearly all error are dropped, as are those that the noise swamps.
Selection select_by_replicas(const DirectSum& sum, Candidates candidates, double p, Family family,
                             bool stop_early);

}  // namespace lepski::inline direct
