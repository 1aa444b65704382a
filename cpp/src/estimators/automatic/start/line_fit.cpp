#include "estimators/automatic/start/line_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/random.hpp"
#include "estimators/automatic/constants.hpp"

namespace lepski::inline automatic {
namespace {

using enum PearsonComponent::Parameter;

/// Calls visit(curve, parameter, place) for each free parameter in order.
template <typename Mixture, typename Visit>
void for_each_free(Mixture& mixture, Visit visit) {
  std::size_t place = 0;
  for (auto& curve : mixture) {
    for (std::size_t p = 0; p < curve.values.size(); ++p) {
      if (curve.free[p]) visit(curve, p, place++);
    }
  }
}

/// The sum of squared differences of neighbours.
double roughness_of(std::span<const double> masses) {
  const std::size_t last = masses.size() - 1;
  return 2.0 * (dot(masses, masses) - dot(masses.first(last), masses.last(last))) -
         masses[0] * masses[0] - masses[last] * masses[last];
}

/// Half its gradient.
std::vector<double> roughness_slopes(std::span<const double> masses) {
  const std::size_t last = masses.size() - 1;
  std::vector<double> slopes(masses.size());
  for (std::size_t i = 1; i < last; ++i)
    slopes[i] = 2.0 * masses[i] - masses[i - 1] - masses[i + 1];
  slopes[0] = masses[0] - masses[1];
  slopes[last] = masses[last] - masses[last - 1];
  return slopes;
}

}  // namespace

/// A normal prior on the free parameters.
struct LineFitter::Prior {
  std::vector<double> centre;
  Matrix precision;

  /// precision (parameters - centre), and the log-density up to its constant.
  [[nodiscard]] std::pair<std::vector<double>, double> pull(const PearsonMixture& mixture) const {
    std::vector<double> offset(centre.size());
    for_each_free(mixture, [&](const PearsonComponent& curve, std::size_t p, std::size_t place) {
      offset[place] = curve.values[p] - centre[place];
    });
    std::vector<double> force(centre.size());
    for (std::size_t p = 0; p < force.size(); ++p) {
      for (std::size_t q = 0; q < force.size(); ++q) force[p] += precision(p, q) * offset[q];
    }
    const double energy = std::inner_product(force.begin(), force.end(), offset.begin(), 0.0);
    return {std::move(force), -0.5 * energy};
  }
};

struct LineFitter::Point {
  LineModel model;
  PearsonMasses curves;
};

LineFitter::LineFitter(const Sample& part, const BinnedGrid& grid,
                       const tuning::Refinement& constants)
    : grid_(&grid),
      constants_(&constants),
      likelihood_(part, grid),
      attainable_(likelihood_.attainable()) {
  // The quartiles' spread stands in for the deviation where tails are heavy.
  double mean = 0.0, square = 0.0, below = 0.0, quartiles = 0.0;
  for (std::size_t i = 0; i < grid.counts.size(); ++i) {
    const auto place = static_cast<double>(i);
    mean += grid.counts[i] * place;
    square += grid.counts[i] * place * place;
    const double next = below + grid.counts[i];
    quartiles += std::clamp((0.75 - below) / std::max(next - below, 1e-300), 0.0, 1.0) -
                 std::clamp((0.25 - below) / std::max(next - below, 1e-300), 0.0, 1.0);
    below = next;
  }
  const double deviation =
      std::max(1.0, std::min(std::sqrt(std::max(square - mean * mean, 0.0)), 1.5 * quartiles));
  const Support& support = grid.support[0];
  const double least =
      std::max(0.75, tuning::least_width_in_steps * grid.frame.resolution[0] / grid.cell[0]);
  line_ = {.first = (static_cast<double>(support.begin) - mean) / deviation,
           .step = 1.0 / deviation,
           .count = support.end - support.begin,
           .least_width = least / deviation};

  // A frequency of 3 is about that of two modes side by side.
  const double turns =
      3.0 / deviation * static_cast<double>(grid.counts.size()) / (2.0 * std::numbers::pi);

  if (grid.noisy()) {
    const Spectrum& transfer = grid.observed.transfer;
    hidden_ =
        1.0 -
        std::abs(
            transfer[std::min(static_cast<std::size_t>(std::lround(turns)), transfer.size() - 1)]);
  }
  // The binned grid's blur has rounded any cusp, and under noise the rows cannot show that there is
  // one.
  line_.least_rounding = 0.5 * line_.step + tuning::hidden_rounding * hidden_;
}

LineFitter::Prior LineFitter::prior_of(const PearsonMixture& mixture) const {
  const tuning::Refinement& constants = *constants_;
  const auto curves = static_cast<double>(mixture.size());
  const std::array<double, 7> deviations{
      constants.weight_prior, tuning::mode_prior, constants.width_prior, constants.skew_prior,
      constants.tail_prior,   tuning::mode_prior, tuning::mode_prior};
  const double usual_width = mixture.size() == 1
                                 ? tuning::usual_single_width
                                 : tuning::usual_paired_width * std::sqrt(2.0 / curves);
  Prior prior;
  std::vector<double> precisions;
  std::vector<std::size_t> widths;
  for_each_free(mixture, [&](const PearsonComponent& curve, std::size_t p, std::size_t place) {
    double deviation = deviations[p];
    // A very wide curve is an exponential between boundaries, and its slope is mode / width^2.
    if (p == mode)
      deviation *=
          std::max(1.0, curve.free[log_width] ? 1.0 : std::exp(2.0 * curve.values[log_width]));
    if (p == tail && curve.peaked) deviation = tuning::rounding_prior;
    if (p == log_width && curve.cuts() == 0) widths.push_back(place);
    if (p == log_width && curve.cuts() > 0) deviation = tuning::cut_width_prior;
    if (p == mode && curve.cuts() > 0) deviation = tuning::cut_mode_prior;
    prior.centre.push_back(
        p == log_width ? std::log(usual_width) + tuning::cut_log_widening * curve.cuts() : 0.0);
    precisions.push_back(1.0 / (deviation * deviation));
  });
  prior.precision = Matrix(precisions.size());
  for (std::size_t p = 0; p < precisions.size(); ++p) prior.precision(p, p) = precisions[p];
  // The log-widths share a common part, so curves of like width support each other.
  const double own = constants.width_prior * constants.width_prior;
  const double common = tuning::common_width_variance;
  for (const std::size_t p : widths) {
    for (const std::size_t q : widths) {
      prior.precision(p, q) -= common / (own * (own + static_cast<double>(widths.size()) * common));
    }
  }
  return prior;
}

LineFitter::Point LineFitter::evaluate(PearsonMixture mixture, const Prior& prior) const {
  Point point{.model = {}, .curves = PearsonMasses(mixture, line_)};
  LineModel& model = point.model;
  model.masses.resize(grid_->counts.size());
  std::ranges::copy(point.curves.total(), &model.masses[grid_->support[0].begin]);
  model.expected = likelihood_.expected(model.masses);
  model.log_posterior = likelihood_.of(model.expected) + prior.pull(mixture).second;

  model.log_posterior -=
      constants_->smoothness * std::log(roughness_of(point.curves.total()) + flat_roughness());
  model.mixture = std::move(mixture);
  return point;
}

Matrix LineFitter::curvature(const Point& point, const Prior& prior, std::vector<double>& gradient,
                             std::span<const PearsonMixture> rivals) const {
  const std::size_t count = likelihood_.counts().size();
  const std::size_t own = prior.centre.size(), parameters = own + rivals.size();
  // The residuals ride along as one more row, so the same products give the gradient.
  std::vector<double> rows((parameters + 1) * count);
  point.curves.derivatives(point.model.mixture, &rows[grid_->support[0].begin], count);
  for (std::size_t k = 0; k < rivals.size(); ++k) {
    std::ranges::transform(PearsonMasses(rivals[k], line_).total(), point.curves.total(),
                           &rows[(own + k) * count + grid_->support[0].begin], std::minus{});
  }
  const std::vector<double> bends = roughness_slopes(point.curves.total());
  const double roughness = roughness_of(point.curves.total()) + flat_roughness();
  gradient = prior.pull(point.model.mixture).first;
  gradient.resize(parameters);
  for (std::size_t p = 0; p < own; ++p) {
    gradient[p] += 2.0 * constants_->smoothness / roughness *
                   dot(bends, {&rows[p * count + grid_->support[0].begin], bends.size()});
  }
  for (std::size_t p = 0; p < parameters && grid_->noisy(); ++p) {
    std::ranges::copy(likelihood_.expected({&rows[p * count], grid_->counts.size()}),
                      &rows[p * count]);
  }
  std::vector<double> weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double expected = std::max(point.model.expected[i], 0.0);
    weights[i] = likelihood_.size() / (expected + likelihood_.background());
    rows[parameters * count + i] = likelihood_.counts()[i] - expected;
  }
  Matrix products(parameters + 1);
  add_weighted_products(rows.data(), weights, products);
  Matrix result(parameters);
  for (std::size_t p = 0; p < parameters; ++p) {
    gradient[p] = products(parameters, p) - gradient[p];
    for (std::size_t q = 0; q <= p; ++q)
      result(p, q) = products(p, q) + (p < own ? prior.precision(p, q) : 0.0);
  }
  return result;
}

std::vector<double> LineFitter::gains_towards(const LineModel& model,
                                              std::span<const PearsonMixture> rivals) const {
  const Prior prior = prior_of(model.mixture);
  const std::size_t own = prior.centre.size();
  std::vector<double> gradient;
  Matrix all = curvature(evaluate(model.mixture, prior), prior, gradient, rivals);
  Matrix information(own);
  for (std::size_t p = 0; p < own; ++p) std::copy_n(&all(p, 0), own, &information(p, 0));
  std::vector<double> gains(rivals.size());
  const auto factor = cholesky(information);
  if (!factor) return gains;
  const std::span<double> whitened(gradient.data(), own);
  solve_lower(*factor, whitened);
  for (std::size_t k = 0; k < rivals.size(); ++k) {
    const std::span<double> shared(&all(own + k, 0), own);
    solve_lower(*factor, shared);
    const double slope = gradient[own + k] - dot(shared, whitened);
    const double bend = all(own + k, own + k) - dot(shared, shared);
    const double step = bend > 0.0 ? std::clamp(slope / bend, 0.0, 1.0) : 0.0;
    gains[k] = step * (slope - 0.5 * step * bend);
  }
  return gains;
}

double LineFitter::cost_of(const PearsonMixture& mixture) const {
  const auto curves = static_cast<double>(mixture.size());
  const double hidden_cost = constants_->hidden_curve_cost * hidden_;
  // Each order of the curves is another peak of the posterior.
  const double small_sample_cost = constants_->small_sample_cost / likelihood_.size();
  double cost = (constants_->curve_cost + hidden_cost + small_sample_cost) * curves -
                std::lgamma(curves + 1.0);
  for (const PearsonComponent& curve : mixture) {
    cost += constants_->shape_cost * (int{curve.free[skew]} + int{curve.free[tail]});
    cost += constants_->hidden_cut_cost * hidden_ * curve.cuts();
    if (curve.peaked) cost += constants_->peak_cost + hidden_cost;
  }
  return cost;
}

double LineFitter::climb(Point& point, const Prior& prior, const Matrix& information,
                         const std::vector<double>& gradient, double& damping) const {
  constexpr int most_attempts = 8;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    Matrix damped = information;
    for (std::size_t p = 0; p < damped.size; ++p)
      damped(p, p) += damping * std::sqrt(information(p, p) * prior.precision(p, p));
    const auto factor = cholesky(damped);
    if (!factor) break;
    std::vector<double> step = gradient;
    solve_cholesky(*factor, step);
    // No parameter moves by more than its prior's deviation at once.
    double longest = 1.0;
    for (std::size_t p = 0; p < step.size(); ++p)
      longest = std::max(longest, std::abs(step[p]) * std::sqrt(prior.precision(p, p)));
    PearsonMixture moved = point.model.mixture;
    for_each_free(moved, [&](PearsonComponent& curve, std::size_t p, std::size_t place) {
      curve.values[p] += step[place] / longest;
      if (p == tail && moved.size() > 1)
        curve.values[p] = std::max(curve.values[p], tuning::lightest_tail);
    });
    Point trial = evaluate(std::move(moved), prior);
    const double gain = trial.model.log_posterior - point.model.log_posterior;
    if (gain > 0.0) {
      point = std::move(trial);
      damping = damping < 0.02 ? 0.0 : damping / 3.0;
      return gain;
    }
    damping = std::max(5.0 * damping, 0.1);
  }
  return 0.0;
}

void LineFitter::blur_cuts(LineModel& model, const Matrix& factor) const {
  if (!model.has_cuts()) return;
  PearsonMixture blurred = model.mixture;
  double widest = 0.0;
  for_each_free(blurred, [&](PearsonComponent& curve, std::size_t p, std::size_t place) {
    if (p < lower_cut) return;
    std::vector<double> unit(factor.size);
    unit[place] = 1.0;
    solve_lower(factor, unit);
    curve.cut_blurs[p - lower_cut] = tuning::cut_blur * std::sqrt(dot(unit, unit));
    widest = std::max(widest, curve.cut_blurs[p - lower_cut]);
  });
  // Cuts that can stand in for each other have huge errors one by one, and blurring by those would
  // put mass where the rows forbid it.
  const double least = likelihood_.of(model.expected) - tuning::cut_blur_loss;
  std::vector<double> masses = model.masses;
  while (widest > 0.1 * line_.step) {
    for (PearsonComponent& curve : blurred) {
      for (double& blur : curve.cut_blurs) blur = std::min(blur, widest);
    }
    std::ranges::copy(PearsonMasses(blurred, line_).total(), &masses[grid_->support[0].begin]);
    widest /= 2.0;
    if (likelihood_.of(likelihood_.expected(masses)) < least) continue;
    model.masses = std::move(masses);
    return;
  }
}

LineModel LineFitter::fit(PearsonMixture mixture, double evidence_to_beat) const {
  constexpr int most_steps = 30;
  const bool single = mixture.size() == 1;
  if (single) mixture.front().free[log_weight] = false;
  const Prior prior = prior_of(mixture);
  const double fixed_cost = cost_of(mixture) - 0.5 * log_determinant(*cholesky(prior.precision));
  Point point = evaluate(std::move(mixture), prior);
  double cost = std::numeric_limits<double>::max();
  double gain = std::numeric_limits<double>::infinity();
  double damping = 0.0;
  std::vector<double> gradient;
  std::optional<Matrix> factor;
  for (int steps = 0; steps < most_steps && gain > 0.0; ++steps) {
    const Matrix information = curvature(point, prior, gradient);
    factor = cholesky(information);
    if (!factor) break;
    cost = fixed_cost + 0.5 * log_determinant(*factor);
    std::vector<double> whitened = gradient;
    solve_lower(*factor, whitened);
    const double posterior = point.model.log_posterior;
    // A mixture that is far from fitting is only a step to a larger one, and needs no polish.
    const double tolerance =
        tuning::scoring_tolerance +
        tuning::misfit_tolerance * std::max(attainable_ - posterior - 20.0, 0.0);
    if (0.5 * dot(whitened, whitened) < tolerance || gain < 0.5 * tolerance) break;
    if (steps >= 4 && posterior - cost + 8.0 * gain < evidence_to_beat) break;
    gain = climb(point, prior, information, gradient, damping);
  }
  point.model.parameters = static_cast<double>(prior.centre.size() - (single ? 0 : 1));
  point.model.log_evidence = point.model.log_posterior - cost;
  if (factor) blur_cuts(point.model, *factor);
  return std::move(point.model);
}

}  // namespace lepski::inline automatic
