#include "estimators/series/series.hpp"

#include <utility>

#include "base/messages.hpp"
#include "lepski/execution.hpp"
#include "lepski/series.hpp"
#include "lepski/summary.hpp"

namespace lepski {

Density fit_series(const Rows& rows, const SeriesOptions& options) {
  if (rows.dimension == 0 || rows.dimension > max_lattice_dimension) {
    refuse("data must have from 1 to 3 columns for a series; got ", rows.dimension);
  }
  const ScopedExecution execution(options.threads);
  Summary summary;
  summary.add(rows);
  Sample sample{{{summary.data(), {}}}};
  Estimate estimate = estimate_series(sample, options);
  Options used;
  used.rule = Rule::global;
  used.bounds = estimate.surface.field.bounds;
  used.threads = options.threads;
  return {std::move(sample), std::move(used), std::move(estimate)};
}

}  // namespace lepski
