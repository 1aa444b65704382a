#include "inference/posterior/line_rows.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "base/bounds.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/kernel_sum.hpp"
#include "inference/posterior/interpolant.hpp"
#include "inference/posterior/line_posterior.hpp"
#include "noise/level_error.hpp"

namespace lepski::inline inference {
namespace {

/// The error allowed to interpolation: in posterior standard deviations for a value, and absolute
/// for a logarithm or a logit.
constexpr double tolerance = 1e-3;

/// Added to both chances of a logit, which keeps it smooth where one of them is lost.
constexpr double least_chance = 1e-7;

/// The boxes of an interpolant are laid out for at most this many rows.
constexpr std::size_t sampled_rows = 1U << 15U;

/// A box is no longer than this many widths of the noise, or cells of the prior.
constexpr double plain_widths = 8.0;
constexpr std::size_t plain_cells = 12;

constexpr std::size_t rows_per_task = 512;

/// A LevelError's likelihood is tabulated down to this logarithm, which spares following it into a
/// pole.
constexpr double least_log_likelihood = -600.0;

class LineRows : public RowLaws {
 public:
  LineRows(const FittedLaw& prior, const Readings& readings)
      : prior_(prior), readings_(&readings) {}

  [[nodiscard]] RowMoments moments() const override {
    RowMoments all;
    for (auto* answers : {&all.means, &all.covariances, &all.log_evidence}) answers->resize(size());
    interpolate(
        [](const LinePosterior& law) {
          const auto [mean, deviation] = law.spread();
          return Interpolant::Exact{{mean, deviation, law.log_evidence()},
                                    {tolerance * deviation, tolerance * deviation, tolerance}};
        },
        [&](std::size_t row, const Answers& answers) {
          all.means[row] = answers[0];
          all.covariances[row] = answers[1] * answers[1];
          all.log_evidence[row] = answers[2];
        });
    return all;
  }

  [[nodiscard]] std::vector<double> cdf(std::span<const double> arguments) const override {
    const auto logit = [](const LinePosterior& law, double x) {
      const double chance = law.cdf(x);
      const double odds = (chance + least_chance) / (1.0 - chance + least_chance);
      return Interpolant::Exact{{std::log(odds)}, {tolerance}};
    };
    const auto chance = [](double log_odds) {
      const double found = (1.0 + 2.0 * least_chance) / (1.0 + std::exp(-log_odds)) - least_chance;
      return found < 1e-15 ? 0.0 : (found > 1.0 - 1e-15 ? 1.0 : found);
    };
    return answer(arguments, &LinePosterior::cdf, logit, chance);
  }

  [[nodiscard]] std::vector<double> quantiles(std::span<const double> arguments) const override {
    // A quantile has a kink where it meets an atom, and the last terms understate the error there.
    const auto exact = [](const LinePosterior& law, double probability) {
      // A faint, far tail may make the deviation thousands of times the width of the bulk.
      const double deviation = law.spread().deviation;
      const double bulk = law.quantile(0.9) - law.quantile(0.1);
      const double scale = bulk > 0.0 ? std::min(bulk, deviation) : deviation;
      return Interpolant::Exact{{law.quantile(probability)},
                                {(law.has_atoms() ? 0.1 : 1.0) * tolerance * scale}};
    };
    return answer(arguments, &LinePosterior::quantile, exact, std::identity());
  }

  [[nodiscard]] RowQuadrature quadrature(std::size_t row) const override {
    LinePosterior law;
    update(law, readings_->label(row), place(row));
    return law.quadrature();
  }

  [[nodiscard]] std::vector<double> draws(std::size_t count, std::uint64_t seed) const override {
    std::vector<double> results(count * size());
    each_row([&](std::size_t row, const LinePosterior& law) {
      Random random(seed, row);
      for (std::size_t k = row; k < results.size(); k += size())
        results[k] = law.quantile(random.uniform());
    });
    return results;
  }

 protected:
  /// Bayes's rule for one reading, whose noise on its own is `cell`.
  virtual void apply(LinePosterior& law, const LinePrior& prior, const CellReading& cell,
                     std::size_t label, double value) const {
    law.update(prior, cell, value, readings_->alpha(label));
  }

  [[nodiscard]] virtual CellReading cell_at(std::size_t label, const Place& at) const {
    return readings_->cell(label, 0, at[0], at[1]);
  }

  [[nodiscard]] const Readings& readings() const { return *readings_; }

 private:
  [[nodiscard]] std::size_t size() const { return readings_->size(); }
  [[nodiscard]] Place place(std::size_t row) const {
    return {readings_->value(row, 0), readings_->bar(row, 0)};
  }

  void update(LinePosterior& law, std::size_t label, const Place& at) const {
    apply(law, prior_, cell_at(label, at), label, at[0]);
  }

  void each_row(const auto& visit) const {
    parallel_for(size(), rows_per_task, [&](std::size_t begin, std::size_t end, int) {
      LinePosterior law;
      for (std::size_t row = begin; row < end; ++row) {
        update(law, readings_->label(row), place(row));
        visit(row, law);
      }
    });
  }

  [[nodiscard]] bool is_plain(std::size_t label, const Bounds& values, double bar) const {
    const CellReading cell = cell_at(label, {values.lower, bar});
    const double length = values.upper - values.lower;
    const bool blurred = readings_->alpha(label) == 1.0;
    if (blurred && length <= plain_widths * cell.scale) return true;
    const LineLaw& law = prior_.observed();
    const auto is_smooth_from = [&](double start) {
      start = wrapped(start, prior_.bounds);
      const auto atom = std::ranges::lower_bound(law.atoms, start, {}, &PointMass::point);
      return (atom == law.atoms.end() || atom->point > start + length) &&
             law.density.find(start + length) - law.density.find(start) < plain_cells;
    };
    return is_smooth_from(cell.origin) && (blurred || is_smooth_from(values.lower));
  }

  /// One for each label.
  [[nodiscard]] std::deque<Interpolant> interpolants(const auto& exact) const {
    const std::size_t stride = 1 + size() / sampled_rows;
    std::vector<std::vector<Place>> samples(readings_->labels());
    for (std::size_t start = 0; start + stride <= size(); start += stride) {
      const std::size_t row = start + Random::hash(start) % stride;
      const Place at = place(row);
      if (!std::isnan(at[0]) && (at[1] > 0.0 || !readings_->has_bars()))
        samples[readings_->label(row)].push_back(at);
    }
    std::deque<Interpolant> all;
    LinePosterior law;
    for (std::size_t label = 0; label < samples.size(); ++label) {
      all.emplace_back(
          std::move(samples[label]), static_cast<double>(stride),
          [&](const Place& at) {
            update(law, label, at);
            return exact(law);
          },
          [&](const Bounds& values, double bar) { return is_plain(label, values, bar); });
    }
    return all;
  }

  /// Calls keep(row, exact(the row's law).answers) for every row, to within the tolerances.
  void interpolate(const auto& exact, const auto& keep) const {
    const std::deque<Interpolant> all = interpolants(exact);
    parallel_for(size(), 8 * rows_per_task, [&](std::size_t begin, std::size_t end, int) {
      LinePosterior law;
      std::vector<Place> places(end - begin);
      std::vector<Answers> answers(end - begin);
      for (std::size_t row = begin; row < end; ++row) places[row - begin] = place(row);
      for (std::size_t first = begin, last = begin; first < end; first = last) {
        const std::size_t label = readings_->label(first);
        while (last < end && readings_->label(last) == label) ++last;
        all[label].evaluate(std::span(places).subspan(first - begin, last - first),
                            std::span(answers).subspan(first - begin));
      }
      for (std::size_t row = begin; row < end; ++row) {
        if (std::isnan(answers[row - begin][0])) {
          update(law, readings_->label(row), places[row - begin]);
          answers[row - begin] = exact(law).answers;
        }
        keep(row, answers[row - begin]);
      }
    });
  }

  /// A few tables that each hold one number are interpolated, and any others go row by row.
  std::vector<double> answer(std::span<const double> arguments,
                             double (LinePosterior::*query)(double) const, const auto& exact,
                             const auto& decode) const {
    constexpr std::size_t most_tables = 32;
    std::vector<double> results(arguments.size());
    bool shared = arguments.size() <= most_tables * size();
    for (std::size_t start = 0; shared && start < arguments.size(); start += size()) {
      shared = std::ranges::all_of(arguments.subspan(start, size()),
                                   [&](double x) { return x == arguments[start]; });
    }
    if (!shared) {
      each_row([&](std::size_t row, const LinePosterior& law) {
        for (std::size_t k = row; k < results.size(); k += size())
          results[k] = (law.*query)(arguments[k]);
      });
    }
    for (std::size_t start = 0; shared && start < arguments.size(); start += size()) {
      interpolate(
          [&](const LinePosterior& law) { return exact(law, arguments[start]); },
          [&](std::size_t row, const Answers& found) { results[start + row] = decode(found[0]); });
    }
    return results;
  }

  LinePrior prior_;
  const Readings* readings_;
};

/// The likelihood is no shift of one shape, so each reading's is tabulated.
class LevelRows : public LineRows {
 public:
  LevelRows(const FittedLaw& prior, const Readings& readings, std::optional<BarFunction> bars)
      : LineRows(prior, readings), bars_(std::move(bars)) {}

 protected:
  [[nodiscard]] CellReading cell_at(std::size_t label, const Place& at) const override {
    CellReading cell = LineRows::cell_at(label, at);
    if (bars_) cell.scale = (*bars_)(at[0]);
    return cell;
  }

  void apply(LinePosterior& law, const LinePrior& prior, const CellReading& cell, std::size_t label,
             double value) const override {
    const auto log_likelihood = [&](double x) {
      if (!bars_) {
        return log_sum(log_chance(*readings().level_error(label), x, value),
                       least_log_likelihood - std::log(cell.scale));
      }
      const double bar = (*bars_)(x);
      return (*cell.shape)((x - value) / bar) - std::log(bar);
    };
    const auto logarithms = [&](std::span<const double> points) {
      std::vector<double> logs(points.size());
      std::ranges::transform(points, logs.begin(), [&](double w) {
        return log_likelihood(value + cell.scale * w) + std::log(cell.scale);
      });
      return logs;
    };
    const Bounds support{bars_ ? -std::numeric_limits<double>::infinity() : -value / cell.scale};
    const LogDensity shape = LogDensity::tabulated(logarithms, {}, support, 0.0, 1.0);
    law.update(prior, {value, cell.scale, &shape}, value, 1.0);
  }

 private:
  std::optional<BarFunction> bars_;
};

}  // namespace

std::unique_ptr<RowLaws> level_rows(const FittedLaw& prior, const Readings& readings,
                                    std::optional<BarFunction> bars) {
  return std::make_unique<LevelRows>(prior, readings, std::move(bars));
}

std::unique_ptr<RowLaws> line_rows(const FittedLaw& prior, const Readings& readings) {
  return std::make_unique<LineRows>(prior, readings);
}

}  // namespace lepski::inline inference
