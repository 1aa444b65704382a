#include "field/cumulative.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/bisection.hpp"
#include "base/median.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/spline_axis.hpp"
#include "field/student_images.hpp"

namespace lepski::inline field {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t padding = 4;

// The index neglects 1e-19 of each kernel, which matters only to a mass below this.
constexpr double least_indexed_mass = 1e-9;

Bounds mirrored(const Bounds& bounds, double sign) {
  return sign > 0.0 ? bounds : Bounds{-bounds.upper, -bounds.lower, bounds.periodic};
}

}  // namespace

LeftMass::Run::Run(const Patch& patch, const Bounds& bounds, double sign) {
  const SplineAxis axis(patch, 0, bounds);
  limits = mirrored(axis.limits, sign);
  origin = sign * axis.origin;
  step = std::abs(axis.step);
  std::vector<double> nodes = patch.coefficients;
  const auto length = static_cast<double>(nodes.size());
  if (sign * axis.step < 0.0) {
    std::ranges::reverse(nodes);
    origin -= (length - 1.0) * step;
  }
  masses.assign(padding, 0.0);
  if (limits.periodic) {
    const double first = std::floor((limits.lower - origin) / step) - 2.0;
    const auto start = static_cast<std::size_t>(first - length * std::floor(first / length));
    for (std::size_t k = 0; k < nodes.size() + 6; ++k)
      masses.push_back(nodes[(start + k) % nodes.size()]);
    origin += first * step;
  } else {
    masses.insert(masses.end(), nodes.begin(), nodes.end());
  }
  masses.resize(masses.size() + padding);
  for (double& mass : masses) mass *= step;
  before.resize(masses.size());
  std::exclusive_scan(masses.begin(), masses.end(), before.begin(), 0.0);
  cut = uncut(limits.lower);
}

double LeftMass::Run::uncut(double x) const {
  const auto last = static_cast<double>(masses.size() - 2 * padding + 1);
  const double index = std::clamp((x - origin) / step, -2.0, last);
  const double cell = std::floor(index);
  const auto first = static_cast<std::size_t>(cell + padding - 1.0);
  // The integrals of the B-spline's outer and inner pieces.
  const auto outer = [](double t) { return t * t * t * t / 24; };
  const auto inner = [](double t) { return 0.5 + t * (2.0 / 3 + t * t * (t / 8 - 1.0 / 3)); };
  const double t = index - cell;
  return before[first] +
         (masses[first] * (1.0 - outer(1.0 - t)) + masses[first + 1] * inner(t) +
          masses[first + 2] * (1.0 - inner(1.0 - t)) + masses[first + 3] * outer(t));
}

LeftMass::LeftMass(const Field& field, double sign) {
  const Bounds bounds = bounds_on(field, 0);
  for (const Patch& patch : field.patches) runs_.emplace_back(patch, bounds, sign);
  for (const StudentMixture& mixture : field.mixtures)
    mixtures_.emplace_back(images_of(mixture, field.bounds), sign, mirrored(bounds, sign));
  for (const NormalKernels& kernels : field.kernels) {
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
      normals_.push_back(NormalAxis::of(kernels, kernel, 0, mirrored(bounds, sign)));
      normals_.back().centre *= sign;
      weights_.push_back(kernels.weights[kernel]);
    }
  }
  if (normals_.size() > 4 && !bounds.periodic) index_kernels();
}

void LeftMass::index_kernels() {
  std::vector<double> centres;
  std::vector<double> radii;
  for (const NormalAxis& normal : normals_) {
    centres.push_back(normal.centre);
    radii.push_back(normal_reach * normal.deviation);
  }
  middle_ = median_of(centres);
  for (double& centre : centres) centre -= middle_;
  const ReachIndex& reach = reach_.emplace(centres, radii);
  passed_.resize(ReachIndex::cells + 1);
  for (std::size_t i = 0; i < centres.size(); ++i) {
    passed_[reach.cell(centres[i] + radii[i]) + 1] += weights_[i] * normals_[i].mass();
  }
  std::partial_sum(passed_.begin(), passed_.end(), passed_.begin());
}

double LeftMass::all_kernels(double x) const {
  double sum = 0.0;
  for (std::size_t i = 0; i < normals_.size(); ++i)
    sum += weights_[i] * normals_[i].mass({-infinity, x});
  return sum;
}

double LeftMass::operator()(double x) const {
  double others = 0.0;
  for (const StudentLeftMass& mixture : mixtures_) others += mixture(x);
  for (const Run& run : runs_) {
    if (x > run.limits.lower)
      others += std::max(run.uncut(std::min(x, run.limits.upper)) - run.cut, 0.0);
  }
  if (!reach_) return others + all_kernels(x);
  const std::size_t cell = reach_->cell(x - middle_);
  double sum = others + passed_[cell];
  for (std::size_t word = 0; word < reach_->words(); ++word) {
    for_each_bit(reach_->reaching(cell)[word], word,
                 [&](std::size_t i) { sum += weights_[i] * normals_[i].mass({-infinity, x}); });
  }
  return sum > least_indexed_mass ? sum : others + all_kernels(x);
}

std::vector<double> LeftMass::knots() const {
  std::vector<double> result;
  for (const Run& run : runs_) {
    for (std::size_t k = 0; k < run.masses.size(); ++k) {
      const double x = run.origin + (static_cast<double>(k) - padding) * run.step;
      result.push_back(std::min(std::max(x, run.limits.lower), run.limits.upper));
    }
  }
  return result;
}

Cumulative::Summand::Summand(const Field& latent, Transform to_latent)
    : left(latent, 1.0), right(latent, -1.0), transform(std::move(to_latent)) {}

Cumulative::Cumulative(const Field& field, std::span<const Atom> atoms)
    : Cumulative({Summand(field, {})}, atoms, bounds_on(field, 0)) {}

Cumulative::Cumulative(std::vector<Summand> summands, std::span<const Atom> atoms,
                       const Bounds& bounds)
    : summands_(std::move(summands)),
      bounds_(bounds),
      atoms_before_(atoms.size() + 1),
      atoms_after_(atoms.size() + 1) {
  std::vector<Atom> sorted(atoms.begin(), atoms.end());
  std::ranges::sort(sorted, {}, [](const Atom& atom) { return atom.point[0]; });
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    const std::size_t back = sorted.size() - 1 - k;
    atom_points_.push_back(sorted[k].point[0]);
    atoms_before_[k + 1] = atoms_before_[k] + sorted[k].share;
    atoms_after_[back] = atoms_after_[back + 1] + sorted[back].share;
  }
  median_ = first_true([&](double x) { return left_of(x) >= 0.5; });
}

std::size_t Cumulative::atoms_up_to(double x) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(atom_points_, x) - atom_points_.begin());
}

double Cumulative::left_of(double x) const {
  if (x < bounds_.lower || x >= bounds_.upper) return x < bounds_.lower ? 0.0 : 1.0;
  double sum = atoms_before_[atoms_up_to(x)];
  for (const Summand& summand : summands_) sum += summand.left(summand.transform(x).value);
  return sum;
}

double Cumulative::right_of(double x) const {
  if (x >= bounds_.upper) return 0.0;
  double sum = atoms_after_[atoms_up_to(x)];
  for (const Summand& summand : summands_) sum += summand.right(-summand.transform(x).value);
  return sum;
}

double Cumulative::cdf(double x) const {
  if (std::isnan(x)) return x;
  return x < median_ ? left_of(x) : std::max(1.0 - sf(x), 0.5);
}

double Cumulative::sf(double x) const {
  if (std::isnan(x)) return x;
  return x < median_ ? 1.0 - cdf(x) : std::min(right_of(x), 0.5);
}

double Cumulative::below(double x) const {
  double jump =
      atoms_before_[atoms_up_to(x)] - atoms_before_[atoms_up_to(std::nextafter(x, -infinity))];
  for (const Summand& summand : summands_) {
    const Bounds span = summand.transform.interval(x);
    if (span.lower < span.upper) jump += summand.left(span.upper) - summand.left(span.lower);
  }
  return std::max(cdf(x) - jump, 0.0);
}

double Cumulative::between(double lower, double upper) const {
  return std::max(lower < median_ ? cdf(upper) - cdf(lower) : sf(lower) - sf(upper), 0.0);
}

double Cumulative::invert(double probability) const {
  if (probability <= 0.5) return first_true([&](double x) { return cdf(x) >= probability; });
  return first_true([&](double x) { return sf(x) <= 1.0 - probability; });
}

std::vector<double> Cumulative::knots() const {
  std::vector<double> result = atom_points_;
  for (const auto& [left, right, transform] : summands_) {
    for (const double z : left.knots()) result.push_back(transform.inverse(z));
    result.insert(result.end(), transform.knots.begin(), transform.knots.end());
  }
  std::ranges::sort(result);
  result.erase(std::ranges::unique(result).begin(), result.end());
  return result;
}

}  // namespace lepski::inline field
