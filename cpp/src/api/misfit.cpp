#include "api/misfit.hpp"

#include <algorithm>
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

/// The law of one column as masses on even cells, which reach past the rows.
WeightedPoints cells_of(const Density& column, const Range& rows) {
  constexpr std::size_t count = 512;
  const double step = 1.5 * rows.width() / count;
  std::vector<double> edges;
  for (std::size_t k = 0; k <= count; ++k)
    edges.push_back(rows.lower - 0.25 * rows.width() + step * static_cast<double>(k));
  const std::vector<double> below = column.cdf(edges);
  WeightedPoints cells;
  for (std::size_t k = 0; k < count; ++k) {
    cells.points.push_back(edges[k] + 0.5 * step);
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
