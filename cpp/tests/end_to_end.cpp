// Every rule from rows to answers, through the public interface, against the law that drew the
// rows. This is how the sanitizers see the estimators whole. The bounds allow for small samples'
// sampling error and bias; benchmarks/accuracy holds the fine measures.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <lepski/lepski.hpp>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace {

using lepski::Density;
using lepski::Noise;
using lepski::Options;
using lepski::Rows;
using lepski::Rule;
using Values = std::vector<double>;

constexpr double pi = std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::array<std::size_t, 4> dimensions{1, 2, 3, 5};
constexpr std::array<std::size_t, 1> first_axis{0};
/// So high that none of these hundreds of intervals misses by chance.
constexpr double level = 0.9999;

/// The standard distributions draw differently in each standard library.
class Draws {
 public:
  double uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }
  double exponential() { return -std::log(uniform()); }
  double laplace() { return uniform() < 0.5 ? exponential() : -exponential(); }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * pi * uniform());
  }

 private:
  std::mt19937_64 engine_{1};
};

double normal_pdf(double x, double variance = 1.0) {
  return std::exp(-x * x / (2 * variance)) / std::sqrt(2 * pi * variance);
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// The true law is normal with unit variances. Axis j has mean j, and neighbours are correlated.
constexpr double correlation = 0.5;
constexpr double innovation_variance = 1 - (correlation * correlation);

Values true_rows(std::size_t count, std::size_t dimension, Draws& draws) {
  Values rows;
  for (std::size_t i = 0; i < count; ++i) {
    double x = draws.normal();
    for (std::size_t j = 0; j < dimension; ++j) {
      rows.push_back(x + static_cast<double>(j));
      x = correlation * x + std::sqrt(innovation_variance) * draws.normal();
    }
  }
  return rows;
}

/// The true mean, moved by `shift` along the first axis.
Values centre(std::size_t dimension, double shift = 0.0) {
  Values point{shift};
  for (std::size_t j = 1; j < dimension; ++j) point.push_back(static_cast<double>(j));
  return point;
}

double true_pdf(const Values& point) {
  double density = normal_pdf(point[0]);
  for (std::size_t j = 1; j < point.size(); ++j) {
    const double previous = point[j - 1] - static_cast<double>(j - 1);
    density *=
        normal_pdf(point[j] - static_cast<double>(j) - correlation * previous, innovation_variance);
  }
  return density;
}

/// P(first coordinate <= x).
double first_cdf(const Density& fit, double x) {
  Values point(fit.dimension(), infinity);
  point[0] = x;
  return fit.cdf(point)[0];
}

void check_near(const std::string& what, double found, double truth, double tolerance) {
  INFO(what, " is ", found, ", and should be ", truth);
  CHECK(std::abs(found - truth) <= tolerance);
}

/// Rows cost more time in more columns, so there are fewer.
std::size_t row_count(std::size_t dimension) {
  if (dimension == 1) return 4000;
  return dimension <= 3 ? 1000 : 400;
}

/// A multiplier of the tolerances, since more columns need a wider kernel and so have more bias.
double slack(const Density& fit) { return 0.5 + 0.6 * static_cast<double>(fit.dimension()); }

/// A height of the joint density, which loses a factor to smoothing on each axis.
void check_height(const std::string& what, const Density& fit, double found, double truth) {
  check_near("log of " + what + " over truth", std::log(found / truth), 0.0,
             0.13 * std::pow(slack(fit), 2));
}

void check_density(const Density& fit) {
  const std::size_t dimension = fit.dimension();
  for (const double shift : {-0.7, 0.0, 0.7}) {
    const Values point = centre(dimension, shift);
    check_height("pdf", fit, fit.pdf(point)[0], true_pdf(point));
    check_height("exp(logpdf)", fit, std::exp(fit.logpdf(point)[0]), true_pdf(point));
    check_near("cdf", first_cdf(fit, shift), normal_cdf(shift), 0.03 * slack(fit));
  }
  CHECK(std::isfinite(fit.logpdf(centre(dimension, 100.0))[0]));
  check_near("mass", first_cdf(fit, infinity), 1.0, 1e-3);
}

void check_slope(const Density& fit) {
  const std::size_t dimension = fit.dimension();
  const Values point = centre(dimension, 0.8);
  std::vector<int> order(dimension, 0);
  order[0] = 1;
  const double slope = -0.8 * true_pdf(point) / (dimension == 1 ? 1.0 : innovation_variance);
  check_near("log of slope over truth", std::log(fit.derivative(point, order)[0] / slope), 0.0,
             0.25 * std::pow(slack(fit), 2));
}

void check_moments_and_draws(const Density& fit) {
  constexpr std::size_t count = 2000;
  const std::size_t dimension = fit.dimension();
  const Values mean = fit.mean();
  const lepski::Matrix cov = fit.cov();
  const Values draws = fit.rvs(count, 7);
  REQUIRE(draws.size() == count * dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    check_near("mean", mean[j], static_cast<double>(j), 0.08 * slack(fit));
    check_near("variance", cov(j, j), 1.0, 0.15 * slack(fit));
    if (j > 0) check_near("covariance", cov(j - 1, j), correlation, 0.1 * slack(fit));
    double below = 0.0;
    for (std::size_t i = 0; i < count; ++i) below += draws[i * dimension + j] < mean[j] + 1 ? 1 : 0;
    check_near("share of draws", below / count, normal_cdf(1.0), 0.03 * slack(fit));
  }
}

void check_mode_and_region(const Density& fit) {
  const std::size_t dimension = fit.dimension();
  const Values modes = fit.modes();
  REQUIRE(modes.size() >= dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    check_near("mode", modes[j], static_cast<double>(j), 0.3 * slack(fit));
  }
  // Half of the mass lies within the median of the chi-squared law.
  constexpr std::array chi_squared_median{0.455, 1.386, 2.366, 3.357, 4.351};
  const double threshold =
      true_pdf(centre(dimension)) * std::exp(-chi_squared_median.at(dimension - 1) / 2);
  check_height("region's level", fit, fit.region(0.5).threshold, threshold);
}

void check_marginal_and_conditional(const Density& fit) {
  const Density first = fit.marginal(first_axis);
  check_near("marginal pdf", first.pdf(Values{0.0})[0], normal_pdf(0.0), 0.04 * slack(fit));
  check_near("marginal quantile", first.ppf(Values{normal_cdf(1.0)})[0], 1.0, 0.12 * slack(fit));
  check_near("second moment", first.moment(2), 1.0, 0.15 * slack(fit));
  if (fit.dimension() == 1) return;
  const Density rest = fit.conditional(first_axis, Values{1.0});
  REQUIRE(rest.dimension() == fit.dimension() - 1);
  check_near("conditional mean", rest.mean()[0], 1.0 + correlation, 0.16 * slack(fit));
  check_near("conditional variance", rest.cov()(0, 0), innovation_variance, 0.15 * slack(fit));
}

void check_interval(const std::string& what, const lepski::Intervals& interval, double truth,
                    double widest) {
  INFO(what, " is [", interval.lower[0], ", ", interval.upper[0], "], for ", truth);
  CHECK(interval.lower[0] <= truth);
  CHECK(truth <= interval.upper[0]);
  CHECK(interval.upper[0] - interval.lower[0] < widest);
}

void check_inference(const Density& fit) {
  const Density first = fit.marginal(first_axis);
  const Density& joint = fit.dimension() <= 3 ? fit : first;
  const Values point = centre(joint.dimension());
  check_interval("pdf's interval", joint.pdf_interval(point, level), true_pdf(point),
                 2.0 * static_cast<double>(point.size() * point.size()) * true_pdf(point));
  check_interval("probability's interval",
                 first.probability_interval(Values{-1.0}, Values{1.0}, level),
                 normal_cdf(1.0) - normal_cdf(-1.0), 0.4);
  check_interval("median's interval", first.quantile_interval(Values{0.5}, level), 0.0, 0.8);
  CHECK(fit.check_noise().p_value > 1 - level);
}

/// All of the mass, and every draw, lies between these on the first axis.
void check_support(const Density& fit, double lower, double upper) {
  check_near("mass", first_cdf(fit, upper) - first_cdf(fit, lower), 1.0, 1e-3);
  const Values draws = fit.rvs(200, 7);
  std::size_t inside = 0;
  for (std::size_t k = 0; k < draws.size(); k += fit.dimension()) {
    inside += lower <= draws[k] && draws[k] <= upper ? 1U : 0U;
  }
  CHECK(inside == 200);
}

struct Method {
  std::string name;
  Options options;
};

std::vector<Method> methods() {
  std::vector<Method> all{
      {"default", {}}, {"global", {}}, {"pointwise", {}}, {"plugin", {}}, {"fixed bandwidth", {}}};
  all[1].options.rule = Rule::global;
  all[2].options.rule = Rule::pointwise;
  all[3].options.rule = Rule::plugin;
  all[4].options.bandwidth = {0.4};
  return all;
}

/// Past `widest` columns only the default and the global rule run, to save time.
template <class Check>
void for_each_method(std::size_t widest, const Check& check) {
  for (const std::size_t dimension : dimensions) {
    std::vector<Method> chosen = methods();
    if (dimension > widest) chosen.resize(2);
    for (const Method& method : chosen) {
      INFO(method.name, " in ", dimension, " columns");
      check(dimension, method.options);
    }
  }
}

void check_queries(const Density& fit) {
  check_density(fit);
  // A derivative selects its own bandwidth, slowly past two columns, so there one rule asks for it.
  if (fit.dimension() <= 2 || fit.options().rule == Rule::global) check_slope(fit);
  check_moments_and_draws(fit);
  check_mode_and_region(fit);
  check_marginal_and_conditional(fit);
  check_inference(fit);
}

}  // namespace

TEST_CASE("every rule recovers a law from clean rows") {
  for_each_method(5, [](std::size_t dimension, const Options& options) {
    Draws draws;
    const Values rows = true_rows(row_count(dimension), dimension, draws);
    check_queries(lepski::fit(Rows(rows, dimension), Noise{}, options));
  });
}

TEST_CASE("every rule recovers a law from noisy rows") {
  for_each_method(5, [](std::size_t dimension, const Options& options) {
    Draws draws;
    Values rows = true_rows(row_count(dimension), dimension, draws);
    const double scale = 0.45 / std::sqrt(dimension);
    for (double& value : rows) value += scale * draws.laplace();
    const Noise noise = Noise::laplace(Values(dimension, scale));
    check_queries(lepski::fit(Rows(rows, dimension), noise, options));
  });
}

TEST_CASE("every rule takes an error bar for each value") {
  for_each_method(2, [](std::size_t dimension, const Options& options) {
    Draws draws;
    Values values = true_rows(row_count(dimension), dimension, draws);
    Values sd;
    for (double& value : values) {
      sd.push_back(sd.size() / dimension % 2 == 0 ? 0.1 : 0.9 / std::sqrt(dimension));
      value += sd.back() * draws.normal();
    }
    const Rows rows(values, dimension);
    check_queries(lepski::fit(rows, lepski::RowNoise::from_error_bars(rows, sd), options));
  });
}

TEST_CASE("every rule takes weights, in chunks of a summary") {
  for_each_method(2, [](std::size_t dimension, const Options& options) {
    // The rows are drawn off centre, and their importance weights move them back.
    constexpr double shift = 0.4;
    Draws draws;
    lepski::Summary summary;
    for (int chunk = 0; chunk < 2; ++chunk) {
      Values values = true_rows(row_count(dimension) / 2, dimension, draws);
      Values weights;
      for (auto row = values.begin(); row != values.end(); row += std::ptrdiff_t(dimension)) {
        Values point(row, row + std::ptrdiff_t(dimension));
        const double drawn = true_pdf(point);
        point[0] = *row += shift;
        weights.push_back(true_pdf(point) / drawn);
      }
      Rows rows(values, dimension);
      rows.weights = weights;
      summary.add(rows);
    }
    check_queries(lepski::fit(summary, Noise{}, options));
  });
}

TEST_CASE("every rule keeps within bounds") {
  for_each_method(2, [](std::size_t dimension, Options options) {
    // The first axis is half-normal, and the others are standard normal.
    Draws draws;
    Values rows(row_count(dimension) * dimension);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      rows[k] = k % dimension == 0 ? std::abs(draws.normal()) : draws.normal();
    }
    options.bounds.resize(dimension);
    options.bounds[0].lower = 0.0;
    const Density fit = lepski::fit(Rows(rows, dimension), Noise{}, options);
    check_support(fit, 0.0, infinity);
    Values outside(dimension, 0.0);
    outside[0] = -0.01;
    CHECK(fit.pdf(outside)[0] == 0.0);
    CHECK(fit.logpdf(outside)[0] == -infinity);
    check_near("cdf", first_cdf(fit, 1.0), 2 * normal_cdf(1.0) - 1, 0.04 * slack(fit));
    check_near("mean", fit.mean()[0], std::sqrt(2 / pi), 0.06 * slack(fit));
    check_near("mode", fit.modes()[0], 0.0, 0.4 * slack(fit));
    const Density first = fit.marginal(first_axis);
    check_near("pdf at the bound", first.pdf(Values{0.0})[0], 2 * normal_pdf(0.0),
               0.12 * slack(fit));
    check_near("region's end", first.region(0.9).intervals.upper.back(), 1.645, 0.15 * slack(fit));
    check_interval("pdf's interval", first.pdf_interval(Values{0.5}, level), 2 * normal_pdf(0.5),
                   1.0);
  });
}

TEST_CASE("every rule joins the ends of a period, with and without noise") {
  for_each_method(2, [](std::size_t dimension, Options options) {
    // The first axis is a normal law wrapped on [0, 8), whose peak the cut at 0 splits in two.
    constexpr double period = 8.0;
    const double sd = dimension == 1 || dimension == 3 ? 0.3 : 0.0;
    Draws draws;
    Values rows = true_rows(row_count(dimension), dimension, draws);
    for (std::size_t k = 0; k < rows.size(); k += dimension) {
      rows[k] = std::fmod(rows[k] + sd * draws.normal() + period, period);
    }
    Values noise(dimension, 0.0);
    noise[0] = sd;
    options.bounds.resize(dimension);
    options.bounds[0] = {.lower = 0.0, .upper = period, .periodic = true};
    const Density fit = lepski::fit(Rows(rows, dimension), Noise::normal(noise), options);
    check_support(fit, 0.0, period);
    const double peak = fit.pdf(centre(dimension))[0];
    check_height("pdf", fit, peak, true_pdf(centre(dimension)));
    check_near("pdf below the cut", fit.pdf(centre(dimension, period - 1e-6))[0], peak,
               1e-3 * peak);
    check_near("mode", std::remainder(fit.modes()[0], period), 0.0, 0.3 * slack(fit));
    const Density first = fit.marginal(first_axis);
    check_near("mass across the cut", first.probability(Values{period - 1}, Values{1.0})[0],
               normal_cdf(1.0) - normal_cdf(-1.0), 0.04 * slack(fit));
    check_interval("pdf's interval", first.pdf_interval(Values{0.0}, level), normal_pdf(0.0), 0.6);
    CHECK(fit.check_noise().p_value > 1 - level);
  });
}

TEST_CASE("the printed rules give the papers' kernel sums") {
  // At this size the printed majorants choose the widest kernel, so the reference is the sum itself
  // and not the true law. Under Laplace noise of scale b the kernel is K - b^2 K''.
  for (const std::size_t dimension : dimensions) {
    for (const auto& [rule, scale] : {std::pair{Rule::global, 0.0},
                                      {Rule::pointwise, 0.0},
                                      {Rule::plugin, 0.0},
                                      {Rule::pointwise, 0.2}}) {
      INFO("rule ", static_cast<int>(rule), ", noise ", scale, ", in ", dimension, " columns");
      constexpr std::size_t count = 100;
      Draws draws;
      Values rows = true_rows(count, dimension, draws);
      for (double& value : rows) value += scale * draws.laplace();
      Options options;
      options.rule = rule;
      options.constants = lepski::Constants::theory;
      options.kernel = lepski::Kernel::gaussian();
      options.candidates = {{0.5, 1.0}};
      options.isotropic = dimension > 2;
      const Noise noise = scale > 0 ? Noise::laplace(Values(dimension, scale)) : Noise{};
      const Density fit = lepski::fit(Rows(rows, dimension), noise, options);

      const Values point = centre(dimension);
      const Values bandwidth = fit.bandwidth_at(point);
      double sum = 0.0;
      for (std::size_t i = 0; i < count; ++i) {
        double product = 1.0;
        for (std::size_t j = 0; j < dimension; ++j) {
          const double u = (rows[i * dimension + j] - point[j]) / bandwidth[j];
          product *=
              normal_pdf(u) * (1 - std::pow(scale / bandwidth[j], 2) * (u * u - 1)) / bandwidth[j];
        }
        sum += product / count;
      }
      // The plug-in rule sums over a half of the rows that it picks itself.
      check_near("pdf over the sum", fit.pdf(point)[0] / sum, 1.0,
                 rule == Rule::plugin ? 0.3 : 0.01);
      check_near("cdf", first_cdf(fit, 0.0), 0.5, 0.15);
      check_near("mean", fit.mean().back(), point.back(), 0.6);
      check_near("mode", fit.modes()[0], 0.0, 0.6);
      check_near("marginal median", fit.marginal(first_axis).ppf(Values{0.5})[0], 0.0, 0.4);
      check_support(fit, -infinity, infinity);
    }
  }
}
