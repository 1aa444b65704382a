// Kernel regression on a grid, K_h * values, with h chosen by Lepski's global or pointwise rule.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "base/median.hpp"
#include "base/messages.hpp"
#include "base/separable.hpp"
#include "base/threads.hpp"
#include "estimators/regression/constants.hpp"
#include "estimators/regression/mirrored.hpp"
#include "estimators/series/constants.hpp"
#include "lepski/execution.hpp"
#include "lepski/regression.hpp"
#include "select/parseval.hpp"
#include "select/smoothness.hpp"
#include "select/sweep.hpp"

namespace lepski {
namespace {

// Both keep the working memory near 2 GB.
constexpr std::size_t most_mirrored_cells = std::size_t{1} << 26U;
constexpr std::size_t most_family_values = std::size_t{1} << 28U;
// Past this many values in the whole lattice's family, the default searches its diagonal.
constexpr std::size_t ample_family_values = std::size_t{1} << 25U;

void check_values(std::span<const double> values, std::span<const std::size_t> shape) {
  if (shape.empty() || shape.size() > max_lattice_dimension) {
    refuse("values must have from 1 to 3 dimensions; got ", shape.size());
  }
  const double cells = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  if (cells != static_cast<double>(values.size())) {
    refuse("shape has ", cells, " cells, but there are ", values.size(), " values");
  }
  if (std::ranges::min(shape) < 4) {
    refuse("values must have at least 4 cells on every axis; got ", std::ranges::min(shape),
           ". Denoise colour channels one at a time");
  }
  if (const std::size_t most = most_mirrored_cells >> shape.size(); values.size() > most) {
    refuse("values has ", values.size(), " cells, and the limit is ", most,
           ". Denoise it in pieces");
  }
  const auto bad = std::ranges::find_if(values, [](double y) { return !(std::abs(y) < 1e150); });
  if (bad != values.end()) {
    refuse("values must be finite and below 1e150; got ", *bad, " at flat index ",
           bad - values.begin());
  }
}

void check_options(const RegressionOptions& options, std::size_t dimension) {
  if (options.rule != Rule::global && options.rule != Rule::pointwise) {
    refuse("rule must be 'global' or 'pointwise'");
  }
  const double sd = options.noise_sd.value_or(0.0);
  if (sd < 0 || !std::isfinite(sd)) refuse("sd must be finite and not negative; got ", sd);
  if (options.kernel) options.kernel->validate();
  if (!options.candidates.empty() && options.candidates.size() != dimension) {
    refuse("candidates must hold one list, or one for each of ", dimension, " axes; got ",
           options.candidates.size());
  }
  const std::size_t longest =
      series::tuning::most_term_counts[options.isotropic ? 0 : dimension - 1];
  const auto usable = [](double h) { return h > 0 && std::isfinite(h); };
  for (const std::vector<double>& axis : options.candidates) {
    if (axis.empty() || axis.size() > longest || !std::ranges::all_of(axis, usable)) {
      refuse("candidates must list from 1 to ", longest,
             " positive, finite bandwidths for each axis");
    }
  }
}

// Second differences along every axis remove a smooth signal, and the median ignores its edges.
double estimate_noise(std::span<const double> values, std::span<const std::size_t> grid) {
  std::vector<double> rest(values.begin(), values.end());
  Shape shape{1, 1, 1};
  std::ranges::copy(grid, shape.begin());
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const AxisView view(shape, axis);
    std::size_t kept = 0;
    for (std::size_t outer = 0; outer < view.outer; ++outer) {
      const std::size_t start = outer * view.length * view.inner;
      for (std::size_t i = start; i < start + (view.length - 2) * view.inner; ++i) {
        rest[kept++] =
            (rest[i] - 2 * rest[i + view.inner] + rest[i + 2 * view.inner]) / std::sqrt(6.0);
      }
    }
    rest.resize(kept);
    shape[axis] -= 2;
  }
  for (double& difference : rest) difference = std::abs(difference);
  return median_of(std::move(rest)) / 0.6744897501960817;  // The median of |N(0, 1)|.
}

// From a kernel that hardly smooths to `widest`, which is in cells of Gaussian standard deviation.
Candidates bandwidth_grid(const Kernel& kernel, std::vector<double> widest, double ratio,
                          bool isotropic) {
  constexpr double finest = 0.2;
  if (isotropic) std::ranges::fill(widest, std::ranges::max(widest));
  Candidates candidates{{}, isotropic};
  for (const double top : widest) {
    const int steps = 1 + steps_within(std::max(1.0, top / finest), ratio);
    candidates.axes.push_back(
        geometric_grid(finest / gaussian_equivalent(kernel), ratio, 0, steps));
  }
  return candidates;
}

// The values are in units of the noise. Reflection pairs each frequency with its negative, which
// doubles the variance at frequency zero and leaves one degree of freedom for each cell.
Selection select_globally(const Mirrored& signal, const Kernel& kernel,
                          const Candidates& candidates, double cells) {
  const Lattice& lattice = signal.lattice();
  const Shape shape = half_shape(lattice);
  std::vector<double> power;
  for (const Complex entry : signal.spectrum()) {
    power.push_back(std::norm(entry) / static_cast<double>(lattice.size()));
  }
  std::vector<double> gain(power.size(), 1.0);
  AxisFactors factors;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    factors[j].assign(shape[j], 1.0);
    factors[j].front() = 2.0;
    factors[j][lattice.shape[j] / 2] = 0.0;
  }
  multiply_separable(gain, shape, factors);
  return select_by_parseval({lattice, power, gain, 1.0, 1 / cells}, kernel, candidates,
                            Family::join, series::tuning::flat_noise_constants);
}

/// Every candidate's estimate, and the factors of its majorant along each axis.
struct LocalFamily {
  std::vector<std::vector<double>> estimates;
  std::vector<AxisFactors> majorants;
};

LocalFamily local_family(const Mirrored& signal, const Kernel& kernel,
                         const Candidates& candidates) {
  LocalFamily family{std::vector<std::vector<double>>(candidates.size()),
                     std::vector<AxisFactors>(candidates.size(), {{{1.0}, {1.0}, {1.0}}})};
  const std::vector<double> widest = candidates.coarsest();
  parallel_for(candidates.size(), 1, [&](std::size_t c, std::size_t, int) {
    const std::vector<double> bandwidth = candidates.bandwidth(c);
    family.estimates[c] = signal.smoothed(kernel, bandwidth);
    // A finer bandwidth makes more independent comparisons, so it must clear a higher bar.
    double level = 1.0;
    for (std::size_t j = 0; j < bandwidth.size(); ++j) {
      family.majorants[c][j] = signal.deviation(kernel, j, bandwidth[j]);
      level += regression::tuning::regression_growth * std::log(widest[j] / bandwidth[j]);
    }
    for (double& factor : family.majorants[c][0]) factor *= std::sqrt(level);
  });
  return family;
}

void select_locally(Regression& result, const Mirrored& signal, const Kernel& kernel,
                    const Candidates& candidates) {
  const std::size_t cells = result.values.size();
  const std::size_t dimension = candidates.axes.size();
  const std::size_t count = candidates.size();
  if (count * cells > most_family_values) {
    refuse("values is too large for the pointwise rule with ", count,
           " candidates. Use rule='global' or fewer candidates, or denoise it in pieces");
  }
  const LocalFamily family = local_family(signal, kernel, candidates);
  const std::vector<double> table = candidates.table();
  result.local_bandwidths.resize(cells * dimension);
  const std::size_t columns = family.majorants[0][1].size();
  const std::size_t layers = family.majorants[0][2].size();
  const PointwiseSweep sweep(candidates, regression::tuning::regression_sweep);
  parallel_for(cells, 256, [&](std::size_t begin, std::size_t end, int) {
    const std::size_t size = end - begin;
    std::vector<Shape> places;
    for (std::size_t i = begin; i < end; ++i) {
      places.push_back({i / layers / columns, i / layers % columns, i % layers});
    }
    std::vector<double> estimates(count * size);
    std::vector<double> majorants(count * size);
    for (std::size_t c = 0; c < count; ++c) {
      const AxisFactors& factors = family.majorants[c];
      std::copy_n(&family.estimates[c][begin], size, &estimates[c * size]);
      for (std::size_t i = 0; i < size; ++i) {
        majorants[c * size + i] =
            factors[0][places[i][0]] * factors[1][places[i][1]] * factors[2][places[i][2]];
      }
    }
    std::vector<std::uint32_t> chosen(size);
    PointwiseSweep(sweep).select(estimates, majorants, chosen);
    for (std::size_t i = 0; i < size; ++i) {
      result.values[begin + i] = estimates[chosen[i] * size + i];
      std::copy_n(&table[chosen[i] * dimension], dimension,
                  &result.local_bandwidths[(begin + i) * dimension]);
    }
  });
}

Candidates local_bandwidth_grid(const Kernel& kernel, std::vector<double> widest, std::size_t cells,
                                bool isotropic) {
  // A flat stretch may want far more smoothing than the whole does, but seldom past this.
  for (double& top : widest)
    top = std::min(top, regression::tuning::widest_local_kernel[widest.size() - 1]);
  Candidates whole = bandwidth_grid(
      kernel, widest, regression::tuning::local_bandwidth_ratio[widest.size() - 1], isotropic);
  if (!isotropic && whole.size() * cells <= ample_family_values) return whole;
  return bandwidth_grid(kernel, widest, regression::tuning::local_bandwidth_ratio[0], true);
}

}  // namespace

Regression denoise(std::span<const double> values, std::span<const std::size_t> shape,
                   const RegressionOptions& options) {
  check_values(values, shape);
  check_options(options, shape.size());
  const Candidates given = sorted_candidates(options.candidates, options.isotropic);
  const ScopedExecution execution(options.threads);
  const bool pointwise = options.rule == Rule::pointwise;
  Regression result;
  result.values.assign(values.begin(), values.end());
  result.noise_sd = options.noise_sd ? *options.noise_sd : estimate_noise(values, shape);
  const auto [least, most] = std::ranges::minmax(values);
  if (result.noise_sd <= 1e-13 * std::max(-least, most)) {
    result.bandwidth.resize(shape.size());
    if (pointwise) result.local_bandwidths.resize(values.size() * shape.size());
    return result;
  }

  const auto cells = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / cells;
  for (double& value : result.values) value = (value - mean) / result.noise_sd;
  const Mirrored signal(result.values, shape);
  const Kernel kernel =
      options.kernel.value_or(Kernel::exponential_power(regression::tuning::regression_power));
  std::vector<double> widest;
  for (const std::size_t length : shape) widest.push_back(static_cast<double>(length) / 2);
  const bool own = !given.axes.empty();
  const double ratio =
      regression::tuning::global_bandwidth_ratio[options.isotropic ? 0 : shape.size() - 1];
  result.selection = select_globally(
      signal, kernel, own ? given : bandwidth_grid(kernel, widest, ratio, options.isotropic),
      cells);
  result.bandwidth = chosen_bandwidth(result.selection);
  if (pointwise) {
    select_locally(
        result, signal, kernel,
        own ? given : local_bandwidth_grid(kernel, widest, values.size(), options.isotropic));
  } else {
    result.values = signal.smoothed(kernel, result.bandwidth);
  }
  for (double& value : result.values) value = mean + value * result.noise_sd;
  return result;
}

}  // namespace lepski
