// Refuses parts that no fit could have made, before any query relies on them.
#include <algorithm>
#include <cmath>

#include "api/checks.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "field/field_queries.hpp"
#include "field/pieces.hpp"
#include "field/student_sum.hpp"
#include "law/law.hpp"
#include "lepski/density.hpp"
#include "lepski/summary.hpp"
#include "sample/weighted_points.hpp"

namespace lepski {
namespace {

constexpr double huge = 1e300;
constexpr double tiny = 1e-300;
constexpr std::size_t max_nodes = std::size_t{1} << 30U;

void require(bool holds, const char* part) {
  if (!holds) refuse("the fit is damaged: invalid ", part);
}

bool within(std::span<const double> values, double least = -huge, double most = huge) {
  return std::ranges::all_of(values, [&](double x) { return x >= least && x <= most; });
}

bool per_axis(const auto& entries, std::size_t dimension) {
  return entries.empty() || entries.size() == dimension;
}

void check(std::span<const Bounds> bounds, std::size_t dimension) {
  require(per_axis(bounds, dimension), "bounds");
  for (const auto& [lower, upper, periodic] : bounds) {
    require(lower < upper && (!periodic || upper - lower < huge), "bounds");
  }
}

void check_rotation(const Matrix& matrix, std::size_t dimension) {
  require((matrix.size == 0 || matrix.size == dimension) &&
              matrix.values.size() == matrix.size * matrix.size &&
              within(matrix.values, -1.001, 1.001),
          "rotation");
}

void check(const Lattice& lattice, std::size_t dimension) {
  require(lattice.dimension == dimension && dimension <= max_lattice_dimension, "lattice");
  std::size_t nodes = 1;
  for (std::size_t j = 0; j < max_lattice_dimension; ++j) {
    require(lattice.shape[j] >= 1 && lattice.shape[j] <= (j < dimension ? max_nodes / nodes : 1),
            "lattice shape");
    nodes *= lattice.shape[j];
    require(within(lattice.steps[j]) && within(lattice.duals()[j]), "lattice steps");
    for (std::size_t k = 0; k < max_lattice_dimension; ++k) {
      require((j < dimension && k < dimension) || lattice.steps[j][k] == (j == k ? 1.0 : 0.0),
              "lattice steps");
    }
  }
  require(within(lattice.origin) && lattice.cell_volume() > tiny && lattice.cell_volume() < huge,
          "lattice");
}

void check(const Patch& patch, std::size_t dimension, double least) {
  const Lattice& lattice = patch.lattice;
  check(lattice, dimension);
  require(patch.coefficients.size() == lattice.size() && within(patch.coefficients, least),
          "coefficients");
  check(patch.limits, max_lattice_dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    const Bounds& limits = patch.limits[j];
    if (!limits.periodic) continue;
    const double period = limits.upper - limits.lower;
    const double span = std::abs(lattice.steps[j][j]) * static_cast<double>(lattice.shape[j]);
    require(lattice.aligned() && std::abs(span / period - 1.0) < 1e-3 &&
                std::abs(lattice.origin[j] - limits.lower) < 1e3 * period,
            "period");
  }
}

void check(const NormalKernels& kernels, std::size_t dimension) {
  const std::size_t count = kernels.weights.size();
  require(kernels.factor.size == dimension &&
              kernels.factor.values.size() == dimension * dimension &&
              within(kernels.factor.values, -1e150, 1e150),
          "blob shape");
  for (std::size_t j = 0; j < dimension; ++j) require(kernels.factor(j, j) > 1e-150, "blob shape");
  require(kernels.centres.size() == count * dimension && within(kernels.centres) &&
              within(kernels.weights, 0.0) && kernels.scales.size() == count &&
              within(kernels.scales, 1e-150, 1e150),
          "blobs");
}

void check(const StudentMixture& mixture, std::size_t dimension) {
  require(mixture.degrees == std::floor(mixture.degrees) && mixture.degrees > 2.0 &&
              mixture.degrees + static_cast<double>(dimension) <= most_degrees,
          "degrees of freedom");
  const std::size_t entries = mixture.weights.size() * dimension;
  require(entries > 0 && within(mixture.weights, 0.0) && mixture.centres.size() == entries &&
              within(mixture.centres) && mixture.factors.size() == entries * dimension &&
              within(mixture.factors, -1e150, 1e150),
          "mixture");
  for (std::size_t entry = 0; entry < entries; ++entry)
    require(mixture.factors[entry * dimension + entry % dimension] >= 1e-150, "mixture");
}

/// No coefficient is below `least`.
void check(const Field& field, std::size_t dimension, double least) {
  require(field.dimension == dimension, "dimension");
  check(field.bounds, dimension);
  for (const Patch& patch : field.patches) check(patch, dimension, least);
  for (const NormalKernels& kernels : field.kernels) check(kernels, dimension);
  for (const StudentMixture& mixture : field.mixtures) check(mixture, dimension);
  for (const Bounds& bounds : field.bounds)
    require(field.mixtures.empty() || is_open(bounds) || bounds.periodic, "bounds");
}

void check(const Transform& transform) {
  const auto& [knots, values, slopes] = transform;
  require(values.size() == knots.size() && slopes.size() == knots.size() && within(knots) &&
              within(values) && within(slopes, tiny) && std::ranges::is_sorted(knots) &&
              std::ranges::is_sorted(values),
          "transform");
}

void check(const TransformedField& term, const Field& plain) {
  check(term.latent, plain.dimension, 0.0);
  require(term.transforms.size() == plain.dimension && mass(term.latent) > 0.0,
          "transformed field");
  for (std::size_t j = 0; j < plain.dimension; ++j) {
    check(term.transforms[j]);
    const Bounds outer = bounds_on(plain, j);
    const Bounds inner = bounds_on(term.latent, j);
    // A forest may cut a period open.
    require(inner.periodic
                ? outer.periodic && inner.lower == outer.lower && inner.upper == outer.upper
                : !outer.periodic || !term.latent.mixtures.empty(),
            "period");
  }
}

void check(const ColumnAtoms& column) {
  require(
      within(column.values) &&
          std::ranges::adjacent_find(column.values, std::greater_equal{}) == column.values.end() &&
          within({{column.width}}, column.values.empty() ? 0.0 : tiny) &&
          !(column.discrete && column.values.empty()),
      "column atoms");
}

void check(const Sample& sample, std::size_t dimension) {
  for (const auto& [data, noise] : sample.groups) {
    check_points(data);
    require(data.size() > 0 && data.dimension == dimension, "sample");
    require(noise.offset.size() == dimension || (noise.offset.empty() && noise.terms.empty()),
            "noise");
  }
}

void check(const Batches& batches, std::size_t dimension) {
  require(batches.kind <= Batches::Kind::apparent_chain &&
              (batches.kind == Batches::Kind::none ? batches.samples.empty()
                                                   : batches.samples.size() >= 2),
          "batches");
  for (const Sample& sample : batches.samples) {
    require(!sample.groups.empty(), "batches");
    check(sample, dimension);
  }
}

void check(const LocalRule& rule, std::size_t dimension) {
  require(per_axis(rule.candidates, dimension) && rule.constants <= Constants::theory,
          "local rule");
  if (rule.candidates.empty()) return;
  for (const std::vector<double>& candidates : rule.candidates) {
    require(!candidates.empty() && within(candidates, tiny) && std::ranges::is_sorted(candidates) &&
                (!rule.isotropic || candidates.size() == rule.candidates[0].size()),
            "candidates");
  }
  require(within({{rule.p, rule.majorant_scale, rule.kernel_bound}}, 0.0) &&
              within(rule.decay, 0.0) &&
              (rule.constants == Constants::theory ? rule.decay.size() == dimension
                                                   : per_axis(rule.decay, dimension)),
          "local rule");
}

void check(const DirectSum& sum, std::size_t dimension) {
  require(!sum.sample.groups.empty() && within({{sum.total_weight}}, tiny), "direct sum");
  check(sum.sample, dimension);
  sum.kernel.validate();
  require(per_axis(sum.bandwidth, dimension) && within(sum.bandwidth, tiny) &&
              !(sum.bandwidth.empty() && sum.local.candidates.empty()),
          "bandwidth");
  require(
      per_axis(sum.order, dimension) && std::ranges::count(sum.order, 0) == std::ssize(sum.order),
      "order");
  check_rotation(sum.rotation, dimension);
  check(sum.bounds, dimension);
  check(sum.local, dimension);
}

void check(const Selection& table, std::size_t dimension) {
  const std::size_t count = table.criterion.size();
  require(table.comparison.size() == count && table.penalty.size() == count &&
              per_axis(table.candidates, count * dimension) && (count == 0 || table.chosen < count),
          "selection");
}

void check_law(const Estimate& estimate, std::size_t dimension) {
  check(estimate.density, dimension, 0.0);
  double total = 0.0;
  for (const Atom& atom : estimate.atoms) {
    require(atom.point.size() == dimension && within(atom.point) && atom.share > 0.0, "atom");
    total += atom.share;
  }
  require(per_axis(estimate.columns, dimension), "column atoms");
  for (const ColumnAtoms& column : estimate.columns) check(column);
  for (const TransformedField& term : estimate.transformed) {
    check(term, estimate.density);
    total += mass(term.latent);
  }
  const bool to_project =
      !estimate.is_proper() && !has_pieces(estimate.density) && estimate.transformed.empty();
  require(to_project ? total < 1.0 : std::abs(total + mass(estimate.density) - 1.0) < 1e-3,
          "total mass");
  if (estimate.is_proper()) return;
  check(estimate.surface.field, dimension, -huge);
  if (estimate.surface.direct) check(*estimate.surface.direct, dimension);
}

/// Later fits, for derivatives and intervals, go by the options, and must agree with this one.
void check_support(const Options& options, const Estimate& estimate) {
  const Surface& surface = estimate.surface;
  const bool direct = surface.direct && surface.field.bounds.empty();
  const auto& bounds = direct ? surface.direct->bounds
                              : (estimate.is_proper() ? estimate.density : surface.field).bounds;
  for (std::size_t j = 0; j < estimate.density.dimension; ++j) {
    const Bounds given = options.bounds.empty() ? Bounds{} : options.bounds[j];
    const Bounds used = bounds.empty() ? Bounds{} : bounds[j];
    require(
        used.lower == given.lower && used.upper == given.upper && used.periodic == given.periodic,
        "bounds");
  }
}

void check_facts(const Estimate& estimate, std::size_t dimension) {
  require(per_axis(estimate.bandwidth, dimension) && per_axis(estimate.rounding, dimension) &&
              within(estimate.bandwidth, tiny) && within(estimate.rounding, 0.0),
          "bandwidth or rounding");
  check_rotation(estimate.rotation, dimension);
  for (const BandwidthMap& map : estimate.local_bandwidths) {
    check(map.lattice, dimension);
    require(map.bandwidths.size() == map.lattice.size() * dimension, "local bandwidths");
  }
  check(estimate.selection, dimension);
  check(estimate.edges, dimension);
}

}  // namespace

Density Density::checked(Sample sample, Options options, Estimate estimate, Batches batches) {
  const std::size_t dimension = estimate.density.dimension;
  require(dimension >= 1 && dimension <= max_dimension, "dimension");
  require(options.rule <= Rule::plugin && options.constants <= Constants::theory &&
              options.family.value_or(Family::join) <= Family::convolution,
          "options");
  options = checked_options(std::move(options), dimension);
  check(sample, dimension);
  check(batches, dimension);
  require(batches.samples.empty() || !sample.groups.empty(), "batches");
  check_law(estimate, dimension);
  check_support(options, estimate);
  check_facts(estimate, dimension);
  return {std::move(sample), std::move(options), std::move(estimate), std::move(batches)};
}

}  // namespace lepski
