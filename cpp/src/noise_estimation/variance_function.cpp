#include "noise_estimation/variance_function.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

namespace lepski::inline noise_estimation {
namespace {

/// One heavy-tailed law of error also links a mean to its spread, where X is skewed. So the thirds
/// must differ by this ratio, as well as by this many standard errors.
constexpr double least_ratio = 1.6;
constexpr double least_score = 4.0;

/// The mean of the subjects' deviations, and its variance.
std::pair<double, double> mean_deviation(std::span<const Subject> subjects) {
  double sum = 0.0, squares = 0.0;
  for (const Subject& subject : subjects) {
    sum += std::sqrt(subject.squares / (subject.readings - 1.0));
    squares += subject.squares / (subject.readings - 1.0);
  }
  const auto count = static_cast<double>(subjects.size());
  return {sum / count, std::max(squares - sum * sum / count, 0.0) / (count * (count - 1.0))};
}

bool changes_with_level(std::span<const Subject> sorted) {
  const std::size_t third = sorted.size() / 3;
  if (third < 10) return false;
  const auto [low, low_variance] = mean_deviation(sorted.first(third));
  const auto [high, high_variance] = mean_deviation(sorted.last(third));
  return std::max(low, high) > least_ratio * std::min(low, high) &&
         std::abs(high - low) > least_score * std::sqrt(low_variance + high_variance);
}

struct Knot {
  double level = 0.0, variance = 0.0;
};

/// The pooled variance in about n^(1/3) runs of equally many subjects.
std::vector<Knot> knots_of(std::span<const Subject> sorted) {
  const auto runs = static_cast<std::size_t>(std::cbrt(static_cast<double>(sorted.size()) + 0.5));
  std::vector<Knot> knots;
  for (std::size_t run = 0; run < runs; ++run) {
    Knot& knot = knots.emplace_back();
    double freedom = 0.0;
    for (std::size_t i = run * sorted.size() / runs; i < (run + 1) * sorted.size() / runs; ++i) {
      freedom += sorted[i].readings - 1.0;
      knot.level += (sorted[i].readings - 1.0) * sorted[i].mean;
      knot.variance += sorted[i].squares;
    }
    knot = {knot.level / freedom, knot.variance / freedom};
  }
  return knots;
}

/// Linear between the knots. Past the ends it goes on as the last two do, down to half their value.
double variance_at(std::span<const Knot> knots, double level) {
  const auto after =
      std::ranges::lower_bound(knots.begin() + 1, knots.end() - 1, level, {}, &Knot::level);
  const Knot& before = *std::prev(after);
  if (!(after->level > before.level)) return before.variance;
  const double along = (level - before.level) / (after->level - before.level);
  return std::max(std::lerp(before.variance, after->variance, along),
                  0.5 * std::min(before.variance, after->variance));
}

}  // namespace

std::optional<RowNoise> noise_by_level(std::span<const Subject> subjects) {
  std::vector<Subject> sorted;
  std::ranges::copy_if(subjects, std::back_inserter(sorted),
                       [](const Subject& subject) { return subject.readings > 1.0; });
  std::ranges::sort(sorted, {},
                    [](const Subject& own) { return std::pair(own.mean, own.squares); });
  if (!changes_with_level(sorted)) return std::nullopt;
  const std::vector<Knot> knots = knots_of(sorted);
  std::vector<double> means, bars;
  for (const Subject& given : subjects) {
    // A subject with no reading still needs a label.
    const Subject& subject = given.readings > 0.0 ? given : sorted[sorted.size() / 2];
    means.push_back(subject.mean);
    bars.push_back(std::sqrt(variance_at(knots, subject.mean) / subject.readings));
  }
  return RowNoise::from_error_bars(Rows(means), bars);
}

}  // namespace lepski::inline noise_estimation
