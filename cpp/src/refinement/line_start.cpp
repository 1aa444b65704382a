#include <algorithm>
#include <cmath>
#include <limits>

#include "base/simd.hpp"
#include "refinement/line_fit.hpp"
#include "refinement/model_average.hpp"
#include "refinement/start.hpp"
#include "spectrum/frequencies.hpp"

namespace lepski {
namespace {

using enum PearsonCurve::Parameter;

constexpr double anything = -std::numeric_limits<double>::infinity();

/// A normal bump that the model lacks.
struct Bump {
  double gain = anything, node = 0.0, width = 0.0, mass = 0.0;
};

/// Scans places and widths for the greatest excess of rows, by the Poisson deviance of the counts
/// under a bump that has the noise on.
Bump missing_bump(const Canvas& canvas, const LineFitter& fitter, const LineModel& model) {
  const Lattice& lattice = canvas.lattice;
  const NodeLine& line = fitter.line();
  Spectrum expected = forward_fft(lattice, model.masses);
  for (std::size_t i = 0; i < canvas.observed.transfer.size(); ++i)
    expected[i] *= canvas.observed.transfer[i];
  const std::vector<double> frequencies = axis_frequencies(lattice, 0);
  const double size = fitter.likelihood().size();
  const auto nodes = static_cast<double>(lattice.size());
  Bump best;
  const double least = line.least_width / line.step;
  for (double width = std::max(0.5 / line.step, least); width >= least; width /= 2.5) {
    Spectrum seen = canvas.observed.spectrum;
    Spectrum due = expected;
    double energy = -1.0;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const double exponent = 0.5 * width * width * frequencies[i] * frequencies[i];
      Complex filter = exponent < 20.0 ? simd_exp(-exponent) : 0.0;
      if (canvas.noisy()) filter *= std::conj(canvas.observed.transfer[i]);
      seen[i] *= filter;
      due[i] *= filter;
      energy += 2.0 * std::norm(filter);
    }
    const double rows_per_mass = size * nodes / energy;
    const std::vector<double> seen_rows = inverse_fft(lattice, std::move(seen));
    const std::vector<double> due_rows = inverse_fft(lattice, std::move(due));
    for (std::size_t i = canvas.support[0].begin; i < canvas.support[0].end; ++i) {
      const double rows = std::max(seen_rows[i] * rows_per_mass, 0.0) + 1.0;
      const double usual = std::max(due_rows[i] * rows_per_mass, 0.0) + 1.0;
      const double gain = 1.5 * (rows - usual) * std::abs(rows - usual) / (rows + 2.0 * usual);
      if (gain > best.gain) best = {gain, static_cast<double>(i), width, (rows - usual) / size};
    }
    // Noise has blurred this width as much as it will any narrower one.
    if (energy * width < 0.1 * nodes * 0.282) break;
  }
  return best;
}

PearsonMixture with_bump(PearsonMixture mixture, const Bump& bump, const Canvas& canvas,
                         const NodeLine& line) {
  double total = 0.0;
  for (PearsonCurve& curve : mixture) {
    curve.free[log_weight] = true;
    total += std::exp(curve.values[log_weight]);
  }
  const double place = bump.node - static_cast<double>(canvas.support[0].begin);
  const double share = std::clamp(1.5 * bump.mass, 1e-4, 0.4);
  mixture.push_back({.values = {std::log(total * share / (1.0 - share)),
                                line.first + place * line.step, std::log(bump.width * line.step)}});
  double mean = 0.0;
  for (const PearsonCurve& curve : mixture) mean += curve.values[log_weight];
  for (PearsonCurve& curve : mixture) {
    curve.values[log_weight] -= mean / static_cast<double>(mixture.size());
  }
  return mixture;
}

/// Two curves side by side, with the mean and variance of one.
PearsonMixture halved(const PearsonCurve& curve) {
  PearsonMixture halves(2);
  for (std::size_t k = 0; k < 2; ++k) {
    const double shift = (k == 0 ? -0.75 : 0.75) * std::exp(curve.values[log_width]);
    halves[k].values = {0.0, curve.values[mode] + shift, curve.values[log_width] + std::log(0.66)};
  }
  return halves;
}

PearsonMixture with_shapes(PearsonMixture mixture, bool skewed, bool tailed) {
  for (PearsonCurve& curve : mixture) {
    curve.free[skew] = skewed;
    curve.free[tail] = tailed;
  }
  return mixture;
}

/// The models tried so far.
class Search {
 public:
  Search(const Sample& part, const Canvas& canvas, const tuning::Refinement& constants)
      : fitter_(part, canvas, constants), margin_(3.0 * constants.temperature) {}

  [[nodiscard]] const LineFitter& fitter() const { return fitter_; }
  [[nodiscard]] double best() const { return best_; }
  [[nodiscard]] const std::vector<LineModel>& models() const { return models_; }

  /// A stepping stone is fitted to the end, since larger mixtures grow from it.
  LineModel fit(PearsonMixture mixture, bool stepping_stone = false) const {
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

/// Flat and exponential densities, which need walls.
void try_slopes(Search& search, const Support& support, bool periodic) {
  if (!support.wall_below && !support.wall_above && !periodic) return;
  constexpr double very_wide = 4.0;
  PearsonCurve slope{.values = {0.0, 0.0, very_wide}, .free = {}};
  if (support.wall_below == support.wall_above) {
    search.keep(search.fit({slope}));
  } else {
    slope.values[mode] = (support.wall_below ? -1.0 : 1.0) * std::exp(2.0 * very_wide);
  }
  slope.free[mode] = true;
  search.keep(search.fit({slope}));
}

/// Curves with exponential tails, which are worth trying only if the tails are heavier than normal.
void try_peaks(Search& search, const PearsonCurve& shaped) {
  if (shaped.values[tail] < 0.0) return;
  PearsonCurve peak{.values = {0.0, shaped.values[mode], shaped.values[log_width] - 0.2},
                    .peaked = true};
  search.keep(search.fit({peak}));
  peak.values[skew] = std::clamp(0.5 * shaped.values[skew], -0.7, 0.7);
  peak.values[log_width] -= 0.3;
  peak.values[tail] = 0.7;
  search.keep(search.fit(with_shapes({peak}, true, true)));
}

}  // namespace

Start line_start(const Sample& part, const Canvas& canvas, const tuning::Refinement& constants) {
  Search search(part, canvas, constants);
  const LineFitter& fitter = search.fitter();
  try_slopes(search, canvas.support[0], canvas.periodic());
  LineModel normal = search.keep(search.fit({PearsonCurve{}}, true));
  const LineModel skewed = search.keep(search.fit(with_shapes(normal.mixture, true, false), true));
  search.keep(search.fit(with_shapes(normal.mixture, false, true)));
  LineModel shaped = search.keep(search.fit(with_shapes(skewed.mixture, true, true), true));
  try_peaks(search, shaped.mixture.front());

  const auto grown = [&](const LineModel& model) {
    return with_bump(model.mixture, missing_bump(canvas, fitter, model), canvas, fitter.line());
  };
  for (std::size_t curves = 2; curves <= std::min<std::size_t>(10, constants.most_clusters);
       ++curves) {
    if (fitter.likelihood().size() < 6.0 * static_cast<double>(curves)) break;
    const double before = search.best();
    const double previous = normal.log_evidence;
    LineModel larger = search.fit(grown(normal), true);
    if (curves == 2) {
      LineModel split = search.fit(halved(normal.mixture.front()), true);
      if (split.log_evidence > larger.log_evidence) larger = std::move(split);
    }
    normal = search.keep(std::move(larger));
    if (curves <= 3) {
      const LineModel leaning = search.keep(search.fit(with_shapes(normal.mixture, true, false)));
      LineModel full = search.fit(with_shapes(leaning.mixture, true, true));
      if (shaped.log_evidence > before - 3.0) {
        LineModel other = search.fit(grown(shaped));
        if (other.log_evidence > full.log_evidence) full = std::move(other);
      }
      shaped = search.keep(std::move(full));
    }
    const double newest =
        std::max(normal.log_evidence, curves <= 3 ? shaped.log_evidence : anything);
    const bool promising =
        newest > before - constants.patience ||
        (normal.log_evidence > previous + 3.0 && normal.log_evidence > before - 15.0);
    if (!promising) break;
  }

  std::vector<double> scores;
  for (const LineModel& model : search.models()) scores.push_back(model.log_evidence);
  std::vector<double> weights = model_weights(scores, constants.temperature);
  // Evidence for more curves is sometimes chance, and exponential weights would then commit to them
  // in full. So fewer curves keep a share that falls only as a power of the evidence against them.
  const std::size_t curves =
      search.models()[std::ranges::max_element(scores) - scores.begin()].mixture.size();
  if (curves > 1 && fitter.hidden() > 0.0) {
    for (std::size_t k = 0; k < scores.size(); ++k) {
      if (search.models()[k].mixture.size() >= curves) scores[k] = anything;
    }
    const double against = search.best() - std::ranges::max(scores);
    const double share =
        0.5 * std::pow(1.0 + against / (constants.doubt * fitter.hidden()), -constants.doubt_power);
    const std::vector<double> simpler = model_weights(std::move(scores), constants.temperature);
    for (std::size_t k = 0; k < weights.size(); ++k)
      weights[k] += share * (simpler[k] - weights[k]);
  }
  Start start{.masses = std::vector<double>(canvas.counts.size())};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    start.parameters += weights[k] * search.models()[k].parameters;
    for (std::size_t i = 0; i < start.masses.size(); ++i) {
      start.masses[i] += weights[k] * search.models()[k].masses[i];
    }
  }
  return start;
}

}  // namespace lepski
