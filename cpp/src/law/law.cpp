#include "law/law.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/bounds.hpp"
#include "base/guide_table.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"

namespace lepski::inline law {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The mass above a quantile of the scores then has a standard error of 0.0006 at 95%, and 0.0024
// where a value costs far more: past three dimensions, and on jumps other than one of two axes.
constexpr std::size_t cheap_draws = 1 << 17;
constexpr std::size_t costly_draws = 1 << 13;

// A draw integrates each component of a forest across each jump. These many take some seconds,
// and the fewest draws have a standard error of 0.007.
constexpr std::size_t most_integrals = 1 << 27;
constexpr std::size_t fewest_draws = 1 << 10;

/// An empty `sums` is zero.
void add_to(std::vector<double>& sums, std::vector<double> more) {
  if (sums.empty()) return sums.swap(more);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += more[i];
}

void add_logarithms(std::vector<double>& sums, std::vector<double> more) {
  if (sums.empty()) return sums.swap(more);
  parallel_for(sums.size(), 8192, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) sums[i] = log_sum(sums[i], more[i]);
  });
}

}  // namespace

bool has_pieces(const Field& field) {
  return !field.patches.empty() || !field.kernels.empty() || !field.mixtures.empty();
}

FittedLaw::FittedLaw(const Field& plain, std::span<const TransformedField> transformed,
                     std::span<const Atom> atoms, std::span<const ColumnAtoms> columns)
    : atoms_(atoms), columns_(columns) {
  for (std::size_t j = 0; j < plain.dimension; ++j) bounds_.push_back(bounds_on(plain, j));
  if (has_pieces(plain) || transformed.empty() || !atoms.empty())
    terms_.emplace_back(plain, std::span<const Transform>());
  add(transformed);
}

FittedLaw::FittedLaw(const Estimate& estimate)
    : FittedLaw(estimate.density, estimate.transformed, estimate.atoms, estimate.columns) {}

FittedLaw::FittedLaw(std::span<const TransformedField> transformed,
                     std::span<const ColumnAtoms> columns)
    : columns_(columns) {
  const Field& first = transformed.front().latent;
  for (std::size_t j = 0; j < first.dimension; ++j)
    bounds_.push_back(bounds_on(first, j).periodic ? first.bounds[j] : Bounds{});
  add(transformed);
}

void FittedLaw::add(std::span<const TransformedField> transformed) {
  for (const auto& [transforms, latent] : transformed) terms_.emplace_back(latent, transforms);
  levels_.resize(dimension());
  all_atoms_.resize(dimension());
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    all_atoms_[j] = {columns_[j].width, columns_[j].discrete};
    if (columns_[j].discrete) levels_[j] = all_atoms_[j];
  }
}

std::size_t FittedLaw::discrete_axes() const {
  return static_cast<std::size_t>(std::ranges::count_if(levels_, &AxisReading::discrete));
}

std::vector<Atom> FittedLaw::atoms_on(std::size_t axis) const {
  std::map<double, double> shares;
  for (const Atom& atom : atoms_) shares[atom.point[axis]] += atom.share;
  for (const LawTerm& term : terms_) {
    const Jumps& jumps = term.jumps(axis);
    for (std::size_t k = 0; k < jumps.points().size(); ++k)
      shares[jumps.points()[k]] += term.mass() * jumps.share(k);
  }
  std::vector<Atom> atoms;
  for (const auto& [value, share] : shares) {
    if (share > 0.0) atoms.push_back({{value}, share});
  }
  return atoms;
}

double FittedLaw::mass() const {
  double total = 0.0;
  for (const LawTerm& term : terms_) total += term.mass();
  for (const Atom& atom : atoms_) total += atom.share;
  return total;
}

double FittedLaw::snapped(double x, std::size_t axis) const {
  const Bounds& bounds = bounds_[axis];
  x = wrapped(x, bounds);
  if (!is_discrete(axis) || columns_[axis].values.empty()) return x;
  const std::vector<double>& levels = columns_[axis].values;
  const auto next = std::ranges::lower_bound(levels, x);
  // Past either end, the neighbour is the level at the other end, a period away.
  const double period = bounds.periodic ? bounds.upper - bounds.lower : infinity;
  const double above = next == levels.end() ? levels.front() : *next;
  const double below = next == levels.begin() ? levels.back() : next[-1];
  const double up = above - x + (next == levels.end() ? period : 0.0);
  const double down = x - below + (next == levels.begin() ? period : 0.0);
  if (!(std::min(up, down) <= 0.5 * columns_[axis].width)) return x;
  return up < down ? above : below;
}

std::span<const double> FittedLaw::snapped(std::span<const double> points,
                                           std::vector<double>& moved) const {
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    if (!is_discrete(j) && !bounds_[j].periodic) continue;
    if (moved.empty()) moved.assign(points.begin(), points.end());
    for (std::size_t k = j; k < moved.size(); k += dimension()) moved[k] = snapped(moved[k], j);
  }
  return moved.empty() ? points : moved;
}

std::vector<double> FittedLaw::log_atom_values(std::span<const double> points) const {
  const std::vector<Atom>& sorted = sorted_atoms_.get([&] {
    std::vector<Atom> atoms(atoms_.begin(), atoms_.end());
    std::ranges::sort(atoms, {}, &Atom::point);
    for (Atom& atom : atoms) {
      atom.share = std::log(atom.share);
      for (const ColumnAtoms& column : columns_) atom.share -= std::log(column.width);
    }
    return atoms;
  });
  std::vector<double> logs(points.size() / dimension(), -infinity);
  parallel_for(logs.size(), 8192, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto point = points.subspan(i * dimension(), dimension());
      const auto found = std::ranges::partition_point(sorted, [&](const Atom& atom) {
        return std::ranges::lexicographical_compare(atom.point, point);
      });
      if (found != sorted.end() && std::ranges::equal(found->point, point)) logs[i] = found->share;
    }
  });
  return logs;
}

bool FittedLaw::is_one_field() const {
  return terms_.size() == 1 && terms_[0].is_plain() &&
         (!terms_[0].latent().bounds.empty() || std::ranges::all_of(bounds_, is_open));
}

void FittedLaw::cut(std::span<const double> points, double outside,
                    std::span<double> results) const {
  if (is_one_field() && columns_.empty()) return;
  for (std::size_t j = 0; j < dimension(); ++j) {
    const Bounds bounds = bounds_[j].periodic ? Bounds{} : bounds_[j];
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double x = points[i * dimension() + j];
      if (!is_inside(bounds, x) && !std::isnan(results[i]))
        results[i] = std::isnan(x) ? not_a_number : outside;
    }
  }
}

std::vector<double> FittedLaw::values(std::span<const double> points, bool exact) const {
  std::vector<double> moved;
  points = snapped(points, moved);
  std::vector<double> sums;
  for (const LawTerm& term : terms_) add_to(sums, term.values(points, levels_, exact));
  if (!atoms_.empty() && discrete_axes() == dimension()) {
    std::vector<double> found = log_atom_values(points);
    for (double& value : found) value = std::exp(value);
    add_to(sums, std::move(found));
  }
  cut(points, 0.0, sums);
  return sums;
}

std::vector<double> FittedLaw::log_values(std::span<const double> points) const {
  std::vector<double> moved;
  points = snapped(points, moved);
  std::vector<double> sums;
  for (const LawTerm& term : terms_) add_logarithms(sums, term.log_values(points, all_atoms_));
  const auto has_width = [](const AxisReading& axis) { return axis.width > 0.0; };
  if (!atoms_.empty() && std::ranges::all_of(all_atoms_, has_width))
    add_logarithms(sums, log_atom_values(points));
  cut(points, -infinity, sums);
  return sums;
}

std::vector<double> FittedLaw::grid(std::span<const std::vector<double>> axes) const {
  if (is_one_field() && columns_.empty()) return terms_[0].grid(axes, levels_);
  std::vector<std::vector<double>> lines(axes.begin(), axes.end());
  std::size_t size = 1;
  for (std::size_t j = 0; j < dimension(); ++j) {
    for (double& x : lines[j]) x = snapped(x, j);
    size *= lines[j].size();
  }
  if (size == 0 || (!atoms_.empty() && discrete_axes() == dimension()))
    return values(grid_points(lines, 0, size), true);
  std::vector<double> sums;
  for (const LawTerm& term : terms_) add_to(sums, term.grid(lines, levels_));
  std::size_t inner = size;
  for (std::size_t j = 0; j < dimension(); ++j) {
    const std::size_t stride = std::exchange(inner, inner / lines[j].size());
    for (std::size_t i = 0; i < lines[j].size(); ++i) {
      if (is_inside(bounds_[j], lines[j][i])) continue;
      for (std::size_t start = i * inner; start < size; start += stride) {
        for (double& value : std::span(sums).subspan(start, inner))
          value = std::isnan(value) || std::isnan(lines[j][i]) ? not_a_number : 0.0;
      }
    }
  }
  return sums;
}

double FittedLaw::box_mass(std::span<const Bounds> box) const {
  if (box.size() == 1) return cumulative().between(box[0].lower, box[0].upper);
  // A trace of mass beyond a bound counts as lying on it.
  std::vector<Bounds> sides;
  for (std::size_t j = 0; j < box.size(); ++j) {
    const auto reach = [&](double x) {
      if (is_one_field()) return x;
      return x < bounds_[j].lower ? -infinity : (x < bounds_[j].upper ? x : infinity);
    };
    sides.push_back({reach(box[j].lower), reach(box[j].upper)});
  }
  double total = 0.0;
  for (const LawTerm& term : terms_) total += term.box_mass(sides);
  for (const Atom& atom : atoms_) {
    const bool inside = std::ranges::equal(atom.point, box, [](double x, const Bounds& side) {
      return x > side.lower && x <= side.upper;
    });
    if (inside) total += atom.share;
  }
  return total;
}

std::vector<double> FittedLaw::draw(std::size_t count, std::uint64_t seed, bool with_atoms) const {
  // The first term draws the point atoms too: if there are any, it is the plain one.
  const auto draws_of = [&](std::size_t t, std::size_t size, std::uint64_t stream) {
    const bool atoms = with_atoms && t == 0 && !atoms_.empty();
    const Sampler& sampler = samplers_.get({t, atoms}, [&] {
      return Sampler(terms_[t].latent(), atoms_.first(atoms ? atoms_.size() : 0));
    });
    return sampler.draw(size, stream);
  };
  if (is_one_field()) return draws_of(0, count, seed);
  double total = mass();
  for (const Atom& atom : atoms_) total -= with_atoms ? 0.0 : atom.share;
  std::vector<double> shares(terms_.size(), 1.0);
  for (std::size_t t = terms_.size(); t-- > 1;)
    shares[t - 1] = std::max(shares[t] - terms_[t].mass() / total, 0.0);
  const GuideTable table(std::move(shares));
  std::vector<std::vector<std::size_t>> places(terms_.size());
  Random random(seed, terms_.size());
  for (std::size_t i = 0; i < count; ++i) places[table.find(random.uniform())].push_back(i);
  std::vector<double> points(count * dimension());
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    if (places[t].empty()) continue;
    std::vector<double> drawn = draws_of(t, places[t].size(), Random(seed, t).bits());
    parallel_for(places[t].size(), 4096, [&](std::size_t begin, std::size_t end, int) {
      terms_[t].invert(std::span(drawn).subspan(begin * dimension(), (end - begin) * dimension()));
      for (std::size_t i = begin; i < end; ++i) {
        for (std::size_t j = 0; j < dimension(); ++j) {
          points[places[t][i] * dimension() + j] =
              std::clamp(drawn[i * dimension() + j], bounds_[j].lower, bounds_[j].upper);
        }
      }
    });
  }
  return points;
}

const FittedLaw::Scores& FittedLaw::scores() const {
  return scores_.get([&] {
    // A table's draws repeat, and each of its cells is integrated once.
    const bool table = discrete_axes() == dimension();
    Scores found;
    for (const Atom& atom : atoms_) found.share -= table ? 0.0 : atom.share;
    if (!table &&
        std::ranges::none_of(terms_, [](const LawTerm& term) { return term.mass() > 0.0; }))
      return found;
    std::size_t jumping = 0;
    for (std::size_t j = 0; j < dimension() && !table; ++j) {
      const auto jumps = [&](const LawTerm& term) { return !term.jumps(j).points().empty(); };
      jumping += std::ranges::any_of(terms_, jumps) ? 1U : 0U;
    }
    const bool costly =
        dimension() > max_lattice_dimension || (jumping > 0 && dimension() + jumping > 3);
    std::size_t integrals = 1;
    for (const LawTerm& term : terms_) integrals += jumping * component_count(term.latent());
    const std::size_t count = std::clamp(most_integrals / integrals, fewest_draws, costly_draws);
    found.logs = log_values(draw(costly ? count : cheap_draws, 0, table));
    std::erase_if(found.logs, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(found.logs);
    return found;
  });
}

const Cumulative& FittedLaw::cumulative() const {
  return cumulative_.get([&] {
    std::vector<Cumulative::Summand> summands;
    summands.reserve(terms_.size());
    for (const LawTerm& term : terms_) summands.emplace_back(term.latent(), term.transform(0));
    return Cumulative(std::move(summands), atoms_, bounds_[0]);
  });
}

double FittedLaw::quantile(double probability) const {
  return quantiles_.get([&] { return Quantiles(cumulative()); })(probability);
}

}  // namespace lepski::inline law
