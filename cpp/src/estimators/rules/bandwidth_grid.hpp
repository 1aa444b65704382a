// The default bandwidths: on each axis the geometric grid top ratio^-depth, for depth = 0, 1, ...,
// where the top is a multiple of the data's own scale.
#pragma once

#include <array>
#include <cstddef>

#include "grid/target.hpp"
#include "lepski/sample.hpp"
#include "select/candidates.hpp"

namespace lepski::inline rules {

/// A count of steps down from the top, on each axis.
using Depths = std::array<int, max_lattice_dimension>;

/// The part of the bandwidth grid that is searched at once: every `stride`-th depth, up from the
/// finest.
struct Window {
  Depths coarsest{}, finest{};
  int stride = 1;

  /// The depths of one of the window's candidates.
  [[nodiscard]] Depths depths_of(const Candidates& candidates, std::size_t index) const;
};

/// The standard deviation on each axis, but no more than half the range, which may leave out rows
/// that heavy-tailed noise threw far away.
Coordinates scales_of(const Sample& sample);

class BandwidthGrid {
 public:
  /// The bandwidth grid ends where `noisy`'s noise, the rounding or the summary's cells leave
  /// nothing to estimate, and at the latest where the rows no longer share a kernel.
  BandwidthGrid(const Sample& noisy, const Target& target, const Coordinates& scales,
                bool isotropic);

  [[nodiscard]] const Coordinates& scales() const { return scales_; }
  [[nodiscard]] const Depths& deepest() const { return deepest_; }

  /// Whether the noise, the rounding or the cells end the bandwidth grid, so that a choice there is
  /// no surprise.
  [[nodiscard]] bool has_floor(std::size_t axis) const { return has_floor_[axis]; }

  /// How many steps divide a bandwidth by `factor`.
  [[nodiscard]] int steps(double factor) const;

  /// So many strides to the coarse and the fine side of `centre`, as far as the bandwidth grid
  /// goes.
  [[nodiscard]] Window around(const Depths& centre, int coarser, int finer, int stride = 1) const;

  [[nodiscard]] Candidates candidates(const Window& window) const;

 private:
  [[nodiscard]] double at(std::size_t axis, int depth) const;
  void stop_above_noise(const Sample& noisy, const Target& target, std::size_t axis);

  std::size_t dimension_;
  bool isotropic_;
  double ratio_;
  Coordinates scales_;
  Coordinates top_{};
  Depths deepest_{};
  std::array<bool, max_lattice_dimension> has_floor_{};
};

}  // namespace lepski::inline rules
