#include "grid/frequencies.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lepski::inline grid {
namespace {

/// The signed count of turns at a place along one axis of a transform.
std::ptrdiff_t turns_at(std::size_t place, std::size_t length) {
  const auto turns = static_cast<std::ptrdiff_t>(place);
  return 2 * place <= length ? turns : turns - static_cast<std::ptrdiff_t>(length);
}

}  // namespace

std::vector<double> axis_frequencies(const Lattice& lattice, std::size_t axis) {
  const std::size_t length = lattice.shape[axis];
  const double unit = 2.0 * std::numbers::pi / static_cast<double>(length);
  std::vector<double> frequencies(half_shape(lattice)[axis]);
  for (std::size_t k = 0; k < frequencies.size(); ++k) {
    frequencies[k] = unit * static_cast<double>(turns_at(k, length));
  }
  return frequencies;
}

std::vector<double> data_frequencies(const Lattice& lattice) {
  const Basis duals = lattice.duals();
  const AxisFactors omega{axis_frequencies(lattice, 0), axis_frequencies(lattice, 1),
                          axis_frequencies(lattice, 2)};
  std::vector<double> frequencies(omega[0].size() * omega[1].size() * omega[2].size() *
                                  lattice.dimension);
  auto next = frequencies.begin();
  for (const double first : omega[0]) {
    for (const double second : omega[1]) {
      for (const double third : omega[2]) {
        for (std::size_t j = 0; j < lattice.dimension; ++j) {
          *next++ = first * duals[0][j] + second * duals[1][j] + third * duals[2][j];
        }
      }
    }
  }
  return frequencies;
}

AxisFactors parseval_weights(const Lattice& lattice) {
  const std::size_t last = lattice.dimension - 1;
  AxisFactors weights;
  weights[last].assign(half_shape(lattice)[last], 2.0);
  weights[last].front() = 1.0;
  if (lattice.shape[last] % 2 == 0) weights[last].back() = 1.0;
  return weights;
}

AxisFactors spline_correction(const Lattice& lattice) {
  AxisFactors factors;
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    factors[axis] = axis_frequencies(lattice, axis);
    for (double& entry : factors[axis]) {
      const double ratio = entry == 0.0 ? 1.0 : 0.5 * entry / std::sin(0.5 * entry);
      entry = ratio * ratio * ratio * ratio;
    }
  }
  return factors;
}

AxisFactors spline_blur(const Lattice& lattice) {
  AxisFactors factors = spline_correction(lattice);
  for (std::vector<double>& axis : factors) {
    for (double& factor : axis) factor = 1.0 / factor;
  }
  return factors;
}

Lattice with_shape(const Lattice& lattice, const Shape& shape) {
  Lattice result = lattice;
  result.shape = shape;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    for (double& entry : result.steps[j]) {
      entry *= static_cast<double>(lattice.shape[j]) / static_cast<double>(shape[j]);
    }
  }
  return result;
}

template <typename Value>
std::vector<Value> resampled(const std::vector<Value>& spectrum, const Lattice& from,
                             const Lattice& to) {
  const Shape source = half_shape(from);
  const Shape target = half_shape(to);
  // The places that the two share on each axis. A Nyquist entry has no one sign, so it is dropped.
  std::array<std::vector<std::pair<std::size_t, std::size_t>>, max_lattice_dimension> places;
  for (std::size_t axis = 0; axis < max_lattice_dimension; ++axis) {
    const std::size_t shorter = std::min(from.shape[axis], to.shape[axis]);
    for (std::size_t k = 0; k < target[axis]; ++k) {
      const std::ptrdiff_t turns = turns_at(k, to.shape[axis]);
      const auto size = static_cast<std::size_t>(std::abs(turns));
      if (2 * size >= shorter && from.shape[axis] != to.shape[axis]) continue;
      places[axis].emplace_back(turns < 0 ? from.shape[axis] - size : size, k);
    }
  }
  std::vector<Value> result(target[0] * target[1] * target[2]);
  for (const auto& [from0, to0] : places[0]) {
    for (const auto& [from1, to1] : places[1]) {
      const Value* in = spectrum.data() + (from0 * source[1] + from1) * source[2];
      Value* out = result.data() + (to0 * target[1] + to1) * target[2];
      for (const auto& [from2, to2] : places[2]) out[to2] = in[from2];
    }
  }
  return result;
}

template Spectrum resampled(const Spectrum&, const Lattice&, const Lattice&);
template std::vector<double> resampled(const std::vector<double>&, const Lattice&, const Lattice&);

}  // namespace lepski::inline grid
