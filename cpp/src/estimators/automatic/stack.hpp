// The candidates for the joint law of several columns, and their scores on the same rows.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimators/automatic/frames.hpp"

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

  /// In at most three dimensions. The first lattice gives `facts` its bandwidths. What is returned
  /// no longer has the density.
  LatticeFit add_lattice(AxisScale frame, Estimate& facts);

  /// Each level of the forest is a candidate. A frame that comes to the same as an earlier one is
  /// passed over.
  void add_forest(AxisScale frame);

  /// Each has mass 1.
  [[nodiscard]] std::span<const Candidate> candidates() const { return candidates_; }

  /// The candidates times their weights, with the levels of each forest added up.
  [[nodiscard]] std::vector<Candidate> stacked() &&;

 private:
  [[nodiscard]] Scales scales_for(AxisScale frame, bool wraps) const;
  const Dequantised& scored();

  const WeightedPoints* rows_;
  std::span<const Axis> axes_;
  const tuning::Refinement* constants_;
  std::optional<Dequantised> drawn_, scored_;
  std::vector<Candidate> candidates_;
  std::vector<std::vector<double>> scores_;  ///< Those of the lattices are found last.
  std::vector<double> optimisms_;            ///< Of the lattices, which come first.
  std::vector<double> prior_rows_;
};

}  // namespace lepski::inline automatic
