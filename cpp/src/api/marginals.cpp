// Density's marginals and conditionals, which are Densities too.
#include <algorithm>
#include <cmath>

#include "api/fitting.hpp"
#include "api/state.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "field/section.hpp"
#include "inference/dependence/batches.hpp"
#include "inference/merged_rows.hpp"
#include "law/sections.hpp"
#include "lepski/execution.hpp"
#include "sample/gaps.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

using Axes = std::span<const std::size_t>;

void check_axes(Axes axes, std::size_t dimension) {
  if (axes.empty()) refuse("axes must name at least one axis");
  for (const std::size_t axis : axes) {
    if (axis >= dimension)
      refuse("axis ", axis, " is out of range for ", dimension, " dimension(s)");
    if (std::ranges::count(axes, axis) > 1) refuse("axis ", axis, " is named twice");
  }
}

Options picked(Options options, Axes axes) {
  options.bandwidth = lepski::picked(options.bandwidth, axes);
  options.candidates = lepski::picked(options.candidates, axes);
  options.bounds = lepski::picked(options.bounds, axes);
  if (std::ranges::all_of(options.bounds, is_open)) options.bounds.clear();
  options.names = lepski::picked(options.names, axes);
  return options;
}

/// Adds to the law of a section what the fit found on its axes.
Estimate with_facts(Estimate part, const Estimate& whole, const Section& section) {
  part.bandwidth = lepski::picked(along_data_axes(whole.bandwidth, whole.rotation), section.kept);
  part.rounding = lepski::picked(whole.rounding, section.kept);
  part.edges = lepski::picked(whole.edges, section.kept);
  part.notices = whole.notices;
  return part;
}

/// A few columns are fitted better on their own than as a forest's margin, and queried faster.
bool is_worth_refitting(const Estimate& estimate, Axes axes) {
  const auto is_forest = [](const TransformedField& term) { return !term.latent.mixtures.empty(); };
  return estimate.is_proper() && estimate.density.dimension > max_lattice_dimension &&
         axes.size() <= max_lattice_dimension &&
         (!estimate.density.mixtures.empty() ||
          std::ranges::any_of(estimate.transformed, is_forest));
}

Sample summarised_anew(const Sample& sample, Axes axes) {
  Sample rows = marginal_sample(sample, axes);
  for (auto& [data, noise] : rows.groups) {
    if (data.rows != data.size()) {
      data = compacted(data, Columns::keep);
      continue;
    }
    Rows each(data.points, data.dimension);
    if (std::ranges::min(data.weights) != 1.0 || std::ranges::max(data.weights) != 1.0)
      each.weights = data.weights;
    data = summarise(each, {}, Columns::keep);
  }
  return rows;
}

Density refitted(const Density& whole, Axes axes, Options options) {
  const ScopedExecution execution(options.threads);
  const auto summary = [&](const Sample& sample) { return summarised_anew(sample, axes); };
  // Rows with gaps are worth less than their weights say.
  double inflation = 1.0;
  for (const auto& [data, noise] : whole.sample().groups) {
    if (data.rows == data.size()) inflation = std::max(inflation, 1.0 / effective_rows(data, 0));
  }
  Sample rows = summary(whole.sample());
  Batches batches = changed(whole.batches(), summary);
  Estimate result = estimate_for(rows, batches, options);
  return {with_inflated_variance(std::move(rows), inflation), std::move(options), std::move(result),
          std::move(batches)};
}

}  // namespace

Density Density::marginal(std::span<const std::size_t> axes) const {
  check_axes(axes, dimension());
  if (axes.size() == dimension() && std::ranges::is_sorted(axes)) return *this;
  const Section section{{axes.begin(), axes.end()}, {}, {}};
  return state_->marginals.get(section.kept, [&] {
    if (!sample().groups.empty() && is_worth_refitting(estimate(), axes))
      return refitted(*this, axes, picked(options(), axes));
    Estimate part = with_facts(marginal_of(state_->law(), axes), estimate(), section);
    const auto rows = [&](const Sample& all) { return marginal_rows(all, axes, estimate()); };
    Density found(sample().groups.empty() ? Sample() : rows(sample()), picked(options(), axes),
                  std::move(part), changed(batches(), rows));
    found.state_->inherit_copies(*state_);
    return found;
  });
}

Density Density::conditional(std::span<const std::size_t> axes,
                             std::span<const double> values) const {
  check_axes(axes, dimension());
  if (values.size() != axes.size())
    refuse("conditional needs one value for each axis that it fixes");
  if (axes.size() == dimension()) refuse("conditional must leave at least one axis free");
  const FittedLaw& law = state_->law();
  Section section{{}, {axes.begin(), axes.end()}, {}};
  for (std::size_t j = 0; j < dimension(); ++j) {
    if (std::ranges::count(axes, j) == 0) section.kept.push_back(j);
  }
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const double value = section.values.emplace_back(law.snapped(values[k], axes[k]));
    if (is_inside(law.bounds()[axes[k]], value)) continue;
    refuse("the value given for ", column_name(options().names, axes[k]),
           " must be finite and within its bounds; got ", values[k]);
  }
  std::optional<Estimate> part = conditional_of(law, section);
  if (!part) refuse("the density is zero at the values given, so it has no conditional there");
  return {{}, picked(options(), section.kept), with_facts(std::move(*part), estimate(), section)};
}

}  // namespace lepski
