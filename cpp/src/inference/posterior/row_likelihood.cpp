#include "inference/posterior/row_likelihood.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/messages.hpp"

namespace lepski::inline inference {
namespace {

using Axes = std::vector<std::size_t>;

Noise restricted(const Noise& noise, const Axes& axes) {
  std::vector<double> choice(axes.size() * noise.offset.size());
  for (std::size_t k = 0; k < axes.size(); ++k) choice[k * noise.offset.size() + axes[k]] = 1.0;
  return noise.mapped(choice);
}

/// Splits `axes` into the sets whose errors are independent of one another.
std::vector<Axes> independent_sets(const Noise& noise, const Axes& axes) {
  const std::size_t dimension = noise.offset.size();
  Axes leaders(dimension);
  std::iota(leaders.begin(), leaders.end(), 0);
  for (const NoiseTerm& term : noise.terms) {
    std::size_t leader = dimension;
    for (std::size_t start = 0; start < term.loadings.size(); start += dimension) {
      if (term.law != Law::table) leader = dimension;
      for (const std::size_t j : axes) {
        if (term.loadings[start + j] == 0.0) continue;
        if (leader == dimension) leader = leaders[j];
        std::ranges::replace(leaders, std::size_t{leaders[j]}, leader);
      }
    }
  }
  std::vector<Axes> sets(dimension);
  for (const std::size_t j : axes) sets[leaders[j]].push_back(j);
  std::erase_if(sets, std::mem_fn(&Axes::empty));
  return sets;
}

}  // namespace

RowLikelihood::RowLikelihood(const Readings& readings, std::size_t row, bool carries_noise,
                             const SharedDensities& shared) {
  const std::size_t label = readings.label(row);
  const Noise noise = readings.noise(row);
  for (std::size_t j = 0; j < readings.dimension(); ++j) {
    const double value = readings.value(row, j);
    const bool blurred = carries_noise && !std::isnan(value);
    cells.push_back(blurred ? readings.cell(label, j, value, readings.bar(row, j))
                            : CellReading{value});
    centres.push_back(blurred ? value - noise.offset[j] : value);
    (std::isnan(value) ? free : (cells[j].scale > 0.0 ? noisy : exact)).push_back(j);
  }
  free.insert(free.begin(), noisy.begin(), noisy.end());
  if (noisy.empty()) return;
  factor = noise_factor(restricted(noise, noisy), noisy.size());
  for (const Axes& axes : independent_sets(noise, noisy)) {
    if (axes.size() == 1) {
      lone_axes_.push_back(axes[0]);
      log_scales_ += std::log(cells[axes[0]].scale);
      continue;
    }
    const auto make = [&] {
      const Noise part = restricted(noise, axes);
      if (axes.size() > max_lattice_dimension && !part.is_normal()) {
        refuse("the noise ties ", axes.size(),
               " columns together and is not normal, but a "
               "posterior can tie at most 3 in that way. Describe it as one normal law");
      }
      return std::make_shared<const JointNoiseDensity>(part, axes.size());
    };
    blocks_.push_back({axes, readings.has_bars() ? make() : shared.get({label, axes}, make)});
  }
}

double RowLikelihood::operator()(std::span<const double> point) const {
  double sum = -log_scales_;
  for (const std::size_t j : lone_axes_)
    sum += (*cells[j].shape)((point[j] - cells[j].origin) / cells[j].scale);
  std::array<double, max_dimension> errors;  // NOLINT: filled before use.
  for (const auto& [axes, density] : blocks_) {
    for (std::size_t k = 0; k < axes.size(); ++k) errors[k] = centres[axes[k]] - point[axes[k]];
    sum += (*density)(std::span(errors).first(axes.size()));
  }
  return sum;
}

}  // namespace lepski::inline inference
