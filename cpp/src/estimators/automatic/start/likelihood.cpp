#include "estimators/automatic/start/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "estimators/automatic/constants.hpp"
#include "grid/frequencies.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

LEPSKI_CLONES double cross_entropy(std::span<const double> counts, const double* expected,
                                   double background) {
  double sum = 0.0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double mass = expected[i] > 0.0 ? expected[i] : 0.0;
    sum += (counts[i] + background) * simd_log(mass + background) - mass;
  }
  return sum;
}

LEPSKI_CLONES void divide_into(std::span<const double> counts, double background,
                               double* expected) {
#pragma omp simd
  for (std::size_t i = 0; i < counts.size(); ++i) {
    expected[i] = (counts[i] + background) / ((expected[i] > 0.0 ? expected[i] : 0.0) + background);
  }
}

/// Each group's channel, by how much its noise widens the data. Groups that differ little share
/// one.
std::vector<std::size_t> channels_of(const Sample& part, const Frame& frame) {
  std::vector<double> widths;
  for (const auto& [data, noise] : part.groups) {
    double log_width = 0.0;
    const std::vector<double> own = noise.width(frame.dimension);
    for (std::size_t j = 0; j < own.size() && !noise.none(); ++j) {
      const double scale = range_of(part, j).width() / 8.0 + frame.resolution[j];
      log_width += std::log1p(own[j] / (tuning::negligible_noise * scale + 1e-300));
    }
    widths.push_back(log_width / static_cast<double>(frame.dimension));
  }
  const auto [least, most] = std::ranges::minmax(widths);
  const double step =
      std::max((most - least) / (tuning::most_channels - 1e-6), tuning::least_channel_step);
  std::vector<std::size_t> channels(widths.size());
  std::ranges::transform(widths, channels.begin(), [&](double width) {
    return static_cast<std::size_t>((width - least) / step);
  });
  return channels;
}

/// By how much the error of an estimated noise law inflates the variance of the frequencies that
/// carry a signal.
double variance_inflation(const Observed& observed) {
  double extra = 0.0;
  for (std::size_t i = 0; i < observed.transfer_variance.size(); ++i) {
    const double power = std::norm(observed.spectrum[i]);
    if (observed.size * power < tuning::clear_power) continue;
    const double signal = std::min(1.0, power / std::norm(observed.transfer[i]));
    extra = std::max(extra, observed.size * signal * observed.transfer_variance[i]);
  }
  return 1.0 + extra;
}

}  // namespace

Likelihood::Likelihood(const Sample& part, const BinnedGrid& grid, bool sharp)
    : lattice_(grid.lattice), size_(grid.observed.size / variance_inflation(grid.observed)) {
  if (part.groups.size() == 1 || !grid.noisy()) {
    counts_ = grid.counts;
    if (grid.noisy()) transfers_.push_back(grid.observed.transfer);
  } else {
    const std::vector<std::size_t> channels = channels_of(part, grid.frame);
    const std::vector<double> frequencies = data_frequencies(lattice_);
    const double total = total_weight(part);
    transfers_.resize(std::ranges::max(channels) + 1, Spectrum(grid.observed.spectrum.size()));
    counts_.resize(transfers_.size() * lattice_.size());
    for (std::size_t g = 0; g < channels.size(); ++g) {
      const auto& [data, noise] = part.groups[g];
      const Spectrum transform = noise.transform(frequencies, lattice_.dimension);
      const double share = total_weight(data) / total;
      for (std::size_t i = 0; i < transform.size(); ++i)
        transfers_[channels[g]][i] += share * std::conj(transform[i]);
      const std::vector<double> weights = spread(data, data.weights, lattice_);
      for (std::size_t i = 0; i < weights.size(); ++i)
        counts_[channels[g] * weights.size() + i] += weights[i] / total;
    }
  }
  for (std::size_t c = 0; sharp && c < transfers_.size(); ++c) {
    multiply_separable(transfers_[c], half_shape(lattice_), spline_blur(lattice_));
  }
  const double rows = grid.observed.transfer_variance.empty() ? tuning::background_rows
                                                              : tuning::doubtful_background_rows;
  background_ = std::max(rows / static_cast<double>(counts_.size()),
                         sharp ? tuning::coarse_background_rows : 0.0) /
                size_;
}

std::vector<double> Likelihood::expected(std::span<const double> masses) const {
  if (transfers_.empty()) return {masses.begin(), masses.end()};
  const Spectrum spectrum = forward_fft(lattice_, masses);
  std::vector<double> all;
  for (Spectrum product : transfers_) {
    for (std::size_t i = 0; i < product.size(); ++i) product[i] *= spectrum[i];
    std::vector<double> channel = inverse_fft(lattice_, std::move(product));
    if (transfers_.size() == 1) return channel;
    all.insert(all.end(), channel.begin(), channel.end());
  }
  return all;
}

double Likelihood::of(std::span<const double> expected) const {
  return size_ * cross_entropy(counts_, expected.data(), background_);
}

double Likelihood::attainable() const {
  // Chance alone lets the blurred counts beat the truth by about this much for each node in use.
  const auto used =
      std::ranges::count_if(counts_, [&](double count) { return count * size_ > 0.05; });
  return of(counts_) - 0.35 * static_cast<double>(used);
}

std::vector<double> Likelihood::support(std::vector<double> expected) const {
  divide_into(counts_, background_, expected.data());
  if (transfers_.empty()) return expected;
  Spectrum total(transfers_.front().size());
  for (std::size_t c = 0; c < transfers_.size(); ++c) {
    const Spectrum ratios =
        forward_fft(lattice_, {&expected[c * lattice_.size()], lattice_.size()});
    for (std::size_t i = 0; i < total.size(); ++i)
      total[i] += ratios[i] * std::conj(transfers_[c][i]);
  }
  return inverse_fft(lattice_, std::move(total));
}

}  // namespace lepski::inline automatic
