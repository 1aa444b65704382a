#include "lepski/regress.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "api/posterior_state.hpp"
#include "api/state.hpp"
#include "base/messages.hpp"
#include "base/products.hpp"
#include "base/threads.hpp"
#include "field/normal_axis.hpp"
#include "inference/curve/calibration.hpp"
#include "lepski/fit.hpp"
#include "sample/scan.hpp"

namespace lepski {
namespace {

void check_covariates(std::size_t dimension) {
  if (dimension == 0 || dimension > max_covariates)
    refuse("regress takes one or two covariates; got ", dimension);
}

/// Calls visit(i, the basis at point i) for every point.
void at_points(const Curve& curve, std::span<const double> points, const auto& visit) {
  const std::size_t dimension = curve.axes.size();
  const CurveBasis basis(curve.axes);
  parallel_for(points.size() / dimension, 256, [&](std::size_t begin, std::size_t end, int) {
    std::vector<double> values(basis.size());
    for (std::size_t i = begin; i < end; ++i) {
      basis.evaluate(points.subspan(i * dimension, dimension), values);
      visit(i, values);
    }
  });
}

std::size_t checked_count(const Curve& curve, std::span<const double> points) {
  const std::size_t dimension = curve.axes.size();
  check_covariates(dimension);
  const std::size_t terms = CurveBasis(curve.axes).size();
  if (curve.coefficients.size() != terms || curve.covariance.values.size() != terms * terms)
    refuse("the curve is damaged, or from another release: it needs ", terms, " coefficients");
  if (points.size() % dimension != 0)
    refuse("points must have ", dimension, " values each; got ", points.size(), " values in all");
  return points.size() / dimension;
}

double mean_of(const Curve& curve, double sum) {
  return curve.logistic ? 1.0 / (1.0 + std::exp(-sum)) : sum;
}

}  // namespace

std::vector<double> Curve::predict(std::span<const double> points) const {
  std::vector<double> means(checked_count(*this, points));
  at_points(*this, points, [&](std::size_t i, std::span<const double> values) {
    means[i] = mean_of(*this, dot(values, coefficients));
  });
  return means;
}

Intervals Curve::confidence_interval(std::span<const double> points, double level) const {
  check_level(level);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double score = normal_quantile(0.5 + 0.5 * level, -infinity, infinity);
  const std::vector<double> blank(checked_count(*this, points));
  Intervals ends{blank, blank};
  at_points(*this, points, [&](std::size_t i, std::span<const double> values) {
    double variance = 0.0;
    for (std::size_t k = 0; k < values.size(); ++k)
      variance +=
          values[k] *
          dot(std::span(covariance.values).subspan(k * values.size(), values.size()), values);
    const double half = score * std::sqrt(std::max(variance, 0.0));
    const double sum = dot(values, coefficients);
    ends.lower[i] = mean_of(*this, sum - half);
    ends.upper[i] = mean_of(*this, sum + half);
  });
  return ends;
}

Curve regress(const Rows& x, std::span<const double> y, const Noise& noise) {
  check_covariates(x.dimension);
  if (!x.weights.empty() || !x.counts.empty()) refuse("regress takes no weights or counts");
  std::vector<double> rows(x.count * x.dimension);
  copy_rows(x, rows.data());
  return regress(Posterior(fit(x, noise), rows, noise), y);
}

Curve regress(const Posterior& x, std::span<const double> y) {
  const Density& prior = x.prior();
  check_covariates(prior.dimension());
  if (y.size() != x.size()) refuse("y has ", y.size(), " values, but x has ", x.size(), " rows");
  const auto bad =
      std::ranges::find_if(y, [](double value) { return std::abs(value) > largest_value; });
  if (bad != y.end()) refuse("y has ", *bad, " in row ", bad - y.begin());
  if (std::ranges::any_of(prior.options().bounds, &Bounds::periodic))
    refuse("regress takes no periodic covariate");
  std::vector<CurveAxis> axes;
  for (std::size_t j = 0; j < prior.dimension(); ++j) {
    axes.push_back(axis_for(prior.marginal({&j, 1}).ppf(axis_levels)));
    if (!(axes.back().scale > 0.0))
      refuse("nearly all true values of ", column_name(prior.options().names, j),
             " are alike, so y has no curve along it");
  }
  const CurveBasis basis(std::move(axes));
  const auto prior_rows = static_cast<double>(prior.rows() > 0 ? prior.rows() : x.size());
  return calibrated_curve(basis, strata_of(x.state().readings, *x.state().laws, y, basis),
                          prior_rows);
}

}  // namespace lepski
