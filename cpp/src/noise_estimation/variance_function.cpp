#include "noise_estimation/variance_function.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "base/products.hpp"
#include "noise_estimation/constants.hpp"

namespace lepski::inline noise_estimation {
namespace {

/// One heavy-tailed law of error also links a mean to its spread, where X is skewed. So the thirds
/// must differ by this ratio, as well as the ranks agree by this many standard errors.
constexpr double least_ratio = 1.6;
constexpr double least_score = 4.0;
constexpr double most_zeros = 0.05;

double deviation_of(const Subject& subject) {
  return std::sqrt(subject.squares / (subject.readings - 1.0));
}

/// Less their mean. Ties share their mean rank.
std::vector<double> centred_ranks(std::span<const Subject> subjects, const auto& value_of) {
  std::vector<double> values(subjects.size());
  std::ranges::transform(subjects, values.begin(), value_of);
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    value =
        0.5 * static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end()));
  }
  return values;
}

/// By Spearman's correlation of the means and the deviations, which a few wild subjects cannot
/// hide.
bool changes_with_level(std::span<const Subject> sorted) {
  const std::size_t third = sorted.size() / 3;
  double low = 0.0, high = 0.0;
  for (const Subject& subject : sorted.first(third)) low += deviation_of(subject);
  for (const Subject& subject : sorted.last(third)) high += deviation_of(subject);
  if (third < 10 || !(std::max(low, high) > least_ratio * std::min(low, high))) return false;
  const std::vector<double> means = centred_ranks(sorted, &Subject::mean);
  const std::vector<double> deviations = centred_ranks(sorted, deviation_of);
  return std::pow(dot(means, deviations), 2) * static_cast<double>(sorted.size() - 1) >
         least_score * least_score * dot(means, means) * dot(deviations, deviations);
}

/// Subjects who only ever read zero, where none reads less, show no error while others do.
bool has_floor_at_zero(std::span<const Subject> subjects) {
  const auto zeros = std::ranges::count(subjects, 0.0, &Subject::mean);
  return std::ranges::none_of(subjects, &Subject::negative) &&
         static_cast<double>(zeros) > most_zeros * static_cast<double>(subjects.size()) &&
         std::ranges::any_of(subjects, [](const Subject& own) { return own.squares > 0.0; });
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

std::size_t class_of(std::size_t count) {
  if (count <= noise_estimation::tuning::most_exact_readings) return count;
  const double excess =
      std::log2(static_cast<double>(count) / noise_estimation::tuning::most_exact_readings);
  return noise_estimation::tuning::most_exact_readings + 1 + static_cast<std::size_t>(4.0 * excess);
}

std::optional<RowNoise> noise_by_level(std::span<const Subject> subjects) {
  std::vector<Subject> sorted;
  std::ranges::copy_if(subjects, std::back_inserter(sorted),
                       [](const Subject& subject) { return subject.readings > 1.0; });
  std::ranges::sort(sorted, {},
                    [](const Subject& own) { return std::pair(own.mean, own.squares); });
  if (!changes_with_level(sorted) && !has_floor_at_zero(sorted)) return std::nullopt;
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
