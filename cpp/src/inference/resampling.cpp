#include "inference/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/dependence/batches.hpp"
#include "inference/merged_rows.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline inference {
namespace {

/// The standard error of a term's log scale along one of its own axes, from one draw. It is by the
/// delta method on |phi(t)| at half the inverse width, which exists whatever the tails, and for a
/// normal law gives the exact 1 / sqrt(2).
double scale_error(NoiseTerm term, std::size_t rank, std::size_t axis) {
  term.loadings.assign(rank, 0.0);
  term.loadings[axis] = 1.0;
  const auto phi = Noise{1.0, {0.0}, {std::move(term)}}.transform({{0.45, 0.5, 0.55, 1.0}}, 1);
  const double doubled = (phi[3] * std::polar(1.0, -2.0 * std::arg(phi[1]))).real();
  const double variance = std::max(0.5 * (1.0 + doubled) - std::norm(phi[1]), 0.0);
  return std::sqrt(variance) / std::max(5.0 * (std::abs(phi[0]) - std::abs(phi[2])), 0.01);
}

/// `random` is a copy, so that groups which share an estimated law share its error.
void perturb(Noise& noise, Random random) {
  const std::size_t dimension = noise.offset.size();
  // A law from replicates is known to be centred on zero, where a control's mean never is.
  const bool centred = std::ranges::all_of(noise.offset, [](double x) { return x == 0.0; });
  for (NoiseTerm& term : noise.terms) {
    if (term.draws == 0.0) continue;
    const std::size_t rank = term.loadings.size() / dimension;
    const double error = 1.0 / std::sqrt(term.draws);
    for (std::size_t r = 0; r < rank; ++r) {
      const double shift = centred ? 0.0 : error * random.normal();
      const double stretch = std::exp(error * scale_error(term, rank, r) * random.normal());
      for (std::size_t j = 0; j < dimension; ++j) {
        noise.offset[j] += shift * term.loadings[r * dimension + j];
        term.loadings[r * dimension + j] *= stretch;
      }
    }
  }
}

std::array<HalfSample, 2> halves_of_rows(const Sample& sample, const Estimate& estimate,
                                         Random& random) {
  std::array<Sample, 2> halves = split_in_half(sample, random.bits());
  const bool has_columns = std::ranges::any_of(
      sample.groups, [](const Group& group) { return !group.data.columns.empty(); });
  for (Sample& half : halves) {
    for (Group& group : half.groups) {
      if (!has_columns || group.data.cell.empty()) continue;
      const Sample cells{{group}};
      for (std::size_t j = 0; j < sample.dimension(); ++j)
        group.data.columns.push_back(marginal_rows(cells, {&j, 1}, estimate).groups.front().data);
    }
  }
  return {{{std::move(halves[0]), {}}, {std::move(halves[1]), {}}}};
}

std::array<HalfSample, 2> halves_of_batches(const Batches& batches, Random& random) {
  std::vector<std::size_t> sides(batches.samples.size());
  for (std::size_t b = 0; b < sides.size(); ++b) sides[b] = b % 2;
  random.shuffle(sides);
  std::array<HalfSample, 2> halves;
  for (std::size_t b = 0; b < sides.size(); ++b)
    halves[sides[b]].batches.samples.push_back(batches.samples[b]);
  for (auto& [sample, own] : halves) {
    sample = merged(own.samples);
    own.kind = batches.kind;
    if (own.samples.size() < 2) own = {};
  }
  return halves;
}

}  // namespace

double variance_per_split(const Sample& sample) {
  double stated = 0.0;
  double shown = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      stated += data.squared_weights[i];
      shown += std::min(data.squared_weights[i], data.weights[i] * data.weights[i]);
    }
  }
  return stated / shown;
}

std::array<HalfSample, 2> random_halves(const Sample& sample, const Batches& batches,
                                        const Estimate& estimate, Random& random) {
  std::array<HalfSample, 2> halves = batches.samples.empty()
                                         ? halves_of_rows(sample, estimate, random)
                                         : halves_of_batches(batches, random);
  for (HalfSample& half : halves) {
    const Random shared(random.bits());
    for (Group& group : half.sample.groups) perturb(group.noise, shared);
  }
  return halves;
}

}  // namespace lepski::inline inference
