#include "field/section.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/fft.hpp"
#include "base/linear_algebra.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/patch_values.hpp"
#include "field/pieces.hpp"
#include "field/spline_axis.hpp"
#include "field/student_images.hpp"
#include "field/student_sum.hpp"
#include "field/student_tail.hpp"
#include "field/tabulate.hpp"
#include "grid/interpolation.hpp"

namespace lepski::inline field {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// In cells of a rotated patch. The spline is smooth, so sums at these steps are good to about 1e-5.
constexpr double kept_step = 0.5;
constexpr double summed_step = 0.8;

// A long and thin lattice that lies across its frame gets coarser steps, not endless work.
constexpr double max_samples = 1 << 26;

/// The fixed axes, then the kept ones, then the rest.
std::vector<std::size_t> axis_order(const Section& section, std::size_t dimension) {
  std::vector<std::size_t> order = section.fixed;
  order.insert(order.end(), section.kept.begin(), section.kept.end());
  for (std::size_t j = 0; j < dimension; ++j) {
    if (std::ranges::find(order, j) == order.end()) order.push_back(j);
  }
  return order;
}

Patch aligned_section(const Patch& patch, const Field& field, const Section& section) {
  const std::vector<std::size_t> order = axis_order(section, field.dimension);
  Shape shape = patch.lattice.shape;
  std::vector<double> values = patch.coefficients;
  for (std::size_t k = 0; k < order.size(); ++k) {
    const bool fixed = k < section.fixed.size();
    if (!fixed && k < section.fixed.size() + section.kept.size()) continue;
    const SplineAxis axis(patch, order[k], bounds_on(field, order[k]));
    std::vector<double> weights = fixed ? std::vector<double>(axis.length) : axis.integrals();
    const Taps taps = fixed ? axis.taps(section.values[k]) : Taps{};
    for (std::size_t tap = 0; tap < 4; ++tap) weights[taps.nodes[tap]] += taps.weights[tap];
    values = contracted(values, shape, order[k], weights);
    shape[order[k]] = 1;
  }
  Patch result{{.dimension = section.kept.size()}, {}, {}};
  const Shape strides{shape[1] * shape[2], shape[2], 1};
  Shape source{};
  for (std::size_t j = 0; j < section.kept.size(); ++j) {
    const std::size_t axis = section.kept[j];
    result.lattice.shape[j] = shape[axis];
    result.lattice.origin[j] = patch.lattice.origin[axis];
    result.lattice.steps[j][j] = patch.lattice.steps[axis][axis];
    result.limits[j] = patch.limits[axis];
    source[j] = strides[axis];
  }
  for (std::size_t node = 0; node < values.size(); ++node) {
    const Shape at = node_index(result.lattice, node);
    result.coefficients.push_back(
        values[at[0] * source[0] + at[1] * source[1] + at[2] * source[2]]);
  }
  return result;
}

/// Where to sample a rotated patch, with one node on each fixed axis. Under the Cholesky factor of
/// the cells' shape the cells are unit cubes, and each axis moves only the axes after it in
/// `order`. So the fixed axes stay put, and the steps of the summed ones leave the kept ones alone.
Lattice sampling_lattice(const Lattice& lattice, const Section& section,
                         std::span<const std::size_t> order) {
  const std::size_t dimension = lattice.dimension;
  const std::size_t fixed = section.fixed.size();
  const Matrix factor = ordered_factor(cell_shape(lattice), order);
  const Coordinates centre = lattice.position(middle_index(lattice));
  std::vector<double> reach(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    std::vector<double> step =
        picked<double>({lattice.steps[j].begin(), lattice.steps[j].end()}, order);
    solve_lower(factor, step);
    for (std::size_t k = 0; k < dimension; ++k)
      reach[k] += std::abs(step[k]) * 0.5 * static_cast<double>(lattice.shape[j] + 3);
  }
  std::vector<double> start(dimension);
  for (std::size_t k = 0; k < fixed; ++k) start[k] = section.values[k] - centre[order[k]];
  solve_lower(factor, start);
  double samples = 1.0;
  for (std::size_t k = fixed; k < dimension; ++k) samples *= 2.0 * reach[k] / kept_step;
  const double coarsening =
      std::max(1.0, std::pow(samples / max_samples, 1.0 / static_cast<double>(dimension - fixed)));
  Lattice result{.dimension = dimension, .origin = centre};
  for (std::size_t k = 0; k < dimension; ++k) {
    const double step = coarsening * (k < fixed + section.kept.size() ? kept_step : summed_step);
    if (k >= fixed) {
      start[k] = -reach[k];
      result.shape[k] = 2 + static_cast<std::size_t>(2.0 * reach[k] / step);
    }
    for (std::size_t j = 0; j < dimension; ++j) {
      result.origin[order[j]] += factor(j, k) * start[k];
      result.steps[k][order[j]] = factor(j, k) * step;
    }
  }
  return result;
}

/// The margin of a rotated patch at the nodes of a `line` along one axis. Projected, each B-spline
/// is the convolution of one for each step, so the coefficients are binned finely and filtered by
/// prod_j sinc(s_j t / 2)^4. That takes one operation a node, where sampling takes hundreds.
std::vector<double> projected_values(const Patch& patch, std::size_t axis, const Lattice& line) {
  constexpr std::size_t parts = 8;
  const Lattice& lattice = patch.lattice;
  const double step = line.steps[0][0] / parts;
  const Lattice fine{.dimension = 1, .shape = {2 * parts * fast_length(line.size() / 2 + 1), 1, 1}};
  std::vector<double> masses(fine.size());
  const double* coefficient = patch.coefficients.data();
  const auto bins = [&](std::size_t j, std::size_t k) {
    return lattice.steps[j][axis] / step * static_cast<double>(k);
  };
  const double stride = bins(2, 1);
  for (std::size_t a = 0; a < lattice.shape[0]; ++a) {
    for (std::size_t b = 0; b < lattice.shape[1]; ++b) {
      double place = (lattice.origin[axis] - line.origin[0]) / step + bins(0, a) + bins(1, b);
      for (std::size_t c = 0; c < lattice.shape[2]; ++c, ++coefficient, place += stride) {
        const auto bin = static_cast<std::ptrdiff_t>(place);
        const double upper = (place - static_cast<double>(bin)) * *coefficient;
        masses[bin] += *coefficient - upper;
        masses[bin + 1] += upper;
      }
    }
  }
  Spectrum spectrum = forward_fft(fine, masses);
  const auto squared_sinc = [](double x) { return x == 0.0 ? 1.0 : std::pow(std::sin(x) / x, 2); };
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    const double angle =
        std::numbers::pi * static_cast<double>(k) / static_cast<double>(fine.size());
    double filter =
        k < spectrum.size() / 3 ? lattice.cell_volume() / step / squared_sinc(angle) : 0.0;
    for (std::size_t j = 0; j < lattice.dimension && filter > 0.0; ++j)
      filter *= std::pow(squared_sinc(angle * bins(j, 1)), 2);
    spectrum[k] *= filter;
  }
  masses = inverse_fft(fine, std::move(spectrum));
  const double least = 1e-12 * std::ranges::max(masses);
  std::vector<double> values(line.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = masses[parts * k] > least ? masses[parts * k] : 0.0;
  return values;
}

/// The sums of the patch over each run of `samples` that shares one of `count` nodes.
std::vector<double> sampled_sums(const Patch& patch, const Lattice& samples, std::size_t count,
                                 double measure) {
  const std::size_t run = samples.size() / count;
  std::vector<double> sums(count);
  parallel_for(sums.size(), 1 + 4096 / run, [&](std::size_t begin, std::size_t end, int) {
    std::vector<double> found((end - begin) * run);
    add_patch_values(patch, node_points(samples, begin * run, end * run), found);
    for (std::size_t i = 0; i < found.size(); ++i) sums[begin + i / run] += measure * found[i];
  });
  return sums;
}

Patch rotated_section(const Patch& patch, const Section& section) {
  std::vector<std::size_t> order = axis_order(section, patch.lattice.dimension);
  // The samples must not depend on which of two summed axes came first.
  const Matrix shape = cell_shape(patch.lattice);
  std::ranges::sort(
      std::span(order).subspan(section.fixed.size() + section.kept.size()), {},
      [&](std::size_t j) { return std::abs(shape(order[0], j)) / std::sqrt(shape(j, j)); });
  const Lattice samples = sampling_lattice(patch.lattice, section, order);
  const std::size_t fixed = section.fixed.size();
  Lattice lattice{.dimension = section.kept.size()};
  for (std::size_t k = 0; k < lattice.dimension; ++k) {
    lattice.shape[k] = samples.shape[fixed + k];
    lattice.origin[k] = samples.origin[section.kept[k]];
    for (std::size_t j = 0; j < lattice.dimension; ++j)
      lattice.steps[k][j] = samples.steps[fixed + k][section.kept[j]];
  }
  double measure = 1.0;
  for (std::size_t k = fixed + lattice.dimension; k < order.size(); ++k)
    measure *= samples.steps[k][order[k]];
  const std::vector<double> sums = fixed == 0 && lattice.dimension == 1
                                       ? projected_values(patch, section.kept[0], lattice)
                                       : sampled_sums(patch, samples, lattice.size(), measure);
  Patch result = interpolating_patch(lattice, sums);
  for (std::size_t node = 0; node < sums.size(); ++node) {
    if (sums[node] == 0.0 || result.coefficients[node] < 0.0) result.coefficients[node] = 0.0;
  }
  // Clipping, and the sums' own error, must not move mass from one piece to another.
  const double wanted = fixed == 0
                            ? patch.lattice.cell_volume() / lattice.cell_volume() *
                                  std::reduce(patch.coefficients.begin(), patch.coefficients.end())
                            : std::reduce(sums.begin(), sums.end());
  const double found = std::reduce(result.coefficients.begin(), result.coefficients.end());
  for (double& coefficient : result.coefficients) coefficient *= found > 0.0 ? wanted / found : 0.0;
  return result;
}

/// Its weights are logarithms.
NormalKernels kernel_section(const NormalKernels& kernels, const Field& field,
                             const Section& section) {
  const std::vector<std::size_t> order = axis_order(section, field.dimension);
  const std::size_t fixed = section.fixed.size();
  const std::size_t kept = section.kept.size();
  const Matrix factor = ordered_factor(kernel_shape(kernels), order);
  NormalKernels result{Matrix(kept), {}, {}, kernels.scales, kernels.floor};
  for (std::size_t j = 0; j < kept; ++j) {
    for (std::size_t k = 0; k <= j; ++k) result.factor(j, k) = factor(fixed + j, fixed + k);
  }
  std::vector<double> offsets(fixed);
  for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
    double log_weight = std::log(kernels.weights[kernel]);
    for (std::size_t j = 0; j < order.size(); ++j) {
      NormalAxis normal{kernels.centres[kernel * order.size() + order[j]],
                        kernels.scales[kernel] * factor(j, j), bounds_on(field, order[j])};
      for (std::size_t k = 0; k < std::min(j, fixed); ++k)
        normal.centre += factor(j, k) * offsets[k];
      if (j < fixed) {
        offsets[j] = (section.values[j] - normal.centre) / factor(j, j);
        log_weight += normal.log_value(section.values[j]);
      } else if (j < fixed + kept) {
        result.centres.push_back(normal.centre);
      } else if (!field.bounds.empty()) {
        log_weight += std::log(normal.mass());
      }
    }
    result.weights.push_back(log_weight);
  }
  return result;
}

/// Its weights are logarithms. Given f axes at the Mahalanobis distance q, a Student law gains f
/// degrees of freedom, and its scale matrix the factor (nu + q) / (nu + f) (Ding 2016).
StudentMixture mixture_section(const StudentMixture& mixture, std::size_t dimension,
                               const Section& section) {
  const std::size_t fixed = section.fixed.size();
  std::vector<std::size_t> order = axis_order(section, dimension);
  order.resize(fixed + section.kept.size());
  StudentMixture result{mixture.degrees + static_cast<double>(fixed), {}, {}, {}};
  const double log_peak = student_log_peak(mixture.degrees, fixed);
  std::vector<double> offsets(fixed);
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    const Matrix factor = factor_for_axes(
        std::span(mixture.factors).subspan(c * dimension * dimension), dimension, order);
    double log_weight = std::log(mixture.weights[c]) + log_peak;
    double distance = 0.0;
    for (std::size_t j = 0; j < order.size(); ++j) {
      double centre = mixture.centres[c * dimension + order[j]];
      for (std::size_t k = 0; k < std::min(j, fixed); ++k) centre += factor(j, k) * offsets[k];
      if (j < fixed) {
        offsets[j] = std::clamp((section.values[j] - centre) / factor(j, j), -1e40, 1e40);
        distance += offsets[j] * offsets[j];
        log_weight -= std::log(factor(j, j));
        continue;
      }
      result.centres.push_back(centre);
      const double widening = std::sqrt((mixture.degrees + distance) / result.degrees);
      for (std::size_t k = fixed; k < order.size(); ++k)
        result.factors.push_back(widening * factor(j, k));
    }
    result.weights.push_back(log_weight -
                             0.5 * result.degrees * std::log1p(distance / mixture.degrees));
  }
  return result;
}

}  // namespace

std::vector<double> along_data_axes(const std::vector<double>& bandwidth, const Matrix& rotation) {
  if (rotation.size == 0) return bandwidth;
  std::vector<double> result(bandwidth.size());
  for (std::size_t j = 0; j < result.size(); ++j) {
    for (std::size_t k = 0; k < result.size(); ++k)
      result[j] = std::hypot(result[j], bandwidth[k] * rotation(k, j));
  }
  return result;
}

Field pooled_margin(const Field& field, std::size_t axis) {
  Field margin = section_of(field, {.kept = {axis}, .fixed = {}, .values = {}});
  std::map<double, StudentMixture> by_degrees;
  for (const StudentMixture& mixture : margin.mixtures) {
    StudentMixture& all = by_degrees[mixture.degrees];
    all.degrees = mixture.degrees;
    for (const auto part :
         {&StudentMixture::weights, &StudentMixture::centres, &StudentMixture::factors})
      (all.*part).insert((all.*part).end(), (mixture.*part).begin(), (mixture.*part).end());
  }
  margin.mixtures.clear();
  for (const auto& [degrees, all] : by_degrees) margin.mixtures.push_back(pooled_on_line(all));
  normalise(margin, mass(field));
  return margin;
}

Field permuted(const Field& field, std::span<const std::size_t> axes) {
  const Section section{.kept = {axes.begin(), axes.end()}, .fixed = {}, .values = {}};
  Field result{field.dimension, {}, {}, picked(field.bounds, axes)};
  for (const Patch& patch : field.patches) {
    if (patch.lattice.aligned()) {
      result.patches.push_back(aligned_section(patch, field, section));
      continue;
    }
    Lattice& lattice = result.patches.emplace_back(patch).lattice;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      lattice.origin[k] = patch.lattice.origin[axes[k]];
      for (std::size_t j = 0; j < axes.size(); ++j)
        lattice.steps[j][k] = patch.lattice.steps[j][axes[k]];
    }
  }
  for (const NormalKernels& kernels : field.kernels) {
    result.kernels.push_back(kernel_section(kernels, field, section));
    result.kernels.back().weights = kernels.weights;
  }
  return result;
}

Field section_of(const Field& field, const Section& section) {
  Field result{section.kept.size(), {}, {}, picked(field.bounds, section.kept)};
  for (const Patch& patch : field.patches) {
    Patch cut = patch.lattice.aligned() ? aligned_section(patch, field, section)
                                        : rotated_section(patch, section);
    if (std::ranges::max(cut.coefficients) > 0.0) result.patches.push_back(std::move(cut));
  }
  for (const NormalKernels& kernels : field.kernels) {
    if (!kernels.weights.empty()) result.kernels.push_back(kernel_section(kernels, field, section));
  }
  std::vector<Bounds> periods(field.dimension);
  for (const std::size_t j : section.fixed) periods[j] = bounds_on(field, j);
  for (const StudentMixture& mixture : field.mixtures)
    result.mixtures.push_back(
        mixture_section(images_of(mixture, periods), field.dimension, section));
  std::vector<std::span<double>> log_weights;
  log_weights.reserve(result.kernels.size() + result.mixtures.size());
  for (NormalKernels& kernels : result.kernels) log_weights.emplace_back(kernels.weights);
  for (StudentMixture& mixture : result.mixtures) log_weights.emplace_back(mixture.weights);
  double top = -infinity;
  for (const auto logs : log_weights) top = std::max(top, std::ranges::max(logs));
  const double shift = result.patches.empty() ? top : 0.0;
  // The least weight keeps logarithms finite where only the floor reaches.
  for (const auto logs : log_weights) {
    for (double& weight : logs) weight = std::exp(std::max(weight - shift, -600.0));
  }
  return result;
}

}  // namespace lepski::inline field
