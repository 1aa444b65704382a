#include <algorithm>
#include <cmath>
#include <limits>

#include "base/products.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/start/growth.hpp"
#include "estimators/automatic/start/line_fit.hpp"
#include "estimators/automatic/start/start.hpp"
#include "mixture/model_average.hpp"

namespace lepski::inline automatic {
namespace {

using enum PearsonComponent::Parameter;

constexpr double anything = -std::numeric_limits<double>::infinity();

/// Two curves side by side, with the mean and variance of one.
PearsonMixture halved(const PearsonComponent& curve) {
  PearsonMixture halves(2);
  for (std::size_t k = 0; k < 2; ++k) {
    const double shift = (k == 0 ? -0.75 : 0.75) * std::exp(curve.values[log_width]);
    halves[k].values = {0.0, curve.values[mode] + shift, curve.values[log_width] + std::log(0.66)};
  }
  return halves;
}

PearsonMixture with_shapes(PearsonMixture mixture, bool skewed, bool tailed) {
  for (PearsonComponent& curve : mixture) {
    curve.free[skew] = skewed;
    curve.free[tail] = tailed;
  }
  return mixture;
}

/// The models tried so far.
class Search {
 public:
  Search(const Sample& part, const BinnedGrid& grid, const tuning::Refinement& constants)
      : fitter_(part, grid, constants), margin_(hopeless_temperatures * constants.temperature) {}

  [[nodiscard]] const LineFitter& fitter() const { return fitter_; }
  [[nodiscard]] double best() const { return best_; }
  [[nodiscard]] const std::vector<LineModel>& models() const { return models_; }

  /// A stepping stone is fitted to the end, since larger mixtures grow from it.
  [[nodiscard]] LineModel fit(PearsonMixture mixture, bool stepping_stone = false) const {
    return fitter_.fit(std::move(mixture), stepping_stone ? anything : best_ - margin_);
  }

  LineModel keep(LineModel model) {
    best_ = std::max(best_, model.log_evidence);
    models_.push_back(model);
    return model;
  }

 private:
  LineFitter fitter_;
  double margin_;
  double best_ = anything;
  std::vector<LineModel> models_;
};

/// Flat and exponential densities, which need boundaries.
void try_slopes(Search& search, const Support& support, bool periodic) {
  if (!support.boundary_below && !support.boundary_above && !periodic) return;
  constexpr double very_wide = 4.0;
  PearsonComponent slope{.values = {0.0, 0.0, very_wide}, .free = {}};
  if (support.boundary_below == support.boundary_above) {
    search.keep(search.fit({slope}));
  } else {
    slope.values[mode] = (support.boundary_below ? -1.0 : 1.0) * std::exp(2.0 * very_wide);
  }
  slope.free[mode] = true;
  search.keep(search.fit({slope}));
}

/// Curves with exponential tails, which are worth trying only if the tails are heavier than normal.
void try_peaks(Search& search, const PearsonComponent& shaped) {
  if (shaped.values[tail] < 0.0) return;
  PearsonComponent peak{.values = {0.0, shaped.values[mode], shaped.values[log_width] - 0.2},
                        .peaked = true};
  search.keep(search.fit({peak}));
  peak.values[skew] = std::clamp(0.5 * shaped.values[skew], -0.7, 0.7);
  peak.values[log_width] -= 0.3;
  peak.values[tail] = 0.7;
  search.keep(search.fit(with_shapes({peak}, true, true)));
}

LineModel better(LineModel first, LineModel second) {
  return second.log_evidence > first.log_evidence ? std::move(second) : std::move(first);
}

/// Cuts one curve after another while that pays. Only the cut with the best score is fitted.
LineModel cut_further(Search& search, LineModel model) {
  const LineFitter& fitter = search.fitter();
  for (;;) {
    const std::vector<PearsonMixture> rivals = with_one_more_cut(model.mixture, fitter.line());
    if (rivals.empty()) break;
    const std::vector<double> gains = fitter.gains_towards(model, rivals);
    const auto most = std::ranges::max_element(gains);
    if (!(*most > tuning::least_cut_score)) break;
    LineModel cut = search.keep(fitter.fit(rivals[static_cast<std::size_t>(most - gains.begin())],
                                           model.log_evidence - 2.0));
    if (!(cut.log_evidence > model.log_evidence)) break;
    model = std::move(cut);
  }
  if (model.has_cuts()) search.keep(search.fit(with_shapes(model.mixture, true, false)));
  return model;
}

/// Clean rows show their jumps, which are boundaries before any start is fitted. Under noise only
/// the likelihood can tell a jump from a steep rise, so there curves may be cut off.
bool may_cut(const BinnedGrid& grid, const LineModel& model) {
  return grid.noisy() && !grid.periodic() && model.mixture.size() <= tuning::most_cut_curves;
}

/// The latest mixtures of normal curves, of shaped ones, and of those that may be cut.
struct Frontier {
  LineModel normal, shaped, cut;
};

Frontier try_single_curves(Search& search, const BinnedGrid& grid) {
  try_slopes(search, grid.support[0], grid.periodic());
  LineModel normal = search.keep(search.fit({PearsonComponent{}}, true));
  const LineModel skewed = search.keep(search.fit(with_shapes(normal.mixture, true, false), true));
  search.keep(search.fit(with_shapes(normal.mixture, false, true)));
  LineModel shaped = search.keep(search.fit(with_shapes(skewed.mixture, true, true), true));
  try_peaks(search, shaped.mixture.front());
  LineModel cut;
  if (may_cut(grid, normal)) {
    cut = cut_further(search, normal);
    for (const PearsonComponent& curve :
         cut_curves_like(normal.mixture.front(), shaped.mixture.front(), search.fitter().line()))
      cut = better(std::move(cut), search.keep(search.fit({curve})));
  }
  return {.normal = std::move(normal), .shaped = std::move(shaped), .cut = std::move(cut)};
}

/// Adds a curve, and tells whether to go on.
bool try_one_more(Search& search, Frontier& frontier, const BinnedGrid& grid, double patience) {
  auto& [normal, shaped, cut] = frontier;
  const double best = search.best();
  const double previous = normal.log_evidence;
  LineModel larger = search.fit(with_component(normal, grid, search.fitter()), true);
  if (normal.mixture.size() == 1)
    larger = better(std::move(larger), search.fit(halved(normal.mixture.front()), true));
  normal = search.keep(std::move(larger));
  double newest = normal.log_evidence;
  if (normal.mixture.size() <= tuning::most_shaped_curves) {
    const LineModel leaning = search.keep(search.fit(with_shapes(normal.mixture, true, false)));
    LineModel full = search.fit(with_shapes(leaning.mixture, true, true));
    if (shaped.log_evidence > best - patience)
      full = better(std::move(full), search.fit(with_component(shaped, grid, search.fitter())));
    shaped = search.keep(std::move(full));
    newest = std::max(newest, shaped.log_evidence);
  }
  if (may_cut(grid, normal)) {
    if (cut.has_cuts()) {
      cut = search.keep(search.fit(with_component(cut, grid, search.fitter()), true));
    }
    cut = cut_further(search, cut.has_cuts() ? better(std::move(cut), normal) : normal);
    newest = std::max(newest, cut.log_evidence);
  }
  const bool catching_up =
      normal.log_evidence > previous + patience && normal.log_evidence > best - 5.0 * patience;
  return newest > best - patience || catching_up;
}

/// The average of the models with at most `curves` curves, and how far the best model's evidence
/// exceeds theirs.
std::pair<Start, double> average_up_to(const Search& search, std::size_t curves,
                                       double temperature) {
  const std::vector<LineModel>& models = search.models();
  std::vector<double> scores(models.size());
  std::ranges::transform(models, scores.begin(), [&](const LineModel& model) {
    return model.mixture.size() <= curves ? model.log_evidence : anything;
  });
  const std::vector<double> weights = model_weights(scores, temperature);
  Start start{.masses = std::vector<double>(models.front().masses.size())};
  for (std::size_t k = 0; k < models.size(); ++k) {
    start.parameters += weights[k] * models[k].parameters;
    for (std::size_t i = 0; i < start.masses.size(); ++i)
      start.masses[i] += weights[k] * models[k].masses[i];
  }
  return {std::move(start), search.best() - std::ranges::max(scores)};
}

void blend(std::vector<double>& masses, const std::vector<double>& other, double share) {
  for (std::size_t i = 0; i < masses.size(); ++i) masses[i] += share * (other[i] - masses[i]);
}

/// Under noise, one more curve can change the density far more than it changes the likelihood, and
/// the evidence for it is sometimes chance. Exponential weights would then commit to it in full.
void restrain(Start& start, const Search& search, const tuning::Refinement& constants) {
  const double hidden = search.fitter().hidden();
  if (!(hidden > 0.0)) return;
  // Fewer curves keep a share that falls only as a power of the evidence against them.
  const std::size_t curves =
      std::ranges::max_element(search.models(), {}, &LineModel::log_evidence)->mixture.size();
  if (curves > 1) {
    const auto [simpler, against] = average_up_to(search, curves - 1, constants.temperature);
    blend(start.masses, simpler.masses,
          0.5 * std::pow(1.0 + against / (constants.doubt * hidden), -2));
  }
  // And until the evidence is firm, the average stays within a few standard errors of one curve.
  const auto [single, against] = average_up_to(search, 1, constants.temperature);
  std::vector<double> move(start.masses.size());
  std::ranges::transform(start.masses, single.masses, move.begin(), std::minus{});
  const double square = dot(single.masses, single.masses);
  // A curve that is more peaked than a normal one loses much more to the same noise.
  const double peakedness =
      std::max(1.0, square / search.fitter().line().step / tuning::normal_peakedness);
  const double variance = square * std::pow(peakedness, 4) / search.fitter().likelihood().size();
  const double allowed = constants.restraint * variance / std::min(1.0, 4.0 * hidden) *
                         (1.0 + std::pow(against / constants.firm_evidence, 6));
  blend(start.masses, single.masses,
        1.0 - std::pow(1.0 + std::pow(dot(move, move) / allowed, 4), -0.125));
}

}  // namespace

Start line_start(const Sample& part, const BinnedGrid& grid, std::size_t most_curves,
                 const tuning::Refinement& constants) {
  constexpr double rows_per_curve = 6.0;
  Search search(part, grid, constants);
  most_curves = std::min(
      most_curves,
      static_cast<std::size_t>(search.fitter().likelihood().size() / rows_per_curve + 1e-6));
  Frontier frontier = try_single_curves(search, grid);
  while (frontier.normal.mixture.size() < most_curves &&
         try_one_more(search, frontier, grid, constants.patience))
    check_interrupt();

  Start start =
      average_up_to(search, std::max<std::size_t>(most_curves, 1), constants.temperature).first;
  restrain(start, search, constants);
  return start;
}

}  // namespace lepski::inline automatic
