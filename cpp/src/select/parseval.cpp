// A pair's filters differ by A - B, where B is eta's filter and A is the join's, or the product of
// h's and eta's. Both are products over the axes, so the binomial expansion of |A - B|^2 and
// |A - B|^4 turns every sum over the spectrum into a few tensor contractions.
#include "select/parseval.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "base/fft.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "kernel/bases.hpp"
#include "select/contraction.hpp"

namespace lepski::inline select {
namespace {

/// The three sums for a pair: the distance, V and Q.
enum Sum : std::uint8_t { distance, variance, fourth };
constexpr std::size_t sum_count = 3;

struct Term {
  Sum sum;
  double scale;
  Powers powers;
};

/// Each sum starts with its term in eta's filter alone.
std::vector<Term> expansion(Family family) {
  std::vector<Term> terms;
  for (const Sum sum : {distance, variance, fourth}) {
    const int degree = sum == fourth ? 4 : 2;
    for (int a = 0; a <= degree; ++a) {
      const int b = family == Family::join ? degree - a : degree;
      terms.push_back({sum,
                       (a % 2 == 0 ? 1.0 : -1.0) * binomial(degree, a),
                       {static_cast<std::size_t>(a), static_cast<std::size_t>(b)}});
    }
  }
  return terms;
}
constexpr std::size_t own_variance_term = 3;
constexpr std::size_t own_fourth_term = 6;

Filters make_filters(const Lattice& lattice, const Filter& kernel, const Candidates& candidates,
                     Family family) {
  Filters filters;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const Coordinates& step = lattice.steps[j];
    const double period =
        std::hypot(step[0], step[1], step[2]) * static_cast<double>(lattice.shape[j]);
    filters[max_lattice_dimension - lattice.dimension + j] = {kernel, candidates.axes[j],
                                                              2.0 * std::numbers::pi / period,
                                                              lattice.shape[j] / 2 + 1, family};
  }
  return filters;
}

/// The three spectra, scaled so that their sums are free of units. A derivative's spectra still
/// carry units, so they are divided by `unit`.
struct FoldedSpectra {
  std::array<Folded, sum_count> values;
  double unit = 1.0;
};

FoldedSpectra fold(const PowerSpectrum& spectrum, const Filters& filters) {
  // Beyond this, gains stand for frequencies that the noise has erased, and squares would overflow.
  constexpr double ceiling = 1e100;
  const Lattice& lattice = spectrum.lattice;
  Shape shape{1, 1, 1};
  std::copy_n(lattice.shape.begin(), lattice.dimension, shape.end() - lattice.dimension);
  const std::size_t half = shape[2] / 2 + 1;
  const std::size_t width = padded(filters[2].width());

  FoldedSpectra folded;
  if (!spectrum.gain.empty()) {
    // The first frequency that is not zero on any axis.
    const std::size_t row =
        std::min<std::size_t>(shape[0] - 1, 1) * shape[1] + (shape[1] > 1 ? 1 : 0);
    const double first = spectrum.gain[row * half + (half > 1 ? 1 : 0)];
    if (spectrum.gain.front() == 0.0 && std::isnormal(first)) folded.unit = first;
  }
  const double inverse_unit = 1.0 / folded.unit;
  const auto bounded = [&](double value) {
    return value * inverse_unit < ceiling ? value * inverse_unit : ceiling;
  };
  for (Folded& values : folded.values)
    values.resize(filters[0].width() * filters[1].width() * width);
  for (std::size_t row = 0; row < shape[0] * shape[1]; ++row) {
    const std::size_t i = std::min(row / shape[1], shape[0] - row / shape[1]);
    const std::size_t j = std::min(row % shape[1], shape[1] - row % shape[1]);
    if (i >= filters[0].width() || j >= filters[1].width()) continue;
    const std::size_t start = (i * filters[1].width() + j) * width;
    for (std::size_t k = 0; k < filters[2].width(); ++k) {
      const double copies = k == 0 || 2 * k == shape[2] ? 1.0 : 2.0;
      const double gain = spectrum.gain.empty() ? 1.0 : bounded(spectrum.gain[row * half + k]);
      folded.values[distance][start + k] += copies * bounded(spectrum.power[row * half + k]);
      folded.values[variance][start + k] += copies * gain;
      folded.values[fourth][start + k] += copies * gain * gain;
    }
  }
  return folded;
}

/// Bounds what cancellation leaves of a zero distance, as a share of eta's own squared norm.
constexpr double cancellation = 1e-13;

/// What the threshold needs to know of the two candidates, for a row of pairs.
struct OwnRows {
  const double* first_fineness;
  const double* fineness;
  const double* energy;
};

LEPSKI_CLONES void excesses(const PairThreshold& threshold, OwnRows own, std::size_t width,
                            double* sums) {
  const PairThreshold local = threshold;
#pragma omp simd
  for (std::size_t i = 0; i < width; ++i) {
    const double x = local.level(own.first_fineness[i], own.fineness[i]);
    sums[i] -= cancellation * own.energy[i] + local(sums[width + i], sums[2 * width + i], x);
  }
}

LEPSKI_CLONES void raise_to(const double* values, std::size_t width, double* result) {
#pragma omp simd
  for (std::size_t i = 0; i < width; ++i) result[i] = values[i] > result[i] ? values[i] : result[i];
}

/// One value for each candidate, rearranged into rows over the last axis's pairs, by one of their
/// levels.
std::vector<double> by_pairs(const std::vector<double>& values, const AxisFilters& inner,
                             std::size_t LevelPair::* level) {
  const std::size_t width = padded(inner.pairs().size());
  const std::size_t count = values.size() / inner.levels();
  std::vector<double> rows(count * width);
  for (std::size_t r = 0; r < count; ++r) {
    double* row = &rows[r * width];
    for (const LevelPair& pair : inner.pairs()) *row++ = values[r * inner.levels() + pair.*level];
  }
  return rows;
}

/// From the worst excess of each pair on the last axis to that of each level.
std::vector<double> by_levels(const std::vector<double>& rows, const AxisFilters& inner) {
  const std::size_t width = padded(inner.pairs().size());
  std::vector<double> values(rows.size() / width * inner.levels());
  for (std::size_t r = 0; r < rows.size() / width; ++r) {
    const double* row = &rows[r * width];
    for (const LevelPair& pair : inner.pairs()) {
      for (std::size_t h = pair.lowest; h <= pair.highest; ++h) {
        values[r * inner.levels() + h] = std::max(values[r * inner.levels() + h], *row);
      }
      ++row;
    }
  }
  return values;
}

struct Problem {
  Filters filters;
  FoldedSpectra spectra;
  std::vector<Term> terms;
  PairThreshold threshold;
};

/// The comparison term and V of each candidate.
using Outcome = std::pair<std::vector<double>, std::vector<double>>;

Outcome compare_on_lattice(const Problem& problem) {
  const auto& [outer, middle, inner] = problem.filters;
  std::vector<Contraction> contractions;
  contractions.reserve(problem.terms.size());
  for (const Term& term : problem.terms) {
    contractions.emplace_back(problem.spectra.values[term.sum], problem.filters, term.powers);
  }
  const std::vector<double> own = fineness(contractions[own_fourth_term].by_candidate());
  const std::vector<double> of_first = by_pairs(own, inner, &LevelPair::first);
  const std::vector<double> of_eta = by_pairs(own, inner, &LevelPair::second);
  const std::vector<double> energy =
      by_pairs(contractions.front().by_candidate(), inner, &LevelPair::second);

  const std::size_t width = padded(inner.pairs().size());
  std::vector<double> worst(energy.size());
  std::vector<double> sums(sum_count * width);
  for (const LevelPair& slab : outer.pairs()) {
    check_interrupt();
    for (Contraction& contraction : contractions) contraction.start_slab(slab);
    for (const LevelPair& row : middle.pairs()) {
      std::ranges::fill(sums, 0.0);
      for (std::size_t t = 0; t < contractions.size(); ++t) {
        contractions[t].add_row(row, problem.terms[t].scale, &sums[problem.terms[t].sum * width]);
      }
      const std::size_t eta = (slab.second * middle.levels() + row.second) * width;
      const std::size_t first = (slab.first * middle.levels() + row.first) * width;
      excesses(problem.threshold, {&of_first[first], &of_eta[eta], &energy[eta]}, width,
               sums.data());
      for (std::size_t i = slab.lowest; i <= slab.highest; ++i) {
        for (std::size_t j = row.lowest; j <= row.highest; ++j) {
          raise_to(sums.data(), width, &worst[(i * middle.levels() + j) * width]);
        }
      }
    }
  }
  return {by_levels(worst, inner), contractions[own_variance_term].by_candidate()};
}

Outcome compare_on_diagonal(const Problem& problem) {
  const AxisFilters& inner = problem.filters.back();
  const auto sum_of = [&](const Term& term, const LevelPair& pair) {
    std::array<LevelPair, max_lattice_dimension> pairs{};
    for (std::size_t j = 0; j < pairs.size(); ++j) {
      if (problem.filters[j].levels() > 1) pairs[j] = pair;
    }
    return contract(problem.spectra.values[term.sum], problem.filters, pairs, term.powers);
  };
  // Terms in one filter are the dearest, and are the same for many pairs.
  std::vector<std::vector<double>> singles(problem.terms.size());
  for (std::size_t t = 0; t < singles.size(); ++t) {
    const Term& term = problem.terms[t];
    if (term.powers.first != 0 && term.powers.second != 0) continue;
    for (std::size_t h = 0; h < inner.levels(); ++h) singles[t].push_back(sum_of(term, {h, h}));
  }
  const std::vector<double> own = fineness(singles[own_fourth_term]);
  std::vector<double> worst;
  for (const LevelPair& pair : inner.pairs()) {
    check_interrupt();
    std::array<double, sum_count> sums{};
    for (std::size_t t = 0; t < singles.size(); ++t) {
      const Term& term = problem.terms[t];
      const std::size_t level = term.powers.first == 0 ? pair.second : pair.first;
      sums[term.sum] += term.scale * (singles[t].empty() ? sum_of(term, pair) : singles[t][level]);
    }
    excesses(problem.threshold, {&own[pair.first], &own[pair.second], &singles[0][pair.second]}, 1,
             sums.data());
    worst.push_back(sums[distance]);
  }
  worst.resize(padded(worst.size()));
  return {by_levels(worst, inner), singles[own_variance_term]};
}

}  // namespace

PairThreshold::PairThreshold(const ParsevalConstants& constants, const Lattice& lattice,
                             double roughness, double size)
    : growth_(constants.growth), separation_(constants.separation) {
  const double spread =
      2.0 * roughness * lattice.cell_volume() * static_cast<double>(lattice.size());
  variance_ = constants.variance / size;
  deviation_ = constants.deviation * std::sqrt(spread) / size;
  bernstein_ = constants.bernstein * spread / size;
}

std::vector<double> fineness(std::vector<double> fourths) {
  double coarsest = std::numeric_limits<double>::max();
  for (const double q : fourths) coarsest = q > 0.0 ? std::min(coarsest, q) : coarsest;
  for (double& q : fourths) q = q > 0.0 ? std::log(q / coarsest) : 0.0;
  return fourths;
}

Selection select_by_parseval(const PowerSpectrum& spectrum, const Filter& kernel,
                             const Candidates& candidates, Family family,
                             const ParsevalConstants& constants) {
  const double volume =
      spectrum.lattice.cell_volume() * static_cast<double>(spectrum.lattice.size());
  Problem problem{make_filters(spectrum.lattice, kernel, candidates, family),
                  {},
                  expansion(family),
                  {constants, spectrum.lattice, spectrum.roughness, spectrum.size}};
  problem.spectra = fold(spectrum, problem.filters);
  auto [comparison, penalty] =
      candidates.isotropic ? compare_on_diagonal(problem) : compare_on_lattice(problem);
  const double unit = problem.spectra.unit / volume;
  for (double& value : comparison) value *= unit;
  for (double& value : penalty) value *= unit * constants.penalty / spectrum.size;
  return choose(std::move(comparison), std::move(penalty), candidates.table());
}

}  // namespace lepski::inline select
