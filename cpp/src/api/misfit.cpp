#include "api/misfit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "estimators/automatic/noisy/homogeneity.hpp"
#include "estimators/automatic/noisy/levels.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski {
namespace {

/// Nobody asked for this test, so it is ten times stricter than `check_noise`.
constexpr double significance = 1e-3;

/// The law of one column as masses on cells that reach past the rows. They widen in a long tail,
/// where even ones would leave the core a single cell.
WeightedPoints cells_of(const Density& column, const Range& rows) {
  constexpr std::size_t count = 512;
  const std::vector<double> core = column.ppf(std::array{0.1, 0.9});
  const double centre = std::midpoint(core[0], core[1]);
  const double reach = std::max(core[1] - core[0], 1e-9 * rows.width());
  const auto graded = [&](double x) { return std::asinh((x - centre) / reach); };
  const double first = graded(rows.lower - 0.25 * rows.width());
  const double last = graded(rows.upper + 0.25 * rows.width());
  std::vector<double> edges;
  for (std::size_t k = 0; k <= count; ++k)
    edges.push_back(centre +
                    reach * std::sinh(std::lerp(first, last, static_cast<double>(k) / count)));
  const std::vector<double> below = column.cdf(edges);
  WeightedPoints cells;
  for (std::size_t k = 0; k < count; ++k) {
    cells.points.push_back(std::midpoint(edges[k], edges[k + 1]));
    cells.weights.push_back(below[k + 1] - below[k]);
  }
  return cells;
}

const char* likely_cause(const Comparison& comparison, const Bounds& bounds) {
  if (comparison.too_sharp)
    return "The rows have finer detail than this noise would leave, so it is too wide or too "
           "smooth.";
  if (!is_open(bounds))
    return "Either the bounds leave out true values, or the noise is too narrow or off centre.";
  return "The noise probably has the wrong shape, such as tails that the rows lack.";
}

}  // namespace

std::optional<Notice> misfit_of(const Density& density) {
  const Options& options = density.options();
  const Sample& sample = density.sample();
  if (options.rule != Rule::automatic) return {};
  // A LevelError was fitted to these very rows.
  if (has_level_errors(sample)) return {};
  const std::vector<double> widths = noise_width(sample);
  // Past three columns, they share the false alarms of three.
  const double level = significance / std::max(1.0, static_cast<double>(widths.size()) / 3.0);
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    const Bounds bounds = options.bounds.empty() ? Bounds{} : options.bounds[axis];
    if (widths[axis] == 0.0 || bounds.periodic) continue;
    const Sample given = marginal_sample(sample, {&axis, 1});
    const Sample rows = with_centred_noise(given);
    const Density column = density.marginal({&axis, 1});
    // The full test costs more than the fit.
    const Comparison comparison = compare_with_rows(cells_of(column, range_of(rows, 0)), rows);
    if (!comparison.differs) continue;
    // The marginal's own rows no longer tell how far a summary has blurred them.
    const Density tested(given, column.options(), column.estimate(), column.batches());
    if (!(tested.check_noise().p_value < level)) continue;
    return Notice{"noise_misfit",
                  "No law of the true values explains " + column_name(options.names, axis) +
                      " under the stated noise. " + likely_cause(comparison, bounds) +
                      " check_noise().plot() shows where."};
  }
  return {};
}

}  // namespace lepski
