#include "estimators/regression/mirrored.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "grid/filters.hpp"
#include "grid/frequencies.hpp"

namespace lepski::inline regression {

Mirrored::Mirrored(std::span<const double> values, std::span<const std::size_t> shape) {
  lattice_.dimension = shape.size();
  for (std::size_t j = 0; j < shape.size(); ++j) {
    shape_[j] = shape[j];
    lattice_.shape[j] = 2 * shape[j];
  }
  const auto source = [&](std::size_t axis, std::size_t k) {
    return std::min(k, 2 * shape_[axis] - 1 - k);
  };
  std::vector<double> period;
  period.reserve(lattice_.size());
  for (std::size_t i = 0; i < lattice_.shape[0]; ++i) {
    for (std::size_t j = 0; j < lattice_.shape[1]; ++j) {
      const std::size_t row = (source(0, i) * shape_[1] + source(1, j)) * shape_[2];
      for (std::size_t k = 0; k < lattice_.shape[2]; ++k)
        period.push_back(values[row + source(2, k)]);
    }
  }
  spectrum_ = forward_fft(lattice_, period);
}

std::vector<double> Mirrored::smoothed(const Kernel& kernel,
                                       std::span<const double> bandwidth) const {
  Spectrum filtered = spectrum_;
  multiply_separable(filtered, half_shape(lattice_), kernel_factors(lattice_, kernel, bandwidth));
  const std::vector<double> period = inverse_fft(lattice_, std::move(filtered));
  std::vector<double> values;
  values.reserve(shape_[0] * shape_[1] * shape_[2]);
  for (std::size_t i = 0; i < shape_[0]; ++i) {
    for (std::size_t j = 0; j < shape_[1]; ++j) {
      const std::size_t row = (i * lattice_.shape[1] + j) * lattice_.shape[2];
      for (std::size_t k = 0; k < shape_[2]; ++k) values.push_back(period[row + k]);
    }
  }
  return values;
}

// Cell x gives cell y the weight k(x - y) + k(x + y + 1), whose squares add up to
// (k * k)(0) + (k * k)(2 x + 1).
std::vector<double> Mirrored::deviation(const Kernel& kernel, std::size_t axis,
                                        double bandwidth) const {
  Lattice line;
  line.shape[0] = lattice_.shape[axis];
  Spectrum squares;
  for (const double weight : kernel.filter(axis_frequencies(line, 0), bandwidth)) {
    squares.emplace_back(weight * weight);
  }
  const std::vector<double> overlap = inverse_fft(line, std::move(squares));
  std::vector<double> factors(shape_[axis]);
  for (std::size_t x = 0; x < factors.size(); ++x) {
    factors[x] = std::sqrt(std::max(0.0, overlap.front() + overlap[2 * x + 1]));
  }
  return factors;
}

}  // namespace lepski::inline regression
