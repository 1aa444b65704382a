#include "law/sections.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/patch_values.hpp"
#include "field/tabulate.hpp"
#include "grid/interpolation.hpp"

namespace lepski::inline law {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A term's share of a conditional is no less than this, so that a floor stays a floor.
constexpr double least_share = 1e-200;

/// The atoms that match the section's fixed values, merged where they then coincide.
std::vector<Atom> atoms_in(std::span<const Atom> atoms, const Section& section) {
  std::vector<Atom> kept;
  std::map<std::vector<double>, std::size_t> places;
  for (const Atom& atom : atoms) {
    if (picked(atom.point, section.fixed) != section.values) continue;
    const auto [place, is_new] = places.try_emplace(picked(atom.point, section.kept), kept.size());
    if (is_new) kept.push_back({place->first, 0.0});
    kept[place->second].share += atom.share;
  }
  return kept;
}

/// The section's law, as yet without its terms.
Estimate frame_of(const FittedLaw& law, const Section& section) {
  Estimate part;
  part.density.dimension = section.kept.size();
  if (!std::ranges::all_of(law.bounds(), is_open))
    part.density.bounds = picked(law.bounds(), section.kept);
  part.atoms = atoms_in(law.atoms(), section);
  part.columns = picked<ColumnAtoms>({law.columns().begin(), law.columns().end()}, section.kept);
  return part;
}

void add_term(Estimate& part, const LawTerm& term, const Section& section, Field latent) {
  if (!term.has_transforms()) {
    part.density = std::move(latent);
    return;
  }
  TransformedField& added = part.transformed.emplace_back(TransformedField{{}, std::move(latent)});
  for (const std::size_t axis : section.kept) added.transforms.push_back(term.transform(axis));
}

/// Patches with one set of steps, resampled on a lattice that covers them all.
Patch resampled_sum(std::span<const Patch> patches) {
  Lattice lattice = patches.front().lattice;
  Coordinates first{};
  Coordinates end{};
  double wanted = 0.0;
  for (const Patch& patch : patches) {
    const Coordinates index = lattice.index_of(patch.lattice.origin);
    for (std::size_t j = 0; j < lattice.dimension; ++j) {
      first[j] = std::min(first[j], index[j]);
      end[j] = std::max(end[j], index[j] + static_cast<double>(patch.lattice.shape[j]));
    }
    wanted += std::reduce(patch.coefficients.begin(), patch.coefficients.end());
  }
  lattice.origin = lattice.position(first);
  for (std::size_t j = 0; j < lattice.dimension; ++j)
    lattice.shape[j] = 1 + static_cast<std::size_t>(end[j] - first[j]);
  const std::vector<double> points = node_points(lattice, 0, lattice.size());
  std::vector<double> sums(lattice.size());
  for (const Patch& patch : patches) add_patch_values(patch, points, sums);
  Patch sum = interpolating_patch(lattice, sums);
  for (std::size_t node = 0; node < sums.size(); ++node) {
    if (sums[node] == 0.0 || sum.coefficients[node] < 0.0) sum.coefficients[node] = 0.0;
  }
  const double found = std::reduce(sum.coefficients.begin(), sum.coefficients.end());
  for (double& coefficient : sum.coefficients) coefficient *= found > 0.0 ? wanted / found : 0.0;
  return sum;
}

void add_entries(std::vector<double>& sums, std::span<const double> more) {
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += more[k];
}

/// The slices of one field at the nodes of a cubature have the same pieces, moved or reweighted.
/// They are added piece by piece, so that their sum is about as quick to query as one of them.
class SliceSum {
 public:
  SliceSum(std::size_t dimension, std::vector<Bounds> bounds)
      : sum_{dimension, {}, {}, std::move(bounds)} {}

  void add(Field slice) {
    for (Patch& patch : slice.patches) add(std::move(patch));
    for (NormalKernels& kernels : slice.kernels) add(std::move(kernels));
    std::ranges::move(slice.mixtures, std::back_inserter(sum_.mixtures));
  }

  Field finished() && {
    for (std::vector<Patch>& family : families_) {
      const bool cut = !std::ranges::all_of(family.front().limits, is_open);
      if (family.size() > 1 && !cut) family = {resampled_sum(family)};
      std::ranges::move(family, std::back_inserter(sum_.patches));
    }
    return std::move(sum_);
  }

 private:
  void add(Patch patch) {
    const auto same_cut = [](const Bounds& a, const Bounds& b) {
      return a.lower == b.lower && a.upper == b.upper;
    };
    const auto family = std::ranges::find_if(families_, [&](const std::vector<Patch>& others) {
      const Patch& other = others.front();
      return other.lattice.steps == patch.lattice.steps &&
             other.lattice.shape == patch.lattice.shape &&
             std::ranges::equal(other.limits, patch.limits, same_cut) && overlap(other, patch);
    });
    if (family == families_.end()) return families_.emplace_back().push_back(std::move(patch));
    if (family->front().lattice.origin != patch.lattice.origin)
      return family->push_back(std::move(patch));
    add_entries(family->front().coefficients, patch.coefficients);
  }

  void add(NormalKernels kernels) {
    const auto same = std::ranges::find_if(sum_.kernels, [&](const NormalKernels& other) {
      return other.factor.values == kernels.factor.values && other.floor == kernels.floor;
    });
    if (same == sum_.kernels.end()) return sum_.kernels.push_back(std::move(kernels));
    if (same->centres == kernels.centres && same->scales == kernels.scales)
      return add_entries(same->weights, kernels.weights);
    std::ranges::copy(kernels.centres, std::back_inserter(same->centres));
    std::ranges::copy(kernels.weights, std::back_inserter(same->weights));
    std::ranges::copy(kernels.scales, std::back_inserter(same->scales));
  }

  static bool overlap(const Patch& first, const Patch& second) {
    const Coordinates index = first.lattice.index_of(second.lattice.origin);
    return std::ranges::equal(index, first.lattice.shape, [](double gap, std::size_t nodes) {
      return std::abs(gap) < static_cast<double>(nodes);
    });
  }

  Field sum_;
  std::vector<std::vector<Patch>> families_;  ///< Shifted copies of one lattice.
};

/// section_of loses a factor. It is found again by comparison with the whole field, at a point
/// where the slice is high.
Slice slice_of(const Field& latent, const Evaluator& density, const Section& section) {
  Field field = section_of(latent, section);
  const double total = mass(field);
  if (!(total > std::numeric_limits<double>::min() && std::isfinite(total))) return {};
  scale(field, 1.0 / total);
  const std::vector<double> draws = Sampler(field, {}).draw(16, 0);
  const std::vector<double> logs = Evaluator(field).log_values(draws);
  const auto top = static_cast<std::size_t>(std::ranges::max_element(logs) - logs.begin());
  std::vector<double> point(latent.dimension);
  for (std::size_t k = 0; k < section.fixed.size(); ++k)
    point[section.fixed[k]] = section.values[k];
  for (std::size_t k = 0; k < section.kept.size(); ++k)
    point[section.kept[k]] = draws[top * section.kept.size() + k];
  const double log_mass = density.log_values(point)[0] - logs[top];
  return {std::move(field), std::isfinite(log_mass) ? log_mass : -infinity};
}

/// The term at the fixed values, integrated across those that lie on jumps.
Slice slice_of(const LawTerm& term, const Section& section, const Reading& reading) {
  // Across one jump a cubature keeps the components' skew. Across more it has too many nodes.
  if (term.is_student() && term.jumps_at(section.fixed, section.values, reading).size() > 1)
    return term.student_slice(section, reading);
  const Cubature nodes = term.cubature(section.fixed, section.values, reading);
  const std::size_t fixed = section.fixed.size();
  std::vector<Slice> slices(nodes.log_weights.size());
  parallel_for(slices.size(), 1, [&](std::size_t k, std::size_t, int) {
    const auto z = std::span(nodes.points).subspan(k * fixed, fixed);
    const auto inside = [&](double value, std::size_t axis) {
      return is_inside(bounds_on(term.latent(), axis), value);
    };
    if (!std::ranges::equal(z, section.fixed, inside)) return;
    slices[k] = slice_of(term.latent(), term.evaluator(true),
                         {section.kept, section.fixed, {z.begin(), z.end()}});
    slices[k].log_mass += nodes.log_weights[k];
  });
  std::erase_if(slices, [](const Slice& slice) { return slice.log_mass == -infinity; });
  if (slices.size() <= 1) return slices.empty() ? Slice() : std::move(slices.front());
  double log_mass = -infinity;
  for (const Slice& slice : slices) log_mass = log_sum(log_mass, slice.log_mass);
  SliceSum sum(section.kept.size(), slices.front().field.bounds);
  for (Slice& slice : slices) {
    scale(slice.field, std::exp(slice.log_mass - log_mass));
    sum.add(std::move(slice.field));
  }
  Field field = std::move(sum).finished();
  normalise(field);
  return {std::move(field), log_mass};
}

}  // namespace

Estimate marginal_of(const FittedLaw& law, std::span<const std::size_t> axes) {
  const Section section{{axes.begin(), axes.end()}, {}, {}};
  Estimate part = frame_of(law, section);
  double wanted = 1.0;
  double held = 0.0;
  for (const Atom& atom : law.atoms()) wanted -= atom.share;
  for (const LawTerm& term : law.terms()) held += term.mass();
  for (const LawTerm& term : law.terms()) {
    if (!(term.mass() > 0.0 && wanted > 0.0)) continue;
    Field latent = section_of(term.latent(), section);
    normalise(latent, wanted * (term.mass() / held));
    add_term(part, term, section, std::move(latent));
  }
  return part;
}

// A value that has a probability outweighs any that has only a density. So only those parts of the
// law count that have atoms on the most fixed axes. Where they differ in which, the widths compare
// them, as in FittedLaw::log_values.
std::optional<Estimate> conditional_of(const FittedLaw& law, const Section& section) {
  Estimate part = frame_of(law, section);
  Reading reading(law.dimension(), {1.0, true});
  double log_volume = 0.0;
  for (const std::size_t j : section.fixed) {
    if (!law.columns().empty() && law.columns()[j].width > 0.0)
      log_volume += std::log(reading[j].width = law.columns()[j].width);
  }
  double log_total = -infinity;
  for (const Atom& atom : part.atoms)
    log_total = log_sum(log_total, std::log(atom.share) - log_volume);
  std::size_t most = part.atoms.empty() ? 0 : section.fixed.size();
  std::vector<Slice> slices;
  std::vector<std::size_t> counts;
  for (const LawTerm& term : law.terms()) {
    slices.push_back(has_pieces(term.latent()) ? slice_of(term, section, reading) : Slice());
    counts.push_back(term.jumps_at(section.fixed, section.values, reading).size());
    if (slices.back().log_mass > -infinity) most = std::max(most, counts.back());
  }
  bool any_term = false;
  for (std::size_t t = 0; t < slices.size(); ++t) {
    if (counts[t] != most || slices[t].log_mass == -infinity) continue;
    log_total = log_sum(log_total, slices[t].log_mass);
    any_term = true;
  }
  if (log_total == -infinity) return std::nullopt;
  for (Atom& atom : part.atoms)
    atom.share = std::max(std::exp(std::log(atom.share) - log_volume - log_total), least_share);
  for (std::size_t t = 0; t < slices.size() && any_term; ++t) {
    const LawTerm& term = law.terms()[t];
    if (slices[t].log_mass == -infinity || (counts[t] < most && term.has_transforms())) continue;
    const double share = counts[t] == most ? std::exp(slices[t].log_mass - log_total) : 0.0;
    scale(slices[t].field, std::max(share, least_share));
    add_term(part, term, section, std::move(slices[t].field));
  }
  return part;
}

}  // namespace lepski::inline law
