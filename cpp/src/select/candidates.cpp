#include "select/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/messages.hpp"

namespace lepski::inline select {

std::size_t Candidates::size() const { return static_cast<std::size_t>(count()); }

double Candidates::count() const {
  if (isotropic) return static_cast<double>(axes.front().size());
  double product = 1.0;
  for (const auto& axis : axes) product *= static_cast<double>(axis.size());
  return product;
}

std::size_t Candidates::most_levels() const {
  return std::ranges::max_element(axes, {}, &std::vector<double>::size)->size();
}

std::vector<std::size_t> Candidates::shape() const {
  std::vector<std::size_t> lengths(isotropic ? 1 : axes.size());
  for (std::size_t j = 0; j < lengths.size(); ++j) lengths[j] = axes[j].size();
  return lengths;
}

std::vector<std::size_t> Candidates::levels(std::size_t index) const {
  std::vector<std::size_t> places(axes.size(), index);
  if (isotropic) return places;
  for (std::size_t j = axes.size(); j-- > 0; index /= axes[j].size()) {
    places[j] = index % axes[j].size();
  }
  return places;
}

std::vector<double> Candidates::bandwidth(std::size_t index) const {
  std::vector<double> vector;
  for (const std::size_t level : levels(index)) vector.push_back(axes[vector.size()][level]);
  return vector;
}

std::vector<double> Candidates::table() const {
  const std::size_t count = size();
  std::vector<double> rows(count * axes.size());
  std::size_t stride = 1;
  for (std::size_t j = axes.size(); j-- > 0;) {
    for (std::size_t index = 0; index < count; ++index) {
      rows[index * axes.size() + j] = axes[j][index / stride % axes[j].size()];
    }
    if (!isotropic) stride *= axes[j].size();
  }
  return rows;
}

std::size_t Candidates::join(std::size_t first, std::size_t second) const {
  if (isotropic) return std::max(first, second);
  std::size_t index = 0;
  std::size_t stride = 1;
  for (std::size_t j = axes.size(); j-- > 0;) {
    const std::size_t length = axes[j].size();
    index += stride * std::max(first / stride % length, second / stride % length);
    stride *= length;
  }
  return index;
}

std::vector<double> geometric_grid(double anchor, double ratio, int first, int last) {
  std::vector<double> grid;
  for (int k = first; k <= last; ++k) grid.push_back(anchor * std::pow(ratio, k));
  return grid;
}

Candidates geometric_diagonal(std::span<const double> anchors, double ratio, int first, int last) {
  Candidates candidates{.axes = {}, .isotropic = true};
  for (const double anchor : anchors)
    candidates.axes.push_back(geometric_grid(anchor, ratio, first, last));
  return candidates;
}

// The margin keeps a factor that is a power of the ratio from losing a step to rounding.
int steps_within(double factor, double ratio) {
  return static_cast<int>(std::log(factor) / std::log(ratio) + 1e-9);
}

Candidates sorted_candidates(std::vector<std::vector<double>> axes, bool isotropic) {
  for (std::vector<double>& axis : axes) {
    std::ranges::sort(axis);
    if (!isotropic) axis.erase(std::ranges::unique(axis).begin(), axis.end());
    if (isotropic && axis.size() != axes.front().size()) {
      refuse(
          "candidates: isotropic=True searches the diagonal, so every axis needs as many "
          "bandwidths as the first, which has ",
          axes.front().size(), "; got ", axis.size());
    }
  }
  return {std::move(axes), isotropic};
}

std::vector<double> chosen_bandwidth(const Selection& selection) {
  const std::size_t dimension = selection.candidates.size() / selection.criterion.size();
  const auto chosen =
      std::span(selection.candidates).subspan(selection.chosen * dimension, dimension);
  return {chosen.begin(), chosen.end()};
}

}  // namespace lepski::inline select
