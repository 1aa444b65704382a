// Noisy rows, each with the law of its own error.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "base/lazy.hpp"
#include "inference/posterior/noise_density.hpp"
#include "lepski/error_bars.hpp"
#include "lepski/row_noise.hpp"

namespace lepski::inline inference {

/// What one cell says of its true value: X = origin + scale W, where W has the density `shape`.
struct CellReading {
  double origin = 0.0;  ///< NaN for a cell that was not observed.
  double scale = 0.0;   ///< Zero for an exact cell.
  const LogDensity* shape = nullptr;
};

class Readings {
 public:
  /// Row i carries noise.laws[noise.labels[i]], or the one law if there are no labels, and its
  /// error bars if there are any. Refuses whatever does not fit the rows.
  Readings(std::span<const double> rows, std::size_t dimension, RowNoise noise, ErrorBars bars,
           std::span<const std::string> names);

  [[nodiscard]] std::size_t size() const { return values_.size() / dimension_; }
  [[nodiscard]] std::size_t dimension() const { return dimension_; }
  [[nodiscard]] std::size_t labels() const { return noise_.laws.size(); }
  [[nodiscard]] std::size_t label(std::size_t row) const {
    return noise_.labels.empty() ? 0 : noise_.labels[row];
  }
  [[nodiscard]] double alpha(std::size_t label) const { return noise_.laws[label].alpha; }
  [[nodiscard]] bool has_bars() const { return !bars_.values.empty(); }

  /// Null unless that is all the noise on the label's rows.
  [[nodiscard]] const LevelError* level_error(std::size_t label) const {
    const Noise& law = noise_.laws[label];
    return law.by_level && law.alpha == 1.0 && !has_bars() ? &*law.by_level : nullptr;
  }

  [[nodiscard]] Readings subset(std::span<const std::size_t> rows) const;

  /// Moves a cell. One with a standard deviation of its own also gets this total width of noise.
  void restate(std::size_t row, std::size_t axis, double distance, double width);

  /// NaN for a cell that is missing or has an infinite error bar.
  [[nodiscard]] double value(std::size_t row, std::size_t axis) const {
    return values_[row * dimension_ + axis];
  }

  /// The standard deviation of the cell's own error.
  [[nodiscard]] double bar(std::size_t row, std::size_t axis) const;

  /// Of a cell that carries the noise.
  [[nodiscard]] CellReading cell(std::size_t label, std::size_t axis, double value,
                                 double bar) const;

  /// The law of the row's Y, with alpha 1.
  [[nodiscard]] Noise noise(std::size_t row) const;

 private:
  /// Error bars beside a shared law of another family make a shape for each ratio of the two
  /// widths. It is rounded to this many steps of its angle, and the total width is kept exact.
  static constexpr std::size_t blends = 64;

  struct Axis {
    Noise law;
    double centre, width;
    bool like_bars;  ///< The sum with any error bar has the bars' own shape.
    std::array<Lazy<NoiseShape>, blends + 1> shapes{};

    Axis(Noise marginal, Law bars);
  };

  void check_laws();
  void check_bars();

  std::size_t dimension_;
  std::vector<double> values_;
  RowNoise noise_;
  ErrorBars bars_;
  std::deque<Axis> axes_;  ///< By label, then by axis.
};

}  // namespace lepski::inline inference
