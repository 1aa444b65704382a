#include "estimators/rules/norms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/simd.hpp"
#include "base/threads.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/interpolation.hpp"
#include "select/lp_norm.hpp"

namespace lepski::inline rules {
namespace {

/// How many copies of the support a mirrored lattice holds.
double copies_of(const LatticeLayout& layout) {
  double copies = 1.0;
  for (const int side : layout.side) copies *= side == 0 ? 1.0 : 2.0;
  return copies;
}

/// The sums of |a - b|^2 gain and |a - b|^4 gain^2, with Parseval's weights.
struct FilterSums {
  double v = 0.0, q = 0.0;
};

LEPSKI_CLONES FilterSums filter_moments(const double* a, const double* b, const double* gain,
                                        const double* weights, std::size_t size) {
  double v = 0.0;
  double q = 0.0;
#pragma omp simd reduction(+ : v, q)
  for (std::size_t i = 0; i < size; ++i) {
    const double term = (a[i] - b[i]) * (a[i] - b[i]) * gain[i];
    v += weights[i] * term;
    q += weights[i] * term * term;
  }
  return {v, q};
}

/// (E |N(0, 1)|^p)^(1/p).
double normal_norm(double p) {
  return std::numbers::sqrt2 *
         std::pow(std::tgamma(0.5 * p + 0.5) * std::numbers::inv_sqrtpi, 1.0 / p);
}

/// Compares estimates by their values at the lattice's nodes.
class LpNorms {
 public:
  struct Filtered {
    std::vector<double> filter, values;
  };

  LpNorms(const Smoother& smoother, double p)
      : smoother_(&smoother),
        lattice_(smoother.layout().lattice),
        p_(p),
        gain_(smoother.gain()),
        weights_(smoother.signal().size(), 1.0),
        zeros_(std::max(lattice_.size(), weights_.size())) {
    gain_.resize(weights_.size(), 1.0);
    multiply_separable(weights_, half_shape(lattice_), parseval_weights(lattice_));
    // The rule needs only ratios of V and sqrt(Q), and a derivative's units could overflow Q.
    const double largest = std::ranges::max(gain_);
    for (double& gain : gain_) gain /= largest;
  }

  [[nodiscard]] Filtered filtered(std::vector<double> filter) const {
    Spectrum spectrum = smoother_->signal();
    const double scale = 1.0 / lattice_.cell_volume();
    for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= filter[i] * scale;
    return {std::move(filter), inverse_fft(lattice_, std::move(spectrum))};
  }

  [[nodiscard]] Filtered filtered_at(std::span<const double> bandwidth) const {
    std::vector<double> filter(weights_.size(), 1.0);
    multiply_separable(filter, half_shape(lattice_), smoother_->filter(bandwidth, lattice_));
    return filtered(std::move(filter));
  }

  /// The squared norm of the estimate's standard deviation.
  [[nodiscard]] double squared_error(std::span<const double> bandwidth) const {
    std::vector<double> errors = node_values(smoother_->variance(bandwidth, lattice_.shape).patch);
    for (double& error : errors) error = std::sqrt(std::max(error, 0.0));
    return squared_distance(errors, zeros_);
  }

  [[nodiscard]] double squared_distance(const std::vector<double>& a,
                                        const std::vector<double>& b) const {
    const double cell = lattice_.cell_volume() / copies_of(smoother_->layout());
    const double norm = lp_distance(a, b, p_) * std::pow(cell, 1.0 / p_);
    return norm * norm;
  }

  [[nodiscard]] FilterSums moments(const Filtered& a, const Filtered* b = nullptr) const {
    return filter_moments(a.filter.data(), b == nullptr ? zeros_.data() : b->filter.data(),
                          gain_.data(), weights_.data(), weights_.size());
  }

 private:
  const Smoother* smoother_;
  Lattice lattice_;
  double p_;
  std::vector<double> gain_, weights_, zeros_;
};

}  // namespace

Selection select_in_l2(const Smoother& smoother, const Target& target, const Candidates& candidates,
                       Family family, const ParsevalConstants& constants) {
  const double share = 1.0 / copies_of(smoother.layout());
  std::vector<double> power(smoother.signal().size());
  std::ranges::transform(smoother.signal(), power.begin(),
                         [&](Complex entry) { return share * std::norm(entry); });
  const std::vector<double> gain = smoother.gain();
  // A transform that falls as a power never ends, so every level would span the whole spectrum.
  Filter filter(target.kernel);
  if (gain.empty() && std::isfinite(target.kernel.decay())) {
    filter.cutoff = target.kernel.cutoff(tuning::least_unamplified_filter);
  }
  return select_by_parseval(
      {smoother.layout().lattice, power, gain, smoother.size(), smoother.roughness()}, filter,
      candidates, family, constants);
}

Selection select_in_lp(const Smoother& smoother, const Candidates& candidates, Family family,
                       double p, const tuning::RuleConstants& constants) {
  const LpNorms norms(smoother, p);
  const double tempered = 2.0 * std::pow(0.5 * std::min(p, tuning::largest_p), constants.tempering);
  const double factor = normal_norm(p > 2.0 ? tempered : p);
  const std::size_t count = candidates.size();
  std::vector<LpNorms::Filtered> estimates(count);
  std::vector<double> errors(count);
  std::vector<double> variances(count);
  std::vector<double> fourths(count);
  parallel_for(count, 4, [&](std::size_t begin, std::size_t end, int /*thread*/) {
    for (std::size_t h = begin; h < end; ++h) {
      estimates[h] = norms.filtered_at(candidates.bandwidth(h));
      errors[h] = factor * factor * norms.squared_error(candidates.bandwidth(h));
      const FilterSums own = norms.moments(estimates[h]);
      variances[h] = own.v;
      fourths[h] = own.q;
    }
  });

  const std::vector<double> levels = fineness(std::move(fourths));
  const PairThreshold threshold(constants.global, smoother.layout().lattice, smoother.roughness(),
                                1.0);
  const auto excess = [&](const LpNorms::Filtered& auxiliary, std::size_t h, std::size_t eta) {
    if (!(variances[eta] > 0.0)) return 0.0;
    const FilterSums pair = norms.moments(auxiliary, &estimates[eta]);
    return norms.squared_distance(auxiliary.values, estimates[eta].values) -
           errors[eta] / variances[eta] *
               threshold(pair.v, pair.q, threshold.level(levels[h], levels[eta]));
  };

  // Each auxiliary estimate serves many pairs. With joins the table is indexed by the join.
  std::vector<double> table(count * count);
  parallel_for(count, 1, [&](std::size_t h, std::size_t /*end*/, int /*thread*/) {
    for (std::size_t eta = 0; eta <= h; ++eta) {
      if (family == Family::join) {
        if (eta != h && candidates.join(h, eta) == h)
          table[h * count + eta] = excess(estimates[h], h, eta);
        continue;
      }
      std::vector<double> filter = estimates[h].filter;
      std::ranges::transform(filter, estimates[eta].filter, filter.begin(), std::multiplies{});
      const LpNorms::Filtered both = norms.filtered(std::move(filter));
      table[h * count + eta] = excess(both, h, eta);
      table[eta * count + h] = excess(both, eta, h);
    }
  });
  for (double& error : errors) error *= constants.global.penalty;
  const auto lookup = [&](std::size_t h, std::size_t eta) {
    return table[(family == Family::join ? candidates.join(h, eta) : h) * count + eta];
  };
  return select_pairwise(lookup, std::move(errors), candidates.table());
}

}  // namespace lepski::inline rules
