// Windows of many widths are scanned with the contrast that estimates a jump in a local cubic fit
// (Loader 1996). A steep but smooth rise passes that test from afar, so, as in Lepski's method, a
// jump is kept only if every narrower window agrees with it.
#include "estimators/automatic/shapes/jumps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "estimators/automatic/constants.hpp"
#include "lepski/bounds.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// Each window has this many blocks to either side.
constexpr int blocks = 8;

/// sign(u) less its least-squares projection on u and u^3, at the middle of each block on the
/// right.
constexpr std::array<double, blocks> contrast = [] {
  double u1 = 0.0, u2 = 0.0, u3 = 0.0, u4 = 0.0, u6 = 0.0;
  for (int k = 0; k < blocks; ++k) {
    const double u = k + 0.5;
    u1 += u;
    u2 += u * u;
    u3 += u * u * u;
    u4 += u * u * u * u;
    u6 += u * u * u * u * u * u;
  }
  const double cubic = (u3 * u2 - u1 * u4) / (u6 * u2 - u4 * u4);
  const double linear = (u1 - cubic * u4) / u2;
  std::array<double, blocks> weights{};
  for (int k = 0; k < blocks; ++k)
    weights[k] = 1.0 - (k + 0.5) * (linear + cubic * (k + 0.5) * (k + 0.5));
  return weights;
}();
constexpr double contrast_norm =
    std::inner_product(contrast.begin(), contrast.end(), contrast.begin(), 0.0);

/// (right - left) / (right + left) for the densities beside a point, and its standard error.
struct Balance {
  double value, error;
};

/// `below(k)` counts the rows up to k blocks past the point.
Balance balance_of(const auto& below) {
  double sum = 0.0, variance = contrast_norm;
  for (int k = 0; k < blocks; ++k) {
    const double right = below(k + 1) - below(k);
    const double left = below(-k) - below(-k - 1);
    sum += contrast[k] * (right - left);
    variance += contrast[k] * contrast[k] * (right + left);
  }
  return {sum / variance, 1.0 / std::sqrt(variance)};
}

/// Ascending points, whose rows lie evenly over their extents.
class Counts {
 public:
  explicit Counts(const WeightedPoints& data) : data_(&data), before_(data.size() + 1) {
    const double rows_per_weight = effective_size(data) / total_weight(data);
    for (std::size_t i = 0; i < data.size(); ++i)
      before_[i + 1] = before_[i] + data.weights[i] * rows_per_weight;
  }

  [[nodiscard]] std::size_t after(double x) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(data_->points, x) -
                                    data_->points.begin());
  }
  [[nodiscard]] double extent(std::size_t i) const {
    return data_->extents.empty() ? 0.0 : data_->extents[std::min(i, data_->size() - 1)];
  }

  /// `next` is `after(x)`.
  [[nodiscard]] double below(double x, std::size_t next) const {
    double rows = before_[next];
    for (const std::size_t i : {next - 1, next}) {
      if (i >= data_->size() || extent(i) == 0.0) continue;
      const double share = std::clamp(0.5 + (x - data_->points[i]) / extent(i), 0.0, 1.0);
      rows += (before_[i + 1] - before_[i]) * (i < next ? share - 1.0 : share);
    }
    return rows;
  }
  [[nodiscard]] double below(double x) const { return below(x, after(x)); }

  [[nodiscard]] Balance balance(double place, double reach) const {
    std::array<double, 2 * blocks + 1> rows{};
    for (int k = -blocks; k <= blocks; ++k) rows[k + blocks] = below(place + reach * k / blocks);
    return balance_of([&](int k) { return rows[k + blocks]; });
  }

  /// The most likely place of a jump of this balance within `near` of `centre`, by Poisson's
  /// likelihood.
  [[nodiscard]] double located(double centre, double near, double balance) const {
    balance = std::clamp(balance, -0.98, 0.98);
    const double for_row = std::log((1.0 - balance) / (1.0 + balance));
    const double for_length = balance * (below(centre + near) - below(centre - near)) / near;
    double best = -std::numeric_limits<double>::infinity();
    double place = centre;
    const std::vector<double>& points = data_->points;
    for (std::size_t i = std::max<std::size_t>(after(centre - near), 1); i < after(centre + near);
         ++i) {
      // Between two rows, the likelihood rises towards the one on the denser side.
      const double half = 0.5 * (points[i] - points[i - 1]);
      const double gap = std::min(half, 1.0 / std::abs(for_length) + 0.5 * extent(i));
      const double x = balance > 0.0 ? points[i] - gap : points[i - 1] + gap;
      const double likelihood = before_[i] * for_row + (x - centre) * for_length;
      if (likelihood <= best) continue;
      best = likelihood;
      place = x;
    }
    return place;
  }

 private:
  const WeightedPoints* data_;
  std::vector<double> before_;
};

struct Window {
  double centre, reach;
  Balance balance;

  [[nodiscard]] double score() const { return std::abs(balance.value) / balance.error; }
};

/// The windows that seem to hold a jump, clearest first.
std::vector<Window> scan(const WeightedPoints& data, const Counts& counts, const Bounds& range,
                         double least_block) {
  const auto bins = static_cast<int>(std::clamp(
      0.25 * (counts.below(range.upper) - counts.below(range.lower)) + 0.01, 128.0, 1024.0));
  const double bin = (range.upper - range.lower) / bins;
  std::vector<double> below(bins + 1);
  for (std::size_t k = 0, next = 0; k < below.size(); ++k) {
    const double x = range.lower + bin * (static_cast<double>(k) + 1e-7);
    while (next < data.size() && data.points[next] <= x) ++next;
    below[k] = counts.below(x, next);
  }
  // More windows give chance more tries.
  const double least =
      std::sqrt(tuning::jump_score * tuning::jump_score + 2.0 * std::log(bins / 128.0));
  std::vector<Window> found;
  for (int block = 1; 2 * blocks * block < bins; block += 1 + block / 2) {
    if (bin * block < least_block) continue;
    const int reach = blocks * block;
    for (int centre = reach; centre + reach <= bins; centre += 1 + block / 3) {
      if (below[centre + reach] - below[centre - reach] < 4.0 * least * least) continue;
      const Window window{range.lower + bin * centre, bin * reach,
                          balance_of([&](int k) { return below[centre + k * block]; })};
      if (window.score() > least) found.push_back(window);
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &Window::score);
  return found;
}

/// Whether narrower windows about `place` find the jump that this one does.
bool is_sharp(const Counts& counts, const Window& window, double place, double least_block) {
  const double sign = std::copysign(1.0, window.balance.value);
  const double wanted = sign * counts.balance(place, window.reach).value;
  int agreed = 0;
  double reach = 0.5 * window.reach;
  while (reach > blocks * least_block) {
    const auto [found, error] = counts.balance(place, reach);
    if (agreed == 0 && sign * found < tuning::half_window_score * error) return false;
    if (sign * found < 0.85 * wanted - 1.6 * error) return false;
    if (++agreed > 1 && error > 2.0 * wanted) break;
    reach *= 0.6;
  }
  return agreed > 0 && wanted > tuning::jump_score * window.balance.error;
}

std::optional<double> clearest_jump(const WeightedPoints& part, const Counts& counts,
                                    const Bounds& range, double resolution) {
  constexpr std::size_t most_tries = 16;

  std::vector<Window> tried;
  for (const Window& window : scan(part, counts, range, resolution)) {
    const auto same = [&](const Window& other) {
      return std::abs(other.centre - window.centre) < 0.25 * window.reach &&
             other.reach < 2.0 * window.reach;
    };
    if (std::ranges::any_of(tried, same)) continue;
    if (tried.size() == most_tries) break;
    tried.push_back(window);
    const double place =
        counts.located(window.centre, 1.5 * window.reach / blocks, window.balance.value);
    const double cell =
        std::max(counts.extent(counts.after(place)), counts.extent(counts.after(place) - 1));
    if (is_sharp(counts, window, place, std::max({resolution, 1.0 * cell, 1e-5 * window.reach})))
      return place;
  }
  return std::nullopt;
}

}  // namespace

// By binary segmentation.
std::vector<double> find_jumps(const WeightedPoints& rows, double resolution) {
  constexpr std::size_t most_jumps = 32;
  const Counts counts(rows);
  std::vector<double> jumps;
  std::vector<Bounds> ranges{{rows.lower[0], rows.upper[0]}};
  for (std::size_t k = 0; k < ranges.size() && jumps.size() < most_jumps; ++k) {
    const Bounds range = ranges[k];
    const std::optional<double> jump = clearest_jump(rows, counts, range, resolution);
    if (!jump) continue;
    jumps.push_back(*jump);
    ranges.insert(ranges.end(), {{range.lower, *jump}, {*jump, range.upper}});
  }
  std::ranges::sort(jumps);
  return jumps;
}

}  // namespace lepski::inline automatic
