// Cheap unbiased estimates of a term's values at points that lie on several jumps.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/guide_table.hpp"
#include "base/lazy.hpp"
#include "base/random.hpp"
#include "law/term.hpp"

namespace lepski::inline inference {

/// A value there is an integral of the latent density across every jump. This takes one random node
/// of it, and leaves the averaging to the many points of an importance sampler.
class SampledTerm {
 public:
  /// `term` must outlive this.
  explicit SampledTerm(const LawTerm& term);

  /// The logarithms of estimates of LawTerm::values, for a reading whose axes are all discrete.
  [[nodiscard]] std::vector<double> log_values(std::span<const double> points,
                                               const Reading& reading, Random& random) const;

 private:
  /// One jump's nodes, each with the logarithm of its weight over its chance.
  struct Nodes {
    Cubature rule;
    GuideTable chances;
  };

  [[nodiscard]] const Nodes& nodes(std::size_t axis, std::size_t jump) const;

  const LawTerm* term_;
  std::vector<std::vector<Lazy<Nodes>>> nodes_;
};

}  // namespace lepski::inline inference
