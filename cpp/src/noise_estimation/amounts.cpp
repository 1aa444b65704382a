// A two-part model, as for foods that are eaten on some days only, in which the chance of a
// positive reading and its size both follow the subject's level.
#include "noise_estimation/amounts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/bisection.hpp"
#include "noise_estimation/constants.hpp"

namespace lepski::inline noise_estimation {
namespace {

/// A chance offset at which no reading is zero.
constexpr double certain = 4.0;

/// What the table says of one reading, and of two readings of one subject.
struct TableMoments {
  double mean = 0.0, within = 0.0, between = 0.0;  ///< The last two are variances.
  double zero = 0.0, both_zero = 0.0;              ///< Chances.
};

TableMoments moments_of(std::span<const Subject> subjects) {
  TableMoments table;
  double freedom = 0.0, square = 0.0, inverse_readings = 0.0;
  for (const Subject& own : subjects) {
    const double zeros = own.readings - own.positive.readings;
    table.mean += own.mean;
    square += own.mean * own.mean;
    inverse_readings += 1.0 / own.readings;
    freedom += own.readings - 1.0;
    table.within += own.squares;
    table.zero += zeros * (own.readings - 1.0) / own.readings;
    table.both_zero += zeros * (zeros - 1.0) / own.readings;
  }
  const auto count = static_cast<double>(subjects.size());
  table.mean /= count;
  table.within /= freedom;
  table.zero /= freedom;
  table.both_zero /= freedom;
  const double noise = table.within * inverse_readings / count;
  table.between = std::max(square / count - table.mean * table.mean - noise, 0.01 * noise);
  return table;
}

/// Fits the variance of the positive readings as a power of their mean, through runs of subjects
/// with like means. With s^2 the variance of k readings and m their mean, m^2 - s^2 / k estimates
/// the squared level without bias.
void fit_variance(LevelError& error, std::span<const Subject> subjects) {
  std::vector<Readings> sorted;
  for (const Subject& own : subjects) {
    if (own.positive.readings > 1.0) sorted.push_back(own.positive);
  }
  const auto runs = static_cast<std::size_t>(std::cbrt(static_cast<double>(sorted.size())));
  if (runs < 3) return;
  double mean_level = 0.0, mean_ratio = 0.0, square = 0.0, product = 0.0;
  for (std::size_t run = 0; run < runs; ++run) {
    double freedom = 0.0, level = 0.0, within = 0.0, levels = 0.0;
    for (std::size_t i = run * sorted.size() / runs; i < (run + 1) * sorted.size() / runs; ++i) {
      const auto [mean, readings, squares] = sorted[i];
      freedom += readings - 1.0;
      level += (readings - 1.0) * std::log(mean);
      within += squares / (mean * mean);
      levels += readings - 1.0 - squares / (readings * mean * mean);
    }
    const double ratio = std::log(within / levels + tuning::least_relative_variance);
    level /= freedom;
    mean_level += level / static_cast<double>(runs);
    mean_ratio += ratio / static_cast<double>(runs);
    square += level * level / static_cast<double>(runs);
    product += level * ratio / static_cast<double>(runs);
  }
  const double spread = square - mean_level * mean_level + 1e-6;
  const double slope = std::clamp((product - mean_level * mean_ratio) / spread, -2.0, 1.0);
  error.variance_power = 2.0 + slope;
  error.variance_offset = mean_ratio - slope * mean_level;
}

/// Means over a gamma law of levels with the table's mean and variance, by the trapezoid rule in
/// the log of the level. The last node also stands for all levels below it.
class GammaLevels {
 public:
  explicit GammaLevels(const TableMoments& table) {
    const double shape = table.mean * table.mean / table.between;
    const double top = std::log1p(8.0 / std::sqrt(shape) + 12.0 / shape);
    const double step = (top + std::min(15.0, 7.0 / std::sqrt(shape) + 10.0 / shape)) / nodes;
    for (int k = 0; k < nodes; ++k) {
      const double u = top - step * k;
      levels_.push_back(table.mean * std::exp(u));
      masses_.push_back(std::exp(shape * (u - std::expm1(u))));
    }
    masses_.back() /= -std::expm1(-shape * step);
  }

  [[nodiscard]] double mean(const auto& function) const {
    double sum = 0.0;
    for (std::size_t k = 0; k < levels_.size(); ++k) sum += masses_[k] * function(levels_[k]);
    return sum / std::reduce(masses_.begin(), masses_.end());
  }

 private:
  static constexpr int nodes = 64;
  std::vector<double> levels_, masses_;
};

/// Matches the chances of one zero and of two, and then the variance within subjects. That last
/// step lets the amounts' variance absorb what one level cannot explain, as when those who eat a
/// food often eat no more at a time, so the variance between subjects stays right.
void fit_zeros(LevelError& error, const TableMoments& table) {
  const GammaLevels levels(table);
  const auto all_zero = [&](int readings) {
    return levels.mean([&](double x) { return std::pow(1.0 - error.chance(x), readings); });
  };
  const auto set_power = [&](double power) {
    error.chance_power = power;
    const auto enough = [&](double offset) {
      error.chance_offset = offset - power * std::log(table.mean);
      return all_zero(1) <= table.zero;
    };
    enough(first_true(enough, -30.0, 30.0));
    return all_zero(2) >= table.both_zero;
  };
  set_power(first_true(set_power, 0.01, tuning::most_chance_power));
  if (table.zero < tuning::least_zero_share) return;
  const double amount = table.mean / (1.0 - table.zero);
  const auto set_ratio = [&](double ratio) {
    error.variance_offset = std::log(ratio) + (2.0 - error.variance_power) * std::log(amount);
    return levels.mean([&](double x) { return error.variance(x); }) >= table.within;
  };
  set_ratio(first_true(set_ratio, tuning::least_relative_variance, 50.0));
}

/// The error bar of a subject's mean, at the best linear prediction of its level.
double error_bar(const Subject& own, LevelError error, const TableMoments& table) {
  error.readings = own.readings;
  const double reliability = table.between / (table.between + table.within / own.readings);
  return std::sqrt(error.variance(std::lerp(table.mean, own.mean, reliability)));
}

/// Subjects share a law if they are alike in their number of readings and in their error bar. The
/// bars are scaled to have the table's own mean variance, but for wild readings.
RowNoise grouped(std::span<const Subject> subjects, const Subject& usual, const LevelError& error,
                 const TableMoments& table) {
  struct Class {
    double subjects = 0.0, inverse_readings = 0.0, variance = 0.0;
    std::uint16_t label = 0;
  };
  using Key = std::pair<std::size_t, long>;
  std::map<Key, Class> classes;
  std::vector<Key> keys;
  const double unit = error_bar(usual, error, table);
  double stated = 0.0, pooled = 0.0;
  for (const Subject& given : subjects) {
    // A subject with no reading still needs a label.
    const Subject& own = given.readings > 0.0 ? given : usual;
    const double bar = error_bar(own, error, table);
    keys.emplace_back(class_of(static_cast<std::size_t>(own.readings)),
                      std::lround(std::log(bar / unit) / tuning::amount_bar_step));
    if (given.readings == 0.0) continue;
    Class& sums = classes[keys.back()];
    sums.subjects += 1.0;
    sums.inverse_readings += 1.0 / own.readings;
    sums.variance += bar * bar;
    const double expected = (own.readings - 1.0) * own.readings * bar * bar;
    stated += expected;
    pooled += std::min(own.squares, tuning::wildest_variance * expected);
  }
  RowNoise noise;
  for (auto& [key, sums] : classes) {
    sums.label = static_cast<std::uint16_t>(noise.laws.size());
    const double variance = sums.variance / sums.subjects * pooled / stated;
    Noise& law = noise.laws.emplace_back(Noise::normal({std::sqrt(variance)}));
    law.by_level.emplace(error).readings = std::round(sums.subjects / sums.inverse_readings);
  }
  for (const Key& key : keys) noise.labels.push_back(classes[key].label);
  return noise;
}

}  // namespace

std::optional<RowNoise> noise_of_amounts(std::span<const Subject> subjects) {
  if (std::ranges::any_of(subjects, &Subject::negative)) return std::nullopt;
  std::vector<Subject> sorted(subjects.begin(), subjects.end());
  std::erase_if(sorted, [](const Subject& own) { return own.readings == 0.0; });
  std::ranges::sort(sorted, {}, [](const Subject& own) {
    return std::tuple(own.positive.mean, own.positive.squares, own.positive.readings, own.readings);
  });
  const TableMoments table = moments_of(sorted);
  LevelError error{.chance_offset = certain,
                   .variance_offset = std::log(table.within / (table.mean * table.mean))};
  fit_variance(error, sorted);
  const Subject& usual = sorted[sorted.size() / 2];
  if (table.zero > 0.0) fit_zeros(error, table);
  if (table.zero < tuning::least_zero_share) {
    const std::size_t tail = sorted.size() / 20;
    const double range = std::log(sorted[sorted.size() - 1 - tail].mean / sorted[tail].mean);
    const double relative = std::sqrt(error.variance(usual.mean) / usual.readings) / usual.mean;
    if (!(range < tuning::most_errors_in_range * relative)) return std::nullopt;
  }
  return grouped(subjects, usual, error, table);
}

}  // namespace lepski::inline noise_estimation
