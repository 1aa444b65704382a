// One tree of the forest: a Student mixture that grows by splitting its components.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "lepski/field.hpp"
#include "lepski/matrix.hpp"
#include "lepski/weighted_points.hpp"
#include "mixture/expectation.hpp"

namespace lepski::inline mixture {

/// For points whose columns have about the median 0 and the spread 1.
class Tree {
 public:
  /// Starts from the standard Student law. `points` must outlive this. It sees those in `bag`,
  /// which are in a random order.
  Tree(const WeightedPoints& points, std::vector<std::uint32_t> bag, Random random);

  /// Splits the larger components in two, unless `most` are there already, and takes a few EM
  /// steps.
  void grow(std::size_t most);

  /// Of mass 1.
  [[nodiscard]] StudentMixture mixture() const;

 private:
  struct Component {
    double weight = 1.0;
    double rows = 0.0;  ///< Kish's effective number.
    std::vector<double> centre;
    Matrix factor;  ///< Of its scale matrix.
    std::size_t parent = 0;
  };

  /// The scale matrix that a component had before its split, and the inverse of that.
  struct Shape {
    Matrix scale, precision;
  };

  /// Returns the parent of each new component.
  std::vector<std::size_t> split(std::size_t most);
  void step(Expectation& expectation, std::span<const Shape> parents);
  void update(Component& component, const ComponentSums& sums, const Shape& parent) const;

  const WeightedPoints* points_;
  std::vector<std::uint32_t> bag_;
  Random random_;
  double degrees_;
  std::vector<Component> components_;
  Matrix root_factor_;
};

}  // namespace lepski::inline mixture
