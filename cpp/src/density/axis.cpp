#include "density/axis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/spline.hpp"
#include "fit/checks.hpp"

namespace lepski {
namespace {

using EvenMoments = std::array<double, max_moment_order / 2 + 1>;

constexpr EvenMoments spline_moments{1.0, 1.0 / 3, 3.0 / 10, 17.0 / 42, 31.0 / 45};
constexpr EvenMoments normal_moments{1.0, 1.0, 3.0, 15.0, 105.0};
constexpr double log_root_two_pi = 0.9189385332046728;

// A wrapped normal density this wide, in periods, is uniform to 1e-19.
constexpr double uniform_deviation = 1.5;

double raised(double base, int power) {
  double result = 1.0;
  for (int k = 0; k < power; ++k) result *= base;
  return result;
}

/// E (shift + scale V)^power for a symmetric V.
double shifted_moment(const EvenMoments& moments, int power, double shift, double scale) {
  double sum = 0.0;
  double binomial = 1.0;
  for (int k = 0; k <= power; k += 2) {
    sum += binomial * moments[static_cast<std::size_t>(k / 2)] * raised(scale, k) *
           raised(shift, power - k);
    binomial *= static_cast<double>((power - k) * (power - k - 1)) / ((k + 1) * (k + 2));
  }
  return sum;
}

/// Six-point Gauss-Legendre, exact to degree 11.
template <typename Function>
double integral(double lower, double upper, Function function) {
  constexpr std::array nodes{0.2386191860831969, 0.6612093864662645, 0.9324695142031521};
  constexpr std::array weights{0.4679139345726910, 0.3607615730481386, 0.1713244923791704};
  const double middle = 0.5 * (lower + upper);
  const double half = 0.5 * (upper - lower);
  double sum = 0.0;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    sum += weights[k] * (function(middle - half * nodes[k]) + function(middle + half * nodes[k]));
  }
  return half * sum;
}

/// The integral of B(v) (shift + scale v)^power from `lower` to `upper`.
double spline_integral(double lower, double upper, int power, double shift, double scale) {
  if (lower <= -2.0 && upper >= 2.0) return shifted_moment(spline_moments, power, shift, scale);
  double sum = 0.0;
  for (std::size_t piece = 0; piece < 4; ++piece) {
    const double start = static_cast<double>(piece) - 2.0;
    const double from = std::max(lower, start);
    const double to = std::min(upper, start + 1.0);
    if (from >= to) continue;
    sum += integral(from, to, [&](double v) {
      return spline_weights(v - start)[3 - piece] * raised(shift + scale * v, power);
    });
  }
  return sum;
}

/// Calls visit(centre) for the centre and, on a periodic axis, for its images that matter.
template <typename Visit>
void for_each_image(const NormalAxis& axis, Visit visit) {
  if (!axis.bounds.periodic) return visit(axis.centre);
  const double period = axis.bounds.upper - axis.bounds.lower;
  const double centre = wrapped(axis.centre, axis.bounds);
  const int images = 1 + static_cast<int>(normal_reach * axis.deviation / period);
  for (int k = -images; k <= images; ++k) visit(centre + k * period);
}

bool is_uniform(const NormalAxis& axis) {
  return axis.bounds.periodic &&
         !(axis.deviation < uniform_deviation * (axis.bounds.upper - axis.bounds.lower));
}

double normal_tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

/// The z with P(N(0, 1) > z) = tail, for tail <= 1/2: Abramowitz and Stegun's 26.2.23, then Halley.
double upper_quantile(double tail) {
  tail = std::max(tail, 1e-300);
  const double t = std::sqrt(-2.0 * std::log(tail));
  const double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                           (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  const double newton = (normal_tail(z) - tail) * std::exp(0.5 * z * z + log_root_two_pi);
  return z + newton / (1.0 - 0.5 * z * newton);
}

}  // namespace

Bounds intersection(const Bounds& bounds, const Bounds& window) {
  return {std::max(bounds.lower, window.lower), std::min(bounds.upper, window.upper),
          bounds.periodic};
}

double wrapped(double x, const Bounds& bounds) {
  if (!bounds.periodic || (x >= bounds.lower && x < bounds.upper) || std::isinf(x)) return x;
  return std::isnan(x) ? x : wrapped_into(bounds, x);
}

Taps taps_at(double index, std::size_t length, bool periodic) {
  const auto count = static_cast<std::ptrdiff_t>(length);
  const auto end = static_cast<double>(length);
  if (periodic) index -= end * std::floor(index / end);
  Taps taps;
  if (!(index > -2.0 && index < end + 1.0)) return taps;
  const double cell = std::floor(index);
  taps.weights = spline_weights(index - cell);
  for (std::size_t k = 0; k < 4; ++k) {
    std::ptrdiff_t node = static_cast<std::ptrdiff_t>(cell) - 1 + static_cast<std::ptrdiff_t>(k);
    if (node < 0 || node >= count) {
      node = periodic ? (node + count) % count : std::clamp<std::ptrdiff_t>(node, 0, count - 1);
      if (!periodic) taps.weights[k] = 0.0;
    }
    taps.nodes[k] = static_cast<std::size_t>(node);
  }
  return taps;
}

SplineAxis::SplineAxis(const Patch& patch, std::size_t axis, const Bounds& bounds)
    : origin(patch.lattice.origin[axis]),
      step(patch.lattice.steps[axis][axis]),
      length(patch.lattice.shape[axis]),
      limits(intersection(patch.limits[axis], bounds)) {}

Taps SplineAxis::taps(double x) const {
  if (!(x >= limits.lower && x <= limits.upper)) return {};
  return taps_at((x - origin) / step, length, limits.periodic);
}

std::vector<double> SplineAxis::integrals(const Bounds& window, int power, double centre,
                                          double unit) const {
  std::vector<double> result(length);
  const Bounds range = intersection(limits, window);
  if (!(range.lower < range.upper)) return result;
  const auto [from, to] =
      std::minmax({(range.lower - origin) / step, (range.upper - origin) / step});
  const auto end = static_cast<double>(length);
  const double first =
      limits.periodic ? std::floor(from) - 1.0 : std::max(std::floor(from) - 1, 0.0);
  const double last =
      std::min(std::ceil(to) + 1.0, limits.periodic ? first + end + 5.0 : end - 1.0);
  if (!(first <= last && std::abs(first) < 1e15)) return result;
  auto node = static_cast<std::size_t>(first - end * std::floor(first / end));
  const double start = (origin - centre) / unit;
  const double stride = step / unit;
  for (auto k = static_cast<std::ptrdiff_t>(first); k <= static_cast<std::ptrdiff_t>(last); ++k) {
    const auto index = static_cast<double>(k);
    result[node] += std::abs(step) * spline_integral(from - index, to - index, power,
                                                     start + index * stride, stride);
    node = node + 1 == length ? 0 : node + 1;
  }
  return result;
}

NormalAxis NormalAxis::of(const Blobs& blobs, std::size_t blob, std::size_t axis,
                          const Bounds& bounds) {
  const double deviation = row_norm(blobs.factor, axis);
  return {blobs.centres[blob * blobs.factor.size + axis], blobs.scales[blob] * deviation, bounds};
}

double NormalAxis::log_value(double x) const {
  const double period = bounds.upper - bounds.lower;
  if (is_uniform(*this)) return -std::log(period);
  const double nearest =
      (bounds.periodic ? std::remainder(x - centre, period) : x - centre) / deviation;
  double images = 1.0;
  if (bounds.periodic) {
    const double gap = period / deviation;
    for (int turns = 1; turns * gap < 2.0 * std::abs(nearest) + normal_reach; ++turns) {
      const double shift = turns * gap;
      images +=
          std::exp(-shift * (0.5 * shift + nearest)) + std::exp(-shift * (0.5 * shift - nearest));
    }
  }
  return std::log(images / deviation) - 0.5 * nearest * nearest - log_root_two_pi;
}

double NormalAxis::mass(const Bounds& window) const {
  const Bounds range = intersection(bounds, window);
  if (!(range.lower < range.upper)) return 0.0;
  if (is_uniform(*this)) return (range.upper - range.lower) / (bounds.upper - bounds.lower);
  double sum = 0.0;
  for_each_image(*this, [&](double image) {
    sum += normal_mass((range.lower - image) / deviation, (range.upper - image) / deviation);
  });
  return sum;
}

double NormalAxis::moment(int power, double about) const {
  if (is_uniform(*this)) {
    return integral(bounds.lower - about, bounds.upper - about,
                    [&](double x) { return raised(x, power); }) /
           (bounds.upper - bounds.lower);
  }
  double sum = 0.0;
  for_each_image(*this, [&](double image) {
    const double from = std::max((bounds.lower - image) / deviation, -normal_reach);
    const double to = std::min((bounds.upper - image) / deviation, normal_reach);
    if (from == -normal_reach && to == normal_reach) {
      sum += shifted_moment(normal_moments, power, image - about, deviation);
    } else if (from < to) {
      // The closed form cancels badly for a blob much wider than its bounds.
      const int panels = 1 + static_cast<int>(to - from);
      const double width = (to - from) / panels;
      for (int k = 0; k < panels; ++k) {
        sum += integral(from + k * width, from + (k + 1) * width, [&](double z) {
          return std::exp(-0.5 * z * z - log_root_two_pi) *
                 raised(image - about + deviation * z, power);
        });
      }
    }
  });
  return sum;
}

double normal_mass(double lower, double upper) {
  if (lower > -upper) return normal_tail(lower) - (std::isinf(upper) ? 0.0 : normal_tail(upper));
  return normal_tail(-upper) - (std::isinf(lower) ? 0.0 : normal_tail(-lower));
}

double normal_quantile(double probability, double lower, double upper) {
  if (lower > -upper) return -normal_quantile(1.0 - probability, -upper, -lower);
  const double below = normal_tail(-lower);
  const double target = below + probability * (normal_tail(-upper) - below);
  const double z = target < 0.5 ? -upper_quantile(target) : upper_quantile(1.0 - target);
  return std::min(std::max(z, lower), upper);
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::vector<double> median_point(std::span<const double> points, std::size_t dimension) {
  std::vector<double> median(dimension);
  std::vector<double> column(points.size() / dimension);
  for (std::size_t j = 0; j < dimension && !column.empty(); ++j) {
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = points[i * dimension + j];
    median[j] = median_of(column);
  }
  return median;
}

std::vector<double> along_data_axes(const std::vector<double>& bandwidth, const Matrix& rotation) {
  if (rotation.size == 0) return bandwidth;
  std::vector<double> result(bandwidth.size());
  for (std::size_t j = 0; j < result.size(); ++j) {
    for (std::size_t k = 0; k < result.size(); ++k)
      result[j] = std::hypot(result[j], bandwidth[k] * rotation(k, j));
  }
  return result;
}

double row_norm(const Matrix& matrix, std::size_t row) {
  double square = 0.0;
  for (std::size_t column = 0; column < matrix.size; ++column)
    square += matrix(row, column) * matrix(row, column);
  return std::sqrt(square);
}

bool is_diagonal(const Matrix& matrix) {
  for (std::size_t row = 0; row < matrix.size; ++row) {
    for (std::size_t column = 0; column < matrix.size; ++column) {
      if (row != column && matrix(row, column) != 0.0) return false;
    }
  }
  return true;
}

std::vector<double> contracted(std::span<const double> values, const Shape& shape, std::size_t axis,
                               std::span<const double> weights) {
  const AxisView view(shape, axis);
  std::vector<double> result(view.outer * view.inner);
  for (std::size_t outer = 0; outer < view.outer; ++outer) {
    double* target = result.data() + outer * view.inner;
    for (std::size_t k = 0; k < view.length; ++k) {
      const double weight = weights[k];
      if (weight == 0.0) continue;
      const double* source = values.data() + (outer * view.length + k) * view.inner;
#pragma omp simd
      for (std::size_t i = 0; i < view.inner; ++i) target[i] += weight * source[i];
    }
  }
  return result;
}

double contracted(const Patch& patch, const AxisFactors& factors) {
  Shape shape = patch.lattice.shape;
  std::vector<double> rest = contracted(patch.coefficients, shape, 0, factors[0]);
  for (std::size_t axis = 1; axis < patch.lattice.dimension; ++axis) {
    shape[axis - 1] = 1;
    rest = contracted(rest, shape, axis, factors[axis]);
  }
  return rest.front();
}

}  // namespace lepski
