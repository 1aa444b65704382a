#include "field/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/patch_values.hpp"
#include "field/student_images.hpp"

namespace lepski::inline field {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double largest = std::numeric_limits<double>::max();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Outside these, a sum of values may have lost terms to underflow or overflow.
constexpr double smallest_trusted = 1e-280;
constexpr double largest_trusted = 1e280;

LEPSKI_CLONES bool all_finite(std::span<const double> values) {
  std::size_t faults = 0;
#pragma omp simd reduction(+ : faults)
  for (std::size_t i = 0; i < values.size(); ++i)
    faults += std::abs(values[i]) <= largest ? 0U : 1U;
  return faults == 0;
}

/// Takes the logarithm of each trusted value above `least`, and leaves NaN for the others.
LEPSKI_CLONES void take_logarithms(std::span<double> values, double least) {
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] =
        ((values[i] > least) & (values[i] < largest_trusted)) ? simd_log(values[i]) : not_a_number;
  }
}

LEPSKI_CLONES void add_multiple(double factor, const double* source, std::span<double> target) {
#pragma omp simd
  for (std::size_t i = 0; i < target.size(); ++i) target[i] += factor * source[i];
}

/// A kernel's density along one axis of a grid, between the first and last line that it reaches.
struct Profile {
  std::size_t first = 0;
  std::vector<double> values;

  Profile(const NormalAxis& normal, const std::vector<double>& axis, double reach) {
    const auto near = [&](double x) {
      return normal.bounds.periodic || std::abs(x - normal.centre) <= reach * normal.deviation;
    };
    const auto begin = std::ranges::find_if(axis, near);
    const auto end = std::find_if(axis.rbegin(), std::make_reverse_iterator(begin), near).base();
    first = static_cast<std::size_t>(begin - axis.begin());
    const double log_peak = normal.log_value(normal.centre);
    values.assign(begin, end);
    for (double& x : values) {
      const double z = (x - normal.centre) / normal.deviation;
      x = near(x) ? std::exp(normal.bounds.periodic ? normal.log_value(x) : log_peak - 0.5 * z * z)
                  : 0.0;
    }
  }
};

void add_product(std::span<const Profile> profiles, std::span<const std::vector<double>> axes,
                 double factor, std::span<double> sums) {
  const Profile& outer = profiles.front();
  if (profiles.size() == 1) {
    return add_multiple(factor, outer.values.data(),
                        sums.subspan(outer.first, outer.values.size()));
  }
  const std::size_t slab = sums.size() / axes.front().size();
  for (std::size_t i = 0; i < outer.values.size(); ++i) {
    if (outer.values[i] == 0.0) continue;
    add_product(profiles.subspan(1), axes.subspan(1), factor * outer.values[i],
                sums.subspan((outer.first + i) * slab, slab));
  }
}

void add_kernel_grid(const Field& field, const NormalKernels& kernels, double reach,
                     std::span<const std::vector<double>> axes, std::span<double> sums) {
  for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
    check_interrupt();
    std::vector<Profile> profiles;
    for (std::size_t j = 0; j < axes.size(); ++j) {
      profiles.emplace_back(NormalAxis::of(kernels, kernel, j, bounds_on(field, j)), axes[j],
                            reach);
      if (profiles.back().values.empty()) break;
    }
    if (!profiles.back().values.empty()) add_product(profiles, axes, kernels.weights[kernel], sums);
  }
}

/// Sets to `value` every entry of the grid on the lines for which `matches(axis, x)`.
template <typename Matches>
void fill_lines(std::span<const std::vector<double>> axes, std::span<double> grid, double value,
                Matches matches) {
  std::size_t inner = grid.size();
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const std::size_t stride = inner;
    inner /= axes[j].size();
    for (std::size_t i = 0; i < axes[j].size(); ++i) {
      if (!matches(j, axes[j][i])) continue;
      for (std::size_t start = i * inner; start < grid.size(); start += stride) {
        std::ranges::fill(grid.subspan(start, inner), value);
      }
    }
  }
}

}  // namespace

Evaluator::Evaluator(const Field& field, std::vector<Patch> shortcuts)
    : field_(&field), shortcuts_(std::move(shortcuts)) {
  std::size_t cost = 1;
  for (const NormalKernels& kernels : field.kernels) {
    const KernelSum& sum = kernel_sums_.emplace_back(kernels, field.bounds);
    neglected_ += sum.neglected();
    cost += sum.cost();
  }
  for (const StudentMixture& mixture : field.mixtures)
    cost += student_sums_.emplace_back(images_of(mixture, field.bounds), field.dimension).cost();
  if (!shortcuts_.empty()) cost = 1 + cost / 8;
  block_ = std::clamp<std::size_t>(200'000 / cost / 32 * 32, 32, 4096);  // Whole tiles of kernels.
}

template <typename Evaluate>
std::vector<double> Evaluator::in_blocks(std::span<const double> points, double outside,
                                         Evaluate evaluate) const {
  const std::size_t dimension = field_->dimension;
  std::vector<double> results(points.size() / dimension);
  parallel_for(results.size(), block_, [&](std::size_t begin, std::size_t end, int) {
    const auto given = points.subspan(begin * dimension, (end - begin) * dimension);
    const auto target = std::span(results).subspan(begin, end - begin);
    if (field_->bounds.empty() && all_finite(given)) return evaluate(given, target);
    std::vector<double> kept(given.size());
    std::vector<std::size_t> places;
    places.reserve(target.size());
    for (std::size_t i = 0; i < target.size(); ++i) {
      bool inside = true;
      target[i] = outside;
      for (std::size_t j = 0; j < dimension; ++j) {
        const Bounds bounds = bounds_on(*field_, j);
        double x = given[i * dimension + j];
        if (bounds.periodic) x = wrapped(x, bounds);
        if (std::isnan(x)) target[i] = not_a_number;
        inside &= is_inside(bounds, x);
        kept[places.size() * dimension + j] = x;
      }
      if (inside) places.push_back(i);
    }
    std::vector<double> found(places.size());
    evaluate(std::span(kept).first(places.size() * dimension), found);
    for (std::size_t k = 0; k < places.size(); ++k) target[places[k]] = found[k];
  });
  return results;
}

void Evaluator::fill_values(std::span<const double> points, std::span<double> sums,
                            std::size_t shortcut) const {
  if (shortcut == shortcuts_.size()) {
    for (const Patch& patch : field_->patches) add_patch_values(patch, points, sums);
    for (const KernelSum& kernels : kernel_sums_) kernels.add_values(points, sums);
    for (const StudentSum& mixture : student_sums_) mixture.add_values(points, sums);
    return;
  }
  add_patch_values(shortcuts_[shortcut], points, sums);
  std::vector<std::size_t> places(sums.size());
  std::size_t missed = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    places[missed] = i;
    missed += static_cast<std::size_t>(!(sums[i] > 0.0));
  }
  if (missed == 0) return;
  const std::size_t dimension = field_->dimension;
  std::vector<double> rest(missed * dimension);
  for (std::size_t k = 0; k < missed; ++k) {
    for (std::size_t j = 0; j < dimension; ++j)
      rest[k * dimension + j] = points[places[k] * dimension + j];
  }
  std::vector<double> found(missed);
  fill_values(rest, found, shortcut + 1);
  for (std::size_t k = 0; k < missed; ++k) sums[places[k]] = found[k];
}

std::vector<double> Evaluator::values(std::span<const double> points) const {
  return in_blocks(points, 0.0, [&](std::span<const double> inside, std::span<double> sums) {
    fill_values(inside, sums);
  });
}

double Evaluator::log_value(std::span<const double> point) const {
  double patches = 0.0;
  for (const Patch& patch : field_->patches) add_patch_values(patch, point, {&patches, 1});
  double total = patches > 0.0 ? std::log(patches) : -infinity;
  for (const KernelSum& kernels : kernel_sums_) total = log_sum(total, kernels.log_value(point));
  for (const StudentSum& mixture : student_sums_) {
    double own = 0.0;
    mixture.log_values(point, {&own, 1});
    total = log_sum(total, own);
  }
  return total;
}

std::vector<double> Evaluator::log_values(std::span<const double> points) const {
  const std::size_t dimension = field_->dimension;
  return in_blocks(points, -infinity, [&](std::span<const double> inside, std::span<double> sums) {
    fill_values(inside, sums);
    take_logarithms(sums, std::max(1e6 * neglected_, smallest_trusted));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (std::isnan(sums[i])) sums[i] = log_value(inside.subspan(i * dimension, dimension));
    }
  });
}

void Evaluator::add_inseparable(std::span<const std::vector<double>> axes,
                                std::span<double> sums) const {
  std::vector<const Patch*> patches;
  std::vector<const KernelSum*> kernels;
  for (const Patch& patch : field_->patches) {
    if (!patch.lattice.aligned()) patches.push_back(&patch);
  }
  for (std::size_t k = 0; k < kernel_sums_.size(); ++k) {
    if (!is_diagonal(field_->kernels[k].factor)) kernels.push_back(&kernel_sums_[k]);
  }
  if (patches.empty() && kernels.empty() && student_sums_.empty()) return;
  parallel_for(sums.size(), block_, [&](std::size_t begin, std::size_t end, int) {
    const std::vector<double> points = grid_points(axes, begin, end);
    const auto target = sums.subspan(begin, end - begin);
    for (const Patch* patch : patches) add_patch_values(*patch, points, target);
    for (const KernelSum* sum : kernels) sum->add_values(points, target);
    for (const StudentSum& mixture : student_sums_) mixture.add_values(points, target);
  });
}

std::vector<double> Evaluator::grid(std::span<const std::vector<double>> axes) const {
  if (axes.size() == 1) return values(axes[0]);
  std::vector<std::vector<double>> lines(axes.begin(), axes.end());
  std::size_t size = 1;
  for (std::size_t j = 0; j < lines.size(); ++j) {
    size *= lines[j].size();
    for (double& x : lines[j]) x = wrapped(x, bounds_on(*field_, j));
  }
  std::vector<double> sums(size);
  if (size == 0) return sums;
  for (const Patch& patch : field_->patches) {
    if (patch.lattice.aligned()) add_patch_grid(patch, lines, sums);
  }
  for (std::size_t k = 0; k < kernel_sums_.size(); ++k) {
    if (!is_diagonal(field_->kernels[k].factor)) continue;
    const double reach = kernel_sums_[k].neglected() > 0.0 ? normal_reach : infinity;
    add_kernel_grid(*field_, field_->kernels[k], reach, lines, sums);
  }
  add_inseparable(lines, sums);
  fill_lines(lines, sums, 0.0,
             [&](std::size_t j, double x) { return !is_inside(bounds_on(*field_, j), x); });
  fill_lines(lines, sums, not_a_number, [](std::size_t, double x) { return std::isnan(x); });
  return sums;
}

void add_direct_values(const PreparedSum& direct, const Field& field,
                       std::span<const double> points, std::span<double> sums) {
  const std::size_t dimension = field.dimension;
  std::vector<double> kept;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    bool inside = true;
    for (std::size_t j = 0; j < dimension; ++j) {
      const Bounds bounds = bounds_on(field, j);
      const double x = kept.emplace_back(wrapped(points[i * dimension + j], bounds));
      inside = inside && is_inside(bounds, x);
    }
    if (inside) places.push_back(i);
    kept.resize(places.size() * dimension);
  }
  const std::vector<double> found = direct(kept);
  for (std::size_t k = 0; k < places.size(); ++k) sums[places[k]] += found[k];
}

std::vector<double> grid_points(std::span<const std::vector<double>> axes, std::size_t begin,
                                std::size_t end) {
  const std::size_t dimension = axes.size();
  std::vector<double> points((end - begin) * dimension);
  std::size_t run = 1;  // How many points in a row share their place on axis j.
  for (std::size_t j = dimension; j-- > 0 && begin < end;) {
    const std::vector<double>& axis = axes[j];
    std::size_t line = begin / run % axis.size();
    std::size_t left = run - begin % run;
    for (std::size_t k = j; k < points.size(); k += dimension) {
      points[k] = axis[line];
      if (--left > 0) continue;
      left = run;
      line = line + 1 == axis.size() ? 0 : line + 1;
    }
    run *= axis.size();
  }
  return points;
}

}  // namespace lepski::inline field
