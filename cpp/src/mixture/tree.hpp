// One tree of the forest: a Student mixture that grows by splitting its components.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "lepski/field.hpp"
#include "lepski/matrix.hpp"
#include "mixture/deconvolution.hpp"

namespace lepski::inline mixture {

/// For points whose columns have about the median 0 and the spread 1, and whose weights sum to 1.
class Tree {
 public:
  /// Starts from the standard Student law. `data` must outlive this. It sees the points in `bag`,
  /// which are in a random order.
  Tree(const GroupedPoints& data, std::vector<std::uint32_t> bag, Random random);

  /// Splits components in two, until there are `most`, and takes a few EM steps.
  void grow(std::size_t most);

  /// Of mass 1.
  [[nodiscard]] const StudentMixture& mixture() const { return mixture_; }

 private:
  /// What is known of a component beside its law.
  struct Lineage {
    double rows = 0.0;  ///< Kish's effective number.
    std::size_t parent = 0;
  };

  /// The scale matrix that a component had before its split, and the inverse of that.
  struct Shape {
    Matrix scale, precision;
    double log_determinant;
  };

  void split(Deconvolution& expectation, std::span<const Shape> parents, std::size_t most);
  void step(Deconvolution& expectation, std::span<const Shape> parents);
  void shrink(Matrix& scale, std::size_t component, const Shape& parent) const;

  const GroupedPoints* data_;
  std::vector<std::uint32_t> bag_;
  Random random_;
  StudentMixture mixture_;
  std::vector<Lineage> lineages_;
};

}  // namespace lepski::inline mixture
