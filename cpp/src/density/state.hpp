// What a Density holds: the fit as plain data, and whatever queries have derived from it so far.
#pragma once

#include <span>
#include <vector>

#include "density/evaluator.hpp"
#include "density/lazy.hpp"
#include "lepski/density.hpp"

namespace lepski {

struct Density::State {
  Sample sample;
  Options options;
  Estimate estimate;

  State(Sample fitted, Options chosen, Estimate found);

  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] double atom_share() const;

  /// The non-negative part of the law that is not atoms.
  [[nodiscard]] const Field& proper() const;
  [[nodiscard]] const Evaluator& proper_values() const;

  /// What `pdf` reads, apart from any direct sum.
  [[nodiscard]] const Evaluator& shown_values() const;

  [[nodiscard]] const Surface& derivative(const std::vector<int>& order) const;

  /// How many points there are. Throws unless the values make whole points.
  std::size_t count(std::span<const double> points) const;

 private:
  Lazy<Field> projection_;
  Lazy<Evaluator> proper_values_, raw_values_;
  LazyMap<std::vector<int>, Surface> derivatives_;
};

}  // namespace lepski
