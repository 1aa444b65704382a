#include <algorithm>
#include <cmath>

#include "api/checks.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"

namespace lepski {
namespace {

template <typename Entry>
void give_to_each_axis(std::vector<Entry>& entries, std::size_t dimension, const char* name) {
  if (entries.size() == 1) entries.resize(dimension, Entry(entries.front()));
  if (entries.empty() || entries.size() == dimension) return;
  refuse(name, " has ", entries.size(), " entries, but the data have ", dimension,
         " column(s): give one for each column, or one for all");
}

void check_bandwidths(std::span<const double> bandwidths, const char* name) {
  for (const double bandwidth : bandwidths) {
    if (bandwidth > 0.0 && std::isfinite(bandwidth)) continue;
    refuse(name, " must be positive and finite; got ", bandwidth);
  }
}

void check_smoothing(Options& options, std::size_t dimension) {
  if (!options.bandwidth.empty() && !options.candidates.empty()) {
    refuse("bandwidth fixes the smoothing and candidates asks for a search: give only one");
  }
  give_to_each_axis(options.bandwidth, dimension, "bandwidth");
  give_to_each_axis(options.candidates, dimension, "candidates");
  check_bandwidths(options.bandwidth, "bandwidth");
  for (const std::vector<double>& candidates : options.candidates) {
    if (candidates.empty()) refuse("candidates is empty: give at least one bandwidth to search");
    check_bandwidths(candidates, "candidates");
  }
  if (options.kernel) options.kernel->validate();
}

void check_rule(Options& options) {
  if (!(options.p >= 1.0) || !std::isfinite(options.p)) {
    refuse("p must be finite and at least 1; got ", options.p);
  }
  if (!(options.majorant_scale > 0.0) || !std::isfinite(options.majorant_scale)) {
    refuse("majorant_scale must be positive and finite; got ", options.majorant_scale);
  }
  if (options.majorant_scale != 1.0 && options.constants != Constants::theory) {
    refuse("majorant_scale scales the papers' majorants, so it needs constants='theory'");
  }
  if (options.rule != Rule::automatic) return;
  const auto needs_a_name = [](bool given, const char* option) {
    if (given) refuse(option, " needs a named rule: pass rule='global', 'pointwise' or 'plugin'");
  };
  needs_a_name(options.constants == Constants::theory, "constants='theory'");
  if (!options.bandwidth.empty() || !options.candidates.empty()) {
    options.rule = Rule::global;
    return;
  }
  needs_a_name(options.p != 2.0, "a p other than 2");
  needs_a_name(options.kernel.has_value(), "kernel");
  needs_a_name(options.family.has_value(), "family");
  needs_a_name(options.isotropic, "isotropic");
}

void check_bounds(Options& options, std::size_t dimension) {
  give_to_each_axis(options.bounds, dimension, "bounds");
  for (std::size_t axis = 0; axis < options.bounds.size(); ++axis) {
    const auto [lower, upper, periodic] = options.bounds[axis];
    if (!(lower < upper)) {
      refuse("bounds must be (lower, upper) with lower < upper; got (", lower, ", ", upper,
             ") for ", column_name(options.names, axis));
    }
    if (periodic && !std::isfinite(upper - lower)) {
      refuse(column_name(options.names, axis),
             " is periodic, so it needs both bounds, one period apart, such as bounds=(0, 360)");
    }
  }
  if (std::ranges::all_of(options.bounds, is_open)) options.bounds.clear();
}

void check_atoms(Options& options, std::size_t dimension) {
  std::vector<double>& atoms = options.atoms;
  if (atoms.empty()) return;
  if (dimension != 1) refuse("atoms is for one column, but the data have ", dimension);
  if (options.rule != Rule::automatic) refuse("atoms needs the default rule, with no bandwidth");
  const Bounds bounds = options.bounds.empty() ? Bounds{} : options.bounds[0];
  if (bounds.periodic) refuse("atoms cannot be given for a periodic column");
  for (const double atom : atoms) {
    if (std::isfinite(atom) && atom >= bounds.lower && atom <= bounds.upper) continue;
    refuse("atoms must be finite and within the bounds; got ", atom);
  }
  std::ranges::sort(atoms);
  atoms.erase(std::ranges::unique(atoms).begin(), atoms.end());
}

}  // namespace

Options checked_options(Options options, std::size_t dimension) {
  if (options.threads < 0) refuse("threads must not be negative; got ", options.threads);
  if (!options.names.empty() && options.names.size() != dimension) {
    refuse("names has ", options.names.size(), " entries for ", dimension, " column(s)");
  }
  check_smoothing(options, dimension);
  check_rule(options);
  check_bounds(options, dimension);
  check_atoms(options, dimension);
  return options;
}

}  // namespace lepski
