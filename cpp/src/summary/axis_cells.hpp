// The cells of one axis: even where that resolves the rows, and graded towards any sharp peak.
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
  double cell = 0.0;    ///< Zero for the single value of an atom.
  bool strays = false;  ///< Rows here get no cell, and are summarised on their own.
};

struct AxisLayout {
  std::vector<Stretch> stretches;
  double end = 0.0;
};

struct AxisRequest {
  double lower = 0.0, upper = 0.0;  ///< No row lies outside.
  std::size_t cells = 1;            ///< Across that range.
  std::size_t cells_per_peak = 1;
  /// Cells are powers of two wide and lie on their multiples, so that summaries of different
  /// chunks share them. Otherwise they divide the range, and so follow a change of units.
  bool absolute = false;
  bool allow_strays = true;
  std::span<const Interval> peaks;  ///< Known already, besides those that the probe shows.
};

/// The share of an ascending probe's distinct values that are repeated.
double repeated_share(std::span<const double> probe);

inline bool is_discrete(std::span<const double> probe) { return repeated_share(probe) > 0.5; }

/// `probe` is an ascending sample of the rows, drawn in proportion to their weights.
AxisLayout lay_out_axis(std::span<const double> probe, const AxisRequest& request);

/// Numbers the cells of a layout, each cut into `zoom` parts.
class AxisCells {
 public:
  AxisCells(const AxisLayout& layout, double zoom);

  [[nodiscard]] std::size_t size() const { return starts_.size(); }

  /// Writes each value's cell number plus its fraction of the way across; negative for a stray.
  void locate(const double* values, double* positions, std::size_t count) const;

  [[nodiscard]] double start(std::size_t cell) const { return starts_[cell]; }
  [[nodiscard]] double width(std::size_t cell) const { return widths_[cell]; }

  /// position = first + (value - start) scale.
  struct Line {
    double start, scale, first;
  };

 private:
  std::vector<Line> lines_;
  std::vector<double> starts_, widths_;
};

}  // namespace lepski::inline summary
