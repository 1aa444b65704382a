#include "field/pieces.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/spline_axis.hpp"

namespace lepski::inline field {
namespace {

void add_patch(MomentSum& sum, const Patch& patch, const Field& field) {
  const Lattice& lattice = patch.lattice;
  const std::size_t dimension = lattice.dimension;
  const std::array tables{index_integrals(patch, field, 0), index_integrals(patch, field, 1),
                          index_integrals(patch, field, 2)};
  const auto integral = [&](std::size_t first, std::size_t second) {
    AxisFactors factors;
    for (std::size_t j = 0; j < dimension; ++j) {
      factors[j] = tables[std::size_t{j == first} + std::size_t{j == second}][j];
    }
    return contracted(patch, factors);
  };
  const double total = integral(dimension, dimension);
  if (total == 0.0) return;
  Coordinates mean{};
  Coordinates index = middle_index(lattice);
  for (std::size_t j = 0; j < dimension; ++j) {
    mean[j] = integral(j, dimension) / total;
    index[j] += mean[j];
  }
  Matrix covariance(dimension);
  for (std::size_t a = 0; a < dimension; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const double entry = (integral(a, b) / total - mean[a] * mean[b]) * (a == b ? 0.5 : 1.0);
      for (std::size_t j = 0; j < dimension; ++j) {
        for (std::size_t k = 0; k < dimension; ++k) {
          covariance(j, k) += entry * (lattice.steps[a][j] * lattice.steps[b][k] +
                                       lattice.steps[b][j] * lattice.steps[a][k]);
        }
      }
    }
  }
  sum.add(total * lattice.cell_volume(), lattice.position(index), covariance, 1.0);
}

void add_kernels(MomentSum& sum, const NormalKernels& kernels, const Field& field) {
  const std::size_t dimension = field.dimension;
  const Matrix shape = kernel_shape(kernels);
  std::vector<double> mean(dimension);
  Matrix cut(dimension);
  for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
    double weight = kernels.weights[kernel];
    if (std::ranges::all_of(field.bounds, is_open)) {
      sum.add(weight, std::span(kernels.centres).subspan(kernel * dimension), shape,
              kernels.scales[kernel] * kernels.scales[kernel]);
      continue;
    }
    for (std::size_t e = 0; e < cut.values.size(); ++e) {
      cut.values[e] = shape.values[e] * kernels.scales[kernel] * kernels.scales[kernel];
    }
    for (std::size_t j = 0; j < dimension && weight > 0.0; ++j) {
      const NormalAxis normal = NormalAxis::of(kernels, kernel, j, field.bounds[j]);
      const double about = std::clamp(normal.centre, normal.bounds.lower, normal.bounds.upper);
      const double share = normal.moment(0, about);
      weight *= share;
      if (share == 0.0) break;
      mean[j] = about + normal.moment(1, about) / share;
      cut(j, j) = normal.moment(2, mean[j]) / share;
    }
    sum.add(weight, mean, cut, 1.0);
  }
}

void add_mixture(MomentSum& sum, const StudentMixture& mixture, std::size_t dimension) {
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    sum.add(mixture.weights[c], std::span(mixture.centres).subspan(c * dimension),
            square_of(std::span(mixture.factors).subspan(c * dimension * dimension), dimension),
            mixture.degrees / (mixture.degrees - 2.0));
  }
}

}  // namespace

Coordinates middle_index(const Lattice& lattice) {
  Coordinates middle{};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    middle[j] = 0.5 * static_cast<double>(lattice.shape[j] - 1);
  }
  return middle;
}

AxisFactors index_integrals(const Patch& patch, const Field& field, int power) {
  const Coordinates middle = middle_index(patch.lattice);
  const bool aligned = patch.lattice.aligned();
  AxisFactors factors;
  for (std::size_t j = 0; j < patch.lattice.dimension; ++j) {
    SplineAxis axis(patch, j, bounds_on(field, j));
    const auto [lower, upper] = std::minmax({(axis.limits.lower - axis.origin) / axis.step,
                                             (axis.limits.upper - axis.origin) / axis.step});
    axis.limits = aligned ? Bounds{lower, upper, axis.limits.periodic} : Bounds{};
    axis.origin = 0.0;
    axis.step = 1.0;
    factors[j] = axis.integrals({}, power, middle[j]);
  }
  return factors;
}

Matrix kernel_shape(const NormalKernels& kernels) {
  return square_of(kernels.factor.values, kernels.factor.size);
}

double kernel_mass(const NormalKernels& kernels, std::size_t kernel, const Field& field) {
  double weight = kernels.weights[kernel];
  for (std::size_t j = 0; j < field.bounds.size(); ++j) {
    weight *= NormalAxis::of(kernels, kernel, j, field.bounds[j]).mass();
  }
  return weight;
}

void MomentSum::add(double weight, std::span<const double> mean, const Matrix& shape,
                    double factor) {
  if (weight == 0.0) return;
  const double before = total_;
  total_ += weight;
  const double share = weight / total_;
  std::vector<double>& centre = sum_.mean;
  for (std::size_t j = 0; j < centre.size(); ++j) {
    for (std::size_t k = 0; k < centre.size(); ++k) {
      sum_.covariance(j, k) += weight * factor * shape(j, k) +
                               before * share * ((mean[j] - centre[j]) * (mean[k] - centre[k]));
    }
  }
  for (std::size_t j = 0; j < centre.size(); ++j) centre[j] += share * (mean[j] - centre[j]);
}

void MomentSum::add(const Field& field) {
  for (const Patch& patch : field.patches) add_patch(*this, patch, field);
  for (const NormalKernels& kernels : field.kernels) add_kernels(*this, kernels, field);
  for (const StudentMixture& mixture : field.mixtures) add_mixture(*this, mixture, field.dimension);
}

Moments MomentSum::moments() const {
  Moments result = sum_;
  for (double& entry : result.covariance.values) entry /= total_;
  return result;
}

Shape node_index(const Lattice& lattice, std::size_t node) {
  // Lattices have fewer than 2^32 nodes, and narrow division is the quicker.
  const auto flat = static_cast<std::uint32_t>(node);
  const auto rows = static_cast<std::uint32_t>(lattice.shape[1]);
  const auto columns = static_cast<std::uint32_t>(lattice.shape[2]);
  return {flat / columns / rows, flat / columns % rows, flat % columns};
}

Coordinates node_position(const Lattice& lattice, std::size_t node) {
  const Shape at = node_index(lattice, node);
  Coordinates point = lattice.origin;
  for (std::size_t k = 0; k < max_lattice_dimension; ++k) {
    point[k] += static_cast<double>(at[0]) * lattice.steps[0][k] +
                static_cast<double>(at[1]) * lattice.steps[1][k] +
                static_cast<double>(at[2]) * lattice.steps[2][k];
  }
  return point;
}

std::vector<double> node_masses(const Patch& patch, const Field& field) {
  AxisFactors factors = index_integrals(patch, field, 0);
  for (double& factor : factors[0]) factor *= patch.lattice.cell_volume();
  std::vector<double> masses = patch.coefficients;
  multiply_separable(masses, patch.lattice.shape, factors);
  return masses;
}

Matrix cell_shape(const Lattice& lattice) {
  Matrix shape(lattice.dimension);
  for (std::size_t j = 0; j < shape.size; ++j) {
    for (std::size_t k = 0; k < shape.size; ++k) {
      for (std::size_t i = 0; i < shape.size; ++i)
        shape(j, k) += lattice.steps[i][j] * lattice.steps[i][k];
    }
  }
  return shape;
}

Matrix ordered_factor(const Matrix& shape, std::span<const std::size_t> order) {
  Matrix ordered = shape;
  for (std::size_t j = 0; j < order.size(); ++j) {
    for (std::size_t k = 0; k < order.size(); ++k) ordered(j, k) = shape(order[j], order[k]);
  }
  if (std::optional<Matrix> factor = cholesky(ordered)) return *factor;
  throw std::invalid_argument(
      "the density is too thin a ridge to integrate; rotate the data or drop a column");
}

}  // namespace lepski::inline field
