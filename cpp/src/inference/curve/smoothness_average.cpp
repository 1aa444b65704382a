#include "inference/curve/smoothness_average.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/threads.hpp"

namespace lepski::inline inference {
namespace {

/// The prior standard deviation of the plane's terms, which is as good as flat.
constexpr double plane_deviation = 10.0;

/// The amplitudes double from this one.
constexpr double least_amplitude = 0.03;
constexpr int amplitudes = 9;

/// Models this far below the best in log-evidence are dropped.
constexpr double hopeless = 7.0;

/// A term is left out if its prior variance, over the sampling variance of the constant,, is below
/// this.
constexpr double negligible = 1e-2;

/// The frequency up to which a spectrum is flat, by the number of covariates. Zero is a straight
/// line along that axis.
std::vector<double> corners(std::size_t dimension) {
  if (dimension == 1) return {1.0, 1.5, 2.2, 3.3, 5.0, 7.5, 11.0, 17.0};
  return {0.0, 1.2, 2.4, 4.8};
}

/// The prior variances of all terms past the plane: for a quadratic, and for each corner on each
/// axis, both families, and with and without an interaction. Those of the cosines add up to 1.
std::vector<std::vector<double>> spectra(const CurveBasis& basis) {
  const std::size_t dimension = basis.axes().size();
  const std::size_t quadratics = basis.polynomials() - basis.plane_terms();
  std::vector<std::vector<double>> all{std::vector(quadratics, 1.0)};
  all[0].resize(basis.size() - basis.plane_terms());
  const auto add = [&](std::array<double, 2> corner, bool rough, bool additive) {
    std::vector<double>& spectrum = all.emplace_back();
    for (const auto& [first, second] : basis.frequencies()) {
      const double square =
          (first > 0 ? std::pow(static_cast<double>(first) / corner[0], 2) : 0.0) +
          (second > 0 ? std::pow(static_cast<double>(second) / corner[1], 2) : 0.0);
      const bool mixed = first > 0 && second > 0;
      // Matern's spectrum is that of order 3/2.
      const double power = additive ? -2.0 : -2.5;
      const double value = rough ? std::pow(1.0 + square / 3.0, power) : std::exp(-0.5 * square);
      spectrum.push_back(!mixed ? value : (additive ? 0.0 : 2.0 * value));
    }
    const double total = std::reduce(spectrum.begin(), spectrum.end());
    for (double& value : spectrum) value /= total;
    std::vector<double> squares{corner[0] > 0.0 ? 1.0 : 0.0, corner[1] > 0.0 ? 1.0 : 0.0,
                                additive ? 0.0 : 1.0};
    squares.resize(quadratics);
    spectrum.insert(spectrum.begin(), squares.begin(), squares.end());
  };
  for (const double first : corners(dimension)) {
    for (const double second : dimension == 1 ? std::vector{0.0} : corners(dimension)) {
      for (const bool rough : {false, true}) {
        if (first + second > 0.0) add({first, second}, rough, true);
        if (first * second > 0.0) add({first, second}, rough, false);
      }
    }
  }
  return all;
}

}  // namespace

SmoothnessAverage::SmoothnessAverage(const CurveBasis& basis, const NormalEquations& equations)
    : equations_(&equations), best_(-std::numeric_limits<double>::infinity()), mean_(basis.size()) {
  const std::vector<std::vector<double>> all = spectra(basis);
  // The plane has half of the prior probability.
  add(all.front(), 0.0, std::log(static_cast<double>(all.size() * amplitudes)));
  for (const std::vector<double>& spectrum : all) {
    check_interrupt();
    double last = -std::numeric_limits<double>::infinity();
    for (int step = 0; step < amplitudes; ++step) {
      const double found = add(spectrum, std::ldexp(least_amplitude, step), 0.0);
      if (found < last - 1.0 && found < best_ - hopeless) break;
      last = found;
    }
  }
  double total = 0.0;
  for (Model& model : models_) total += model.weight = std::exp(model.log_evidence - best_);
  for (Model& model : models_) {
    model.weight /= total;
    for (std::size_t k = 0; k < mean_.size(); ++k) mean_[k] += model.weight * model.mean[k];
  }
}

double SmoothnessAverage::add(std::span<const double> spectrum, double amplitude,
                              double log_prior) {
  const auto& [information, score, doubt_costs] = *equations_;
  const std::size_t plane = score.size() - spectrum.size();
  Model model;
  for (std::size_t k = 0; k < score.size(); ++k) {
    const double deviation =
        k < plane ? plane_deviation : amplitude * std::sqrt(spectrum[k - plane]);
    if (k >= plane && deviation * deviation * information(0, 0) < negligible) continue;
    model.terms.push_back(k);
    model.deviations.push_back(deviation);
  }
  const std::size_t size = model.terms.size();
  model.factor = Matrix(size, 1.0);
  std::vector<double> solution(size);
  for (std::size_t p = 0; p < size; ++p) {
    solution[p] = model.deviations[p] * score[model.terms[p]];
    for (std::size_t q = 0; q <= p; ++q) {
      model.factor(p, q) +=
          model.deviations[p] * model.deviations[q] * information(model.terms[p], model.terms[q]);
    }
  }
  factorise_with_floor(model.factor, std::vector(size, 1.0));
  solve_cholesky(model.factor, solution);
  model.mean.resize(score.size());
  model.log_evidence = log_prior - 0.5 * log_determinant(model.factor);
  for (std::size_t p = 0; p < size; ++p) {
    model.mean[model.terms[p]] = model.deviations[p] * solution[p];
    model.log_evidence += 0.5 * model.mean[model.terms[p]] * score[model.terms[p]];
    if (!doubt_costs.empty())
      model.log_evidence -=
          doubt_costs[model.terms[p]] * std::pow(model.deviations[p] / model.factor(p, p), 2);
  }
  const double log_evidence = model.log_evidence;
  best_ = std::max(best_, log_evidence);
  models_.push_back(std::move(model));
  std::erase_if(models_, [&](const Model& each) { return each.log_evidence < best_ - hopeless; });
  return log_evidence;
}

Matrix SmoothnessAverage::covariance() const {
  Matrix sum(mean_.size());
  for (const auto& [terms, deviations, factor, mean, log_evidence, weight] : models_) {
    check_interrupt();
    for (std::size_t p = 0; p < terms.size(); ++p) {
      std::vector<double> column(terms.size());
      column[p] = weight * deviations[p];
      solve_cholesky(factor, column);
      for (std::size_t q = 0; q < terms.size(); ++q)
        sum(terms[p], terms[q]) += deviations[q] * column[q];
    }
    for (std::size_t p = 0; p < sum.size; ++p) {
      for (std::size_t q = 0; q < sum.size; ++q)
        sum(p, q) += weight * (mean[p] - mean_[p]) * (mean[q] - mean_[q]);
    }
  }
  return sum;
}

}  // namespace lepski::inline inference
