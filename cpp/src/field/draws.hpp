// Exact random draws from a field and its atoms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/guide_table.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline field {

/// A density is a mixture of B-splines, kernels and atoms. A draw picks one, and then a point of
/// it.
class Sampler {
 public:
  /// `field` and `atoms` must outlive this.
  Sampler(const Field& field, std::span<const Atom> atoms);

  /// Row-major. The same on any thread count.
  [[nodiscard]] std::vector<double> draw(std::size_t count, std::uint64_t seed) const;

 private:
  /// Pieces are numbered through the patches, the sets of kernels, the mixtures and the list of
  /// atoms.
  struct Component {
    std::uint32_t piece, index;
  };

  const Field* field_;
  std::span<const Atom> atoms_;
  std::vector<Component> components_;
  GuideTable shares_;
};

}  // namespace lepski::inline field
