#include "inference/posterior/noise_density.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fft.hpp"
#include "base/linear_algebra.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double pi = std::numbers::pi;

/// By dimension: the nodes on each axis of a lattice, its length in widths of the noise, and the
/// modulus at which a transform may be cut off.
constexpr std::array<std::size_t, 3> lattice_nodes{1U << 15U, 256, 64};
constexpr std::array<double, 3> lattice_lengths{256.0, 32.0, 18.0};
constexpr std::array<double, 3> last_moduli{1e-5, 1e-3, 1e-2};

/// In widths. Further out, the periodic images of a heavy tail would show.
constexpr double trusted_reach = 48.0;

/// Below this share of its peak, an inverted density is lost in the error of a tabulated transform.
constexpr double least_trusted_share = 1e-7;

/// Centred on the origin.
Lattice standard_lattice(std::size_t dimension) {
  Lattice lattice{.dimension = dimension};
  for (std::size_t j = 0; j < dimension; ++j) {
    lattice.shape[j] = lattice_nodes[dimension - 1];
    lattice.origin[j] = -0.5 * lattice_lengths[dimension - 1];
    lattice.steps[j][j] = lattice_lengths[dimension - 1] / static_cast<double>(lattice.shape[j]);
  }
  return lattice;
}

/// The density of minus a noise of about unit width, by Fourier inversion. A transform that is
/// still alive where the lattice or its table ends would ring, so the law is blurred just enough.
std::vector<double> inverted(Noise noise, const Lattice& lattice) {
  const std::size_t dimension = lattice.dimension;
  noise.alpha = 1.0;
  noise.offset.assign(dimension, 0.0);
  const std::size_t side = lattice.shape[0];
  const Shape half = half_shape(lattice);
  std::vector<double> frequencies(half[0] * half[1] * half[2] * dimension);
  std::vector<double> signs(frequencies.size() / dimension, 1.0 / lattice.cell_volume());
  for (std::size_t i = 0; i < signs.size(); ++i) {
    for (std::size_t j = dimension, rest = i; j-- > 0; rest /= half[j]) {
      const std::size_t k = rest % half[j];
      const double turns = static_cast<double>(k) - static_cast<double>(2 * k > side ? side : 0);
      frequencies[i * dimension + j] = -pi * turns / lattice.origin[j];
      if (k % 2 == 1) signs[i] = -signs[i];  // Moves the origin to the middle.
    }
  }
  Spectrum spectrum = noise.transform(frequencies, dimension);
  double reach = 0.0;
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    if (spectrum[i / dimension] != 0.0) reach = std::max(reach, frequencies[i]);
  }
  double last = 0.0;
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    if (frequencies[i] > 0.75 * reach) last = std::max(last, std::norm(spectrum[i / dimension]));
  }
  const double damping = std::max(std::log(std::sqrt(last) / last_moduli[dimension - 1]), 0.0);
  for (std::size_t i = 0; i < frequencies.size(); ++i)
    signs[i / dimension] *= std::exp(-damping * frequencies[i] * frequencies[i] / (reach * reach));
  for (std::size_t i = 0; i < signs.size(); ++i) spectrum[i] *= signs[i];
  return inverse_fft(lattice, std::move(spectrum));
}

/// Past the last node at which a density can be trusted, it is continued as a power of distance.
struct Tail {
  double start, log_height, power;

  /// `values` are at this step, from the origin outwards.
  Tail(std::span<const double> values, double step, double level) {
    const auto last_above = [&](double height) {
      std::size_t node = values.size() - 1;
      while (node > 1 && values[node] < height) --node;
      return node;
    };
    const std::size_t end = last_above(level);
    const double height = std::max(values[end], level);
    const auto nodes = static_cast<double>(end);
    start = step * nodes;
    log_height = std::log(height);
    // From the last fall by a factor e^2, and no heavier than the tail of a Cauchy law.
    const auto inner = static_cast<double>(last_above(std::exp(2.0) * height));
    power = std::max(2.0 / std::log((nodes + 1.0) / inner), 2.0);
  }

  double operator()(double distance) const {
    return log_height - power * std::log(distance / start);
  }

  /// The mass from its start out to this distance.
  [[nodiscard]] double mass(double distance) const {
    const double whole = std::exp(log_height) * start / (power - 1.0);
    return whole * (1.0 - std::pow(std::max(distance / start, 1.0), 1.0 - power));
  }
};

LogDensity tabulated(const auto& logarithm, const Bounds& support = {}, double centre = 0.0,
                     const LogDensity::Mass& mass = {}) {
  const auto logarithms = [&](std::span<const double> points) {
    std::vector<double> logs(points.size());
    std::ranges::transform(points, logs.begin(), logarithm);
    return logs;
  };
  return LogDensity::tabulated(logarithms, mass, support, centre, 1.0);
}

NoiseShape inverted_shape(const Noise& noise) {
  const Lattice lattice = standard_lattice(1);
  const double step = lattice.steps[0][0];
  const std::vector<double> values =
      inverted(noise.mapped(std::array{1.0 / noise.width(1)[0]}), lattice);
  // The ripples of an estimated law show as negative values, and are as large the other way.
  const auto [least, most] = std::ranges::minmax(values);
  const double level = std::clamp(-2.0 * least, least_trusted_share * most, 0.01 * most);
  const auto reach = static_cast<std::ptrdiff_t>(trusted_reach / step);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::vector<double> backwards(middle - reach, middle + 1);
  std::ranges::reverse(backwards);
  const Tail left(backwards, step, level);
  const Tail right({middle, middle + reach}, step, level);
  const auto logarithm = [&](double w) {
    if (w <= -left.start) return left(-w);
    if (w >= right.start) return right(w);
    const double node = std::floor(w / step);
    const auto at = middle + static_cast<std::ptrdiff_t>(node);
    return std::log(std::max(std::lerp(at[0], at[1], w / step - node), 0.01 * level));
  };
  // The masses show the spikes of a discrete law.
  std::vector<double> sums{0.0};
  for (std::size_t node = 1; node < values.size(); ++node)
    sums.push_back(sums.back() +
                   step * std::max(0.5 * (values[node - 1] + values[node]), 0.01 * level));
  const auto before = [&](double w) {
    const double place = (std::clamp(w, -left.start, right.start) - lattice.origin[0]) / step;
    const auto node = static_cast<std::size_t>(place);
    return std::lerp(sums[node], sums[node + 1], place - std::floor(place)) + right.mass(w) -
           left.mass(-w);
  };
  const auto mass = [&](double lower, double upper) {
    return upper - lower < 8.0 * step ? std::nan("") : before(upper) - before(lower);
  };
  return {tabulated(logarithm, {}, 0.0, mass)};
}

/// W = -sign G / sqrt(shape), where G is a gamma variable.
NoiseShape gamma_shape(double shape, double sign) {
  const double root = std::sqrt(shape);
  const double constant = std::log(root) - std::lgamma(shape);
  const auto logarithm = [=](double w) {
    const double g = root * std::abs(w);
    return constant + (shape - 1.0) * std::log(g) - g;
  };
  const auto mass = [=](double lower, double upper) {
    const double g = root * (upper - lower);
    const bool at_pole = lower * upper == 0.0 && g < 1e-6;
    return at_pole ? std::pow(g, shape) / std::tgamma(shape + 1.0) : std::nan("");
  };
  const Bounds support = sign > 0.0 ? Bounds{-infinity, 0.0} : Bounds{0.0, infinity};
  return {tabulated(logarithm, support, -sign * root, mass), -sign * root};
}

}  // namespace

NoiseShape shape_of(const Noise& noise) {
  if (noise.is_normal())
    return {tabulated([](double w) { return -0.5 * (w * w + std::log(2.0 * pi)); })};
  const NoiseTerm& term = noise.terms.front();
  if (noise.terms.size() > 1 || term.law == Law::table) return inverted_shape(noise);
  if (term.law == Law::gamma) return gamma_shape(term.shape, std::copysign(1.0, term.loadings[0]));
  if (term.law == Law::cauchy)
    return {tabulated([](double w) { return -std::log(pi * (1.0 + w * w)); })};
  if (term.law == Law::laplace)
    return {
        tabulated([](double w) { return -std::sqrt(2.0) * std::abs(w) - 0.5 * std::log(2.0); })};
  constexpr double half = std::numbers::sqrt3;
  return {{{-half, half}, {{-std::log(2.0 * half)}}, 0.0}};
}

Matrix noise_factor(const Noise& noise, std::size_t dimension) {
  Matrix covariance = noise.law_covariance(dimension);
  if (!std::ranges::all_of(covariance.values, [](double x) { return std::isfinite(x); }))
    covariance = Matrix(dimension);
  const std::vector<double> widths = noise.width(dimension);
  for (std::size_t j = 0; j < dimension; ++j)
    covariance(j, j) = (1.0 + 1e-8) * widths[j] * widths[j];
  return *cholesky(covariance);
}

JointNoiseDensity::JointNoiseDensity(const Noise& noise, std::size_t dimension)
    : factor_(noise_factor(noise, dimension)), log_volume_(0.5 * log_determinant(factor_)) {
  if (noise.is_normal()) return;
  Noise standard = noise;
  for (NoiseTerm& term : standard.terms) {
    for (std::size_t start = 0; start < term.loadings.size(); start += dimension)
      solve_lower(factor_, std::span(term.loadings).subspan(start, dimension));
  }
  lattice_ = standard_lattice(dimension);
  values_ = inverted(standard, lattice_);
}

double JointNoiseDensity::operator()(std::span<double> y) const {
  solve_lower(factor_, y);
  double square = 0.0;
  for (const double entry : y) square += entry * entry;
  const auto dimension = static_cast<double>(y.size());
  if (values_.empty()) return -0.5 * (square + dimension * std::log(2.0 * pi)) - log_volume_;
  // Multilinear interpolation, over a faint heavy tail that keeps far rows possible.
  double sum = 0.0;
  const auto side = static_cast<double>(lattice_.shape[0]);
  for (std::size_t corner = 0; corner < (1U << y.size()); ++corner) {
    double weight = 1.0;
    double node = 0.0;
    for (std::size_t j = 0; j < y.size(); ++j) {
      const double place = (-y[j] - lattice_.origin[j]) / lattice_.steps[j][j];
      const double index = std::floor(place) + static_cast<double>((corner >> j) & 1U);
      weight *= index >= 0.0 && index < side ? 1.0 - std::abs(place - index) : 0.0;
      node = node * side + index;
    }
    if (weight > 0.0) sum += weight * values_[static_cast<std::size_t>(node)];
  }
  const double tail = least_trusted_share * std::pow(1.0 + square, -dimension);
  return std::log(std::max(sum, tail)) - log_volume_;
}

}  // namespace lepski::inline inference
