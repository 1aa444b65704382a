#include "inference/dependence/chain_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/median.hpp"
#include "inference/constants.hpp"
#include "sample/scan.hpp"

namespace lepski::inline inference {
namespace {

/// Maps the values into (-1, 1), so that no tail decides. False if they are all alike.
bool squash(std::vector<double>& values) {
  constexpr std::size_t probes = 31;
  std::vector<double> few(probes);
  for (std::size_t k = 0; k < probes; ++k) few[k] = values[k * values.size() / probes];
  const double centre = median_of(few);
  for (double& value : few) value = std::abs(value - centre);
  std::erase(few, 0.0);
  if (few.empty()) return false;
  const double scale = 2.0 * median_of(std::move(few));
  for (double& value : values) value = (value - centre) / (scale + std::abs(value - centre));
  return true;
}

struct Verdict {
  bool drifts = false, wanders = false;
};

/// `values` are runs of three successive rows.
Verdict verdict_on(std::span<const double> values) {
  constexpr std::size_t stretches = 8;
  const std::size_t runs = values.size() / 3;
  const auto count = static_cast<double>(runs);
  std::array<double, stretches> means{};
  double mean = 0.0;
  double variance = 0.0;
  double one_lag = 0.0;
  double two_lags = 0.0;
  double rises = 0.0;
  double falls = 0.0;
  bool moves_twice = false;
  for (std::size_t run = 0; run < runs; ++run) {
    const double* x = &values[3 * run];
    means[run * stretches / runs] += x[1] * stretches / count;
    mean += x[1] / count;
    variance += x[1] * x[1] / count;
    for (const double step : {x[1] - x[0], x[2] - x[1]}) {
      one_lag += 0.25 * step * step / count;
      rises += step > 0.0 ? 1.0 : 0.0;
      falls += step < 0.0 ? 1.0 : 0.0;
    }
    moves_twice = moves_twice || (x[0] != x[1] && x[1] != x[2]);
    two_lags += 0.5 * (x[2] - x[0]) * (x[2] - x[0]) / count;
  }
  variance -= mean * mean;
  double between = 0.0;
  for (const double own : means) between += (own - mean) * (own - mean) / stretches;
  const double rho = 1.0 - one_lag / variance;
  // Independent rows that are each repeated in place move seldom, and then anywhere.
  const bool copies = !moves_twice && one_lag > 0.25 * variance * (rises + falls) / count;
  return {.drifts = between > tuning::most_drift * variance,
          .wanders = !copies && rho > tuning::plain_correlation / std::sqrt(count) &&
                     two_lags > (1.0 + 0.5 * rho) * one_lag &&
                     std::max(rises, falls) < tuning::most_rises_per_fall * std::min(rises, falls)};
}

}  // namespace

bool looks_like_chain(const Rows& rows) {
  const std::size_t runs = std::min(rows.count / 3, tuning::most_tested_runs);
  if (runs < tuning::least_tested_runs) return false;
  std::vector<std::size_t> chosen(3 * runs);
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = k / 3 * rows.count / runs + k % 3;
  bool wanders = false;
  std::vector<double> values;
  for (std::size_t axis = 0; axis < rows.dimension; ++axis) {
    values.clear();
    append_rows(column_of(rows, axis), chosen, values);
    const auto finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(values, finite) || !squash(values)) continue;
    const Verdict verdict = verdict_on(values);
    if (verdict.drifts) return false;
    wanders = wanders || verdict.wanders;
  }
  return wanders;
}

}  // namespace lepski::inline inference
