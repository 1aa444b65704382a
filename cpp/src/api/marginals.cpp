// Density's marginals and conditionals, which are Densities too.
#include <algorithm>
#include <cmath>

#include "api/state.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "inference/merged_rows.hpp"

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

/// The atoms that match the section's fixed values, merged where they then coincide.
std::vector<Atom> atoms_in(std::span<const Atom> atoms, const Section& section) {
  std::vector<Atom> kept;
  for (const Atom& atom : atoms) {
    if (lepski::picked(atom.point, section.fixed) != section.values) continue;
    std::vector<double> point = lepski::picked(atom.point, section.kept);
    const auto same = std::ranges::find(kept, point, &Atom::point);
    (same == kept.end() ? kept.emplace_back(Atom{std::move(point), 0.0}) : *same).share +=
        atom.share;
  }
  return kept;
}

/// Everything but the continuous part.
Estimate facts_in(const Estimate& whole, const Section& section) {
  Estimate part;
  part.atoms = atoms_in(whole.atoms, section);
  part.bandwidth = lepski::picked(along_data_axes(whole.bandwidth, whole.rotation), section.kept);
  part.rounding = lepski::picked(whole.rounding, section.kept);
  part.edges = lepski::picked(whole.edges, section.kept);
  part.notices = whole.notices;
  return part;
}

}  // namespace

Density Density::marginal(std::span<const std::size_t> axes) const {
  check_axes(axes, dimension());
  if (axes.size() == dimension() && std::ranges::is_sorted(axes)) return *this;
  const Section section{{axes.begin(), axes.end()}, {}, {}};
  return state_->marginals.get(section.kept, [&] {
    Estimate part = facts_in(estimate(), section);
    const Field& field = state_->proper();
    part.density = section_of(field, section);
    if (!field.patches.empty() || !field.kernels.empty())
      normalise(part.density, 1.0 - state_->atom_share());
    Sample rows = sample().groups.empty() ? Sample() : marginal_rows(sample(), axes, estimate());
    return Density(std::move(rows), picked(options(), axes), std::move(part));
  });
}

Density Density::conditional(std::span<const std::size_t> axes,
                             std::span<const double> values) const {
  check_axes(axes, dimension());
  if (values.size() != axes.size())
    refuse("conditional needs one value for each axis that it fixes");
  if (axes.size() == dimension()) refuse("conditional must leave at least one axis free");
  const Field& field = state_->proper();
  Section section{{}, {axes.begin(), axes.end()}, {}};
  for (std::size_t j = 0; j < dimension(); ++j) {
    if (std::ranges::count(axes, j) == 0) section.kept.push_back(j);
  }
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Bounds bounds = bounds_on(field, axes[k]);
    if (is_inside(bounds, section.values.emplace_back(wrapped(values[k], bounds)))) continue;
    refuse("the value given for ", column_name(options().names, axes[k]),
           " must be finite and within its bounds; got ", values[k]);
  }
  Estimate part = facts_in(estimate(), section);
  if (part.atoms.empty()) {
    part.density = section_of(field, section);
    const double total = mass(part.density);
    if (!(total > 0.0 && std::isfinite(total)))
      refuse("the density is zero at the values given, so it has no conditional there");
    scale(part.density, 1.0 / total);
  } else {
    // A value that has a probability outweighs any that has only a density.
    part.density = {section.kept.size(), {}, {}, lepski::picked(field.bounds, section.kept)};
    double total = 0.0;
    for (const Atom& atom : part.atoms) total += atom.share;
    for (Atom& atom : part.atoms) atom.share /= total;
  }
  return {{}, picked(options(), section.kept), std::move(part)};
}

}  // namespace lepski
