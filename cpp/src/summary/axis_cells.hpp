// The cells of one axis: even where that resolves the rows, and graded towards any peak or pole.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lepski::inline summary {

struct Interval {
  double lower, upper;
};

/// A stretch of equal cells, from `start` up to the next stretch.
struct Stretch {
  double start = 0.0;
  double cell = 0.0;      ///< Zero for the single value of an atom.
  bool isolated = false;  ///< Rows here get no cell, and are summarised apart.
};

struct AxisLayout {
  std::vector<Stretch> stretches;
  double end = 0.0;
};

struct AxisRequest {
  double lower = 0.0, upper = 0.0;  ///< No row lies outside.
  std::size_t dimension = 1;        ///< Of the rows.
  std::size_t cells = 1;            ///< Across that range.
  std::size_t cells_per_peak = 1;
  double zoom = 1.0;  ///< A power of two that multiplies both.
  std::size_t most_atoms = 0;
  double steep_end = 0.0;  ///< An end is steep if its outermost values span less than this.
  /// Cells are powers of two wide and lie on their multiples, so that summaries of different
  /// chunks share them. Otherwise they divide the range, and so follow a change of units.
  bool absolute = false;
  bool may_isolate = true;
  std::span<const Interval> peaks;  ///< Known already, besides those that the probe shows.
};

/// The share of an ascending probe's distinct values that are repeated.
double repeated_share(std::span<const double> probe);

/// Whether an ascending probe has an atom, or repeats most of its values.
bool has_ties(std::span<const double> probe);

/// `probe` is an ascending sample of the rows, drawn in proportion to their weights.
AxisLayout lay_out_axis(std::span<const double> probe, const AxisRequest& request);

/// Numbers the cells of a layout.
class AxisCells {
 public:
  explicit AxisCells(const AxisLayout& layout);

  [[nodiscard]] std::size_t size() const { return starts_.size(); }

  /// Writes each value's cell number plus its fraction of the way across; negative if isolated.
  void locate(const double* values, double* positions, std::size_t count) const;

  [[nodiscard]] double start(std::size_t cell) const { return starts_[cell]; }
  [[nodiscard]] double width(std::size_t cell) const { return widths_[cell]; }
  /// Short of start + width where the stretch ends first.
  [[nodiscard]] double end(std::size_t cell) const { return ends_[cell]; }

  /// position = first + (value - start) scale.
  struct Line {
    double start, scale, first;
  };

 private:
  std::vector<Line> lines_;
  std::vector<double> starts_, widths_, ends_;
};

}  // namespace lepski::inline summary
