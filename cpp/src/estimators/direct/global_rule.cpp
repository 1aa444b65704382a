#include "estimators/direct/global_rule.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "estimators/direct/constants.hpp"
#include "estimators/direct/probes.hpp"
#include "field/direct/summation.hpp"
#include "noise/inverse.hpp"
#include "sample/statistics.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline direct {
namespace {

constexpr std::size_t folds = 16;

/// Row 0 is an estimate at the probes, and each other row a replica of its error.
using Replicas = std::vector<double>;

/// Squared norms: of an estimate, and the mean and standard deviation over its replicas.
struct Energy {
  double estimate = 0.0, error = 0.0, spread = 0.0;
};

Replicas replicate(Summation& summation, const Probes& probes, std::span<const double> bandwidth,
                   std::span<const double> eta = {}) {
  const Summation::Smoother smoother = summation.smoother(bandwidth, eta);
  const std::vector<double> sums = summation.at(smoother, probes.points).values;
  const std::vector<double> shares = summation.fold_shares(smoother);
  const std::size_t count = probes.weights.size();
  Replicas rows(folds * count);
  for (std::size_t row = 0; row < folds; ++row) {
    double imbalance = 0.0;
    for (std::size_t fold = 0; fold < folds; ++fold) {
      const double sign = std::popcount(row & fold) % 2 == 0 ? 1.0 : -1.0;  // Hadamard's matrix.
      imbalance += sign * shares[fold];
      for (std::size_t q = 0; q < count; ++q)
        rows[row * count + q] += sign * sums[fold * count + q];
    }
    for (std::size_t q = 0; row > 0 && q < count; ++q) rows[row * count + q] -= imbalance * rows[q];
  }
  return rows;
}

Energy energy(const Replicas& rows, const Probes& probes, double p) {
  const std::size_t count = probes.weights.size();
  std::vector<double> squares;
  squares.reserve(folds);
  for (std::size_t row = 0; row < folds; ++row) {
    squares.push_back(std::pow(probes.norm(std::span(rows).subspan(row * count, count), p), 2));
  }
  const double mean = std::reduce(squares.begin() + 1, squares.end()) / (folds - 1);
  double spread = 0.0;
  for (std::size_t row = 1; row < folds; ++row) spread = std::hypot(spread, squares[row] - mean);
  return {squares.front(), mean, spread / std::sqrt(folds - 2.0)};
}

// A replica is symmetric, but the error of a sparse estimate is not: it also misses the density
// between the rows, which doubles its L1 norm. This factor on the squared norm follows the ratio of
// E|X - EX| to its symmetrised form for Poisson counts X, and is 1 from p = 2 on.
double asymmetry(const Energy& own, double p) {
  const double sparseness = own.error < own.estimate ? own.error / own.estimate : 1.0;
  return std::pow(1 + std::pow(sparseness, 3), 2 * std::max(0.0, 2 / p - 1));
}

// The integrands are p-th powers of kernels, which are narrower than the kernels by sqrt(p).
Probes probes_for(const DirectSum& sum, const Candidates& candidates, double p) {
  const double scale = gaussian_equivalent(sum.kernel) / std::sqrt(std::min(p, 4.0));
  const std::vector<double> widest = candidates.coarsest();
  const std::vector<double> narrowest = candidates.finest();
  std::vector<std::vector<double>> widths(tuning::probe_widths, widest);
  for (std::size_t k = 0; k < widths.size(); ++k) {
    const double place = static_cast<double>(k) / static_cast<double>(widths.size());
    for (std::size_t j = 0; j < widest.size(); ++j) {
      const double span = std::max(narrowest[j] / widest[j], tuning::probe_width_span);
      widths[k][j] *= scale * std::pow(span, place);
    }
  }
  return draw_probes(sum.sample, widths, sum.bounds, tuning::probe_count);
}

}  // namespace

Selection select_by_replicas(const DirectSum& sum, Candidates candidates, double p, Family family,
                             bool stop_early) {
  const Probes probes = probes_for(sum, candidates, p);
  Summation summation(sum, probes.weights.size(), folds);
  std::vector<Replicas> estimates;
  std::vector<double> penalty;
  std::vector<double> asymmetries;
  // The replicas cannot show that noise swamps an estimate when a few rows hold most of the weight.
  const double rows = effective_size(sum.sample);
  const auto next_is_swamped = [&](std::size_t c) {
    return c > 0 &&
           swamps(std::exp(summation.log_variance_gain(candidates.bandwidth(c - 1))), rows);
  };
  for (std::size_t c = candidates.size(); c-- > 0;) {
    estimates.insert(estimates.begin(), replicate(summation, probes, candidates.bandwidth(c)));
    const Energy own = energy(estimates.front(), probes, p);
    asymmetries.insert(asymmetries.begin(), asymmetry(own, p));
    penalty.insert(penalty.begin(), tuning::replica_penalty * asymmetries.front() * own.error);
    const bool all_error = own.error > tuning::all_error_share * own.estimate;
    if (stop_early && estimates.size() > 2 && (all_error || next_is_swamped(c))) {
      for (std::vector<double>& axis : candidates.axes) {
        axis.erase(axis.begin(), axis.begin() + static_cast<std::ptrdiff_t>(c));
      }
      break;
    }
  }

  // A convolution serves a pair in both orders.
  std::map<std::pair<std::size_t, std::size_t>, Replicas> convolutions;
  const auto auxiliary = [&](std::size_t h, std::size_t eta) {
    if (family == Family::join) return estimates[candidates.join(h, eta)];
    if (auto kept = convolutions.extract({eta, h})) return std::move(kept.mapped());
    return convolutions[{h, eta}] =
               replicate(summation, probes, candidates.bandwidth(h), candidates.bandwidth(eta));
  };
  const auto excess = [&](std::size_t h, std::size_t eta) {
    if (family == Family::join && candidates.join(h, eta) == eta) return 0.0;
    Replicas difference = auxiliary(h, eta);
    std::ranges::transform(difference, estimates[eta], difference.begin(), std::minus());
    const Energy pair = energy(difference, probes, p);
    return pair.estimate - asymmetries[eta] * (pair.error + tuning::replica_spreads * pair.spread);
  };
  return select_pairwise(excess, penalty, candidates.table());
}

}  // namespace lepski::inline direct
