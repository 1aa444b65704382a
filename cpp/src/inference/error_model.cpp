#include "inference/error_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bounds.hpp"
#include "base/products.hpp"
#include "field/patch_values.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/observed.hpp"
#include "inference/constants.hpp"
#include "inference/dependence/batches.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {
namespace {

using Values = std::vector<double>;

double square(double x) { return x * x; }

/// entry(i) for each i below `count`.
template <typename Entry>
auto table(std::size_t count, Entry entry) {
  std::vector<decltype(entry(count))> entries(count);
  for (std::size_t i = 0; i < count; ++i) entries[i] = entry(i);
  return entries;
}

template <typename Factor>
Values filtered(const Lattice& lattice, Spectrum spectrum, const std::vector<Factor>& filter) {
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= filter[i];
  return inverse_fft(lattice, std::move(spectrum));
}

Values squares(Values values) {
  for (double& value : values) value *= value;
  return values;
}

/// t' S t at each frequency, where S is the fit's covariance, with a floor for a fit that is far
/// narrower than its noise.
Values squared_frequencies(const BinnedFit& fit) {
  const std::size_t dimension = fit.axes.size();
  WeightedPoints nodes;
  nodes.dimension = dimension;
  nodes.weights = nodes.squared_weights = fit.masses;
  nodes.points = table(fit.masses.size() * dimension, [&](std::size_t k) {
    const AxisView view(fit.lattice.shape, k % dimension);
    const std::size_t index = k / dimension / view.inner % view.length;
    return static_cast<double>(index);
  });
  Matrix covariance = moments(nodes).covariance;
  for (std::size_t j = 0; j < dimension; ++j)
    covariance(j, j) += 1.0 + square(tuning::least_spread * fit.noise_widths[j]);
  const Values frequencies = data_frequencies(fit.lattice);
  return table(frequencies.size() / dimension, [&](std::size_t i) {
    const double* t = &frequencies[i * dimension];
    double sum = 0.0;
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k < dimension; ++k) {
        if (fit.axes[j].levels.empty() && fit.axes[k].levels.empty())
          sum += t[j] * covariance(j, k) * t[k];
      }
    }
    return sum;
  });
}

/// Rows that share one law.
struct Stratum {
  Sample rows;
  double share = 1.0;
  Observed observed;
  Values transfer;  ///< |D|^2.

  Stratum(Sample own, const BinnedFit& fit)
      : rows(std::move(own)),
        share(total_weight(rows) / total_weight(fit.rows)),
        observed(observe(rows, fit.lattice)),
        transfer(observed.transfer.empty() ? Values(observed.spectrum.size(), 1.0)
                                           : power_of(observed.transfer)) {}
};

std::vector<Stratum> strata_in(const BinnedFit& fit) {
  if (fit.one_law) return {{fit.rows, fit}};
  std::vector<Stratum> strata;
  strata.reserve(fit.rows.groups.size());
  for (const Group& group : fit.rows.groups) strata.emplace_back(Sample{{group}}, fit);
  return strata;
}

/// What the choice of the filter rests on, at each frequency.
struct Spectra {
  Lattice lattice;
  std::vector<Stratum> strata;
  Values radius;    ///< See squared_frequencies.
  Values transfer;  ///< The mean of |D|^2.
  Values variance;  ///< Of the rows' transform, with the error of an estimated noise law.
  Values own;       ///< The fit's power.
  Values rough;     ///< The power of the rough law.

  template <typename Entry>
  [[nodiscard]] double sum(Entry entry) const {
    return spectrum_sum(lattice, table(radius.size(), entry));
  }

  /// W / |D|^2.
  [[nodiscard]] double gain(const Stratum& stratum, std::size_t i, double lambda) const {
    return 1.0 / (stratum.transfer[i] + square(lambda * lambda * radius[i]));
  }

  /// Means over the strata: of that, of W, and of the power W^2 / |D|^2 that one row gets.
  struct Response {
    double gain = 0.0, passed = 0.0, power = 0.0;
  };
  [[nodiscard]] Response response(std::size_t i, double lambda) const {
    Response mean;
    for (const Stratum& stratum : strata) {
      const double own_gain = gain(stratum, i, lambda);
      mean.gain += stratum.share * own_gain;
      mean.passed += stratum.share * own_gain * stratum.transfer[i];
      mean.power += stratum.share * own_gain * stratum.transfer[i] * own_gain;
    }
    return mean;
  }
};

/// Matern's spectrum, with a total that grows with the share of the power that the noise takes,
/// in each noisy column, from a normal law of the fit's covariance.
Values rough_power(const Spectra& spectra, const BinnedFit& fit) {
  const double whole = spectrum_sum(spectra.lattice, spectra.own);
  const auto normal = [&](std::size_t i) { return std::exp(-spectra.radius[i]); };
  const double kept =
      spectra.sum([&](auto i) { return normal(i) * spectra.transfer[i]; }) / spectra.sum(normal);
  const auto noisy = std::ranges::count_if(fit.noise_widths, [](double w) { return w > 0.0; });
  const double lost = 1.0 - std::pow(kept, 1.0 / std::max(static_cast<double>(noisy), 1.0));
  const double amplitude =
      tuning::rough_amplitude[fit.axes.size() - 1] *
      std::pow(std::clamp(lost / tuning::strong_loss, 0.0, 1.0), tuning::rough_onset);
  const double exponent = 1.0 + 0.5 * static_cast<double>(fit.axes.size());
  Values power = table(spectra.radius.size(),
                       [&](auto i) { return std::pow(1.0 + spectra.radius[i], -exponent); });
  const double scale = square(amplitude) * whole / spectrum_sum(spectra.lattice, power);
  for (double& entry : power) entry *= scale;
  return power;
}

Spectra spectra_of(const BinnedFit& fit, const Spectrum& own) {
  Spectra spectra{fit.lattice,
                  strata_in(fit),
                  squared_frequencies(fit),
                  Values(own.size()),
                  Values(own.size(), 1.0 / fit.size),
                  power_of(own),
                  {}};
  const double whole = spectra.own.front();
  for (const auto& [rows, share, observed, transfer] : spectra.strata) {
    for (std::size_t i = 0; i < transfer.size(); ++i) spectra.transfer[i] += share * transfer[i];
    // The law's error moves the rows' transform by F[f] times its own. The divisor is the variance
    // of one row's term, which the caller's sum over the rows brings back in.
    for (std::size_t i = 1; i < observed.transfer_variance.size(); ++i) {
      const double power = spectra.own[i] / whole;
      spectra.variance[i] += share * tuning::law_error_weight * power *
                             observed.transfer_variance[i] /
                             std::max(1.0 - power * transfer[i], 1e-9);
    }
  }
  spectra.rough = rough_power(spectra, fit);
  return spectra;
}

double best_lambda(const Spectra& spectra, double size) {
  const auto risk = [&](double lambda) {
    return spectra.sum([&](std::size_t i) {
      const auto [gain, passed, power] = spectra.response(i, lambda);
      return spectra.variance[i] * power +
             tuning::hidden_weight * square(1.0 - passed) * (spectra.own[i] + spectra.rough[i]);
    });
  };
  const std::size_t dimension = spectra.lattice.dimension;
  double lambda = tuning::widest_lambda[dimension - 1] *
                  std::pow(size, -tuning::lambda_rate / static_cast<double>(dimension + 4));
  // Once the filter passes the whole lattice, the risk is flat.
  for (double least = risk(lambda);; lambda *= tuning::lambda_ratio) {
    const double next = risk(lambda * tuning::lambda_ratio);
    if (!(next < 0.999 * least)) return lambda;
    least = next;
  }
}

/// The transform of the rows' shares of the cells, less the fit's with the noise put back.
Spectrum residual_of(const BinnedFit& fit, const Observed& observed, const Spectrum& masses) {
  Spectrum residual = observed.spectrum;
  AxisFactors cell;
  for (std::size_t j = 0; j < fit.axes.size(); ++j) {
    for (const double t : axis_frequencies(fit.lattice, j))
      cell[j].push_back(t == 0.0 ? 1.0 : std::sin(0.5 * t) / (0.5 * t));
  }
  multiply_separable(residual, half_shape(fit.lattice), cell);
  const Spectrum expected = with_noise(observed, masses);
  const double share = total_weight(fit.rows);
  for (std::size_t i = 0; i < residual.size(); ++i) residual[i] = share * residual[i] - expected[i];
  return residual;
}

/// Wiener's filter at the best lambda, and the means that are taken on its scale.
struct Filter {
  const Spectra& spectra;
  double lambda;
  double cutoff = 0.0;  ///< The mean of `radius` over what it passes.
  std::vector<Spectra::Response> responses;
  Values local;

  Filter(const Spectra& given, double size)
      : spectra(given),
        lambda(best_lambda(given, size)),
        responses(table(given.radius.size(), [&](auto i) { return given.response(i, lambda); })) {
    const auto power = [&](std::size_t i) { return square(responses[i].passed); };
    cutoff = 1e-9 +
             spectra.sum([&](auto i) { return power(i) * spectra.radius[i]; }) / spectra.sum(power);
    local = window(tuning::local_window);
  }

  [[nodiscard]] double gain(std::size_t i) const { return responses[i].gain; }
  [[nodiscard]] double hidden(std::size_t i) const { return 1.0 - responses[i].passed; }

  /// What filters the stratum's rows: W / D.
  [[nodiscard]] Spectrum kernel(const Stratum& stratum) const {
    const Spectrum& transfer = stratum.observed.transfer;
    return table(responses.size(), [&](auto i) {
      return spectra.gain(stratum, i, lambda) * (transfer.empty() ? 1.0 : std::conj(transfer[i]));
    });
  }

  [[nodiscard]] Values window(double length) const {
    return table(spectra.radius.size(),
                 [&](auto i) { return std::exp(-length * spectra.radius[i] / cutoff); });
  }

  /// Of values that are not negative.
  [[nodiscard]] Values mean(const Values& values, const Values& weights) const {
    Values means = filtered(spectra.lattice, forward_fft(spectra.lattice, values), weights);
    for (double& entry : means) entry = std::max(entry, 0.0);
    return means;
  }
  [[nodiscard]] Values mean(const Values& values) const { return mean(values, local); }
};

/// The variance that the hidden part is allowed at each node.
Values hidden_variance(const Filter& filter, const Values& masses, const Spectrum& own) {
  const Spectra& spectra = filter.spectra;
  // Detail far finer than the filter is the fit's guess, and no evidence.
  Values detail = filter.window(tuning::detail_window);
  for (std::size_t i = 0; i < detail.size(); ++i) detail[i] *= filter.hidden(i);
  Values variance = filter.mean(squares(filtered(spectra.lattice, own, detail)));
  const Values smooth = filter.mean(masses);
  const double rough = spectra.sum([&](auto i) {
    return square(filter.hidden(i)) * spectra.rough[i];
  }) / (static_cast<double>(masses.size()) * dot(smooth, smooth));
  for (std::size_t i = 0; i < variance.size(); ++i) variance[i] += rough * square(smooth[i]);
  return variance;
}

/// (1 - W) times the root of the prior spectrum, with a mean square of 1.
Spectrum hidden_shape(const Filter& filter) {
  const Spectra& spectra = filter.spectra;
  const auto shape = [&](std::size_t i) { return spectra.radius[i] * filter.gain(i); };
  const double norm = std::sqrt(spectra.sum([&](auto i) { return square(shape(i)); }) /
                                static_cast<double>(spectra.lattice.size()));
  return table(spectra.radius.size(), [&](auto i) { return Complex(shape(i) / norm); });
}

/// The seen part's variance: for each stratum the squared kernel convolved with the density of the
/// rows, over n. One row's worth is added, so that a band keeps a width where the fit expects none.
class SamplingVariance {
 public:
  SamplingVariance(const Filter& filter, const BinnedFit& fit)
      : filter_(&filter),
        size_(fit.size),
        weights_(filter.mean(spread(fit.rows, &WeightedPoints::weights, fit.lattice))),
        inside_(filter.mean(fit.product([&](std::size_t j, std::size_t k) {
          return fit.axes[j].mirrored(k) == k ? 1.0 : 0.0;
        }))),
        sum_(weights_.size()) {}

  void add(double share, const Spectrum& kernel, const Spectrum& expected,
           const Values& squared_weights) {
    const Lattice& lattice = filter_->spectra.lattice;
    const Spectrum squared_kernel = forward_fft(lattice, squares(inverse_fft(lattice, kernel)));
    const Values variance = filtered(lattice, expected, squared_kernel);
    const double one_row = squared_kernel.front().real() / size_;
    const Values local_squares = filter_->mean(squared_weights);
    for (std::size_t i = 0; i < sum_.size(); ++i) {
      // Rows may weigh more here than on average, and fewer lie near a column's end.
      const double design = (size_ * local_squares[i] + share * one_row) / (weights_[i] + one_row) /
                            std::max(square(inside_[i]), 1e-3);
      sum_[i] += design * std::max(variance[i], 0.0) / size_ + share * square(one_row);
    }
  }

  [[nodiscard]] Values total() && { return std::move(sum_); }

 private:
  const Filter* filter_;
  double size_;
  Values weights_, inside_, sum_;
};

/// Raises the variance to its local mean among the batches, where that is more.
void allow_for_batches(Values& variance, const Filter& filter, const BinnedFit& fit,
                       const Spectrum& kernel) {
  std::vector<Values> totals;
  totals.reserve(fit.batch_masses.size());
  for (const Values& masses : fit.batch_masses)
    totals.push_back(filtered(fit.lattice, forward_fft(fit.lattice, masses), kernel));
  Values own(totals.size());
  const Values found = filter.mean(table(variance.size(), [&](std::size_t i) {
    for (std::size_t b = 0; b < own.size(); ++b) own[b] = totals[b][i];
    return jackknife_variance(own, fit.batch_shares);
  }));
  for (std::size_t i = 0; i < variance.size(); ++i) variance[i] = std::max(variance[i], found[i]);
}

/// The cubic spline with a coefficient at each node.
Patch spline_of(const Lattice& lattice, Values coefficients) {
  Patch patch{lattice, std::move(coefficients)};
  for (std::size_t j = 0; j < lattice.dimension; ++j)
    patch.limits[j] = {0.0, static_cast<double>(lattice.shape[j]), true};
  return patch;
}

}  // namespace

void Share::allow_for_batches(double sampling, std::span<const double> totals,
                              std::span<const double> weights) {
  if (totals.empty() || !(sampling > 0.0)) return;
  design_effect = std::max(jackknife_variance(totals, weights) / sampling, 1.0);
  variance += (design_effect - 1.0) * sampling;
}

ErrorModel::ErrorModel(BinnedFit binned) : fit_(std::move(binned)) {
  const Lattice& lattice = fit_.lattice;
  const Values masses = fit_.mirrored(fit_.masses);
  const Spectrum own = forward_fft(lattice, masses);
  const Spectra spectra = spectra_of(fit_, own);
  const Filter filter(spectra, fit_.size);

  const Spectrum fitted = forward_fft(lattice, fit_.masses);
  Spectrum seen(own.size());
  Spectrum mean_kernel(own.size());
  SamplingVariance by_strata(filter, fit_);
  for (const Stratum& stratum : spectra.strata) {
    Spectrum kernel = filter.kernel(stratum);
    const Spectrum residual = residual_of(fit_, stratum.observed, fitted);
    for (std::size_t i = 0; i < own.size(); ++i) {
      seen[i] += stratum.share * kernel[i] * residual[i];
      // From here on the kernel serves variances, so it bears the error of an estimated noise law.
      kernel[i] *= std::sqrt(spectra.variance[i] * fit_.size);
      mean_kernel[i] += stratum.share * kernel[i];
    }
    strata_.emplace_back(table(own.size(), [&](auto i) { return std::conj(kernel[i]); }),
                         spread(stratum.rows, &WeightedPoints::squared_weights, lattice));
    by_strata.add(stratum.share, kernel, with_noise(stratum.observed, own), strata_.back().second);
  }
  seen_ = inverse_fft(lattice, std::move(seen));
  to_hidden_ = hidden_shape(filter);
  hidden_ = hidden_variance(filter, masses, own);
  Values sampling = std::move(by_strata).total();
  if (!fit_.batch_shares.empty()) allow_for_batches(sampling, filter, fit_, mean_kernel);
  fit_.rows = {};

  // So that the band does not follow each row, a misfit within chance only widens it, and broadly.
  const auto at_nodes = [&](auto entry) { return table(lattice.size(), entry); };
  const double chance = tuning::chance_misfit * std::log(2.0 + filter.cutoff) *
                        std::sqrt(static_cast<double>(lattice.dimension));
  const Values misfit = filter.mean(squares(seen_));
  const Values broad = filter.window(tuning::broad_window);
  const Values broad_sampling = filter.mean(sampling, broad);
  const Values broad_misfit = filter.mean(
      at_nodes([&](auto i) { return std::min(misfit[i], chance * sampling[i]); }), broad);
  // Under noise, what the rows see of a misfit is the lesser part of it.
  const bool noisy = std::ranges::max(fit_.noise_widths) > 0.0;
  const double misfit_weight = noisy ? 0.0 : tuning::misfit_weight;
  if (noisy) {
    const Values excess =
        filter.mean(at_nodes([&](auto i) { return std::max(misfit[i] - sampling[i], 0.0); }));
    for (std::size_t i = 0; i < hidden_.size(); ++i)
      hidden_[i] += tuning::hidden_misfit * excess[i];
  }
  const Values volumes = fit_.product([&](auto j, auto k) { return fit_.axes[j].width(k); });
  const auto log_error = [&](std::size_t i) {
    const double ratio = broad_misfit[i] / std::max(broad_sampling[i], 1e-3 * sampling[i]);
    const double variance = sampling[i] * (1.0 + misfit_weight * ratio) + hidden_[i];
    return 0.5 * std::log(variance) - std::log(volumes[i]);
  };
  const auto correction = [&](std::size_t i) {
    return seen_[i] / volumes[i] / (1.0 + std::pow(chance * sampling[i] / misfit[i], 3));
  };
  log_error_ = spline_of(lattice, fit_.mirrored(at_nodes(log_error)));
  correction_ = spline_of(lattice, at_nodes(correction));
  density_ = spline_of(lattice, at_nodes([&](auto i) { return masses[i] / volumes[i]; }));
}

Intervals ErrorModel::band(std::span<const double> points, std::span<const double> heights,
                           double deviations) const {
  const std::size_t dimension = fit_.axes.size();
  Values positions(points.size());
  Values errors(heights.size(), 1.0);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const CellAxis& axis = fit_.axes[k % dimension];
    const double x = std::isnan(points[k]) ? axis.edges[0] : wrapped(points[k], axis.bounds);
    const double inside = std::clamp(x, axis.edges.front(), axis.edges.back());
    const auto length = static_cast<double>(axis.size());
    positions[k] = wrapped(axis.position(inside), {0.0, length, true});
    // Past the cells, the rows that could have been missed are spread ever more thinly.
    const double cell = std::min(axis.unit, axis.width(axis.cell_of(inside)));
    errors[k / dimension] /= 1.0 + std::abs(x - inside) / (length * cell);
  }
  Values logs(heights.size());
  Values means(heights.size());
  add_patch_values(log_error_, positions, logs);
  add_patch_values(density_, positions, means);
  Values corrections(heights.size());
  add_patch_values(correction_, positions, corrections);
  Intervals band;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const double height = std::max(heights[i], 0.0);
    double error = std::exp(logs[i]);
    // A peak that is narrower than a cell has the relative error of its cell.
    error *= errors[i] * std::max((height + error) / (means[i] + error), 1.0);
    // The band leans towards a misfit, and widens by as much, so it holds the fit too.
    const double correction = errors[i] * corrections[i];
    const double centre = std::max(height + correction, 0.0);
    // Wilson's form, for a variance that grows with the density.
    const double half = deviations * error;
    const double shift = half > 0.0 ? 0.5 * half * (half / (centre + error)) : 0.0;
    const double reach = std::hypot(half, shift + std::max(correction, 0.0));
    const double rise = std::hypot(half, shift, std::min(correction, 0.0));
    band.lower.push_back(std::max(centre + shift - reach, 0.0));
    band.upper.push_back(centre + shift + rise);
  }
  return band;
}

Share ErrorModel::share(std::span<const Bounds> box, double fitted) const {
  const auto sides = table(box.size(), [&](auto j) { return fit_.axes[j].shares_in(box[j]); });
  const Values inside = fit_.product([&](auto j, auto k) { return sides[j][k]; });
  const Spectrum spectrum = forward_fft(fit_.lattice, inside);
  // Sums over the rows of w^2 c and w^2 c^2, where c is what a row counts for.
  double linear = 0.0;
  double quadratic = 0.0;
  double squared_weight = 0.0;
  Values mean_counts(inside.size());
  for (const auto& [to_counts, squared_weights] : strata_) {
    const Values counts = filtered(fit_.lattice, spectrum, to_counts);
    const double own = std::reduce(squared_weights.begin(), squared_weights.end());
    squared_weight += own;
    linear += dot(counts, squared_weights);
    quadratic += dot(squares(counts), squared_weights);
    for (std::size_t i = 0; i < counts.size(); ++i) mean_counts[i] += own * fit_.size * counts[i];
  }
  const double mean = linear * fit_.size;
  const double sampling = quadratic - mean * (2.0 * linear - mean * squared_weight);
  const Values totals = table(fit_.batch_masses.size(),
                              [&](auto b) { return dot(mean_counts, fit_.batch_masses[b]); });
  Share found{fitted + dot(inside, seen_),
              sampling + dot(squares(filtered(fit_.lattice, spectrum, to_hidden_)), hidden_)};
  found.allow_for_batches(sampling, totals, fit_.batch_shares);
  return found;
}

}  // namespace lepski::inline inference
