// Each row's true covariates, as masses on the lattice of a basis.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "inference/curve/basis.hpp"
#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"

namespace lepski::inline inference {

/// Rows with one posterior. In a small sample each row is its own.
struct Stratum {
  struct Mass {
    std::uint32_t node;
    float mass;
  };
  std::vector<Mass> masses;
  /// The posterior means of the polynomials, which the lattice may cut short.
  std::array<double, max_polynomials> means{};
  std::vector<double> outcomes;
};

/// Leaves out the rows that have no outcome or no covariate, and those that are impossible.
std::vector<Stratum> strata_of(const Readings& readings, const RowLaws& laws,
                               std::span<const double> outcomes, const CurveBasis& basis);

}  // namespace lepski::inline inference
