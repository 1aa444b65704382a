// The E step for noisy rows: extreme deconvolution (Bovy, Hogg and Roweis 2011).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lepski/field.hpp"
#include "lepski/weighted_points.hpp"
#include "mixture/expectation.hpp"
#include "mixture/normal_mixture.hpp"
#include "mixture/partial_expectation.hpp"

namespace lepski::inline mixture {

/// Points in groups, each with its own noise.
struct GroupedPoints {
  WeightedPoints points;
  std::vector<std::size_t> ends;     ///< Where each group's points end.
  std::vector<NormalMixture> noise;  ///< For each group; no parts for a clean one.
  bool gaps = false;  ///< Some cells are NaN, which is the limit of an infinite error bar.

  /// Some of the points, sorted into their groups.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> by_group(
      std::span<const std::uint32_t> chosen) const;

  [[nodiscard]] bool is_noisy() const;
};

inline std::span<const double> centre_of(const StudentMixture& mixture, std::size_t component,
                                         std::size_t dimension) {
  return std::span(mixture.centres).subspan(component * dimension, dimension);
}

inline std::span<const double> factor_of(const StudentMixture& mixture, std::size_t component,
                                         std::size_t dimension) {
  return std::span(mixture.factors)
      .subspan(component * dimension * dimension, dimension * dimension);
}

/// A Student law that is fitted to normal rows has about this times their covariance as its scale.
inline double scale_per_variance(double degrees, std::size_t dimension) {
  return 1.0 - 2.0 / (degrees + static_cast<double>(dimension) + 2.0);
}

/// The law of the rows as observed, with a component for each component and then each part of the
/// noise. Scale matrices add, which is exact in the limit of normal components.
StudentMixture with_noise(const StudentMixture& mixture, const NormalMixture& noise);

/// The sums that the true rows are expected to have, given the observed ones.
class Deconvolution {
 public:
  /// Of the points at `chosen`, for mixtures that stay near `guide`. `data` must outlive this.
  Deconvolution(const GroupedPoints& data, std::span<const std::uint32_t> chosen,
                const StudentMixture& guide);

  /// As in Expectation.
  void inherit(std::span<const std::size_t> sources);
  void assign(const StudentMixture& mixture);  ///< It must last until the next.
  const ComponentSums& sums(std::size_t component);
  [[nodiscard]] std::vector<double> lumpiness(std::size_t component);
  [[nodiscard]] FarPoints far_points(std::size_t component) const;

 private:
  struct Group {
    const NormalMixture* noise;
    Expectation expectation;  ///< Of its complete rows.
    std::optional<PartialExpectation> partial;
    StudentMixture observed;

    const ComponentSums& sums(std::size_t component, std::size_t dimension);
    [[nodiscard]] std::size_t parts() const { return std::max<std::size_t>(noise->size(), 1); }
  };

  std::size_t dimension_;
  std::vector<Group> groups_;
  const StudentMixture* mixture_ = nullptr;
  ComponentSums sums_;
};

}  // namespace lepski::inline mixture
