// Half the difference of two readings has the law of the mean of two errors, as errors are
// symmetric. With P its transform, the mean of k errors has the transform P(2t / k)^(k / 2).
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/messages.hpp"
#include "base/threads.hpp"
#include "lepski/row_noise.hpp"
#include "noise/table.hpp"
#include "noise_estimation/amounts.hpp"
#include "noise_estimation/constants.hpp"
#include "noise_estimation/empirical.hpp"
#include "noise_estimation/variance_function.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

/// Each reading is paired with up to this many later ones, which keeps the cost linear.
constexpr std::size_t most_partners = 4;

/// A dip in P below this is taken for a zero.
constexpr double deepest_dip = 0.02;

struct Differences {
  std::vector<double> halves, weights;
  double degrees_of_freedom = 0.0;
  std::size_t subjects = 0;
};

/// A subject's pairs share the weight of its degrees of freedom, as in the pooled variance.
void add_differences(std::span<const double* const> readings, std::size_t dimension,
                     Differences& differences) {
  if (readings.size() < 2) return;
  std::size_t pairs = 0;
  for (std::size_t a = 0; a < readings.size(); ++a) {
    for (std::size_t b = a + 1; b < std::min(readings.size(), a + 1 + most_partners);
         ++b, ++pairs) {
      for (std::size_t j = 0; j < dimension; ++j) {
        differences.halves.push_back(0.5 * (readings[a][j] - readings[b][j]));
      }
    }
  }
  const auto freedom = static_cast<double>(readings.size() - 1);
  differences.weights.insert(differences.weights.end(), pairs,
                             freedom / static_cast<double>(pairs));
  differences.degrees_of_freedom += freedom;
  ++differences.subjects;
}

/// Past a zero of P the sign of its root is unknown, so those frequencies are given up.
void drop_past_first_zero(std::vector<std::complex<double>>& leading) {
  for (std::size_t k = leading.size() - 1; k > 0; --k) {
    if (leading[k].real() >= deepest_dip || leading[k - 1].real() <= leading[k].real()) continue;
    std::fill_n(leading.begin(), k, 0.0);
    return;
  }
}

TransformTable raised(TransformTable table, double power) {
  std::vector<std::complex<double>> leading = std::move(table.values);
  leading.resize(leading.size() / 2 + 1);
  if (table.rank == 1 && power != std::round(power)) drop_past_first_zero(leading);
  for (auto& value : leading) value = std::pow(std::max(value.real(), 0.0), power);
  table.knee *= std::sqrt(power);
  fill_table(table, std::move(leading));
  return table;
}

Noise mean_of(double readings, Noise paired) {
  const double power = 0.5 * readings;
  for (NoiseTerm& term : paired.terms) {
    for (double& loading : term.loadings) loading /= std::sqrt(power);
    if (term.table) term.table = std::make_shared<TransformTable>(raised(*term.table, power));
    term.power = power;
  }
  return paired;
}

RowNoise by_count(std::span<const std::size_t> counts, const Noise& paired) {
  struct Class {
    double subjects = 0.0, inverse_counts = 0.0;
    std::uint16_t label = 0;
  };
  std::vector<Class> classes(class_of(std::ranges::max(counts)) + 1);
  for (const std::size_t count : counts) {
    if (count == 0) continue;
    classes[class_of(count)].subjects += 1.0;
    classes[class_of(count)].inverse_counts += 1.0 / static_cast<double>(count);
  }
  RowNoise noise;
  for (std::size_t index = 1; index < classes.size(); ++index) {
    Class& own = classes[index];
    if (own.subjects == 0.0) continue;
    own.label = static_cast<std::uint16_t>(noise.laws.size());
    const bool exact = index <= noise_estimation::tuning::most_exact_readings;
    noise.laws.push_back(
        mean_of(exact ? static_cast<double>(index) : own.subjects / own.inverse_counts, paired));
  }
  for (const std::size_t count : counts) noise.labels.push_back(classes[class_of(count)].label);
  return noise;
}

/// The readings of one subject that have no gap.
void find_readings(std::span<const double> row, std::size_t dimension, std::size_t subject,
                   std::vector<const double*>& readings) {
  readings.clear();
  for (std::size_t start = 0; start < row.size(); start += dimension) {
    const auto reading = row.subspan(start, dimension);
    if (std::ranges::any_of(reading, [](double x) { return std::isinf(x); })) {
      refuse("table has an infinity in row ", subject, ": mark a gap with NaN");
    }
    if (std::ranges::none_of(reading, [](double x) { return std::isnan(x); })) {
      readings.push_back(reading.data());
    }
  }
}

Readings readings_of(std::span<const double* const> values) {
  Readings own;
  for (const double* value : values) {
    own.readings += 1.0;
    own.mean += *value;
  }
  own.mean /= std::max(own.readings, 1.0);
  for (const double* value : values) own.squares += std::pow(*value - own.mean, 2);
  return own;
}

Subject subject_of(std::vector<const double*> values) {
  Subject subject{readings_of(values)};
  subject.negative = std::ranges::any_of(values, [](const double* value) { return *value < 0.0; });
  std::erase_if(values, [](const double* value) { return *value <= 0.0; });
  subject.positive = readings_of(values);
  return subject;
}

}  // namespace

Replicated replicates(std::span<const double> table, std::size_t readings, std::size_t dimension) {
  if (dimension == 0 || dimension > max_table_rank) {
    refuse("replicates takes readings in 1 to 3 dimensions; got ", dimension);
  }
  const std::size_t per_subject = readings * dimension;
  if (readings < 2 || table.size() % per_subject != 0) {
    refuse("table needs a row for each subject and two or more columns of readings; got ",
           readings);
  }
  std::vector<std::size_t> counts(table.size() / per_subject);
  std::vector<double> means;
  std::vector<const double*> present;
  Differences differences;
  std::vector<Subject> subjects;
  for (std::size_t subject = 0; subject < counts.size(); ++subject) {
    if (subject % 4096 == 0) check_interrupt();
    find_readings(table.subspan(subject * per_subject, per_subject), dimension, subject, present);
    counts[subject] = present.size();
    for (std::size_t j = 0; j < dimension; ++j) {
      double sum = present.empty() ? std::numeric_limits<double>::quiet_NaN() : 0.0;
      for (const double* reading : present) sum += reading[j];
      means.push_back(sum / static_cast<double>(present.size()));
    }
    add_differences(present, dimension, differences);
    if (dimension == 1) subjects.push_back(subject_of(present));
  }
  if (differences.subjects < noise_estimation::tuning::least_draws) {
    refuse("table has ", differences.subjects,
           " subject(s) with two or more readings, and at least ",
           noise_estimation::tuning::least_draws,
           " are needed. Rows are subjects, and columns are readings");
  }
  if (std::optional<RowNoise> bars = noise_by_level(subjects))
    return {std::move(means), noise_of_amounts(subjects).value_or(std::move(*bars))};
  Rows rows(differences.halves, dimension);
  rows.weights = differences.weights;
  const Noise paired = estimate_law(summarise(rows), differences.degrees_of_freedom, true);
  return {std::move(means), by_count(counts, paired)};
}

}  // namespace lepski
