#include "field/direct/axis_tables.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/messages.hpp"
#include "base/threads.hpp"
#include "grid/observed.hpp"

namespace lepski::inline field {
namespace {

constexpr double negligible = 1e-10;
// Tails that fall as 1/y^2, the slowest that we meet, are down to 1e-7 by this many nodes.
constexpr std::size_t ample_nodes = std::size_t{1} << 17U;
constexpr double most_nodes = 0x1p22;

// In bandwidths: fine enough for a spline to follow the kernel, and to hold its whole spectrum.
double node_spacing(const Kernel& kernel) {
  const double spacing =
      std::min(0.12 / kernel.cutoff(1e-2), std::numbers::pi / kernel.cutoff(negligible));
  return std::max(spacing, 1.0 / 2048);
}

AxisTables periodic_tables(const Kernel& kernel, double bandwidth, double narrower, double step,
                           std::size_t nodes, const Multipliers& multipliers) {
  const double resolution = 2 * std::numbers::pi / (static_cast<double>(nodes) * step);
  const double in_band = kernel.cutoff() / bandwidth / resolution + 1;
  const std::size_t half = nodes / 2;
  std::vector<double> frequencies(
      static_cast<std::size_t>(std::min(in_band, static_cast<double>(half))));
  for (std::size_t k = 0; k < frequencies.size(); ++k) {
    frequencies[k] = resolution * static_cast<double>(k);
  }
  std::vector<double> filter = kernel.filter(frequencies, bandwidth);
  if (narrower > 0) {
    std::ranges::transform(filter, kernel.filter(frequencies, narrower), filter.begin(),
                           std::multiplies());
  }

  Lattice lattice;
  lattice.shape[0] = nodes;
  lattice.steps[0][0] = step;
  AxisTables tables{-step * static_cast<double>(half), step, {}};
  for (Spectrum& spectrum : multipliers(frequencies)) {
    check_interrupt();
    // The alternating sign moves the function's centre to the middle node.
    for (std::size_t k = 0; k < filter.size(); ++k) {
      spectrum[k] = filter[k] == 0 ? 0.0 : spectrum[k] * (k % 2 == 0 ? filter[k] : -filter[k]);
    }
    spectrum.resize(half + 1);
    tables.coefficients.push_back(patch_from_spectrum(lattice, std::move(spectrum)).coefficients);
  }
  return tables;
}

// How many nodes at each end are below `tolerance` times the peak, in every table.
std::pair<std::size_t, std::size_t> quiet_ends(const AxisTables& tables, double tolerance) {
  std::size_t front = tables.coefficients.front().size() / 2;
  std::size_t back = front;
  for (const std::vector<double>& table : tables.coefficients) {
    double peak = 0.0;
    for (const double value : table) peak = std::max(peak, std::abs(value));
    const auto loud = [&](double value) { return std::abs(value) > tolerance * peak; };
    const auto first = std::find_if(table.begin(), table.end(), loud) - table.begin();
    const auto last = std::find_if(table.rbegin(), table.rend(), loud) - table.rbegin();
    front = std::min(front, static_cast<std::size_t>(first));
    back = std::min(back, static_cast<std::size_t>(last));
  }
  return {front, back};
}

// Four zeros at each end let a reader clamp its index instead of testing it.
void trim(AxisTables& tables, double tails) {
  const auto [front, back] = quiet_ends(tables, tails);
  for (std::vector<double>& table : tables.coefficients) {
    table.resize(table.size() - back);
    table.erase(table.begin(), table.begin() + static_cast<std::ptrdiff_t>(front));
    table.insert(table.begin(), 4, 0.0);
    table.insert(table.end(), 4, 0.0);
  }
  tables.origin += tables.step * (static_cast<double>(front) - 4);
}

}  // namespace

AxisTables tabulate(const Kernel& kernel, double bandwidth, double narrower, double spread,
                    double tails, const Multipliers& multipliers) {
  const double spacing = node_spacing(kernel);
  const double step = spacing * bandwidth;
  const double wanted = std::min(2.2 * kernel.reach(tails) * (bandwidth + narrower) / step,
                                 static_cast<double>(ample_nodes)) +
                        2 * spread / step;
  if (!(wanted <= most_nodes)) {
    refuse("bandwidth is ", spread / bandwidth,
           " times smaller than the reach of the noise, which is too fine to "
           "tabulate. Use larger bandwidths.");
  }
  for (std::size_t nodes = fast_length(static_cast<std::size_t>(wanted) + 16);; nodes *= 2) {
    AxisTables tables = periodic_tables(kernel, bandwidth, narrower, step, nodes, multipliers);
    const auto [front, back] = quiet_ends(tables, 1e-8);
    if (spread == 0 || nodes >= ample_nodes || std::min(front, back) > nodes / 32) {
      trim(tables, tails);
      return tables;
    }
  }
}

}  // namespace lepski::inline field
