#include "grid/observed.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "grid/frequencies.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline grid {
namespace {

/// Adds one of several groups to the sums that `finish_pooling` turns into an equivalent group.
void pool(const Group& group, double total, std::span<const double> frequencies, Observed& sums) {
  const std::size_t dimension = sums.lattice.dimension;
  const Spectrum own =
      forward_fft(sums.lattice, spread(group.data, group.data.weights, sums.lattice));
  const Spectrum noise = group.noise.transform(frequencies, dimension);
  const std::vector<double> variance = group.noise.transform_variance(frequencies, dimension);
  const double share = total_weight(group.data) / total;
  sums.spectrum.resize(own.size());
  sums.transfer.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    sums.spectrum[i] += noise[i] * own[i];
    sums.transfer[i] += share * std::norm(noise[i]);
  }
  if (variance.empty()) return;
  // The groups' laws come from the same data, so their errors add in step.
  sums.transfer_variance.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    sums.transfer_variance[i] += share * std::sqrt(std::norm(noise[i]) * variance[i]);
  }
}

void finish_pooling(Observed& sums) {
  for (std::size_t i = 0; i < sums.spectrum.size(); ++i) {
    const double transfer = std::sqrt(sums.transfer[i].real() + least_ridge);
    sums.transfer[i] = transfer;
    sums.spectrum[i] /= transfer;
    if (sums.transfer_variance.empty()) continue;
    const double error = sums.transfer_variance[i] / transfer;
    sums.transfer_variance[i] = error * error;
  }
}

}  // namespace

Observed observe(const Sample& sample, const Lattice& lattice) {
  Observed observed;
  observed.lattice = lattice;
  observed.size = effective_size(sample);
  const double total = total_weight(sample);
  if (sample.groups.size() == 1) {
    const auto& [data, noise] = sample.groups.front();
    observed.spectrum = forward_fft(lattice, spread(data, data.weights, lattice));
    if (!noise.none()) {
      const std::vector<double> frequencies = data_frequencies(lattice);
      observed.transfer = noise.transform(frequencies, lattice.dimension);
      // F[g](t) is the conjugate of the characteristic function.
      for (Complex& entry : observed.transfer) entry = std::conj(entry);
      observed.transfer_variance = noise.transform_variance(frequencies, lattice.dimension);
    }
  } else {
    const std::vector<double> frequencies = data_frequencies(lattice);
    for (const Group& group : sample.groups) {
      check_interrupt();
      pool(group, total, frequencies, observed);
    }
    finish_pooling(observed);
  }
  observed.ridge = pooled_ridge(sample);
  AxisFactors factors = spline_correction(lattice);
  for (double& factor : factors[0]) factor /= total;
  multiply_separable(observed.spectrum, half_shape(lattice), factors);
  return observed;
}

double pooled_ridge(const Sample& sample) {
  const auto may_vanish = [](const Group& group) { return group.noise.may_vanish(); };
  return ridge_for(std::ranges::all_of(sample.groups, may_vanish), effective_size(sample));
}

Spectrum with_noise(const Observed& observed, Spectrum spectrum) {
  for (std::size_t i = 0; i < observed.transfer.size(); ++i) spectrum[i] *= observed.transfer[i];
  return spectrum;
}

Spectrum inverse_transfer(const Observed& observed) {
  Spectrum inverse = observed.transfer;
  for (Complex& entry : inverse) entry = ridge_inverse(entry, observed.ridge);
  // The ridge must not cost the estimate its mass.
  if (!inverse.empty()) inverse.front() = 1.0;
  return inverse;
}

Spectrum deconvolved(const Observed& observed) {
  if (observed.transfer.empty()) return observed.spectrum;
  Spectrum result = inverse_transfer(observed);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] *= observed.spectrum[i];
  return result;
}

std::vector<double> variance_gain(const Observed& observed) {
  std::vector<double> gain(observed.spectrum.size(), 1.0);
  for (std::size_t i = 0; i < observed.transfer.size(); ++i) {
    gain[i] = ridge_gain(std::norm(observed.transfer[i]), observed.ridge);
  }
  for (std::size_t i = 0; i < observed.transfer_variance.size(); ++i) {
    const double signal = std::min(1.0, std::norm(observed.spectrum[i]) * gain[i]);
    gain[i] *= 1.0 + observed.size * signal * observed.transfer_variance[i];
  }
  return gain;
}

Patch patch_from_spectrum(const Lattice& lattice, Spectrum spectrum) {
  AxisFactors factors = spline_correction(lattice);
  const double volume = lattice.cell_volume();
  for (double& factor : factors[0]) factor /= volume;
  multiply_separable(spectrum, half_shape(lattice), factors);
  return {.lattice = lattice, .coefficients = inverse_fft(lattice, std::move(spectrum))};
}

}  // namespace lepski::inline grid
