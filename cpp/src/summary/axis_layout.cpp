#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "summary/axis_cells.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// How often each distinct value of an ascending list occurs.
std::vector<std::size_t> run_lengths(std::span<const double> values) {
  std::vector<std::size_t> runs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] != values[i - 1]) runs.push_back(0);
    ++runs.back();
  }
  return runs;
}

/// The `most` heaviest atoms. One that dwarfs its neighbours would pass for a peak, so only one
/// copy of it stays in `values`; the levels of a discrete column stay whole, and show its shape.
std::vector<double> take_atoms(std::vector<double>& values, std::size_t most) {
  const std::vector<std::size_t> runs = run_lengths(values);
  std::vector<std::pair<std::size_t, double>> found;
  std::size_t kept = 0;
  for (std::size_t run = 0, next = 0; run < runs.size(); next += runs[run++]) {
    const std::size_t beside =
        std::max(run > 0 ? runs[run - 1] : 0, run + 1 < runs.size() ? runs[run + 1] : 0);
    const bool atom = runs[run] >= tuning::least_atom_rows;
    const double value = values[next];
    if (atom) found.emplace_back(runs[run], value);
    const std::size_t copies = atom && runs[run] >= 4 * beside + 4 ? 1 : runs[run];
    for (std::size_t copy = 0; copy < copies; ++copy) values[kept++] = value;
  }
  values.resize(kept);
  std::ranges::sort(found, std::greater<>());
  std::vector<double> atoms(std::min(most, found.size()));
  for (std::size_t k = 0; k < atoms.size(); ++k) atoms[k] = found[k].second;
  return atoms;
}

/// Runs of values, narrower than `widest`, with far fewer values in an equal length to each side.
/// Chance gives a smooth law such a run in fewer than one probe of a thousand.
std::vector<Interval> find_peaks(std::span<const double> values, double widest) {
  const std::size_t size = values.size();
  std::vector<Interval> peaks;
  const auto test = [&](std::size_t first, std::size_t count, std::size_t allowed, double reach) {
    const Interval run{values[first], values[first + count - 1]};
    const double width = run.upper - run.lower;
    const std::size_t after = first + count + allowed;
    if (first > allowed && run.lower - values[first - allowed - 1] <= reach * width) return;
    const bool clear = after >= size || values[after] - run.upper > reach * width;
    if (clear && width > 0.0 && width < widest) peaks.push_back(run);
  };
  // A few values make a peak only if they stand alone.
  constexpr std::size_t fewest = 6;
  constexpr std::size_t few = 24;
  for (std::size_t first = 0; first + fewest <= size; ++first) {
    const double before = first > 0 ? values[first - 1] : -infinity;
    for (std::size_t count = fewest; count < few && first + count <= size; ++count) {
      // Longer runs only widen, so one that is not clear by the lesser reach ends the search.
      if (values[first] - before <= 4.0 * (values[first + count - 1] - values[first])) break;
      test(first, count, 0, count < 2 * fewest ? 32.0 : 4.0);
    }
  }
  for (std::size_t count = few; count <= size; count += count / 4) {
    const auto held = static_cast<double>(count);
    const auto allowed = static_cast<std::size_t>((held - 4.0 * std::sqrt(held)) / 2.5);
    for (std::size_t first = 0; first + count <= size; first += count / 16) {
      test(first, count, allowed, 1.1);
    }
  }
  return peaks;
}

/// The coarsest cells. Level k has cells 2^k times finer.
struct Root {
  double start = 0.0, end = 0.0, cell = 1.0;
  double origin = 0.0;  ///< A cell boundary at every level.
};

Root root_of(const AxisRequest& request) {
  const double range = std::max(request.upper - request.lower, 1e-200);
  const auto cells = static_cast<double>(request.cells);
  Root root;
  if (request.absolute) {
    root.cell = std::exp2(std::round(std::log2(range / cells))) / request.zoom;
    root.start = std::min(request.lower, std::floor(request.lower / root.cell) * root.cell);
  } else {
    // The margin keeps the extreme rows off a boundary, where rounding would pick their cell.
    constexpr double margin = 0.0137;
    root.cell = range / (cells - 2.0 * margin);
    root.origin = root.start = request.lower - margin * root.cell;
    root.cell /= request.zoom;
  }
  root.end = std::nextafter(request.upper, infinity);
  return root;
}

/// Where each level of cells is wanted, finest level first.
using Levels = std::map<int, std::vector<Interval>, std::greater<>>;

/// The coarsest level at which `interval` is at least half of `cells` cells wide.
int level_for(Interval interval, double cells, const Root& root) {
  // Cells stay wider than the last digits of the values in them.
  const double width =
      std::max({interval.upper - interval.lower, 1e-13 * std::abs(interval.upper), 1e-150});
  return std::ilogb(cells * root.cell / width);
}

Levels peak_levels(std::span<const Interval> peaks, const Root& root, double cells_per_peak) {
  Levels levels;
  for (const auto& [lower, upper] : peaks) {
    const double width = upper - lower;
    const int level = level_for({lower, upper}, cells_per_peak, root);
    if (level > 0) levels[level].push_back({lower - 1.5 * width, upper + 1.5 * width});
  }
  return levels;
}

/// The outermost values at each end, if they lie close together. The rows
/// then rise to a pole or a steep edge, whose shape the probe is too small to show.
struct SteepEnds {
  std::optional<Interval> lower, upper;
};

SteepEnds steep_ends(std::span<const double> values, double widest) {
  constexpr std::size_t count = tuning::least_probed;
  if (values.size() < 4 * count) return {};
  const auto steep = [&](std::size_t first) -> std::optional<Interval> {
    const double width = values[first + count] - values[first];
    if (width == 0.0 || width >= widest) return {};
    return Interval{values[first], values[first + count]};
  };
  return {steep(0), steep(values.size() - 1 - count)};
}

/// Cells of about equal mass, on an axis where even cells would hold too much. A peak's cells
/// follow its width, which says little about a pole or about a skewed law's mass.
Levels mass_levels(std::span<const double> values, const SteepEnds& ends, const Root& root,
                   const tuning::MassGrading& grading) {
  bool crowded = ends.lower || ends.upper;
  for (std::size_t i = grading.crowd; i < values.size() && !crowded; ++i) {
    crowded = values[i] - values[i - grading.crowd] < root.cell;
  }
  Levels levels;
  const auto divide = [&](Interval interval, double cells) {
    const int level = level_for(interval, 2.0 * cells, root);
    if (level > 0 && interval.upper > interval.lower) levels[level].push_back(interval);
  };
  if (!crowded || values.size() <= grading.window) return levels;
  const std::size_t last = values.size() - 1 - grading.window;
  for (std::size_t next = 0; next < last + grading.window / 4; next += grading.window / 4) {
    const std::size_t first = std::min(next, last);
    divide({values[first], values[first + grading.window]}, grading.cells);
  }
  for (const auto& end : {ends.lower, ends.upper}) {
    if (end) divide(*end, tuning::cells_per_steep_end);
  }
  return levels;
}

/// At each place where the level changes, by how much. Each level reaches `margin_cells` of its
/// cells past the next finer one.
std::map<double, int> level_changes(Levels levels, const Root& root, double margin_cells) {
  std::map<double, int> changes;
  for (auto& [level, intervals] : levels) {
    const double coarser = std::ldexp(root.cell, 1 - level);
    // A far origin would cost the finest levels their digits.
    const double origin = level < 30 ? root.origin : 0.0;
    const auto boundary = [&](double x) {
      return origin + std::floor((x - origin) / coarser) * coarser;
    };
    const double margin = margin_cells * coarser;
    std::ranges::sort(intervals, {}, &Interval::lower);
    for (std::size_t i = 0; i < intervals.size();) {
      Interval joined = intervals[i];
      for (; i < intervals.size() && intervals[i].lower <= joined.upper + margin; ++i) {
        joined.upper = std::max(joined.upper, intervals[i].upper);
      }
      joined = {boundary(joined.lower), boundary(joined.upper) + coarser};
      ++changes[std::max(joined.lower, root.start)];
      --changes[std::max(joined.upper, root.start)];
      // The map is walked in order, so the loop comes to this coarser level next.
      if (level > 1) levels[level - 1].push_back({joined.lower - margin, joined.upper + margin});
    }
  }
  return changes;
}

/// Each place gets the finer of the levels that two gradings ask for.
AxisLayout graded(const std::array<std::map<double, int>, 2>& gradings, const Root& root) {
  std::map<double, std::array<int, 2>> changes{{root.start, {}}};
  for (std::size_t k = 0; k < gradings.size(); ++k) {
    for (const auto& [place, change] : gradings[k]) changes[place][k] = change;
  }
  AxisLayout layout{{}, root.end};
  std::array<int, 2> levels{};
  for (const auto& [place, change] : changes) {
    if (place >= root.end) break;
    levels = {levels[0] + change[0], levels[1] + change[1]};
    const double cell = std::ldexp(root.cell, -std::ranges::max(levels));
    if (layout.stretches.empty() || layout.stretches.back().cell != cell) {
      layout.stretches.push_back({place, cell, false});
    }
  }
  return layout;
}

/// Gives up the cells of stretches that the probe says little about, except at a peak.
void isolate_sparse(AxisLayout& layout, std::span<const double> values) {
  const std::vector<Stretch> all = std::move(layout.stretches);
  // The probed values in each stretch that is coarser than a neighbour.
  std::vector<std::size_t> held(all.size(), SIZE_MAX);
  std::array<std::size_t, tuning::least_probed> totals{};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool last = i + 1 == all.size();
    const bool coarse =
        (i > 0 && all[i - 1].cell < all[i].cell) || (!last && all[i + 1].cell < all[i].cell);
    if (!coarse) continue;
    held[i] = std::ranges::lower_bound(values, last ? layout.end : all[i + 1].start) -
              std::ranges::lower_bound(values, all[i].start);
    if (held[i] < totals.size()) totals[held[i]] += held[i];
  }
  // Among very many peaks every stretch is short, and only the emptiest may go.
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  const auto least = static_cast<std::size_t>(
      std::ranges::upper_bound(totals, tuning::most_isolated_probed) - totals.begin());
  layout.stretches.clear();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool isolated = held[i] < least;
    if (isolated && i > 0 && layout.stretches.back().isolated) continue;
    layout.stretches.push_back({all[i].start, all[i].cell, isolated});
  }
}

/// Gives up the cells out from each steep end's inner value, to a cell boundary.
void isolate_ends(AxisLayout& layout, const SteepEnds& ends) {
  auto& stretches = layout.stretches;
  const auto split_at = [&](double value) {
    const auto next = std::ranges::upper_bound(stretches, value, {}, &Stretch::start);
    Stretch rest = *std::prev(next);
    rest.start += std::floor((value - rest.start) / rest.cell) * rest.cell;
    rest.start = std::min(rest.start, value);
    return stretches.insert(next, rest);
  };
  // A probed value may have been moved out of the range, within the cell that it came from.
  const double start = stretches.front().start;
  if (ends.upper && ends.upper->lower > start) {
    const auto outer = split_at(ends.upper->lower);
    outer->isolated = true;
    stretches.erase(std::next(outer), stretches.end());
  }
  if (ends.lower && ends.lower->upper > start) {
    const auto inner = split_at(ends.lower->upper);
    stretches.erase(std::next(stretches.begin()), inner);
    stretches.front().isolated = true;
  }
}

void give_own_cell(AxisLayout& layout, double atom) {
  auto& stretches = layout.stretches;
  const auto next = std::ranges::upper_bound(stretches, atom, {}, &Stretch::start);
  Stretch rest = *std::prev(next);
  rest.start = std::nextafter(atom, infinity);
  stretches.insert(next, {{atom, 0.0, false}, rest});
}

}  // namespace

double repeated_share(std::span<const double> probe) {
  const std::vector<std::size_t> runs = run_lengths(probe);
  const auto repeated = std::ssize(runs) - std::ranges::count(runs, 1);
  return static_cast<double>(repeated) / std::max(1.0, static_cast<double>(runs.size()));
}

bool has_ties(std::span<const double> probe) {
  return repeated_share(probe) > 0.5 || std::ranges::any_of(run_lengths(probe), [](auto run) {
           return run >= tuning::least_atom_rows;
         });
}

AxisLayout lay_out_axis(std::span<const double> probe, const AxisRequest& request) {
  const Root root = root_of(request);
  std::vector<double> values(probe.begin(), probe.end());
  const bool tied = std::ranges::adjacent_find(probe) != probe.end();
  const auto atoms = tied ? take_atoms(values, request.most_atoms) : std::vector<double>();
  const double per_peak = static_cast<double>(request.cells_per_peak) * request.zoom;
  std::vector<Interval> peaks = find_peaks(values, 0.5 * per_peak * root.cell);
  peaks.insert(peaks.end(), request.peaks.begin(), request.peaks.end());
  // Beside other columns, the column's own summary resolves its ends.
  const SteepEnds ends =
      request.dimension == 1 ? steep_ends(values, request.steep_end) : SteepEnds();
  const tuning::MassGrading& by_mass = tuning::mass_grading[request.dimension - 1];
  AxisLayout layout =
      graded({level_changes(peak_levels(peaks, root, per_peak), root, 0.5 * per_peak),
              level_changes(mass_levels(values, ends, root, by_mass), root, by_mass.margin)},
             root);
  if (request.may_isolate) {
    isolate_sparse(layout, values);
    isolate_ends(layout, ends);
    // Atoms can crowd everything else out of the probe.
    if (values.size() < tuning::least_probed) layout.stretches = {{root.start, root.cell, true}};
  }
  for (const double atom : atoms) {
    give_own_cell(layout, std::clamp(atom, root.start, request.upper));
  }
  return layout;
}

}  // namespace lepski::inline summary
