// Mass on single values of one noisy column.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimators/automatic/lattice_fit.hpp"

namespace lepski::inline automatic {

struct PointMasses {
  std::vector<Atom> atoms;  ///< Ascending.
  /// The rows, each weighted by its chance to come from no atom. No groups if the atoms hold all.
  Sample rest;
};

/// The values that rows without noise show to be atoms.
std::vector<double> exact_atoms(const Sample& sample, const Bounds& bounds);

/// The shares of atoms at these ascending values, by maximum likelihood. The rest of the law is a
/// mixture of normal curves, as wide as the rows allow: a narrow peak cannot be told from an atom.
PointMasses split_off_atoms(const Sample& sample, std::span<const double> given,
                            const Bounds& bounds);

/// The shares of one of the `given` values whose profile log-likelihood is within `loss` of its
/// maximum. The rest of the law is on the other values, and in curves three quarters as wide as the
/// noise, or narrower if the rows demand it.
Bounds plausible_shares(const Sample& sample, std::span<const double> given, double value,
                        const Bounds& bounds, double loss);

/// The same where the rows and the noise lie on a grid of this step, and the value on X's. The rest
/// of the law is on the other levels.
std::optional<Bounds> plausible_level_shares(const Sample& sample, double step, double value,
                                             const Bounds& bounds, double loss);

/// The finite bounds at which the rows show more mass than curves half as wide as the noise
/// can hold. `smooth` is the fit without atoms.
std::vector<double> crowded_bounds(const Sample& sample, const Field& smooth, const Bounds& bounds);

/// Where the rows and the noise lie on one grid, so does X. Returns the share of each level if
/// those explain the rows better than `smooth` does, by Akaike's criterion, and else nothing.
std::vector<Atom> discrete_levels(const Sample& sample, double step, const LatticeFit& smooth,
                                  const Bounds& bounds);

}  // namespace lepski::inline automatic
