#include "inference/posterior/log_density.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The error allowed in the logarithm in the bulk. It grows in step with the depth below that.
constexpr double log_tolerance = 3e-4;

/// A spike with less mass than this may be missed.
constexpr double least_mass = 1e-8;

/// In units of the scale: the narrowest cell, and how far an open end is followed.
constexpr double finest = 1e-10;
constexpr double farthest = 1e12;

/// A density that is rough at every scale is given up on at about this many cells.
constexpr std::size_t most_cells = 1U << 16U;

/// In half widths. The outer ones stay clear of a jump on the cell's edge.
constexpr double rim = 1.0 - 1e-6;
constexpr std::array<double, 5> probes{-rim, -0.5, 0.0, 0.5, rim};

struct Cell {
  double lower, upper;
  Quadratic logarithm{};
};

/// They grow fourfold from the centre outwards.
std::vector<Cell> first_cells(const Bounds& support, double centre, double scale) {
  const double lower = std::max(support.lower, centre - farthest * scale);
  const double upper = std::min(support.upper, centre + farthest * scale);
  std::vector<double> edges{lower, centre, upper};
  for (int bits = 0; bits < std::ilogb(farthest); bits += 2)
    edges.insert(edges.end(), {centre - std::ldexp(scale, bits), centre + std::ldexp(scale, bits)});
  for (double& edge : edges) edge = std::clamp(edge, lower, upper);
  std::ranges::sort(edges);
  std::vector<Cell> cells;
  for (std::size_t k = 1; k < edges.size(); ++k) {
    if (edges[k] > edges[k - 1]) cells.push_back({edges[k - 1], edges[k]});
  }
  return cells;
}

/// The quadratic through the middle and the rims, if it passes through the other probes too.
std::optional<Quadratic> matched(std::span<const double> logs, double half, double bulk) {
  if (std::ranges::max(logs) == -infinity) return Quadratic{-infinity};
  const double reach = rim * half;
  const Quadratic through{logs[2], (logs[4] - logs[0]) / (2.0 * reach),
                          (0.5 * (logs[4] + logs[0]) - logs[2]) / (reach * reach)};
  const double allowed = log_tolerance * std::max(1.0, bulk - std::ranges::max(logs));
  const bool close = std::abs(through(-0.5 * half) - logs[1]) <= allowed &&
                     std::abs(through(0.5 * half) - logs[3]) <= allowed;
  return close ? std::optional(through) : std::nullopt;
}

/// By Boole's rule. A cell too steep for that fails it, and is halved until its mass is negligible.
bool misses_mass(std::span<const double> logs, double half, double mass) {
  constexpr std::array<double, 5> weights{7.0, 32.0, 12.0, 32.0, 7.0};
  double sum = 0.0;
  for (std::size_t k = 0; k < weights.size(); ++k) sum += weights[k] * std::exp(logs[k]);
  return std::abs(sum * half / 45.0 - mass) > least_mass + 3.0 * log_tolerance * mass;
}

}  // namespace

double Quadratic::summit(double half) const {
  if (std::abs(slope) < -2.0 * curvature * half) return -0.5 * slope / curvature;
  return std::copysign(half, slope);
}

LogDensity::LogDensity(std::vector<double> edges, std::vector<Quadratic> cells, double centre)
    : edges_(std::move(edges)), cells_(std::move(cells)), centre_(centre) {
  for (std::size_t k = 0; k < cells_.size(); ++k)
    rising_.push_back(cells_[k](cells_[k].summit(edges_[k + 1] - middle(k))));
  falling_ = rising_;
  for (std::size_t k = 1, back = cells_.size() - 1; back > 0; ++k, --back) {
    rising_[k] = std::max(rising_[k], rising_[k - 1]);
    falling_[back - 1] = std::max(falling_[back - 1], falling_[back]);
  }
}

LogDensity LogDensity::tabulated(const Logarithms& logarithms, const Mass& mass,
                                 const Bounds& support, double centre, double scale) {
  std::vector<Cell> done;
  for (std::vector<Cell> open = first_cells(support, centre, scale); !open.empty();) {
    std::vector<double> points;
    for (const auto& [lower, upper, unset] : open) {
      for (const double t : probes) points.push_back(std::lerp(lower, upper, 0.5 + 0.5 * t));
    }
    const std::vector<double> all = logarithms(points);
    const bool full = done.size() + open.size() > most_cells;
    std::vector<Cell> halves;
    for (std::size_t k = 0; k < open.size(); ++k) {
      const auto logs = std::span(all).subspan(k * probes.size(), probes.size());
      const auto [lower, upper, unset] = open[k];
      const double half = 0.5 * (upper - lower);
      const bool last = full || half < finest * scale + 1e-14 * std::abs(lower);
      const auto found = matched(logs, half, -std::log(scale));
      const double held = mass && (found || last) ? mass(lower, upper) : std::nan("");
      if (found && !misses_mass(logs, half, held)) {
        done.push_back({lower, upper, *found});
      } else if (last) {
        done.push_back({lower, upper, {held > least_mass ? std::log(0.5 * held / half) : logs[2]}});
      } else {
        halves.insert(halves.end(), {{lower, lower + half}, {lower + half, upper}});
      }
    }
    open = std::move(halves);
  }
  std::ranges::sort(done, {}, &Cell::lower);
  std::vector<double> edges{done.front().lower};
  std::vector<Quadratic> cells;
  for (const Cell& cell : done) {
    edges.push_back(cell.upper);
    cells.push_back(cell.logarithm);
  }
  return {std::move(edges), std::move(cells), centre};
}

LogDensity LogDensity::repeated(int copies) const {
  const double period = edges_.back() - edges_.front();
  std::vector<double> edges{edges_.front() - copies * period};
  std::vector<Quadratic> cells;
  for (int copy = -copies; copy <= copies; ++copy) {
    for (const double edge : std::span(edges_).subspan(1)) edges.push_back(edge + copy * period);
    cells.insert(cells.end(), cells_.begin(), cells_.end());
  }
  return {std::move(edges), std::move(cells), centre_};
}

std::size_t LogDensity::find(double x) const {
  return static_cast<std::size_t>(std::upper_bound(edges_.begin() + 1, edges_.end() - 1, x) -
                                  (edges_.begin() + 1));
}

double LogDensity::operator()(double x) const {
  if (!(x >= edges_.front() && x <= edges_.back())) return -infinity;
  const std::size_t cell = find(x);
  return cells_[cell](x - middle(cell));
}

Bounds LogDensity::above(double level) const {
  const auto first = std::ranges::lower_bound(rising_, level) - rising_.begin();
  const auto end = std::ranges::upper_bound(falling_, level, std::greater()) - falling_.begin();
  return {edges_[static_cast<std::size_t>(first)], edges_[static_cast<std::size_t>(end)]};
}

}  // namespace lepski::inline inference
