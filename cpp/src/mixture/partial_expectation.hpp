// The E step for rows with gaps (Ghahramani and Jordan 1994), for Student components.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lepski/weighted_points.hpp"
#include "mixture/expectation.hpp"
#include "mixture/partial_sum.hpp"

namespace lepski::inline mixture {

/// The sums that the whole rows are expected to have, given their observed cells.
class PartialExpectation {
 public:
  /// Of the points at `chosen`. `points` must outlive this.
  PartialExpectation(const WeightedPoints& points, std::vector<std::uint32_t> chosen);

  /// As in Expectation, about each component's own centre.
  void assign(const StudentMixture& mixture);
  void add_sums(std::size_t component, ComponentSums& sums) const;
  void add_lumpiness(std::size_t component, std::span<double> scores);

  /// For one batch of components.
  struct Sums {
    Lanes weight{}, squared_weight{};
    Lanes pending{};              ///< The weight of the latest rows, which have the same gaps.
    std::vector<Lanes> products;  ///< Packed.
    std::vector<Lanes> powers;  ///< Five for each axis, of its observed cells; found on first use.
  };

 private:
  const WeightedPoints* points_;
  std::vector<std::uint32_t> chosen_;
  double rows_per_weight_;
  std::optional<PartialSum> mixture_;
  std::vector<Sums> sums_;
};

}  // namespace lepski::inline mixture
