#include "inference/posterior/line_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bounds.hpp"
#include "base/simd.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Whatever holds less than e^-depth of the largest piece's mass is dropped.
constexpr double depth = 25.0;

/// Over half a cell the logarithm rises by at most `steepest`, and leaves its tangent by at most
/// `most_bend`. A normal density gets four cells to a standard deviation, and its moments to 1e-5.
constexpr double steepest = 0.75;
constexpr double most_bend = 1.0 / 128;

/// The periods on each side over which the noise is followed.
constexpr int windings = 4;

/// The integral, mean and variance of exp(tilt t) on [-1, 1], by their series.
double tilted_mass(double tilt) {
  const double square = tilt * tilt;
  return 2.0 + square * (1.0 / 3 + square * (1.0 / 60 + square * (1.0 / 2520)));
}
double tilted_mean(double tilt) {
  const double square = tilt * tilt;
  return tilt * (1.0 / 3 - square * (1.0 / 45 - square * (2.0 / 945)));
}
double tilted_variance(double tilt) {
  const double square = tilt * tilt;
  return 1.0 / 3 - square * (1.0 / 15 - square * (2.0 / 189));
}

std::span<const PointMass> between(std::span<const PointMass> atoms, double lower, double upper) {
  return {std::ranges::lower_bound(atoms, lower, {}, &PointMass::point),
          std::ranges::upper_bound(atoms, std::max(lower, upper), {}, &PointMass::point)};
}

LineLaw tabulated(const FittedLaw& fitted) {
  std::vector<PointMass> atoms;
  for (const Atom& atom : fitted.atoms_on(0))
    atoms.push_back({atom.point[0], std::log(atom.share)});
  const Cumulative& cumulative = fitted.cumulative();
  const double median = cumulative.invert(0.5);
  if (fitted.is_discrete(0)) return {{{median, median}, {{-infinity}}, median}, std::move(atoms)};
  double scale = 0.0;
  for (int digits = 0; scale == 0.0 && digits < 12; ++digits) {
    const double tail = 0.25 * std::pow(0.1, digits);
    scale = cumulative.invert(1.0 - tail) - cumulative.invert(tail);
  }
  if (scale == 0.0) scale = 1.0 + std::abs(median);
  const auto logarithms = [&](std::span<const double> points) {
    std::vector<double> sums(points.size(), -infinity);
    for (const LawTerm& term : fitted.terms()) {
      const std::vector<double> logs = term.log_values(points, Reading(1));
      std::ranges::transform(sums, logs, sums.begin(), log_sum);
    }
    return sums;
  };
  const auto mass = [&](double lower, double upper) {
    double held = cumulative.between(lower, upper);
    for (const PointMass& atom : between(atoms, std::nextafter(lower, infinity), upper))
      held -= std::exp(atom.log_share);
    return held;
  };
  return {LogDensity::tabulated(logarithms, mass, fitted.bounds()[0], median, scale), atoms};
}

}  // namespace

LinePrior::LinePrior(const FittedLaw& fitted, const std::vector<double>* kept)
    : law(tabulated(fitted)), bounds(fitted.bounds()[0]) {
  if (!fitted.columns().empty() && fitted.columns()[0].width > 0.0)
    atom_width = fitted.columns()[0].width;
  std::erase_if(law.atoms, [&](const PointMass& atom) {
    return !(atom.log_share > -infinity) ||
           (kept && !std::ranges::binary_search(*kept, atom.point));
  });
  if (!bounds.periodic) return;
  unrolled = LineLaw{law.density.repeated(windings), {}};
  for (int turn = -windings; turn <= windings; ++turn) {
    for (const auto& [point, log_share] : law.atoms)
      unrolled->atoms.push_back({point + turn * (bounds.upper - bounds.lower), log_share});
  }
}

void LinePosterior::update(const LinePrior& prior, const CellReading& noisy, double value,
                           double alpha) {
  stretches_.clear();
  atoms_.clear();
  if (std::isnan(value)) {
    origin_ = prior.law.density.centre();
    turns_ = 0.0;
    finish(multiply(prior.law, {{-1e200, 1e200}, {{}}, 0.0}, 1.0, 0.0));
    log_evidence_ = 0.0;
    return;
  }
  const LineLaw& law = prior.observed();
  origin_ = wrapped(noisy.origin, prior.bounds);
  turns_ = noisy.origin - origin_;
  value -= turns_;
  // A reading that has a probability outweighs any that has only a density.
  const double log_width = std::log(prior.atom_width);
  const auto add_atom_at = [&](double x, double chance) {
    for (const PointMass& atom : between(law.atoms, x, x)) {
      if (chance > 0.0) atoms_.push_back({x, atom.log_share + std::log(chance) - log_width});
    }
  };
  add_atom_at(value, 1.0 - alpha);
  if (noisy.scale == 0.0) add_atom_at(origin_, alpha);
  double top = -infinity;
  if (atoms_.empty()) {
    if (alpha < 1.0) add_exact(law, value, std::log(1.0 - alpha));
    if (noisy.scale == 0.0) {
      add_exact(law, origin_, std::log(alpha));
    } else if (alpha > 0.0) {
      top = multiply(law, *noisy.shape, noisy.scale, std::log(alpha / noisy.scale));
    }
  }
  finish(top);
}

void LinePosterior::add_exact(const LineLaw& law, double value, double log_factor) {
  atoms_.push_back({value, law.density(value) + log_factor});
}

/// Lists the stretches and atoms of the product, and returns about the logarithm of the largest
/// stretch's mass.
double LinePosterior::multiply(const LineLaw& law, const LogDensity& shape, double scale,
                               double log_factor) {
  const LogDensity& prior = law.density;
  const double inverse = 1.0 / scale;
  const auto likelihood = [&](double x) { return shape((x - origin_) * inverse); };
  // The product is at least this high somewhere, which tells where it cannot matter.
  const double height = std::max(prior(origin_ + scale * shape.centre()) + shape(shape.centre()),
                                 prior(prior.centre()) + likelihood(prior.centre()));
  const Bounds likely = shape.above(height - depth - prior.highest());
  const Bounds probable = prior.above(height - depth - shape.highest());
  double lower = std::max(scale * likely.lower, probable.lower - origin_);
  const double end = std::min(scale * likely.upper, probable.upper - origin_);
  double top = -infinity;
  // Each search starts a cell early, since the sum with the origin is rounded.
  std::size_t i = std::max<std::size_t>(prior.find(origin_ + lower), 1) - 1;
  std::size_t k = std::max<std::size_t>(shape.find(lower * inverse), 1) - 1;
  while (lower < end) {
    const double prior_end = prior.edges()[i + 1] - origin_;
    const double shape_end = scale * shape.edges()[k + 1];
    const double upper = std::min(prior_end, shape_end);
    if (upper > lower && prior.cells()[i].value + shape.cells()[k].value > -infinity) {
      const double half = 0.5 * (upper - lower);
      const double middle = lower + half;
      const Quadratic f = prior.cells()[i].about(middle + (origin_ - prior.middle(i)));
      const Quadratic g = shape.cells()[k].about(middle * inverse - shape.middle(k));
      // In half widths, so that no scale overflows.
      const double ratio = half * inverse;
      const Quadratic sum{f.value + g.value + log_factor + simd_log(half),
                          f.slope * half + g.slope * ratio,
                          f.curvature * half * half + g.curvature * ratio * ratio};
      top = std::max(top, sum(sum.summit(1.0)));
      stretches_.push_back({middle, half, sum});
    }
    lower = std::max(lower, upper);
    i += prior_end == upper ? 1 : 0;
    k += shape_end == upper ? 1 : 0;
  }
  // An atom competes by its mass, and the product's mass is no less than that of the nearest one.
  double least = top;
  const auto next = std::ranges::lower_bound(law.atoms, origin_, {}, &PointMass::point);
  if (next != law.atoms.end())
    least = std::max(least, next->log_share + likelihood(next->point) + log_factor);
  const Bounds reach = shape.above(least - depth - log_factor);
  for (const auto& [x, log_share] :
       between(law.atoms, origin_ + scale * reach.lower, origin_ + scale * reach.upper))
    atoms_.push_back({x, log_share + likelihood(x) + log_factor});
  return top;
}

void LinePosterior::add_cells(const Stretch& stretch, double top) {
  const double summit = stretch.logarithm.summit(1.0);
  const Quadratic log = stretch.logarithm.about(summit);
  const double drop = log.value - top + depth;
  if (!(drop > 0.0)) return;
  // How far from the summit the logarithm has fallen by `drop`, unless it rises again.
  const double root = std::sqrt(std::max(log.slope * log.slope - 4.0 * log.curvature * drop, 0.0));
  const bool falls = log.curvature < 0.0 || stretch.logarithm(-summit) < top - depth;
  const double reach = falls ? 2.0 * drop / (std::abs(log.slope) + root) : 2.0;
  const double first = std::max(-1.0 - summit, -reach);
  const double last = std::min(1.0 - summit, reach);
  const double slope = std::max(std::abs(log.about(first).slope), std::abs(log.about(last).slope));
  const double cells_per_half =
      std::max(slope / steepest, std::sqrt(std::abs(log.curvature) / most_bend));
  const int count = 1 + static_cast<int>(std::min(0.5 * (last - first) * cells_per_half, 255.0));
  const double half = 0.5 * (last - first) / count;
  const double bend = log.curvature * half * half / 3.0;
  for (int cell = 0; cell < count; ++cell) {
    const double t = first + (2 * cell + 1) * half;
    const Quadratic here = log.about(t);
    const double tilt = std::clamp(here.slope * half, -steepest, steepest);
    const double mass = half * simd_exp(here.value + bend - top) * tilted_mass(tilt);
    cells_.push_back({stretch.middle + (summit + t) * stretch.half, half * stretch.half, tilt, mass,
                      cells_total_});
    cells_total_ += mass;
  }
}

void LinePosterior::finish(double top) {
  cells_.clear();
  spikes_.clear();
  for (const PointMass& atom : atoms_) top = std::max(top, atom.log_share);
  cells_total_ = total_ = 0.0;
  for (const Stretch& stretch : stretches_) add_cells(stretch, top);
  std::ranges::sort(atoms_, {}, &PointMass::point);
  for (const auto& [point, log_share] : atoms_) {
    if (!(log_share > top - depth)) continue;
    spikes_.push_back({point + turns_, std::exp(log_share - top), total_});
    total_ += spikes_.back().mass;
  }
  total_ += cells_total_;
  log_evidence_ = top + std::log(total_);
  origin_ += turns_;
}

LinePosterior::Spread LinePosterior::spread() const {
  if (!is_possible()) return {not_a_number, not_a_number};
  if (cells_.empty() && spikes_.size() == 1) return {spikes_[0].point, 0.0};
  const auto mean_of = [](const Cell& cell) {
    return cell.middle + cell.half * tilted_mean(cell.tilt);
  };
  double mean = 0.0;
  for (const Cell& cell : cells_) mean += cell.mass * mean_of(cell);
  for (const Spike& spike : spikes_) mean += spike.mass * (spike.point - origin_);
  mean /= total_;
  double squares = 0.0;
  for (const Cell& cell : cells_) {
    const double offset = mean_of(cell) - mean;
    squares += cell.mass * (offset * offset + cell.half * cell.half * tilted_variance(cell.tilt));
  }
  for (const Spike& spike : spikes_)
    squares += spike.mass * std::pow(spike.point - origin_ - mean, 2);
  return {origin_ + mean, std::sqrt(squares / total_)};
}

// Long cells are cut up, and two points match each part's mean and variance.
RowQuadrature LinePosterior::quadrature() const {
  RowQuadrature rule;
  const auto add = [&](double point, double mass) {
    if (!(mass > 1e-8 * total_)) return;
    rule.points.push_back(point);
    rule.weights.push_back(mass / total_);
  };
  const double longest = 0.2 * spread().deviation;
  for (const Cell& cell : cells_) {
    const int parts = 1 + static_cast<int>(std::min(63.0, cell.half / longest));
    const double tilt = cell.tilt / parts;
    const double deviation = std::sqrt(tilted_variance(tilt));
    const double mass = 0.5 * cell.mass * tilted_mass(tilt) / (parts * tilted_mass(cell.tilt));
    for (int middle = 1 - parts; middle < parts; middle += 2) {
      for (const double side : {-deviation, deviation}) {
        add(origin_ + cell.middle + cell.half * (middle + tilted_mean(tilt) + side) / parts,
            mass * simd_exp(tilt * middle));
      }
    }
  }
  for (const Spike& spike : spikes_) add(spike.point, spike.mass);
  return rule;
}

double LinePosterior::cells_below(double x) const {
  const auto cell = std::ranges::partition_point(
      cells_, [&](const Cell& each) { return each.middle + each.half <= x - origin_; });
  if (cell == cells_.end()) return cells_total_;
  const double part = std::max(0.5 + 0.5 * (x - origin_ - cell->middle) / cell->half, 0.0);
  const double rise = 2.0 * cell->tilt;
  return cell->before +
         cell->mass * (rise == 0.0 ? part : std::expm1(rise * part) / std::expm1(rise));
}

double LinePosterior::cdf(double x) const {
  if (std::isnan(x)) return x;
  const auto next = std::ranges::upper_bound(spikes_, x, {}, &Spike::point);
  const double atoms = next == spikes_.begin() ? 0.0 : next[-1].before + next[-1].mass;
  return (atoms + cells_below(x)) / total_;
}

double LinePosterior::quantile(double probability) const {
  if (!(probability >= 0.0 && probability <= 1.0 && is_possible())) return not_a_number;
  double mass = probability * total_;
  const auto spike = std::ranges::partition_point(spikes_, [&](const Spike& each) {
    return each.before + each.mass + cells_below(each.point) < mass;
  });
  if (spike != spikes_.end()) {
    const double cells = cells_below(spike->point);
    if (spike->before + cells < mass || cells == 0.0) return spike->point;
  }
  if (cells_.empty()) return spikes_.back().point;
  if (spike != spikes_.begin()) mass -= spike[-1].before + spike[-1].mass;
  const Cell& cell =
      std::ranges::lower_bound(cells_.begin() + 1, cells_.end(), mass, {}, &Cell::before)[-1];
  const double share = std::clamp((mass - cell.before) / cell.mass, 0.0, 1.0);
  const double rise = 2.0 * cell.tilt;
  const double part = rise == 0.0 ? share : std::log1p(share * std::expm1(rise)) / rise;
  return origin_ + (cell.middle + (2.0 * part - 1.0) * cell.half);
}

double LinePosterior::log_value(double x) const {
  const auto spike = std::ranges::lower_bound(spikes_, x, {}, &Spike::point);
  if (spike != spikes_.end() && spike->point == x) return std::log(spike->mass / total_);
  // The margin is for the rounding of a quantile that fell on the edge of a cell.
  const double margin = 4.0 * std::numeric_limits<double>::epsilon() * std::abs(x);
  const auto cell = std::ranges::partition_point(
      cells_, [&](const Cell& each) { return each.middle + each.half < x - origin_ - margin; });
  if (cell == cells_.end() || cell->middle - cell->half > x - origin_ + margin) return -infinity;
  return simd_log(cell->mass / (total_ * cell->half * tilted_mass(cell->tilt))) +
         cell->tilt * std::clamp((x - origin_ - cell->middle) / cell->half, -1.0, 1.0);
}

}  // namespace lepski::inline inference
