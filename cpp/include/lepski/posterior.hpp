// The law of each noisy row's true value, with a fitted density as the prior: empirical Bayes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lepski/density.hpp"
#include "lepski/error_bars.hpp"
#include "lepski/noise.hpp"
#include "lepski/row_noise.hpp"

namespace lepski {

/// The one noise that a density was fitted under, which may be none. Throws if its rows each had
/// their own, or if it keeps no rows.
const Noise& shared_noise(const Density& prior);

/// Immutable, cheap to copy, and safe to query from many threads. Bad arguments throw
/// std::invalid_argument.
///
/// A table is row-major, with an entry for each cell of the rows. A cell that is NaN or has an
/// infinite error bar was not observed. A row that the prior and the noise make impossible gets
/// NaN. On a periodic axis a true value is the row less its noise, and is not wrapped.
///
/// Where the fitted rows show that the size of the noise depends on X, rows with errors of their
/// own are modelled so too.
///
/// One dimension is done by quadrature, to about 1e-3 of a posterior standard deviation. More are
/// done by importance sampling at fixed points: see `effective_draws`.
class Posterior {
 public:
  /// The rows carry the prior's `shared_noise`.
  Posterior(const Density& prior, std::span<const double> rows);

  /// The error bars add to the noise, and share its alpha.
  Posterior(const Density& prior, std::span<const double> rows, const Noise& noise,
            ErrorBars bars = {});
  Posterior(const Density& prior, std::span<const double> rows, RowNoise noise,
            ErrorBars bars = {});

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const Density& prior() const;

  /// Why the answers may be biased; empty if no reason is known.
  [[nodiscard]] const std::string& doubt() const;

  /// Tables, and a matrix for each row. The first use of one of these five computes them all.
  [[nodiscard]] const std::vector<double>& mean() const;
  [[nodiscard]] std::vector<double> var() const;
  [[nodiscard]] const std::vector<double>& cov() const;

  /// For each row, the logarithm of the density of its observed cells, noise included.
  [[nodiscard]] const std::vector<double>& log_evidence() const;

  /// For each row, how many independent draws its answers are worth. Infinite if none were needed.
  [[nodiscard]] std::vector<double> effective_draws() const;

  /// Each cell's own P(X <= x), P(X > x) and quantile. The argument is one number, or any number of
  /// whole tables, for which as many come back.
  [[nodiscard]] std::vector<double> cdf(std::span<const double> x) const;
  [[nodiscard]] std::vector<double> sf(std::span<const double> x) const;
  [[nodiscard]] std::vector<double> ppf(std::span<const double> probabilities) const;

  /// The lesser of P(X <= about) and P(X >= about): the local false sign rate of Stephens (2017).
  /// `about` is one number or one table.
  [[nodiscard]] std::vector<double> false_sign_rate(std::span<const double> about) const;

  /// A table for each draw, the same for one seed on any thread count.
  [[nodiscard]] std::vector<double> rvs(std::size_t count, std::uint64_t seed) const;

  struct State;
  [[nodiscard]] const State& state() const { return *state_; }  ///< For the library's own use.

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace lepski
