// The candidates for the joint law of several columns, and their scores on the same rows.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "estimators/automatic/frames.hpp"
#include "mixture/forest.hpp"

namespace lepski::inline automatic {

/// One fit, on the latent axes of one frame.
struct Candidate {
  Scales scales;
  Field latent;
};

/// It keeps references to its arguments.
class Stack {
 public:
  Stack(const WeightedPoints& rows, std::span<const Axis> axes,
        const tuning::Refinement& constants);

  /// Before any forest is added: the rows are these groups, pooled.
  void set_noise(const Sample& sample);

  /// In at most three dimensions, side by side. The first lattice of all gives `facts` its
  /// bandwidths. The first of these is returned, without its density.
  LatticeFit add_lattices(std::span<const AxisScale> frames, Estimate& facts);

  /// One on each frame. Each level of a forest is a candidate.
  void add_forests();

  /// Of the lattices. See LatticeFit.
  [[nodiscard]] double least_optimism() const { return std::ranges::min(optimisms_); }
  [[nodiscard]] bool resolved() const { return resolved_; }

  /// Each has mass 1.
  [[nodiscard]] std::span<const Candidate> candidates() const { return candidates_; }

  /// The candidates times their weights, with the levels of each forest added up.
  [[nodiscard]] std::vector<Candidate> stacked() &&;

 private:
  [[nodiscard]] Scales scales_for(AxisScale frame, bool wraps) const;
  [[nodiscard]] LatticeFit lattice_on(const Scales& scales) const;

  /// Of each axis's transform, at the column's median.
  [[nodiscard]] std::vector<double> slopes_of(const Scales& scales) const;

  const Dequantised& scored();

  /// The bounds of the axes on which forests wrap, and open ones on the others; or nothing.
  [[nodiscard]] std::vector<Bounds> periods() const;

  /// A frame that comes to the same as an earlier one is passed over.
  void add_forest(const Scales& scales, const ForestEffort& effort);

  /// The one or two frames that small forests on a few of the rows favour.
  [[nodiscard]] std::vector<Scales> promising(std::span<const Scales> frames) const;

  const WeightedPoints* rows_;
  std::span<const Axis> axes_;
  const tuning::Refinement* constants_;
  std::optional<Dequantised> drawn_, scored_;
  std::vector<std::pair<std::vector<std::size_t>, Noise>> groups_;  ///< Of the scored rows.
  std::vector<Candidate> candidates_;
  std::vector<std::vector<double>> scores_;  ///< Those of the lattices are found last.
  std::vector<double> optimisms_;            ///< Of the lattices, which come first.
  std::vector<double> prior_rows_;
  bool resolved_ = true;
};

}  // namespace lepski::inline automatic
