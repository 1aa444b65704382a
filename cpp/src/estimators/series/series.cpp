// The Fourier series of a sample is a filter on its spectrum over the box. The cosine series is the
// Fourier series of the sample together with its mirror images, over a box twice as long.
#include "estimators/series/series.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/messages.hpp"
#include "estimators/series/constants.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/observed.hpp"
#include "sample/statistics.hpp"
#include "select/parseval.hpp"

namespace lepski::inline series {
namespace {

void check_box(const WeightedPoints& data, const SeriesOptions& options) {
  if (data.rows < 2) refuse("data must have at least 2 rows of positive weight; got ", data.rows);
  if (options.box.size() != data.dimension) {
    refuse("bounds must hold a pair for each of ", data.dimension, " columns; got ",
           options.box.size());
  }
  if (!options.terms.empty() && options.terms.size() != data.dimension) {
    refuse("terms must hold a list for each of ", data.dimension, " columns; got ",
           options.terms.size());
  }
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const auto [lower, upper, periodic] = options.box[j];
    if (!std::isnormal(upper - lower) || upper < lower) {
      refuse("bounds must be finite and increasing, as a series lives on a box; got (", lower, ", ",
             upper, ") for column ", j);
    }
    if (data.lower[j] < lower || data.upper[j] > upper) {
      refuse("column ", j, " runs from ", data.lower[j], " to ", data.upper[j],
             ", outside its bounds. Widen them");
    }
  }
}

// Descending, so that bandwidths ascend.
std::vector<std::size_t> term_counts(const SeriesOptions& options, std::size_t axis, double rows) {
  const std::size_t dimension = options.box.size();
  const std::size_t most =
      tuning::highest_term[dimension - 1] / (options.weights == SeriesWeights::tapered ? 2 : 1);
  std::vector<std::size_t> counts;
  if (options.terms.empty()) {
    const double useful =
        std::min(std::pow(rows, 1 / (0.5 + 0.5 * static_cast<double>(dimension))) / 2,
                 static_cast<double>(most));
    for (std::size_t count = 0; count <= 2 || static_cast<double>(count) <= useful;) {
      counts.push_back(count);
      const double next =
          std::round(static_cast<double>(count) * tuning::term_ratio[dimension - 1]);
      count = std::max(count + 1, static_cast<std::size_t>(next));
    }
  } else {
    counts = options.terms[axis];
    const std::size_t longest = tuning::most_term_counts[dimension - 1];
    if (counts.empty() || counts.size() > longest || std::ranges::max(counts) > most) {
      refuse("terms must list from 1 to ", longest, " counts for each column here, none above ",
             most);
    }
  }
  std::ranges::sort(counts, std::greater());
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

WeightedPoints with_mirror_images(WeightedPoints data, const std::vector<Bounds>& box) {
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const std::size_t count = data.size();
    for (std::vector<double>* values :
         {&data.points, &data.extents, &data.weights, &data.squared_weights}) {
      const std::vector<double> copy = *values;
      values->insert(values->end(), copy.begin(), copy.end());
    }
    for (std::size_t i = count; i < 2 * count; ++i) {
      double& x = data.points[i * data.dimension + j];
      x = 2 * box[j].lower - x;
    }
  }
  return data;
}

// One period, in `shape` cells. A cosine series starts half a box early, which leaves the spline
// its nodes on both sides of the box.
Lattice period(const SeriesOptions& options, const Shape& shape) {
  const bool cosine = options.basis == SeriesBasis::cosine;
  Lattice lattice;
  lattice.dimension = options.box.size();
  lattice.shape = shape;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const double length = options.box[j].upper - options.box[j].lower;
    lattice.origin[j] = options.box[j].lower - (cosine ? length / 2 : 0.0);
    lattice.steps[j][j] = (cosine ? 2 : 1) * length / static_cast<double>(shape[j]);
  }
  return lattice;
}

Filter series_filter(SeriesWeights weights) {
  static const Kernel trapezoid = Kernel::flat_top();
  if (weights == SeriesWeights::tapered) return trapezoid;
  const auto sharp = [](std::span<const double> frequencies, double bandwidth) {
    std::vector<double> filter;
    for (const double t : frequencies) filter.push_back(std::abs(t) * bandwidth < 1 ? 1.0 : 0.0);
    return filter;
  };
  return {sharp, 1.0};
}

Selection select_terms(const Observed& observed, const Candidates& candidates,
                       const SeriesOptions& options, double rows) {
  const Lattice& lattice = observed.lattice;
  const Shape shape = half_shape(lattice);
  const bool cosine = options.basis == SeriesBasis::cosine;
  const std::vector<double> power = power_of(observed.spectrum);
  // A cosine has half the variance of a complex exponential.
  std::vector<double> gain(power.size(), 1.0);
  AxisFactors halves;
  double volume = 1.0;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    halves[j].assign(shape[j], cosine ? 0.5 : 1.0);
    halves[j].front() = 1.0;
    volume *= options.box[j].upper - options.box[j].lower;
  }
  multiply_separable(gain, shape, halves);

  // int f^2, from the terms that stand clear of their own sampling error.
  std::vector<double> clear(power.size());
  for (std::size_t i = 0; i < power.size(); ++i) {
    const double error = gain[i] / rows;
    clear[i] = i == 0 || power[i] > 2 * std::log(static_cast<double>(power.size())) * error
                   ? power[i]
                   : 0.0;
  }
  const double roughness = spectrum_sum(lattice, std::move(clear)) / volume;
  return select_by_parseval({lattice, power, gain, rows, roughness}, series_filter(options.weights),
                            candidates, Family::convolution, tuning::flat_noise_constants);
}

Field series_field(const Observed& observed, std::span<const double> bandwidth,
                   const SeriesOptions& options) {
  const Lattice& lattice = observed.lattice;
  const bool cosine = options.basis == SeriesBasis::cosine;
  AxisFactors filters;
  Shape shape{1, 1, 1};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const double cells = bandwidth[j] / lattice.steps[j][j];
    filters[j] = series_filter(options.weights).weights(axis_frequencies(lattice, j), cells);
    // The mirror images took their share of the mass.
    for (double& weight : filters[j]) weight *= cosine ? 2.0 : 1.0;
    const double terms = static_cast<double>(lattice.shape[j]) / (2 * std::numbers::pi * cells);
    const double highest = options.weights == SeriesWeights::tapered ? 2 * terms : terms;
    const double nodes = tuning::nodes_per_term[lattice.dimension - 1] * highest;
    shape[j] = fast_length(std::max<std::size_t>(static_cast<std::size_t>(nodes), 32));
  }
  Spectrum spectrum = observed.spectrum;
  multiply_separable(spectrum, half_shape(lattice), filters);
  const Lattice fine = period(options, shape);
  Field field{lattice.dimension,
              {patch_from_spectrum(fine, resampled(spectrum, lattice, fine))},
              {},
              options.box};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    field.bounds[j].periodic = !cosine;
    field.patches.front().limits[j] = field.bounds[j];
  }
  return field;
}

}  // namespace

Estimate estimate_series(const Sample& sample, const SeriesOptions& options) {
  const WeightedPoints& data = sample.groups.front().data;
  check_box(data, options);

  const bool cosine = options.basis == SeriesBasis::cosine;
  const double size = effective_size(sample);
  Candidates candidates;
  Shape shape{1, 1, 1};
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const std::vector<std::size_t> counts = term_counts(options, j, size);
    const double unit =
        (options.box[j].upper - options.box[j].lower) / ((cosine ? 1 : 2) * std::numbers::pi);
    std::vector<double>& axis = candidates.axes.emplace_back();
    for (const std::size_t count : counts)
      axis.push_back(unit / (static_cast<double>(count) + 0.5));
    const std::size_t highest =
        counts.front() * (options.weights == SeriesWeights::tapered ? 2 : 1);
    shape[j] = fast_length(std::max<std::size_t>(4 * highest, 64));
  }
  const Observed observed =
      observe(cosine ? Sample{{{with_mirror_images(data, options.box), {}}}} : sample,
              period(options, shape));

  Estimate estimate;
  estimate.selection = select_terms(observed, candidates, options, size);
  estimate.bandwidth = chosen_bandwidth(estimate.selection);
  estimate.kind = EstimateKind::surface;
  estimate.surface = Surface{series_field(observed, estimate.bandwidth, options), {}};
  estimate.density.dimension = data.dimension;
  return estimate;
}

}  // namespace lepski::inline series
