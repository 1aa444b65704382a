#include "api/state.hpp"

#include <utility>

#include "base/messages.hpp"
#include "estimators/automatic/local_bandwidth.hpp"
#include "estimators/estimate.hpp"
#include "field/field_queries.hpp"
#include "field/pieces.hpp"
#include "field/section.hpp"

namespace lepski {
namespace {

Estimate with_dimension(Estimate estimate, const Sample& sample) {
  if (sample.groups.empty()) return estimate;
  estimate.density.dimension = sample.dimension();
  estimate.surface.field.dimension = sample.dimension();
  return estimate;
}

}  // namespace

Density::State::State(Sample fitted, Options chosen, Estimate found)
    : sample(std::move(fitted)),
      options(std::move(chosen)),
      estimate(with_dimension(std::move(found), sample)) {}

std::size_t Density::State::dimension() const { return estimate.density.dimension; }

double Density::State::atom_share() const {
  double share = 0.0;
  for (const Atom& atom : estimate.atoms) share += atom.share;
  return share;
}

const Field& Density::State::proper() const {
  const Field& given = estimate.density;
  if (estimate.is_proper() || !given.patches.empty() || !given.kernels.empty()) return given;
  return projection_.get([&] { return projected(estimate.surface, 1.0 - atom_share()); });
}

const FittedLaw& Density::State::law() const {
  return law_.get(
      [&] { return FittedLaw(proper(), estimate.transformed, estimate.atoms, estimate.columns); });
}

const Evaluator& Density::State::surface_values() const {
  return surface_values_.get([&] { return Evaluator(estimate.surface.field); });
}

const std::vector<BandwidthMap>& Density::State::local_bandwidths() const {
  if (!estimate.is_proper() || estimate.bandwidth.empty() || sample.groups.empty())
    return estimate.local_bandwidths;
  return equivalent_bandwidths_.get(
      [&] { return equivalent_bandwidths(estimate.density, sample); });
}

const Surface& Density::State::derivative(const std::vector<int>& order) const {
  return derivatives_.get(order, [&] {
    Surface surface = lepski::estimate(sample, options, order).surface;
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

const Moments& Density::State::moments() const {
  return moments_.get([&] {
    MomentSum sum(dimension());
    sum.add(proper());
    const Matrix none(dimension());
    for (const Atom& atom : estimate.atoms) sum.add(atom.share, atom.point, none, 0.0);
    return sum.moments();
  });
}

const ConfidenceBand& Density::State::band() const {
  return band_.get([&] { return ConfidenceBand(sample, options, estimate); });
}

const Undersmoothing& Density::State::undersmoothing() const {
  return undersmoothing_.get([&] {
    return Undersmoothing(
        with_centred_noise(sample), options.bounds,
        starting_bandwidths(options, estimate,
                            along_data_axes(estimate.bandwidth, estimate.rotation)));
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
