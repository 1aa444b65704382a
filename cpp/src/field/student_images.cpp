#include "field/student_images.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/bounds.hpp"

namespace lepski::inline field {
namespace {

constexpr double least_height = 1e-4;

}  // namespace

StudentMixture images_of(StudentMixture mixture, std::span<const Bounds> bounds) {
  const std::size_t dimension = bounds.size();
  const std::size_t area = dimension * dimension;
  // About the most that each image gives inside the bounds, over its peak.
  std::vector<double> heights(mixture.weights.size(), 1.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    if (!bounds[j].periodic) continue;
    const double period = bounds[j].upper - bounds[j].lower;
    StudentMixture images{mixture.degrees, {}, {}, {}};
    std::vector<double> lower_heights;
    for (std::size_t c = 0; c < heights.size(); ++c) {
      const auto centre = std::span(mixture.centres).subspan(c * dimension, dimension);
      const auto factor = std::span(mixture.factors).subspan(c * area, area);
      const auto row = factor.subspan(j * dimension, j + 1);
      const double scale = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
      // A wider component wraps to the same flat law, with more images.
      const double width = std::min(scale, period);
      for (double& entry : row) entry *= width / scale;
      const double home = wrapped(centre[j], bounds[j]);
      for (const double step : {period, -period}) {
        for (centre[j] = step > 0.0 ? home : home + step;; centre[j] += step) {
          const double z =
              std::max({bounds[j].lower - centre[j], centre[j] - bounds[j].upper, 0.0}) / width;
          const double height =
              heights[c] * std::pow(1.0 + z * z / mixture.degrees, -0.5 * (mixture.degrees + 1.0));
          if (!(height >= least_height)) break;
          lower_heights.push_back(height);
          images.weights.push_back(mixture.weights[c]);
          images.centres.insert(images.centres.end(), centre.begin(), centre.end());
          images.factors.insert(images.factors.end(), factor.begin(), factor.end());
        }
      }
    }
    mixture = std::move(images);
    heights = std::move(lower_heights);
  }
  return mixture;
}

bool has_images(const Field& field) {
  return !field.mixtures.empty() && std::ranges::any_of(field.bounds, &Bounds::periodic);
}

}  // namespace lepski::inline field
