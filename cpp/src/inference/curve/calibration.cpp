#include "inference/curve/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "base/products.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "inference/curve/smoothness_average.hpp"
#include "lepski/bounds.hpp"
#include "sample/scan.hpp"

namespace lepski::inline inference {
namespace {

constexpr double least_rows = 10.0;

/// Scoring stops when the fitted means have moved by this much in all, in squared standard errors.
constexpr double settled = 0.25;
constexpr int most_logistic_steps = 25;
constexpr int most_linear_steps = 4;

constexpr double tolerated_loss = 3.0;
constexpr double least_chance = 1e-10;

/// By how much the log-odds may be expected to vary.
constexpr double logit_unit = 2.0;

/// The outcome's own variance is a difference, and is held above these shares of the variance that
/// the noise adds, and of the total.
constexpr double least_share_of_added = 0.25;
constexpr double least_share_of_total = 1e-6;

/// The logarithm of a local variance over the pooled one stays within this. The prior precision of
/// its level and slopes keeps a small sample from inventing a trend.
constexpr double widest_log_ratio = 3.0;
constexpr double ratio_precision = 4.0;

/// Wiggles finer than the noise leave E[y | Z] alone, but would show in Var(y | Z). So a model
/// loses this much log-evidence for each share of that variance which its unseen wiggles would take
/// up. Calibrated on benchmarks/regress.py with seed 1: against 0, it cuts the error by a third and
/// halves the band. At 150 the error is the same, and the band covers under 90%.
constexpr double hidden_cost = 20.0;

/// The cosines in which the covariates' law may be wrong. On the same cases, against none, they cut
/// the error by 8%. Twice as many gain nothing.
constexpr std::size_t tilts_per_axis = 6;

/// Features are held by term and then by stratum.
using Features = std::vector<double>;

LEPSKI_CLONES void add_multiple(double weight, const double* values, double* sums,
                                std::size_t count) {
#pragma omp simd
  for (std::size_t k = 0; k < count; ++k) sums[k] += weight * values[k];
}

NormalEquations equations_of(const Features& features, std::span<const double> weights,
                             std::span<const double> targets) {
  const std::size_t terms = features.size() / weights.size();
  NormalEquations equations{Matrix(terms), {}};
  add_weighted_products(features.data(), weights, equations.information);
  std::vector<double> weighted(weights.size());
  std::ranges::transform(weights, targets, weighted.begin(), std::multiplies());
  for (std::size_t k = 0; k < terms; ++k)
    equations.score.push_back(
        dot(std::span(features).subspan(k * weights.size(), weights.size()), weighted));
  return equations;
}

/// Integrates out the last terms, which have the prior precision `prior` about zero.
NormalEquations without_last(NormalEquations all, const Matrix& prior) {
  const std::size_t kept = all.score.size() - prior.size;
  for (std::size_t p = 0; p < prior.size; ++p) {
    for (std::size_t q = 0; q <= p; ++q) all.information(kept + p, kept + q) += prior(p, q);
  }
  for (std::size_t last = all.score.size(); last-- > kept;) {
    for (std::size_t p = 0; p < last; ++p) {
      const double ratio = all.information(last, p) / all.information(last, last);
      all.score[p] -= ratio * all.score[last];
      for (std::size_t q = 0; q <= p; ++q)
        all.information(p, q) -= ratio * all.information(last, q);
    }
  }
  all.score.resize(kept);
  return all;
}

/// Fisher scoring, on outcomes in standard units.
class Calibration {
 public:
  Calibration(const CurveBasis& basis, std::span<const Stratum> strata, double prior_rows)
      : basis_(&basis),
        strata_(strata),
        table_(basis.on_nodes()),
        coefficients_(basis.size()),
        log_ratios_(strata.size()) {
    standardise();
    plain_ = expectations(basis.size(), [](std::size_t, std::size_t) { return 1.0; });
    for (std::size_t k = 0; k < basis.polynomials(); ++k) {
      for (std::size_t s = 0; s < size(); ++s) plain_[k * size() + s] = strata[s].means[k];
    }
    set_tilt_precision(prior_rows);
    set_hidden_variances();
  }

  Curve run() {
    set_means();
    for (int step = 1;; ++step) {
      const std::vector<double> weights = logistic_ ? binomial_weights() : pooled_weights(step > 1);
      NormalEquations equations = linearised(weights);
      for (const double hidden : hidden_)
        equations.doubt_costs.push_back(hidden_cost * hidden * equations.information(0, 0) / rows_);
      const SmoothnessAverage average(*basis_, equations);
      const std::vector<double> before = means_;
      move_to(average.mean());
      double moved = 0.0;
      for (std::size_t s = 0; s < size(); ++s)
        moved += weights[s] * std::pow(means_[s] - before[s], 2);
      if (moved < settled || step == (logistic_ ? most_logistic_steps : most_linear_steps))
        return in_own_units(average.covariance());
    }
  }

 private:
  [[nodiscard]] std::size_t size() const { return strata_.size(); }
  [[nodiscard]] double standard(double y) const { return logistic_ ? y : (y - centre_) / unit_; }

  void standardise() {
    Bounds range{strata_[0].outcomes[0], strata_[0].outcomes[0]};
    for (const Stratum& stratum : strata_) {
      for (const double y : stratum.outcomes) {
        range = {std::min(range.lower, y), std::max(range.upper, y)};
        logistic_ = logistic_ && (y == 0.0 || y == 1.0);
        centre_ += y;
      }
      rows_ += counts_.emplace_back(static_cast<double>(stratum.outcomes.size()));
    }
    if (range.lower == range.upper)
      refuse("y is ", range.lower, " in every row, so it has no curve");
    centre_ /= rows_;
    const double width = range.upper - range.lower;
    if (width < 1.0 / largest_value) refuse("y spans only ", width, ": change its units");
    for (const Stratum& stratum : strata_) {
      for (const double y : stratum.outcomes) unit_ += std::pow((y - centre_) / width, 2);
    }
    unit_ = logistic_ ? logit_unit : width * std::sqrt(unit_ / rows_);
    if (logistic_) centre_ = std::log(centre_ / (1.0 - centre_));
    for (const Stratum& stratum : strata_) {
      double sum = 0.0;
      for (const double y : stratum.outcomes) sum += standard(y);
      outcomes_.push_back(sum / static_cast<double>(stratum.outcomes.size()));
    }
  }

  /// E[factor(stratum, X) b(X) | Z] for each of the first `terms` functions b.
  [[nodiscard]] Features expectations(std::size_t terms, const auto& factor) const {
    Features features(terms * size());
    parallel_for(size(), 256, [&](std::size_t begin, std::size_t end, int) {
      std::vector<double> sums(terms);
      for (std::size_t s = begin; s < end; ++s) {
        std::ranges::fill(sums, 0.0);
        for (const auto [node, mass] : strata_[s].masses)
          add_multiple(mass * factor(s, node), &table_[node * basis_->size()], sums.data(), terms);
        for (std::size_t k = 0; k < terms; ++k) features[k * size() + s] = sums[k];
      }
    });
    return features;
  }

  /// The covariates' law is itself an estimate. Its error is modelled as a factor exp(t . b(x)) in
  /// the first few functions b, of which each row's reading has the score E[b(X) | Z].
  void set_tilt_precision(double prior_rows) {
    const std::size_t terms = basis_->polynomials() + tilts_per_axis * basis_->axes().size();
    Features scores(plain_.begin(), plain_.begin() + static_cast<std::ptrdiff_t>(terms * size()));
    for (std::size_t k = 0; k < terms; ++k) {
      const auto line = std::span(scores).subspan(k * size(), size());
      const double mean = dot(line, counts_) / rows_;
      for (double& score : line) score = (score - mean) * std::sqrt(prior_rows / rows_);
    }
    tilt_precision_ = Matrix(terms, 1.0);
    add_weighted_products(scores.data(), counts_, tilt_precision_);
  }

  /// E Var(b(X) | Z) for each cosine b.
  void set_hidden_variances() {
    std::vector<double> masses(basis_->nodes());
    for (std::size_t s = 0; s < size(); ++s) {
      for (const auto [node, mass] : strata_[s].masses) masses[node] += counts_[s] * mass;
    }
    hidden_.resize(basis_->size());
    for (std::size_t k = basis_->polynomials(); k < hidden_.size(); ++k) {
      double sum = 0.0;
      for (std::size_t node = 0; node < masses.size(); ++node)
        sum += masses[node] * std::pow(table_[node * hidden_.size() + k], 2);
      for (std::size_t s = 0; s < size(); ++s)
        sum -= counts_[s] * std::pow(plain_[k * size() + s], 2);
      hidden_[k] = std::max(sum / rows_, 0.0);
    }
  }

  [[nodiscard]] std::vector<double> combined(const Features& features,
                                             std::span<const double> weights) const {
    std::vector<double> sums(size());
    for (std::size_t k = 0; k < weights.size(); ++k)
      add_multiple(weights[k], &features[k * size()], sums.data(), size());
    return sums;
  }

  void set_means() {
    heights_.clear();
    for (std::size_t start = 0; start < table_.size(); start += basis_->size()) {
      const double sum = dot(std::span(table_).subspan(start, basis_->size()), coefficients_);
      heights_.push_back(logistic_ ? 1.0 / (1.0 + std::exp(-centre_ - unit_ * sum)) : sum);
    }
    lattice_means_ = expectations(1, [&](std::size_t, std::size_t node) { return heights_[node]; });
    means_ = logistic_ ? lattice_means_ : combined(plain_, coefficients_);
  }

  [[nodiscard]] double binomial_log_likelihood() const {
    double sum = 0.0;
    for (std::size_t s = 0; s < size(); ++s) {
      const double chance = std::clamp(means_[s], least_chance, 1.0 - least_chance);
      sum += counts_[s] * std::lerp(std::log(1.0 - chance), std::log(chance), outcomes_[s]);
    }
    return sum;
  }

  /// A step in the log-odds may overshoot. It is halved while the likelihood falls by more than
  /// the prior could ask for.
  void move_to(std::vector<double> target) {
    const double least = logistic_ ? binomial_log_likelihood() - tolerated_loss : 0.0;
    const std::vector<double> start = std::exchange(coefficients_, std::move(target));
    for (set_means(); logistic_ && binomial_log_likelihood() < least; set_means()) {
      for (std::size_t k = 0; k < start.size(); ++k)
        coefficients_[k] = 0.5 * (coefficients_[k] + start[k]);
    }
  }

  [[nodiscard]] std::vector<double> binomial_weights() const {
    std::vector<double> weights;
    weights.reserve(size());
    for (std::size_t s = 0; s < size(); ++s)
      weights.push_back(counts_[s] / std::max(means_[s] * (1.0 - means_[s]), least_chance));
    return weights;
  }

  /// Var(y | Z) is the outcome's own variance plus Var(m(X) | Z), times a smooth local factor.
  std::vector<double> pooled_weights(bool local) {
    std::vector<double> variances = expectations(1, [&](std::size_t s, std::size_t node) {
      return std::pow(heights_[node] - lattice_means_[s], 2);
    });
    std::vector<double> squares(size());
    std::vector<double> fourths(size());
    for (std::size_t s = 0; s < size(); ++s) {
      variances[s] = std::max(variances[s], 0.0);
      for (const double y : strata_[s].outcomes) {
        const double square = std::pow(standard(y) - means_[s], 2);
        squares[s] += square / counts_[s];
        fourths[s] += square * square;
      }
    }
    const double added = dot(variances, counts_) / rows_;
    const double own = std::max(
        {dot(squares, counts_) / (rows_ - static_cast<double>(basis_->plane_terms())) - added,
         least_share_of_added * added, least_share_of_total});
    for (double& variance : variances) variance += own;
    if (local) update_log_ratios(variances, squares, fourths);
    std::vector<double> weights;
    weights.reserve(size());
    for (std::size_t s = 0; s < size(); ++s)
      weights.push_back(counts_[s] / (variances[s] * std::exp(log_ratios_[s])));
    return weights;
  }

  /// One step of a gamma regression of the squared residuals, with a log link.
  void update_log_ratios(std::span<const double> variances, std::span<const double> squares,
                         std::span<const double> fourths) {
    std::vector<double> targets;
    double dispersion = -1.0;
    for (std::size_t s = 0; s < size(); ++s) {
      const double expected = variances[s] * std::exp(log_ratios_[s]);
      targets.push_back(log_ratios_[s] + squares[s] / expected - 1.0);
      dispersion += fourths[s] / (expected * expected * rows_);
    }
    // That of normal residuals is 2.
    std::vector<double> weights = counts_;
    for (double& weight : weights) weight /= std::max(dispersion, 2.0);
    NormalEquations equations = equations_of(plain_, weights, targets);
    for (std::size_t k = 0; k < basis_->plane_terms(); ++k)
      equations.information(k, k) += ratio_precision;
    log_ratios_ = combined(plain_, SmoothnessAverage(*basis_, equations).mean());
    for (double& ratio : log_ratios_)
      ratio = std::clamp(ratio, -widest_log_ratio, widest_log_ratio);
  }

  /// A tilt t of the covariates' law moves a row's mean by t . Cov(m(X), b(X) | Z).
  [[nodiscard]] NormalEquations linearised(std::span<const double> weights) const {
    const auto slope = [&](std::size_t, std::size_t node) {
      return unit_ * heights_[node] * (1.0 - heights_[node]);
    };
    Features features = logistic_ ? expectations(basis_->size(), slope) : plain_;
    std::vector<double> targets = combined(features, coefficients_);
    for (std::size_t s = 0; s < size(); ++s) targets[s] += outcomes_[s] - means_[s];
    const Features tilts = expectations(tilt_precision_.size, [&](std::size_t s, std::size_t node) {
      return heights_[node] - lattice_means_[s];
    });
    features.insert(features.end(), tilts.begin(), tilts.end());
    return without_last(equations_of(features, weights, targets), tilt_precision_);
  }

  [[nodiscard]] Curve in_own_units(Matrix covariance) const {
    Curve curve{basis_->axes(), logistic_, coefficients_, std::move(covariance)};
    for (double& coefficient : curve.coefficients) coefficient *= unit_;
    for (double& entry : curve.covariance.values) entry *= unit_ * unit_;
    curve.coefficients[0] += centre_;
    return curve;
  }

  const CurveBasis* basis_;
  std::span<const Stratum> strata_;
  std::vector<double> table_;
  bool logistic_ = true;
  double rows_ = 0.0, centre_ = 0.0, unit_ = 0.0;
  std::vector<double> counts_, outcomes_;  ///< Each stratum's rows, and their mean outcome.
  Features plain_;                         ///< E[b(X) | Z].
  Matrix tilt_precision_;
  std::vector<double> coefficients_;
  std::vector<double> heights_;  ///< The curve at the nodes.
  /// E[m(X) | Z], and the same with X held within the lattice.
  std::vector<double> means_, lattice_means_;
  std::vector<double> log_ratios_, hidden_;
};

}  // namespace

Curve calibrated_curve(const CurveBasis& basis, std::span<const Stratum> strata,
                       double prior_rows) {
  double rows = 0.0;
  for (const Stratum& stratum : strata) rows += static_cast<double>(stratum.outcomes.size());
  if (rows < least_rows)
    refuse("regress needs at least ", least_rows, " rows with both x and y; got ", rows);
  return Calibration(basis, strata, prior_rows).run();
}

}  // namespace lepski::inline inference
