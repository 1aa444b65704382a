#include "summary/summarise.hpp"

#include <algorithm>
#include <cmath>

#include "base/messages.hpp"
#include "lepski/summary.hpp"
#include "summary/scan.hpp"

namespace lepski {

Cloud row_for_row(const Rows& rows, std::span<const std::string> names) {
  Cloud cloud = scan(rows, names);
  const std::size_t dimension = rows.dimension;
  cloud.points.resize(rows.count * dimension);
  copy_rows(rows, cloud.points.data());
  cloud.weights.assign(cloud.rows, 1.0);
  cloud.squared_weights = cloud.weights;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.weights.size() && kept < cloud.rows; ++i) {
    if (!(rows.weights[i] >= least_weight)) continue;
    for (std::size_t j = 0; j < dimension; ++j) {
      cloud.points[kept * dimension + j] = cloud.points[i * dimension + j];
    }
    cloud.weights[kept] = rows.weights[i];
    cloud.squared_weights[kept++] = rows.weights[i] * rows.weights[i];
  }
  cloud.points.resize(cloud.rows * dimension);
  return cloud;
}

Cloud summarise(const Rows& rows, std::span<const std::string> names) {
  return row_for_row(rows, names);
}

Cloud compacted(Cloud cloud) { return cloud; }

void check_cloud(const Cloud& cloud) {
  const std::size_t dimension = cloud.dimension;
  const auto within = [](const std::vector<double>& values, double least, double most) {
    return std::ranges::all_of(values, [&](double x) { return x >= least && x <= most; });
  };
  bool valid = dimension > 0 && dimension <= max_dimension &&
               cloud.points.size() == cloud.size() * dimension &&
               cloud.squared_weights.size() == cloud.size() && cloud.rows >= cloud.size() &&
               (cloud.cell.empty() || cloud.cell.size() == dimension) &&
               within(cloud.cell, 0.0, 1e300) && within(cloud.weights, least_weight, 1e150) &&
               within(cloud.squared_weights, 1e-300, 1e300);
  if (cloud.size() == 0) {
    valid = valid && cloud.rows == 0;
  } else {
    valid = valid && cloud.lower.size() == dimension && cloud.upper.size() == dimension &&
            within(cloud.lower, -largest_value, largest_value) &&
            within(cloud.upper, -largest_value, largest_value);
  }
  for (std::size_t i = 0; valid && i < cloud.points.size(); ++i) {
    valid = cloud.points[i] >= cloud.lower[i % dimension] &&
            cloud.points[i] <= cloud.upper[i % dimension];
  }
  if (!valid) {
    refuse(
        "the cloud is damaged: its arrays must agree in size, its weights be positive, and its "
        "points lie within its range");
  }
}

}  // namespace lepski
