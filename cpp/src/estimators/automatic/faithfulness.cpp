#include "estimators/automatic/faithfulness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/positivity.hpp"
#include "field/field_queries.hpp"
#include "law/law.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// A point at which a distribution function is checked, and the values that are right there.
struct Checkpoint {
  double place, least, most;
};

/// About eight to each width of the band.
std::vector<Checkpoint> checkpoints(const Column& column, double band) {
  const WeightedPoints& data = column.continuous;
  const double total = total_weight(data);
  std::vector<Checkpoint> points;
  double below = 0.0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const double before = std::exchange(below, below + data.weights[i] / total);
    const double due = 0.12501 * band * static_cast<double>(points.size());
    if (below < due && i + 1 < data.size()) continue;
    // The rows of a cell lie on both sides of its middle, but copies lie at one point.
    const bool spread = effective_rows(data, i) > 1.5;
    const double middle = 0.5 * (before + below);
    points.push_back({data.points[i], spread ? middle : before, spread ? middle : below});
  }
  // The curve must not carry rows across an atom.
  for (const double atom : column.atoms.values) {
    const Column::Value& value = column.nearest(atom);
    const double rest = value.weight - value.atom_weight;
    if (total > 0.0) points.push_back({atom, value.below / total, (value.below + rest) / total});
  }
  return points;
}

/// A positive function r on [0, 1] of mean 1, as its values in equal bins.
class Reweighting {
 public:
  static constexpr std::size_t bins = 256;

  /// Its integral up to u.
  [[nodiscard]] double integral(double u) const {
    const double place = std::clamp(u, 0.0, 1.0 - 1e-12) * bins;
    const auto bin = static_cast<std::size_t>(place);
    return std::lerp(sums_[bin], sums_[bin + 1], place - static_cast<double>(bin));
  }

  [[nodiscard]] double operator()(double u) const {
    const double place = std::clamp(u * bins - 0.5, 0.0, bins - 1.0 - 1e-9);
    const auto bin = static_cast<std::size_t>(place);
    return std::lerp(values_[bin], values_[bin + 1], place - static_cast<double>(bin));
  }

  /// Raises the integral at u by about `amount`, with a normal bump of this width in it.
  void shift(double u, double amount, double width) {
    for (std::size_t k = 0; k < bins; ++k) {
      const double z = ((static_cast<double>(k) + 0.5) / bins - u) / width;
      values_[k] = changed_positively(values_[k], -amount / width * z * std::exp(-0.5 * z * z));
    }
    const double mean = std::reduce(values_.begin(), values_.end()) / bins;
    for (double& value : values_) value /= mean;
    accumulate();
  }

  Reweighting() { accumulate(); }

 private:
  void accumulate() {
    for (std::size_t k = 0; k < bins; ++k) sums_[k + 1] = sums_[k] + values_[k] / bins;
  }

  std::vector<double> values_ = std::vector<double>(bins, 1.0);
  std::vector<double> sums_ = std::vector<double>(bins + 1);
};

double shortfall(double found, const Checkpoint& point) {
  return std::clamp(found, point.least, point.most) - found;
}

/// Morozov's discrepancy principle: the worst breach of the band is mended by ever narrower bumps,
/// until none is left. `found` has the distribution function at the points.
Reweighting reweighting_for(std::span<const Checkpoint> points, std::span<const double> found,
                            double band) {
  constexpr int steps = 120;
  constexpr double widest = 0.2, narrowest = 0.006;
  Reweighting weights;
  for (int step = 0; step < steps; ++step) {
    double worst = 0.0, where = 0.0;
    for (std::size_t k = 0; k < points.size(); ++k) {
      const double gap = shortfall(weights.integral(found[k]), points[k]);
      if (std::abs(gap) <= std::abs(worst)) continue;
      worst = gap;
      where = found[k];
    }
    if (std::abs(worst) <= band) break;
    weights.shift(where, worst - std::copysign(0.85 * band, worst),
                  widest * std::pow(narrowest / widest, step / (steps - 1.0)));
  }
  return weights;
}

}  // namespace

bool is_faithful(const std::function<double(double)>& cdf, const Column& column, double band) {
  const double continuous = total_weight(column.continuous);
  std::vector<double> atoms(column.atom_weights.size() + 1);
  std::partial_sum(column.atom_weights.begin(), column.atom_weights.end(), atoms.begin() + 1);
  const double total = continuous + atoms.back();
  return std::ranges::all_of(checkpoints(column, band), [&](const Checkpoint& point) {
    const auto& values = column.atoms.values;
    const double passed = atoms[std::ranges::upper_bound(values, point.place) - values.begin()];
    const double found = (cdf(point.place) * total - passed) / continuous;
    return std::abs(shortfall(found, point)) * continuous <= band * total;
  });
}

// The new density is r(F(x)) f(x), whose distribution function is the integral of r up to F(x).
void make_faithful(std::span<TransformedField> curves, const Column& column, double band) {
  const std::vector<Checkpoint> points = checkpoints(column, band);
  // A lattice follows r only roughly, and the next round makes up for that.
  for (int round = 0; round < 4; ++round) {
    const std::vector<TransformedField> before(curves.begin(), curves.end());
    const FittedLaw law(before);
    std::vector<double> found;
    bool inside = true;
    for (const Checkpoint& point : points)
      inside &= std::abs(shortfall(found.emplace_back(law.cdf(point.place)), point)) <= band;
    if (inside) return;
    const Reweighting weights = reweighting_for(points, found, 0.95 * band);
    double total = 0.0;
    for (auto& [transforms, latent] : curves) {
      const auto factor = [&](double z) { return weights(law.cdf(transforms[0].inverse(z))); };
      for (Patch& patch : latent.patches) {
        for (std::size_t k = 0; k < patch.coefficients.size(); ++k) {
          const double z = patch.lattice.position({static_cast<double>(k), 0.0, 0.0})[0];
          patch.coefficients[k] *= factor(wrapped(z, bounds_on(latent, 0)));
        }
      }
      total += mass(latent);
    }
    for (TransformedField& curve : curves) scale(curve.latent, 1.0 / total);
  }
}

}  // namespace lepski::inline automatic
