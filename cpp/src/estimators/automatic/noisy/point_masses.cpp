#include "estimators/automatic/noisy/point_masses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "column/column.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "estimators/automatic/noisy/shares.hpp"
#include "estimators/automatic/start/likelihood.hpp"
#include "field/cumulative.hpp"
#include "grid/frequencies.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline automatic {
namespace {

using Masses = std::vector<double>;

/// The median width of the noisy rows' noise.
double usual_width(const Sample& sample) {
  std::vector<std::pair<double, double>> widths;
  double half = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    if (noise.none()) continue;
    const double width = std::hypot(noise.width(1)[0], noise.centre(1)[0]);
    half += 0.5 * widths.emplace_back(width, total_weight(data)).second;
  }
  std::ranges::sort(widths);
  return std::ranges::find_if(widths, [&](auto own) { return (half -= own.second) <= 0.0; })->first;
}

/// Those that some row could have come from. The others hold nothing, and would stretch the
/// lattice.
std::vector<double> within_reach(const Sample& sample, std::span<const double> values) {
  const Range rows = range_of(sample, 0);
  const double reach = 20.0 * usual_width(sample);
  std::vector<double> near(values.begin(), values.end());
  std::erase_if(near, [&](double x) { return x < rows.lower - reach || x > rows.upper + reach; });
  return near;
}

/// Cells far finer than the noise, over the rows or else about the atoms. Farther rows fold in.
BinnedGrid grid_about(const Sample& sample, std::span<const double> atoms, double width) {
  constexpr double cells_per_width = 12.0, most_cells = 2048.0;
  const Range rows = range_of(sample, 0);
  const double reach = 0.5 * most_cells / cells_per_width * width;
  Frame frame;
  frame.lower[0] = std::clamp(rows.lower, atoms.front() - reach, atoms.front()) - 4.0 * width;
  frame.upper[0] = std::clamp(rows.upper, atoms.back(), atoms.back() + reach) + 4.0 * width;
  frame.deviation[0] = width;
  const double cells = std::min(cells_per_width * frame.extent(0) / width, 4.0 * most_cells);
  return bin_on_grid(sample, frame,
                     {fast_length(static_cast<std::size_t>(std::lround(cells))), 1, 1});
}

/// One column's rows on a lattice, and the likelihood of mixtures there.
class Line {
 public:
  Line(const Sample& sample, std::span<const double> atoms)
      : width_(usual_width(sample)),
        grid_(grid_about(sample, atoms, width_)),
        likelihood_(sample, grid_),
        counts_(likelihood_.counts()) {
    for (double& count : counts_) count *= likelihood_.size();
  }

  [[nodiscard]] double width() const { return std::max(width_, 4.0 * grid_.cell[0]); }
  [[nodiscard]] double size() const { return likelihood_.size(); }
  [[nodiscard]] Bounds window() const { return {grid_.frame.lower[0], grid_.frame.upper[0]}; }

  [[nodiscard]] Masses point(double value) const {
    WeightedPoints one;
    one.points = {value};
    one.weights = {1.0};
    return spread(one, one.weights, grid_.lattice);
  }

  /// The law with this distribution function. What lies beyond the lattice is spread evenly.
  [[nodiscard]] Masses law(const auto& cdf) const {
    const std::size_t count = grid_.lattice.size();
    WeightedPoints cells;
    double below = cdf(window().lower);
    for (std::size_t i = 0; i < count; ++i) {
      const double centre = grid_.lattice.origin[0] + static_cast<double>(i) * grid_.cell[0];
      const double next = cdf(centre + 0.5 * grid_.cell[0]);
      cells.points.push_back(centre);
      cells.weights.push_back(next - std::exchange(below, next));
    }
    Masses masses = spread(cells, cells.weights, grid_.lattice);
    const double beyond = std::max(0.0, 1.0 - total_weight(cells)) / static_cast<double>(count);
    for (double& mass : masses) mass += beyond;
    return masses;
  }

  [[nodiscard]] Shares shares(std::span<const Masses> components) const {
    std::vector<Masses> expected;
    for (const Masses& masses : components) expected.push_back(likelihood_.expected(masses));
    return likeliest_shares(expected, counts_, likelihood_.background());
  }

  /// The group's rows, each thinned to its chance of coming from `part` of the law `whole`.
  [[nodiscard]] WeightedPoints thinned(const Group& group, const Masses& part,
                                       const Masses& whole) const {
    const Lattice& lattice = grid_.lattice;
    const Spectrum noise = group.noise.transform(data_frequencies(lattice), 1);
    const auto observed = [&](const Masses& masses) {
      Spectrum spectrum = forward_fft(lattice, masses);
      for (std::size_t i = 0; i < noise.size(); ++i) spectrum[i] *= std::conj(noise[i]);
      return inverse_fft(lattice, std::move(spectrum));
    };
    Masses chances = observed(part);
    const Masses all = observed(whole);
    // A row that the mixture does not explain stays whole.
    const double faint = 1e-3 * likelihood_.background();
    for (std::size_t i = 0; i < all.size(); ++i) {
      chances[i] =
          std::min(1.0, (std::max(chances[i], 0.0) + faint) / (std::max(all[i], 0.0) + faint));
    }
    WeightedPoints data = group.data;
    for (std::size_t i = 0; i < data.size(); ++i) {
      const double place = std::clamp(lattice.index_of(data.point(i))[0], 0.0,
                                      static_cast<double>(all.size()) - 1.001);
      const auto node = static_cast<std::size_t>(place);
      const double chance = std::lerp(chances[node], chances[node + 1], place - std::floor(place));
      // The variance is that of a random thinning, so the rest is worth no more than its rows.
      data.weights[i] *= chance;
      data.squared_weights[i] *= chance;
    }
    return data;
  }

 private:
  double width_;
  BinnedGrid grid_;
  Likelihood likelihood_;
  std::vector<double> counts_;
};

std::vector<Masses> points_at(const Line& line, std::span<const double> values) {
  std::vector<Masses> points;
  for (const double value : values) points.push_back(line.point(value));
  return points;
}

/// Adds normal curves, one deviation apart and cut at the bounds. They have the `least` deviation
/// near an atom, and widen with their distance, since far detail has no bearing on its share.
void add_curves(std::vector<Masses>& components, const Line& line, std::span<const double> atoms,
                double least, const Bounds& bounds) {
  const auto add = [&](double centre, double deviation) {
    const auto normal = [&](double x) {
      return std::erfc((centre - std::clamp(x, bounds.lower, bounds.upper)) /
                       (std::numbers::sqrt2 * deviation));
    };
    const double below = normal(bounds.lower);
    const double inside = normal(bounds.upper) - below;
    components.push_back(line.law([&](double x) { return (normal(x) - below) / inside; }));
  };
  const Bounds room = intersection(line.window(), bounds);
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const double lower = k == 0 ? room.lower : std::midpoint(atoms[k - 1], atoms[k]);
    const double upper = k + 1 == atoms.size() ? room.upper : std::midpoint(atoms[k], atoms[k + 1]);
    add(atoms[k], least);
    for (double distance = least; distance < std::max(atoms[k] - lower, upper - atoms[k]);) {
      const double deviation = std::max(least, 0.25 * distance);
      if (atoms[k] - distance > lower) add(atoms[k] - distance, deviation);
      if (atoms[k] + distance < upper) add(atoms[k] + distance, deviation);
      distance += deviation;
    }
  }
}

struct Mixture {
  std::vector<Masses> components;  ///< The atoms come first.
  Shares shares;

  [[nodiscard]] Masses sum_from(std::size_t first) const {
    Masses sum(components.front().size());
    for (std::size_t k = first; k < components.size(); ++k) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += shares.values[k] * components[k][i];
    }
    return sum;
  }
};

/// Atoms alone, or with the widest curves that narrower ones do not clearly beat.
Mixture smoothest_mixture(const Line& line, std::span<const double> atoms, const Bounds& bounds) {
  Mixture best{points_at(line, atoms), {}};
  best.shares = line.shares(best.components);
  for (const double widths : {2.0, 1.0, 0.5}) {
    Mixture next{points_at(line, atoms), {}};
    add_curves(next.components, line, atoms, widths * line.width(), bounds);
    next.shares = line.shares(next.components);
    if (next.shares.log_likelihood > best.shares.log_likelihood + tuning::roughness_cost)
      best = std::move(next);
  }
  return best;
}

/// The values with their shares, but for those that hold under a tenth of a row.
std::vector<Atom> held_atoms(std::span<const double> values, std::span<const double> shares,
                             double size) {
  std::vector<Atom> atoms;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (shares[k] * size > 0.1) atoms.push_back({{values[k]}, shares[k]});
  }
  return atoms;
}

/// Each group's chance of each cell of a grid, one group after another, for X on `level`.
std::vector<Masses> chances_on_grid(const Sample& sample, const Lattice& grid, double phase,
                                    std::size_t levels) {
  const std::size_t count = grid.size();
  const std::vector<double> frequencies = data_frequencies(grid);
  std::vector<Masses> chances(levels);
  for (const Group& group : sample.groups) {
    Spectrum noise = group.noise.shifted({{-phase}}).transform(frequencies, 1);
    for (Complex& entry : noise) entry = std::conj(entry);
    const Masses steps = inverse_fft(grid, std::move(noise));
    for (std::size_t level = 0; level < levels; ++level) {
      for (std::size_t i = 0; i < count; ++i)
        chances[level].push_back(steps[(i + count - level) % count]);
    }
  }
  return chances;
}

/// The levels that X may take, and for each the chances of the cells that the rows are counted in.
struct GridModel {
  std::vector<double> values;
  std::vector<Masses> chances;
  std::vector<double> counts;
  double size = 0.0;

  [[nodiscard]] Shares shares(std::span<const Masses> components) const {
    return likeliest_shares(components, counts, 1e-3 / size);
  }
};

/// It has no levels unless the rows and the noise lie on a grid of this step.
GridModel grid_model(const Sample& sample, double step, const Bounds& bounds) {
  constexpr double most_levels = 200.0, turn = 2.0 * std::numbers::pi;
  const Range range = range_of(sample, 0);
  if (!(range.width() < most_levels * step)) return {};
  // Noise lies on the grid, shifted by `phase`, if its transform comes back to modulus 1.
  const Complex first = sample.groups.front().noise.transform({{turn / step}}, 1).front();
  for (const Group& group : sample.groups) {
    const Complex own = group.noise.transform({{turn / step}}, 1).front();
    if ((own * std::conj(first)).real() < 0.999) return {};
  }
  const double phase = std::arg(first) / turn * step;
  const auto levels = static_cast<std::size_t>(std::lround(range.width() / step)) + 1;
  Lattice grid;
  grid.shape[0] = fast_length(4 * levels);
  grid.steps[0][0] = step;

  const double size = effective_size(sample);
  const double rows_per_weight = size / total_weight(sample);
  std::vector<double> counts(sample.groups.size() * grid.size());
  for (std::size_t g = 0; g < sample.groups.size(); ++g) {
    const WeightedPoints& data = sample.groups[g].data;
    for (std::size_t i = 0; i < data.size(); ++i) {
      const auto cell =
          static_cast<std::size_t>(std::lround((data.points[i] - range.lower) / step));
      counts[g * grid.size() + cell] += rows_per_weight * data.weights[i];
    }
  }
  // Centring the noise and tabulating it leave residue, which must not move a level off a decimal.
  const double decade = std::pow(10.0, 6.0 - std::floor(std::log10(step)));
  const double ticks = std::round(step * decade);
  double lowest = (range.lower - phase) / step;
  if (std::abs(lowest - std::round(lowest)) < 1e-3) lowest = std::round(lowest);

  std::vector<Masses> all = chances_on_grid(sample, grid, phase, levels);
  GridModel model{{}, {}, std::move(counts), size};
  for (std::size_t level = 0; level < levels; ++level) {
    const double value = (lowest + static_cast<double>(level)) * ticks / decade;
    if (!is_inside(bounds, value)) continue;
    model.values.push_back(value);
    model.chances.push_back(std::move(all[level]));
  }
  return model;
}

/// The shares of one component whose profile log-likelihood is within `loss` of the `best`.
Bounds profile_limits(std::vector<Masses> components, std::size_t index, const Shares& best,
                      double loss, const auto& likeliest) {
  const Masses atom = components[index];
  components.erase(components.begin() + static_cast<std::ptrdiff_t>(index));
  const auto is_plausible = [&](double share) {
    std::vector<Masses> mixed = components;
    for (Masses& masses : mixed) {
      for (std::size_t i = 0; i < atom.size(); ++i)
        masses[i] = std::lerp(masses[i], atom[i], share);
    }
    return likeliest(mixed).log_likelihood > best.log_likelihood - loss;
  };
  // Bisection on the root of the distance, which is as fine near the maximum as many rows need.
  const auto limit = [&](double end) {
    if (is_plausible(end)) return end;
    const auto share_at = [&](double root) {
      return std::lerp(best.values[index], end, root * root);
    };
    Bounds roots{0.0, 1.0};
    for (int step = 0; step < 9; ++step) {
      const double middle = std::midpoint(roots.lower, roots.upper);
      (is_plausible(share_at(middle)) ? roots.lower : roots.upper) = middle;
    }
    return share_at(roots.upper);
  };
  return {limit(0.0), limit(1.0)};
}

}  // namespace

std::vector<double> exact_atoms(const Sample& sample, const Bounds& bounds) {
  WeightedPoints exact;
  for (const auto& [data, noise] : sample.groups) {
    if (noise.none() || noise.alpha < 1.0) append(exact, data);
  }
  if (exact.size() == 0) return {};
  std::vector<double> values = Column(exact, {}).atoms.values;
  std::erase_if(values, [&](double value) { return !is_inside(bounds, value); });
  return values;
}

PointMasses split_off_atoms(const Sample& sample, std::span<const double> given,
                            const Bounds& bounds) {
  const std::vector<double> values = within_reach(sample, given);
  if (values.empty()) return {{}, sample};
  const Line line(sample, values);
  const Mixture mixture = smoothest_mixture(line, values, bounds);
  PointMasses split{.atoms = held_atoms(values, mixture.shares.values, line.size()), .rest = {}};
  if (mixture.components.size() == values.size()) return split;
  const Masses whole = mixture.sum_from(0);
  const Masses rest = mixture.sum_from(values.size());
  const auto off_the_atoms = [&](std::span<const double> point) {
    return std::ranges::binary_search(values, point[0]) ? 0.0 : 1.0;
  };
  for (const Group& group : sample.groups) {
    if (group.noise.none()) {
      for (Group& own : reweighted({{group}}, off_the_atoms).groups)
        split.rest.groups.push_back(std::move(own));
    } else {
      split.rest.groups.push_back({line.thinned(group, rest, whole), group.noise});
    }
  }
  return split;
}

Bounds plausible_shares(const Sample& sample, std::span<const double> given, double value,
                        const Bounds& bounds, double loss) {
  const std::vector<double> values = within_reach(sample, given);
  const auto index = static_cast<std::size_t>(std::ranges::find(values, value) - values.begin());
  // The likelihood that no row comes from there is (1 - share)^n.
  if (index == values.size()) return {0.0, -std::expm1(-loss / effective_size(sample))};
  const Line line(sample, values);
  const auto mixture_with = [&](double widths) {
    Mixture mixture{points_at(line, values), {}};
    add_curves(mixture.components, line, values, widths * line.width(), bounds);
    mixture.shares = line.shares(mixture.components);
    return mixture;
  };
  // Curves of one width cover 83% beside a normal slab as wide as the noise, and those of half a
  // width give intervals that are nearly twice as long.
  Mixture smooth = mixture_with(0.75);
  Mixture rough = mixture_with(0.35);
  const bool rougher =
      rough.shares.log_likelihood > smooth.shares.log_likelihood + tuning::roughness_cost;
  std::vector<Masses>& components = (rougher ? rough : smooth).components;
  const Shares& best = (rougher ? rough : smooth).shares;
  return profile_limits(std::move(components), index, best, loss,
                        [&](std::span<const Masses> mixed) { return line.shares(mixed); });
}

std::optional<Bounds> plausible_level_shares(const Sample& sample, double step, double value,
                                             const Bounds& bounds, double loss) {
  const GridModel model = grid_model(sample, step, bounds);
  const auto level = std::ranges::find_if(
      model.values, [&](double own) { return std::abs(own - value) < 1e-6 * step; });
  if (level == model.values.end() || model.values.size() < 2) return std::nullopt;
  return profile_limits(model.chances, static_cast<std::size_t>(level - model.values.begin()),
                        model.shares(model.chances), loss,
                        [&](std::span<const Masses> mixed) { return model.shares(mixed); });
}

std::vector<double> crowded_bounds(const Sample& sample, const Field& smooth,
                                   const Bounds& bounds) {
  const Cumulative cumulative(smooth, {});
  const double width = usual_width(sample);
  std::vector<double> crowded;
  for (const double bound : {bounds.lower, bounds.upper}) {
    if (!std::isfinite(bound)) continue;
    const auto within = [&](double reach) {
      return cumulative.between(bound - reach, bound + reach);
    };
    // A smooth fit shows an atom as a spike. Most densities have none, and end here at no cost.
    const double near = within(0.5 * width);
    if (near < tuning::least_found_share + 1.5 * (within(width) - near)) continue;
    const Line line(sample, {&bound, 1});
    std::vector<Masses> curves{line.point(bound)};
    // A whole law that is finer than the noise must not pass for an atom and a remainder.
    const bool fine = within(2.0 * width) > tuning::fine_law_share;
    add_curves(curves, line, {&bound, 1}, (fine ? 0.25 : 0.5) * line.width(), bounds);
    const Shares with = line.shares(curves);
    const Shares without = line.shares(std::span(curves).subspan(1));
    if (with.values.front() > tuning::least_found_share &&
        with.log_likelihood > without.log_likelihood + tuning::found_atom_cost)
      crowded.push_back(bound);
  }
  return crowded;
}

std::vector<Atom> discrete_levels(const Sample& sample, double step, const LatticeFit& smooth,
                                  const Bounds& bounds) {
  const GridModel model = grid_model(sample, step, bounds);
  if (model.values.empty()) return {};
  const Cumulative cumulative(smooth.estimate.density, {});
  Masses of_smooth(model.counts.size());
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const double mass =
        cumulative.between(model.values[k] - 0.5 * step, model.values[k] + 0.5 * step);
    for (std::size_t i = 0; i < of_smooth.size(); ++i) of_smooth[i] += mass * model.chances[k][i];
  }
  const Shares shares = model.shares(model.chances);
  std::vector<Atom> atoms = held_atoms(model.values, shares.values, model.size);
  const double rival = model.shares({&of_smooth, 1}).log_likelihood;
  if (shares.log_likelihood - static_cast<double>(atoms.size()) < rival - smooth.optimism)
    return {};
  return atoms;
}

}  // namespace lepski::inline automatic
