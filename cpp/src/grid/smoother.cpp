#include "grid/smoother.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <utility>

#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/interpolation.hpp"

namespace lepski::inline grid {
namespace {

/// Adds to a half spectrum that of the function reflected in each mirror.
template <typename Value>
void add_mirror_images(std::vector<Value>& spectrum, const LatticeLayout& layout,
                       const Lattice& lattice) {
  const Shape half = half_shape(lattice);
  const std::size_t last = lattice.dimension - 1;
  for (std::size_t axis = 0; axis <= last; ++axis) {
    if (layout.side[axis] == 0) continue;
    // The last axis holds no negative frequencies: negate the others and conjugate instead.
    const auto image = [&](std::size_t j, std::size_t k) {
      return j < last && (j == axis || axis == last) && k > 0 ? half[j] - k : k;
    };
    const std::vector<Value> source = spectrum;
    for (std::size_t row = 0; row < half[0] * half[1]; ++row) {
      const std::size_t from = image(0, row / half[1]) * half[1] + image(1, row % half[1]);
      for (std::size_t k = 0; k < half[2]; ++k) {
        Value value = source[from * half[2] + k];
        if constexpr (std::is_same_v<Value, Complex>)
          value = axis == last ? std::conj(value) : value;
        spectrum[row * half[2] + k] += value;
      }
    }
  }
}

/// t^(times order) on each axis.
AxisFactors frequency_powers(const Lattice& lattice, const Target& target, int times) {
  AxisFactors factors;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    if (target.order[j] == 0) continue;
    factors[j] = axis_frequencies(lattice, j);
    for (double& t : factors[j]) t = std::pow(t / lattice.steps[j][j], times * target.order[j]);
  }
  return factors;
}

void differentiate(Spectrum& spectrum, const Lattice& lattice, const Target& target) {
  if (!target.differentiates()) return;
  multiply_separable(spectrum, half_shape(lattice), frequency_powers(lattice, target, 1));
  constexpr std::array<Complex, 4> powers_of_i{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  const Complex turn = powers_of_i[std::reduce(target.order.begin(), target.order.end()) % 4];
  for (Complex& entry : spectrum) entry *= turn;
}

Spectrum on_lattice(const Spectrum& spectrum, const Lattice& from, const Lattice& to) {
  return from.shape == to.shape ? spectrum : resampled(spectrum, from, to);
}

}  // namespace

Smoother::Smoother(Observed observed, const LatticeLayout& layout, const Target& target)
    : observed_(std::move(observed)),
      layout_(layout),
      target_(&target),
      signal_(deconvolved(observed_)) {
  add_mirror_images(signal_, layout_, layout_.lattice);
  differentiate(signal_, layout_.lattice, target);
}

void Smoother::count_squares(const Sample& rows, double weight) {
  const Lattice& lattice = layout_.lattice;
  std::vector<double> nodes = spread(rows, &WeightedPoints::squared_weights, lattice);
  for (double& node : nodes) node = node / weight / weight;
  squares_ = forward_fft(lattice, nodes);
  multiply_separable(squares_, half_shape(lattice), spline_correction(lattice));
  response_ = inverse_transfer(observed_);
  response_.resize(squares_.size(), 1.0);
  differentiate(response_, lattice, *target_);
}

std::vector<double> Smoother::gain() const {
  if (observed_.transfer.empty() && !target_->differentiates()) return {};
  const Lattice& lattice = layout_.lattice;
  std::vector<double> gain = variance_gain(observed_);
  multiply_separable(gain, half_shape(lattice), frequency_powers(lattice, *target_, 2));
  add_mirror_images(gain, layout_, lattice);
  for (const int side : layout_.side) {
    if (side != 0) std::ranges::for_each(gain, [](double& entry) { entry *= 0.5; });
  }
  return gain;
}

double Smoother::roughness() const {
  const Lattice& lattice = layout_.lattice;
  const Shape half = half_shape(lattice);
  // The places of the lower frequencies, and how many entries of the full spectrum each stands for.
  std::array<std::vector<std::pair<std::size_t, double>>, max_lattice_dimension> places;
  for (std::size_t j = 0; j < places.size(); ++j) {
    for (std::size_t k = 0; k < half[j]; ++k) {
      if (4 * std::min(k, lattice.shape[j] - k) > lattice.shape[j]) continue;
      places[j].emplace_back(k, j + 1 == lattice.dimension && k > 0 ? 2.0 : 1.0);
    }
  }
  const double chance = 1.0 / observed_.size;
  double sum = chance;
  for (const auto& [i, first] : places[0]) {
    for (const auto& [j, second] : places[1]) {
      const Complex* row = &observed_.spectrum[(i * half[1] + j) * half[2]];
      for (const auto& [k, third] : places[2]) {
        sum += first * second * third * (std::norm(row[k]) - chance);
      }
    }
  }
  return std::max(sum, 1.0) / (lattice.cell_volume() * static_cast<double>(lattice.size()));
}

AxisFactors Smoother::filter(std::span<const double> bandwidth, const Lattice& lattice) const {
  return kernel_factors(lattice, target_->kernel, bandwidth);
}

Patch Smoother::estimate(std::span<const double> bandwidth, const Shape& shape) const {
  const Lattice lattice = with_shape(layout_.lattice, shape);
  Spectrum spectrum = on_lattice(signal_, layout_.lattice, lattice);
  multiply_separable(spectrum, half_shape(lattice), filter(bandwidth, lattice));
  return patch_from_spectrum(lattice, std::move(spectrum));
}

Smoother::Variance Smoother::variance(std::span<const double> bandwidth, const Shape& shape) const {
  const Lattice lattice = with_shape(layout_.lattice, shape);
  Spectrum response = on_lattice(response_, layout_.lattice, lattice);
  multiply_separable(response, half_shape(lattice), filter(bandwidth, lattice));

  // The mass that M_h gives each cell, and then the mass that its square does.
  std::vector<double> masses = inverse_fft(lattice, response);
  const double volume = lattice.cell_volume();
  const double scale = inflation_by_estimated_noise(bandwidth) / volume;
  Variance result;
  for (double& mass : masses) {
    result.peak = std::max(result.peak, std::abs(mass));
    mass *= mass * scale;
    result.energy += mass;
  }
  result.peak /= volume;
  Spectrum spectrum = forward_fft(lattice, masses);
  const Spectrum squares = on_lattice(squares_, layout_.lattice, lattice);
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= squares[i];
  add_mirror_images(spectrum, layout_, lattice);
  result.patch = patch_from_spectrum(lattice, std::move(spectrum));
  if (layout_.mirrored()) add_mirror_covariance(response, result.patch);
  return result;
}

double Smoother::inflation_by_estimated_noise(std::span<const double> bandwidth) const {
  if (observed_.transfer_variance.empty()) return 1.0;
  const Lattice& lattice = layout_.lattice;
  const AxisFactors factors = filter(bandwidth, lattice);
  const double with_error = filtered_energy(lattice, gain(), factors);
  const double without = filtered_energy(lattice, power_of(response_), factors);
  return with_error > without && without > 0.0 ? with_error / without : 1.0;
}

// A row and its image add in step. At distance x from a mirror that multiplies the variance by
// 1 + r(2x), where r is the autocorrelation of M_h; an odd derivative changes its sign.
void Smoother::add_mirror_covariance(const Spectrum& response, Patch& patch) const {
  const Lattice lattice = patch.lattice;
  std::vector<double> energy = power_of(response);
  multiply_separable(energy, half_shape(lattice), parseval_weights(lattice));
  AxisFactors factors;
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    if (layout_.side[axis] == 0) continue;
    const std::size_t length = lattice.shape[axis];
    const AxisView view(half_shape(lattice), axis);
    Spectrum marginal(length / 2 + 1);
    for (std::size_t line = 0; line < view.outer * view.length; ++line) {
      const std::size_t k = std::min(line % view.length, length - line % view.length);
      const double* first = &energy[line * view.inner];
      marginal[k] += (k == 0 ? 1.0 : 0.5) * std::reduce(first, first + view.inner);
    }
    const std::vector<double> correlation = inverse_fft({.shape = {length, 1, 1}}, marginal);
    if (!(correlation[0] > 0.0)) continue;
    const double sign = target_->order[axis] % 2 == 0 ? 1.0 : -1.0;
    for (std::size_t k = 0; k < length; ++k) {
      factors[axis].push_back(1.0 + sign * correlation[2 * k % length] / correlation[0]);
    }
  }
  std::vector<double> values = node_values(patch);
  multiply_separable(values, lattice.shape, factors);
  patch = interpolating_patch(lattice, std::move(values), Ends::periodic);
}

}  // namespace lepski::inline grid
