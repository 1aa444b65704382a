// Local Wiener shrinkage (Lee 1980) of one frequency band, the difference of two neighbouring
// kernel estimates: each value is multiplied by S / (S + V), for its variance V and the signal's
// energy S.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// What a start leaves unexplained, with its sampling variance.
struct Residual {
  Spectrum spectrum;
  std::vector<double> gain;  ///< n times its variance at each frequency.
  Spectrum variance;         ///< The transform of the counts' variance at each node.
  double roughness = 0.0;    ///< The sum of the squared counts, free of sampling error.
};

struct Levels {
  Coordinates coarser, finer;
};

struct Thresholds {
  double global, local;
};

/// One band of a function, on the smallest lattice over the same box that holds its square.
struct BandValues {
  Lattice lattice;
  std::vector<double> values;
  double unit_variance = 0.0;    ///< The values' variance over that of the counts near them.
  double square_variance = 0.0;  ///< The same sum with every term squared.
  double inflation = 1.0;        ///< The variance over what it would be without noise.

  /// The values' squares, averaged in a normal window.
  [[nodiscard]] std::vector<double> energy(const Coordinates& window) const;

  /// The spectrum, on the finer lattice, of a function on this one.
  [[nodiscard]] Spectrum on_grid(std::span<const double> function, const Lattice& grid) const;
};

BandValues band_of(const Spectrum& spectrum, const std::vector<double>& gain,
                   const Lattice& lattice, const Levels& levels);

/// The residual's band, shrunk at each place by its energy against its majorant, as a spectrum on
/// the binned grid. Empty if nothing of it is kept.
Spectrum shrunk_band(const Residual& residual, const BinnedGrid& grid, const Levels& levels,
                     Thresholds thresholds, const tuning::Refinement& constants, double& trace);

}  // namespace lepski::inline automatic
