// The law of the noise in Z = X + eY, where P(e = 1) = alpha.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lepski/matrix.hpp"

namespace lepski {

/// Standard laws, all centred on zero.
enum class Law : std::uint8_t {
  normal,   ///< Variance 1.
  laplace,  ///< Scale 1.
  gamma,    ///< Scale 1, less its mean.
  uniform,  ///< On [-1, 1].
  cauchy,   ///< Scale 1.
  table,    ///< Given by a TransformTable.
};

/// The characteristic function of a law of about unit width in `rank` dimensions, at most three.
/// On each axis node k, from -half to half, lies at knee sinh(k step); past them it is zero.
struct TransformTable {
  std::size_t rank = 1;
  std::size_t half = 0;
  double knee = 1.0;
  double step = 1.0;
  std::vector<std::complex<double>> values;  ///< Row-major.
  bool has_moments = true;  ///< The mean is 0 and the covariance is the identity; or else unknown.
};

/// The random vector sum_r U_r loadings[r], where U has a standard law.
struct NoiseTerm {
  Law law = Law::normal;
  /// Row-major, a vector in the data's space to a row. Only normal laws and tables have several.
  std::vector<double> loadings;
  double shape = 1.0;  ///< Of a gamma law.
  std::shared_ptr<const TransformTable> table{};
  /// Where the law is itself estimated, its transform is the `power` of an empirical
  /// characteristic function of `draws` draws. Zero draws stand for a known law.
  double draws = 0.0;
  double power = 1.0;
};

/// The law of the mean of some readings, none negative, whose long-run mean is x. A reading is
/// positive with the chance p = 1 - exp(-exp(chance_offset) x^chance_power). It then has a gamma
/// law of mean a = x / p, and of variance exp(variance_offset) a^variance_power.
struct LevelError {
  double readings = 1.0;
  double chance_offset = 0.0, chance_power = 0.0;
  double variance_offset = 0.0, variance_power = 2.0;

  [[nodiscard]] double chance(double level) const;
  [[nodiscard]] double amount_variance(double amount) const;
  [[nodiscard]] double variance(double level) const;  ///< Of the mean.
};

/// The constants of the papers' assumption on the noise (Lepski-Willer, Assumption 5).
struct NoiseAssumption {
  std::vector<double> mu;  ///< One for each axis; zeros when alpha < 1.
  double upsilon = 1.0;    ///< alpha = 1: |F[g](t)| >= upsilon prod (1 + t_j^2)^(-mu_j / 2).
  double epsilon = 1.0;    ///< alpha < 1: |1 - alpha + alpha F[g](t)| >= epsilon.
  std::string failure;     ///< Why the assumption does not hold; empty when it does.
};

/// E exp(+i t.Y) at row-major frequencies.
using Characteristic = std::function<std::vector<std::complex<double>>(std::span<const double>)>;

/// Y = offset + the sum of independent terms. Plain data, so that a fit can be saved. The default
/// is no noise.
struct Noise {
  double alpha = 1.0;          ///< The share of rows that carry the noise.
  std::vector<double> offset;  ///< One for each axis; empty only without noise.
  std::vector<NoiseTerm> terms;
  /// Where the error of one column depends on X, as `replicates` may find. The default fit and
  /// posteriors use this, and all else `terms`, which approximate it. Sums and maps drop it.
  std::optional<LevelError> by_level{};

  /// Independent axes, with one parameter for each. An axis of width zero is exact.
  static Noise normal(const std::vector<double>& sd);
  static Noise laplace(const std::vector<double>& scale);
  static Noise cauchy(const std::vector<double>& scale);
  static Noise uniform(const std::vector<double>& half_width);
  /// Not centred: the mean is shape times scale. A negative scale reflects the law.
  static Noise gamma(const std::vector<double>& shape, const std::vector<double>& scale);
  /// `covariance` is symmetric and positive semi-definite.
  static Noise correlated_normal(const Matrix& covariance);
  /// Tabulates any characteristic function in one to three dimensions.
  static Noise tabulated(const Characteristic& characteristic, std::size_t dimension = 1);
  /// Estimates the law from row-major draws of it, in one to three dimensions.
  static Noise from_control(std::span<const double> control, std::size_t dimension = 1);
  /// Independent laws on consecutive axes.
  static Noise stacked(std::span<const Noise> laws);

  /// True when no row carries noise.
  [[nodiscard]] bool none() const;

  /// True when Y is normal, with mean `offset` and covariance `law_covariance`.
  [[nodiscard]] bool is_normal() const;

  /// D(t) = 1 - alpha + alpha E exp(+i t.Y) at each frequency (row-major, `dimension` to each).
  [[nodiscard]] std::vector<std::complex<double>> transform(std::span<const double> frequencies,
                                                            std::size_t dimension) const;

  /// The sampling variance of `transform` where the law is itself estimated; else empty.
  [[nodiscard]] std::vector<double> transform_variance(std::span<const double> frequencies,
                                                       std::size_t dimension) const;

  /// True when D may have zeros, so that 1/D needs a ridge.
  [[nodiscard]] bool may_vanish() const;

  /// Mean and covariance of eY. Entries that do not exist (Cauchy noise) are not finite.
  [[nodiscard]] std::vector<double> mean(std::size_t dimension) const;
  [[nodiscard]] Matrix covariance(std::size_t dimension) const;

  /// The covariance of Y itself.
  [[nodiscard]] Matrix law_covariance(std::size_t dimension) const;

  /// A centre and a width of Y on each axis that always exist: the mean and standard deviation
  /// where the law has them.
  [[nodiscard]] std::vector<double> centre(std::size_t dimension) const;
  [[nodiscard]] std::vector<double> width(std::size_t dimension) const;

  /// The same noise with `shift` added to Y.
  [[nodiscard]] Noise shifted(std::span<const double> shift) const;

  /// The noise A Y, for a row-major A with a column for each axis of this noise.
  [[nodiscard]] Noise mapped(std::span<const double> matrix) const;

  /// The noise on one axis.
  [[nodiscard]] Noise marginal(std::size_t axis) const;

  [[nodiscard]] NoiseAssumption assumption(std::size_t dimension) const;

  /// Everything as numbers, and back. `unpacked` throws std::invalid_argument on any others.
  [[nodiscard]] std::vector<double> packed() const;
  static Noise unpacked(std::span<const double> numbers);
};

/// The sum of independent noises, which the same rows carry.
Noise operator+(Noise first, const Noise& second);

}  // namespace lepski
