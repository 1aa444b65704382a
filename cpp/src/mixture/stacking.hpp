// Weights for a mixture of fitted densities, from rows that they did not see.
#pragma once

#include <span>
#include <vector>

namespace lepski::inline mixture {

/// Stacking (Smyth and Wolpert 1999) under a Dirichlet prior: the weights w, of sum 1, that
/// maximise
///   sum_i rows[i] log sum_c w_c exp(held_out[c][i]) + sum_c prior_rows[c] log w_c.
/// Weights of a hundredth or two of the largest then fade to 0, since they cost queries and add
/// nothing. A log-density may be minus infinity. Empty `prior_rows` stand for zeros.
std::vector<double> stacking_weights(std::span<const std::vector<double>> held_out,
                                     std::span<const double> rows,
                                     std::span<const double> prior_rows);

}  // namespace lepski::inline mixture
