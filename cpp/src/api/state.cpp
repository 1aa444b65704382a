#include "api/state.hpp"

#include <algorithm>
#include <utility>

#include "api/fitting.hpp"
#include "base/messages.hpp"
#include "base/random.hpp"
#include "column/table.hpp"
#include "estimators/automatic/local_bandwidth.hpp"
#include "estimators/automatic/noisy/point_masses.hpp"
#include "estimators/automatic/noisy/strata.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "inference/box_shares.hpp"
#include "inference/dependence/batches.hpp"
#include "law/moments.hpp"
#include "sample/gaps.hpp"

namespace lepski {
namespace {

Estimate with_dimension(Estimate estimate, const Sample& sample) {
  if (sample.groups.empty()) return estimate;
  estimate.density.dimension = sample.dimension();
  estimate.surface.field.dimension = sample.dimension();
  return estimate;
}

/// The rows on the term's latent axes. Those on a jump are spread over it as the term's mass is.
Sample latent_rows(const LawTerm& term, Sample sample) {
  Random random(0);
  for (auto& [data, noise] : sample.groups) {
    for (std::size_t j = 0; j < data.dimension; ++j) {
      const Transform& transform = term.transform(j);
      if (transform.is_identity()) continue;
      noise = {};
      const Cumulative& latent = term.jumps(j).axis_law().cumulative;
      const Quantiles quantiles(latent);
      for (std::size_t k = j; k < data.points.size(); k += data.dimension) {
        const Bounds span = transform.interval(data.points[k]);
        data.points[k] = span.upper;
        if (!(span.lower < span.upper)) continue;
        const double share =
            std::lerp(latent.cdf(span.lower), latent.cdf(span.upper), random.uniform());
        data.points[k] = std::clamp(quantiles(share), span.lower, span.upper);
      }
      data.lower[j] = transform.interval(data.lower[j]).lower;
      data.upper[j] = transform(data.upper[j]).value;
    }
    data.cell = data.extents = {};
    data.columns = {};
  }
  return sample;
}

std::vector<BandwidthMap> bandwidths_of(const LawTerm& term, const Sample& sample) {
  if (!term.has_transforms()) return equivalent_bandwidths(term.latent(), sample);
  Field latent = term.latent();
  normalise(latent);
  std::vector<BandwidthMap> maps = equivalent_bandwidths(latent, latent_rows(term, sample));
  if (term.is_plain()) return maps;
  // Slopes act along the data's axes, so the bandwidths must too.
  for (auto& [lattice, bandwidths] : maps) {
    Matrix rotation(lattice.dimension);
    for (std::size_t k = 0; k < rotation.values.size(); ++k) {
      const Coordinates& step = lattice.steps[k / rotation.size];
      rotation.values[k] = step[k % rotation.size] / std::hypot(step[0], step[1], step[2]);
    }
    const auto dimension = static_cast<std::ptrdiff_t>(lattice.dimension);
    for (auto node = bandwidths.begin(); node != bandwidths.end(); node += dimension)
      std::ranges::copy(along_data_axes({node, node + dimension}, rotation), node);
  }
  return maps;
}

}  // namespace

Density::State::State(Sample fitted, Options chosen, Estimate found, Batches divided)
    : sample(std::move(fitted)),
      options(std::move(chosen)),
      estimate(with_dimension(std::move(found), sample)),
      batches(std::move(divided)) {}

std::size_t Density::State::dimension() const { return estimate.density.dimension; }

double Density::State::atom_share() const {
  double share = 0.0;
  for (const Atom& atom : estimate.atoms) share += atom.share;
  return share;
}

const Field& Density::State::proper() const {
  const Field& given = estimate.density;
  if (estimate.is_proper() || has_pieces(given) || !estimate.transformed.empty()) return given;
  return projection_.get([&] { return projected(estimate.surface, 1.0 - atom_share()); });
}

const FittedLaw& Density::State::law() const {
  return law_.get(
      [&] { return FittedLaw(proper(), estimate.transformed, estimate.atoms, estimate.columns); });
}

const Evaluator& Density::State::surface_values() const {
  return surface_values_.get([&] { return Evaluator(estimate.surface.field); });
}

const LawTerm* Density::State::mapped_term() const {
  if (!estimate.is_proper()) return nullptr;
  const LawTerm* heaviest = nullptr;
  for (const LawTerm& term : law().terms()) {
    if (!term.latent().patches.empty() && (heaviest == nullptr || term.mass() > heaviest->mass()))
      heaviest = &term;
  }
  return heaviest;
}

const std::vector<BandwidthMap>& Density::State::local_bandwidths() const {
  if (mapped_term() == nullptr || estimate.bandwidth.empty() || sample.groups.empty())
    return estimate.local_bandwidths;
  return equivalent_bandwidths_.get([&] { return bandwidths_of(*mapped_term(), sample); });
}

void Density::State::add_direct_sum(const Surface& surface, std::span<const double> points,
                                    std::span<double> sums) const {
  if (!surface.direct) return;
  constexpr std::size_t many = 1000;
  const PreparedSum& direct =
      direct_sums_.get(&surface, [&] { return prepared(*surface.direct, many); });
  add_direct_values(direct, surface.field, points, sums);
}

const Surface& Density::State::derivative(const std::vector<int>& order) const {
  return derivatives_.get(order, [&] {
    Surface surface = estimate_for(sample, batches, options, order).surface;
    surface.field.dimension = dimension();
    return surface;
  });
}

std::size_t Density::State::count(std::span<const double> points) const {
  if (points.size() % dimension() != 0) {
    refuse("points must have ", dimension(), " values each; got ", points.size(), " values in all");
  }
  return points.size() / dimension();
}

const Moments& Density::State::moments(bool correlated) const {
  correlated = correlated && !std::ranges::all_of(law().terms(), &LawTerm::has_closed_moments);
  return moments_.get(correlated, [&] { return law_moments(law(), correlated); });
}

double Density::State::copies() const {
  return copies_.get([&] {
    return batches.samples.empty() ? copies_in(sample, law().bounds())
                                   : fine_design_effect(batches);
  });
}

void Density::State::inherit_copies(const State& whole) const {
  if (batches.samples.empty()) copies_.get([&] { return whole.copies(); });
}

const Sample& Density::State::counted_rows() const {
  return counted_rows_.get([&] {
    Sample rows = with_inflated_variance(sample, copies());
    // A band asks for the share of every cell of a table, at a pass over the points for each.
    if (!estimate.columns.empty() &&
        std::ranges::all_of(estimate.columns, &ColumnAtoms::discrete)) {
      for (auto& [data, noise] : rows.groups) {
        if (data.cell.empty()) data = distinct_rows(data);
      }
    }
    return rows;
  });
}

const ErrorModel& Density::State::error_model(bool with_atoms) const {
  return error_models_.get(with_atoms, [&] {
    return ErrorModel(BinnedFit(counted_rows(), batches, law(), estimate, with_atoms));
  });
}

const Bounds& Density::State::atom_limits(double value, double deviations) const {
  return atom_limits_.get({value, deviations}, [&] {
    std::vector<double> values{value};
    for (const Atom& atom : estimate.atoms) {
      if (atom.point[0] != value) values.push_back(atom.point[0]);
    }
    std::ranges::sort(values);
    const double effect = batches.samples.empty() ? copies() : coarse_design_effect(batches);
    const Sample rows = with_tame_noise(with_centred_noise(with_inflated_variance(sample, effect)));
    const double loss = 0.5 * deviations * deviations;
    const Bounds& bounds = law().bounds()[0];
    const double step = law().is_discrete(0) ? law().columns()[0].width : 0.0;
    if (const auto shares = plausible_level_shares(rows, step, value, bounds, loss)) return *shares;
    return plausible_shares(rows, values, value, bounds, loss);
  });
}

void Density::State::require_line(const char* query) const {
  if (dimension() == 1) return;
  refuse(query, " needs one dimension, but this density has ", dimension(),
         ": take a marginal first");
}

void Density::State::require_rows(const char* query) const {
  if (!sample.groups.empty()) return;
  refuse(query,
         " needs the rows. A conditional density has none: ask the joint density. A loaded fit "
         "has them only if it was saved with rows=True");
}

void check_level(double level) {
  if (level > 0.0 && level < 1.0) return;
  refuse("level must lie strictly between 0 and 1, such as 0.95; got ", level);
}

}  // namespace lepski
