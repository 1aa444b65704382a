#include "inference/posterior/readings.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>

#include "base/messages.hpp"
#include "noise/given.hpp"
#include "sample/scan.hpp"

namespace lepski::inline inference {
namespace {

constexpr double quarter_turn = 0.5 * std::numbers::pi;

}  // namespace

Readings::Axis::Axis(Noise marginal, Law bars)
    : law(std::move(marginal)),
      centre(law.centre(1)[0]),
      width(law.width(1)[0]),
      like_bars(width == 0.0 || (bars == Law::normal && law.is_normal())) {
  law.alpha = 1.0;
}

Readings::Readings(std::span<const double> rows, std::size_t dimension, RowNoise noise,
                   ErrorBars bars, std::span<const std::string> names)
    : dimension_(dimension),
      values_(rows.begin(), rows.end()),
      noise_(std::move(noise)),
      bars_(std::move(bars)) {
  check_laws();
  if (has_bars()) check_bars();
  const auto bad =
      std::ranges::find_if(values_, [](double x) { return std::abs(x) > largest_value; });
  if (bad != values_.end()) {
    const auto place = static_cast<std::size_t>(bad - values_.begin());
    refuse("data has ", *bad, " in row ", place / dimension, ", ",
           column_name(names, place % dimension), ": write NaN for a cell that was not observed");
  }
  for (const Noise& law : noise_.laws) {
    for (std::size_t j = 0; j < dimension; ++j) axes_.emplace_back(law.marginal(j), bars_.law);
  }
}

void Readings::check_laws() {
  if ((!noise_.labels.empty() || labels() != 1) && noise_.labels.size() != size())
    refuse("the noise describes ", noise_.labels.size(), " rows, but the data have ", size());
  if (!noise_.labels.empty() && std::ranges::max(noise_.labels) >= labels())
    refuse("a row's label names no law");
  for (Noise& law : noise_.laws) {
    check_noise(law, dimension_);
    law.offset.resize(dimension_);
  }
}

/// Marks the cells that infinite error bars leave unobserved, and clears the bars of all such.
void Readings::check_bars() {
  const char* name = bars_.covariances ? "cov" : "sd";
  const std::size_t line = bars_.covariances ? dimension_ : 1;
  if (bars_.values.size() != values_.size() * line) {
    refuse(name, " has ", bars_.values.size(), " values, but ", size(), " rows need ",
           values_.size() * line);
  }
  if (bars_.covariances && bars_.law != Law::normal) refuse("covariances need a normal law");
  check_law_of_bars(bars_.law);
  for (std::size_t row = 0; row < size(); ++row) {
    for (std::size_t j = 0; j < dimension_; ++j) {
      const std::size_t cell = row * dimension_ + j;
      const double own = bars_.values[cell * line + (bars_.covariances ? j : 0)];
      if (own > largest_value) values_[cell] = std::nan("");
      if (!std::isnan(values_[cell])) {
        if (own >= 0.0) continue;
        refuse(name, " has ", own, " in row ", row,
               ", where there is a value. It must not be "
               "negative or NaN, and infinity marks a cell that was not observed");
      }
      for (std::size_t k = 0; k < line; ++k) {
        bars_.values[cell * line + k] = 0.0;
        if (bars_.covariances) bars_.values[(row * line + k) * line + j] = 0.0;
      }
    }
    if (!bars_.covariances) continue;
    try {
      static_cast<void>(noise(row));
    } catch (const std::invalid_argument& error) {
      refuse("in row ", row, ", ", error.what());
    }
  }
}

Readings Readings::subset(std::span<const std::size_t> rows) const {
  const auto of_rows = [&]<typename Entry>(const std::vector<Entry>& table) {
    const std::size_t width = table.size() / size();
    std::vector<Entry> kept;
    for (const std::size_t row : rows)
      std::ranges::copy(std::span(table).subspan(row * width, width), std::back_inserter(kept));
    return kept;
  };
  return {of_rows(values_),
          dimension_,
          {noise_.laws, of_rows(noise_.labels)},
          {of_rows(bars_.values), bars_.covariances, bars_.law},
          {}};
}

void Readings::restate(std::size_t row, std::size_t axis, double distance, double width) {
  values_[row * dimension_ + axis] += distance;
  if (!has_bars() || bars_.covariances) return;
  const double shared = axes_[label(row) * dimension_ + axis].width;
  bars_.values[row * dimension_ + axis] = std::sqrt(std::max(width * width - shared * shared, 0.0));
}

double Readings::bar(std::size_t row, std::size_t axis) const {
  if (!has_bars()) return 0.0;
  const std::size_t cell = row * dimension_ + axis;
  return bars_.covariances ? std::sqrt(bars_.values[cell * dimension_ + axis]) : bars_.values[cell];
}

CellReading Readings::cell(std::size_t label, std::size_t axis, double value, double bar) const {
  const Axis& shared = axes_[label * dimension_ + axis];
  const double scale = std::hypot(shared.width, bar);
  if (scale == 0.0) return {value - shared.centre};
  const std::size_t blend =
      shared.like_bars ? blends
                       : static_cast<std::size_t>(
                             std::lround(std::atan2(bar, shared.width) / quarter_turn * blends));
  const NoiseShape& shape = shared.shapes[blend].get([&] {
    if (blend == blends) return shape_of(noise_with_sd(bars_.law, {1.0}));
    const double ratio = std::tan(quarter_turn * static_cast<double>(blend) / blends);
    return shape_of(shared.law + noise_with_sd(bars_.law, {ratio * shared.width}));
  });
  return {value - shared.centre - scale * shape.anchor, scale, &shape.reflected};
}

Noise Readings::noise(std::size_t row) const {
  Noise shared = noise_.laws[label(row)];
  shared.alpha = 1.0;
  if (!has_bars()) return shared;
  const std::size_t count = bars_.values.size() / size();
  const auto first = bars_.values.begin() + static_cast<std::ptrdiff_t>(row * count);
  std::vector<double> own(first, first + static_cast<std::ptrdiff_t>(count));
  if (!bars_.covariances) return std::move(shared) + noise_with_sd(bars_.law, own);
  Matrix covariance(dimension_);
  covariance.values = std::move(own);
  return std::move(shared) + Noise::correlated_normal(covariance);
}

}  // namespace lepski::inline inference
