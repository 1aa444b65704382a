#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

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

bool share_a_cell(std::span<const double> values, double cell) {
  return std::ranges::adjacent_find(
             values, [&](double a, double b) { return a != b && b - a <= cell; }) != values.end();
}

/// Moves the atoms out of `values`, where one copy of each stays.
std::vector<double> take_atoms(std::vector<double>& values) {
  const std::vector<std::size_t> runs = run_lengths(values);
  std::vector<double> atoms;
  std::size_t kept = 0;
  for (std::size_t run = 0, next = 0; run < runs.size(); next += runs[run++]) {
    const std::size_t beside =
        std::max(run > 0 ? runs[run - 1] : 0, run + 1 < runs.size() ? runs[run + 1] : 0);
    const bool atom = runs[run] >= std::max(tuning::least_atom_rows, 4 * beside + 4);
    const double value = values[next];
    if (atom) atoms.push_back(value);
    for (std::size_t copy = atom ? 1 : runs[run]; copy > 0; --copy) values[kept++] = value;
  }
  values.resize(kept);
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
    if (first > allowed && run.lower - values[first - allowed - 1] <= reach * width) return false;
    const bool clear = after >= size || values[after] - run.upper > reach * width;
    if (clear && width > 0.0 && width < widest) peaks.push_back(run);
    return true;
  };
  // A few values make a peak only if they stand alone.
  constexpr std::size_t fewest = 6;
  constexpr std::size_t few = 24;
  for (std::size_t first = 0; first + fewest <= size; ++first) {
    for (std::size_t count = fewest; count < few && first + count <= size; ++count) {
      if (!test(first, count, 0, count < 2 * fewest ? 32.0 : 4.0)) break;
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
    root.cell = std::exp2(std::round(std::log2(range / cells)));
    root.start = std::min(request.lower, std::floor(request.lower / root.cell) * root.cell);
  } else {
    // The margin keeps the extreme rows off a boundary, where rounding would pick their cell.
    constexpr double margin = 0.0137;
    root.cell = range / (cells - 2.0 * margin);
    root.origin = root.start = request.lower - margin * root.cell;
  }
  root.end = std::nextafter(request.upper, infinity);
  return root;
}

/// Where each level of cells is wanted, finest level first.
using Levels = std::map<int, std::vector<Interval>, std::greater<>>;

Levels levels_for(std::span<const Interval> peaks, const Root& root, double cells_per_peak) {
  Levels levels;
  for (const auto& [lower, upper] : peaks) {
    // Cells stay wider than the last digits of the values in them.
    const double width = std::max({upper - lower, 1e-13 * std::abs(upper), 1e-150});
    const int level = std::ilogb(cells_per_peak * root.cell / width);
    if (level > 0) levels[level].push_back({lower - 1.5 * width, upper + 1.5 * width});
  }
  return levels;
}

/// At each place where the level changes, by how much.
std::map<double, int> level_changes(Levels levels, const Root& root, double cells_per_peak) {
  std::map<double, int> changes;
  for (auto& [level, intervals] : levels) {
    const double coarser = std::ldexp(root.cell, 1 - level);
    // A far origin would cost the finest levels their digits.
    const double origin = level < 30 ? root.origin : 0.0;
    const auto boundary = [&](double x) {
      return origin + std::floor((x - origin) / coarser) * coarser;
    };
    const double margin = 0.5 * cells_per_peak * coarser;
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

/// Gives up the cells of stretches that the probe says little about, except at a peak.
void mark_strays(AxisLayout& layout, std::span<const double> values) {
  const std::vector<Stretch> all = std::move(layout.stretches);
  layout.stretches.clear();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool last = i + 1 == all.size();
    const auto held = std::ranges::lower_bound(values, last ? layout.end : all[i + 1].start) -
                      std::ranges::lower_bound(values, all[i].start);
    const bool coarse =
        (i > 0 && all[i - 1].cell < all[i].cell) || (!last && all[i + 1].cell < all[i].cell);
    const bool strays = coarse && static_cast<std::size_t>(held) < tuning::least_probed;
    if (strays && i > 0 && layout.stretches.back().strays) continue;
    layout.stretches.push_back({all[i].start, all[i].cell, strays});
  }
}

void isolate(AxisLayout& layout, double atom) {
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

AxisLayout lay_out_axis(std::span<const double> probe, const AxisRequest& request) {
  const Root root = root_of(request);
  AxisLayout layout{{{root.start, root.cell, false}}, root.end};
  const bool tied = std::ranges::adjacent_find(probe) != probe.end();
  // With only a few values in the probe, the rows that it missed may be anything.
  if (tied && is_discrete(probe) && !share_a_cell(probe, root.cell) &&
      run_lengths(probe).size() > 2) {
    return layout;
  }

  std::vector<double> values(probe.begin(), probe.end());
  const std::vector<double> atoms = tied ? take_atoms(values) : std::vector<double>();
  const auto per_peak = static_cast<double>(request.cells_per_peak);
  std::vector<Interval> peaks = find_peaks(values, 0.5 * per_peak * root.cell);
  peaks.insert(peaks.end(), request.peaks.begin(), request.peaks.end());
  int level = 0;
  for (const auto& [place, change] :
       level_changes(levels_for(peaks, root, per_peak), root, per_peak)) {
    if (place >= root.end) break;
    level += change;
    if (place == root.start) layout.stretches.clear();
    layout.stretches.push_back({place, std::ldexp(root.cell, -level), false});
  }
  if (request.allow_strays) {
    mark_strays(layout, values);
    // Atoms can crowd everything else out of the probe.
    if (values.size() < tuning::least_probed) layout.stretches = {{root.start, root.cell, true}};
  }
  for (const double atom : atoms) isolate(layout, std::clamp(atom, root.start, request.upper));
  return layout;
}

}  // namespace lepski::inline summary
