#include "field/field_queries.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "field/evaluator.hpp"
#include "field/pieces.hpp"
#include "field/spline_axis.hpp"

namespace lepski::inline field {
namespace {

// The floor's standard deviation over the field's.
constexpr double floor_width = 3.0;

double patch_mass(const Patch& patch, const Field& field) {
  return patch.lattice.cell_volume() * contracted(patch, index_integrals(patch, field, 0));
}

}  // namespace

std::vector<double> values(const Field& field, std::span<const double> points) {
  return Evaluator(field).values(points);
}

double mass(const Field& field) {
  double total = 0.0;
  for (const Patch& patch : field.patches) total += patch_mass(patch, field);
  for (const NormalKernels& kernels : field.kernels) {
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel)
      total += kernel_mass(kernels, kernel, field);
  }
  for (const StudentMixture& mixture : field.mixtures)
    total += std::reduce(mixture.weights.begin(), mixture.weights.end());
  return total;
}

Moments moments(const Field& field) {
  MomentSum sum(field.dimension);
  sum.add(field);
  return sum.moments();
}

void scale(Field& field, double factor) {
  for (Patch& patch : field.patches) {
    for (double& coefficient : patch.coefficients) coefficient *= factor;
  }
  for (NormalKernels& kernels : field.kernels) {
    for (double& weight : kernels.weights) weight *= factor;
  }
  for (StudentMixture& mixture : field.mixtures) {
    for (double& weight : mixture.weights) weight *= factor;
  }
}

void normalise(Field& field, double target) {
  const double total = mass(field);
  if (!(total > 0.0 && std::isfinite(total))) {
    throw std::invalid_argument(
        "the estimate has no positive mass, so it gives no density; check the bounds and the "
        "bandwidth, or use the default rule");
  }
  scale(field, target / total);
}

void add_floor(Field& field, double share) {
  const double total = mass(field);
  const Moments spread = moments(field);
  NormalKernels floor{Matrix(field.dimension), spread.mean, {1.0}, {floor_width}, true};
  for (std::size_t j = 0; j < field.dimension; ++j)
    floor.factor(j, j) = std::sqrt(spread.covariance(j, j));
  floor.weights[0] = share * total / kernel_mass(floor, 0, field);
  scale(field, 1.0 - share);
  field.kernels.push_back(std::move(floor));
}

std::size_t component_count(const Field& field) {
  std::size_t count = 0;
  for (const StudentMixture& mixture : field.mixtures) count += mixture.weights.size();
  return count;
}

}  // namespace lepski::inline field
