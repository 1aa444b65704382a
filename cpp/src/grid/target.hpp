// What is being estimated, and with which kernel.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/kernel.hpp"
#include "lepski/lattice.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline grid {

struct Target {
  /// `limits` and `derivative` hold one entry for each axis, or are empty.
  Target(std::size_t axes, Kernel smoothing, std::span<const Bounds> limits = {},
         std::span<const int> derivative = {});

  std::size_t dimension;
  Kernel kernel;
  std::array<Bounds, max_lattice_dimension> bounds{};
  std::array<int, max_lattice_dimension> order{};

  /// The two parts of `find_rounding`; zeros for continuous values.
  Coordinates rounding_step{};
  Coordinates resolution{};

  /// How many times finer than usual a bandwidth may be, beside a summary's cells.
  double within_cells = 1.0;

  // The kernel's measures, which are slow to find for some kernels.
  double half_frequency;
  double last_frequency;  ///< Where the filter ends.
  double pass_frequency;  ///< Where it falls to 1% for good.
  double reach;           ///< How far from the rows a lattice must extend, in bandwidths.

  [[nodiscard]] bool differentiates() const { return order != decltype(order){}; }

  /// As a Field holds them: one for each axis, or empty.
  [[nodiscard]] std::vector<Bounds> field_bounds() const;
};

/// The filter t^order F[K](th) / D(t) along one axis.
struct Passband {
  double end = 0.0;            ///< The frequency past which it stays below 1% of its peak.
  double amplification = 1.0;  ///< The peak of |F[K](th) / D(t)|.
  bool decays = true;          ///< False if the noise outruns the kernel.
};

Passband passband(const Sample& sample, const Target& target, std::size_t axis, double bandwidth);

/// Whether the noise outruns the kernel on this axis, or its peak amplification `swamps` the rows.
bool swamped_by_noise(const Sample& sample, const Target& target, std::size_t axis,
                      double bandwidth);

/// The cell on each axis that puts the Nyquist frequency at `oversampling` times the passband's
/// end. Throws std::invalid_argument if the bandwidth is too small for the noise.
Coordinates cells_for(const Sample& sample, const Target& target, std::span<const double> bandwidth,
                      double oversampling);

/// How far M_h extends on each axis.
Coordinates margins_for(const Sample& sample, const Target& target,
                        std::span<const double> bandwidth);

}  // namespace lepski::inline grid
