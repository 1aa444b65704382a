#include "summary/clouds.hpp"

#include <algorithm>

#include "base/messages.hpp"
#include "lepski/lattice.hpp"
#include "lepski/summary.hpp"
#include "summary/scan.hpp"

namespace lepski {

void append_points(Cloud& cloud, const Cloud& more) {
  if (!cloud.extents.empty() || !more.extents.empty()) {
    cloud.extents.resize(cloud.points.size());
    cloud.extents.insert(cloud.extents.end(), more.extents.begin(), more.extents.end());
    cloud.extents.resize(cloud.points.size() + more.points.size());
  }
  for (const auto part : {&Cloud::points, &Cloud::weights, &Cloud::squared_weights}) {
    (cloud.*part).insert((cloud.*part).end(), (more.*part).begin(), (more.*part).end());
  }
}

void append(Cloud& cloud, const Cloud& more) {
  if (more.size() == 0) return;
  if (cloud.size() == 0) {
    cloud = more;
    return;
  }
  append_points(cloud, more);
  cloud.rows += more.rows;
  if (cloud.cell.empty()) cloud.cell = more.cell;
  for (std::size_t j = 0; j < cloud.dimension; ++j) {
    cloud.lower[j] = std::min(cloud.lower[j], more.lower[j]);
    cloud.upper[j] = std::max(cloud.upper[j], more.upper[j]);
    if (more.cell.empty() || more.cell[j] == 0.0) continue;
    cloud.cell[j] = cloud.cell[j] == 0.0 ? more.cell[j] : std::min(cloud.cell[j], more.cell[j]);
  }
}

void check_cloud(const Cloud& cloud) {
  const std::size_t dimension = cloud.dimension;
  const auto within = [](const std::vector<double>& values, double least, double most) {
    return std::ranges::all_of(values, [&](double x) { return x >= least && x <= most; });
  };
  bool valid =
      dimension > 0 && dimension <= max_dimension &&
      cloud.points.size() == cloud.size() * dimension &&
      cloud.squared_weights.size() == cloud.size() &&
      (cloud.extents.empty() ||
       (cloud.extents.size() == cloud.points.size() && dimension <= max_lattice_dimension)) &&
      within(cloud.extents, 0.0, 1e300) && (cloud.cell.empty() || cloud.cell.size() == dimension) &&
      within(cloud.cell, 0.0, 1e300) && within(cloud.weights, 1e-150, 1e150) &&
      within(cloud.squared_weights, 1e-300, 1e300);
  if (cloud.size() == 0) {
    valid = valid && cloud.rows == 0;
  } else {
    valid = valid && cloud.rows > 0 && cloud.lower.size() == dimension &&
            cloud.upper.size() == dimension && within(cloud.lower, -largest_value, largest_value) &&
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
