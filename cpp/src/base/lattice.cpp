#include "lepski/lattice.hpp"

#include <cmath>

namespace lepski {
namespace {

Coordinates cross(const Coordinates& a, const Coordinates& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Coordinates& a, const Coordinates& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

}  // namespace

bool Lattice::aligned() const {
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < dimension; ++k) {
      if (j != k && steps[j][k] != 0.0) return false;
    }
  }
  return true;
}

double Lattice::cell_volume() const { return std::abs(dot(steps[0], cross(steps[1], steps[2]))); }

Basis Lattice::duals() const {
  Basis result{cross(steps[1], steps[2]), cross(steps[2], steps[0]), cross(steps[0], steps[1])};
  const double determinant = dot(steps[0], result[0]);
  for (Coordinates& dual : result) {
    for (double& entry : dual) entry /= determinant;
  }
  return result;
}

Coordinates Lattice::position(const Coordinates& index) const {
  Coordinates point = origin;
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < dimension; ++k) point[k] += index[j] * steps[j][k];
  }
  return point;
}

Coordinates Lattice::index_of(std::span<const double> point) const {
  Coordinates offset{};
  for (std::size_t k = 0; k < dimension; ++k) offset[k] = point[k] - origin[k];
  const Basis basis = duals();
  return {dot(basis[0], offset), dot(basis[1], offset), dot(basis[2], offset)};
}

}  // namespace lepski
