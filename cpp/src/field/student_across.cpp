#include "field/student_across.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/batched_algebra.hpp"
#include "base/simd.hpp"
#include "field/kernel_sum.hpp"
#include "field/student_sum.hpp"

namespace lepski::inline field {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The most that the skipped components may add, as a share of the sum.
constexpr double tolerance = 1e-5;

// Components are taken in bands of their upper bounds, so many nats deep, which saves a sort.
constexpr double band = 2.0;

// A component whose bound is within so many nats of the sum, and of the top bound, has its first
// side cut in pieces, at these multiples of its scale there. On a small forest that took the error
// across two sides from 3e-3 to 3e-4. Deeper or farther cuts gained nothing on three real tables.
constexpr double split_depth = 5.0;
constexpr std::array cuts{-3.0, -1.6, -0.7, 0.0, 0.7, 1.6, 3.0};

// Standardised values are held within this, so that their squares stay finite.
constexpr double farthest = 1e40;

LEPSKI_INLINE double within(double x, double lower, double upper) {
  const double raised = x > lower ? x : lower;
  return raised < upper ? raised : upper;
}

/// Givens rotations of the columns of square lower triangular factors, until the held rows are zero
/// in the crossed columns. Unlike a new factorisation, this does not square the condition number.
LEPSKI_CLONES void rotate(std::span<Lanes> factor, std::size_t size,
                          std::span<const std::size_t> held, std::span<const std::size_t> crossed) {
  for (const std::size_t j : held) {
    for (const std::size_t k : crossed) {
      if (k > j) break;
      Lanes cosine;
      Lanes sine;
      LEPSKI_EACH_LANE(i) {
        const double ratio = factor[j * size + k][i] / factor[j * size + j][i];
        cosine[i] = 1.0 / std::sqrt(1.0 + ratio * ratio);
        sine[i] = ratio * cosine[i];
      }
      for (std::size_t row = crossed.front(); row < size; ++row) {
        Lanes& kept = factor[row * size + j];
        Lanes& cleared = factor[row * size + k];
        LEPSKI_EACH_LANE(i) {
          const double before = kept[i];
          kept[i] = cosine[i] * before + sine[i] * cleared[i];
          cleared[i] = cosine[i] * cleared[i] - sine[i] * before;
        }
      }
    }
  }
}

}  // namespace

StudentAcross::StudentAcross(const StudentMixture& mixture, std::size_t dimension,
                             std::span<const std::size_t> crossed, std::size_t kept)
    : size_(mixture.weights.size()),
      held_(dimension - crossed.size() - kept),
      crossed_(crossed.size()),
      free_(crossed_ + kept),
      degrees_(mixture.degrees + static_cast<double>(held_)) {
  for (std::size_t k = 0; k < crossed_; ++k) {
    const double degrees = degrees_ + static_cast<double>(k);
    tails_.emplace_back(degrees);
    peaks_.push_back(std::exp(student_log_peak(degrees, 1)) * std::sqrt(degrees));
  }
  std::vector<std::size_t> order;
  for (std::size_t j = 0; j < dimension; ++j) {
    if (!std::ranges::binary_search(crossed, j)) order.push_back(j);
  }
  order.insert(order.end() - static_cast<std::ptrdiff_t>(kept), crossed.begin(), crossed.end());
  const double log_peak = student_log_peak(mixture.degrees, held_) +
                          0.5 * static_cast<double>(held_) * std::log(mixture.degrees);
  const double root = std::sqrt(mixture.degrees);
  std::vector<Lanes> triangle(packed(dimension, 0));
  std::vector<Lanes> factor(dimension * dimension);
  std::vector<Lanes> centre(dimension);
  rows_.reserve(blocks_for(size_) * (packed(held_, 0) + held_ * free_));
  for (std::size_t block = 0; block < blocks_for(size_); ++block) {
    load_triangles(mixture.factors, dimension, block, triangle.data());
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k < dimension; ++k) {
        Lanes& entry = factor[j * dimension + k] = k <= j ? triangle[packed(j, k)] : Lanes{};
        LEPSKI_EACH_LANE(i) entry[i] *= root;
      }
    }
    rotate(factor, dimension, std::span(order).first(held_), crossed);
    const auto entry = [&](std::size_t j, std::size_t k) -> const Lanes& {
      return factor[order[j] * dimension + order[k]];
    };
    load_block(mixture.centres, block, centre);
    Lanes& logs = log_peaks_.emplace_back();
    load_block(mixture.weights, block, {&logs, 1});
    for (double& value : logs) value = log_peak + std::log(value);
    for (std::size_t j = 0; j < dimension; ++j) {
      centres_.push_back(centre[order[j]]);
      for (std::size_t k = 0; k < std::min(j + 1, held_); ++k) rows_.push_back(entry(j, k));
      if (j < held_) {
        Lanes& diagonal = rows_.back();
        LEPSKI_EACH_LANE(i) logs[i] += simd_log(diagonal[i] = 1.0 / diagonal[i]);
        continue;
      }
      for (std::size_t k = held_; k <= j; ++k) {
        Lanes sum{};
        for (std::size_t m = held_; m < dimension; ++m)
          LEPSKI_EACH_LANE(i) sum[i] += entry(j, m)[i] * entry(k, m)[i];
        scales_.push_back(sum);
      }
      Lanes& unit = units_.emplace_back();
      LEPSKI_EACH_LANE(i) unit[i] = 1.0 / std::sqrt(scales_.back()[i]);
    }
  }
}

/// Each component given the held axes: its density there, its centre on the free axes, and the
/// inverse of the factor by which it widens.
struct StudentAcross::Given {
  std::vector<Lanes> logs, centres, shrinkages;
  /// The density times P(V > v) <= (1 + v^2)^(-nu / 2), for the farthest side.
  std::vector<Lanes> log_bounds;

  Given(const StudentAcross& law, std::span<const double> held, std::span<const Side> sides)
      : logs(law.log_peaks_),
        centres(logs.size() * law.free_),
        shrinkages(logs.size()),
        log_bounds(logs.size()) {
    fill(law, held, sides);
    for (std::size_t c = law.size_; c % lane_count != 0; ++c)
      log_bounds.back()[c % lane_count] = -infinity;
  }

  LEPSKI_CLONES void fill(const StudentAcross& law, std::span<const double> held,
                          std::span<const Side> sides) {
    std::vector<Lanes> offsets(held.size());
    const Lanes* row = law.rows_.data();
    const Lanes* centre = law.centres_.data();
    const double power = 0.5 * law.degrees_;
    for (std::size_t block = 0; block < logs.size(); ++block) {
      Lanes square;
      square.fill(1.0);
      Lanes gap{};
      for (std::size_t j = 0; j < held.size() + law.free_; ++j) {
        Lanes mean = *centre++;
        for (std::size_t k = 0; k < std::min(j, held.size()); ++k, ++row)
          LEPSKI_EACH_LANE(i) mean[i] += (*row)[i] * offsets[k][i];
        if (j < held.size()) {
          const double x = held[j];
          LEPSKI_EACH_LANE(i) {
            const double offset = within((x - mean[i]) * (*row)[i], -farthest, farthest);
            offsets[j][i] = offset;
            square[i] += offset * offset;
          }
          ++row;
          continue;
        }
        const std::size_t place = block * law.free_ + j - held.size();
        centres[place] = mean;
        if (j >= held.size() + sides.size()) continue;
        const Bounds span = sides[j - held.size()].span;
        const Lanes& unit = law.units_[place];
        LEPSKI_EACH_LANE(i) {
          const double away = std::abs(within(mean[i], span.lower, span.upper) - mean[i]);
          gap[i] = within(away * unit[i], gap[i], farthest);
        }
      }
      LEPSKI_EACH_LANE(i) {
        log_bounds[block][i] = logs[block][i] - power * simd_log(square[i] + gap[i] * gap[i]);
        logs[block][i] -= power * simd_log(square[i]);
        shrinkages[block][i] = 1.0 / std::sqrt(square[i]);
      }
    }
  }
};

/// Components that wait for their integrals, one to a lane. Each has its own order of the sides,
/// which are measured from its centre and shrunk as much as it has widened. A kept axis has its
/// origin for a side, which tracks how its centre moves.
struct StudentAcross::Batch {
  const StudentAcross* law;
  StudentMixture* slice;
  double log_total;
  std::size_t filled = 0;
  Lanes logs{}, shrinkages{};
  std::vector<Lanes> lower, upper, edges, scale;
  std::vector<std::pair<double, std::size_t>> order;

  Batch(const StudentAcross& across, double log_start, StudentMixture* wanted)
      : law(&across),
        slice(wanted),
        log_total(log_start),
        lower(across.free_),
        upper(lower),
        edges(lower),
        scale(packed(lower.size(), 0)),
        order(lower.size()) {
    for (std::size_t k = 0; k < order.size(); ++k) order[k].second = k;
  }

  void add(const Given& given, std::span<const Side> sides, std::size_t block, std::size_t lane,
           bool split) {
    const Lanes* centres = &given.centres[block * order.size()];
    for (std::size_t k = 0; k < sides.size(); ++k) {
      const double depth =
          std::min(centres[k][lane] - sides[k].span.lower, sides[k].span.upper - centres[k][lane]);
      order[k] = {depth * law->units_[block * order.size() + k][lane], k};
    }
    std::ranges::sort(std::span(order).first(sides.size()));
    const std::size_t first = order[0].second;
    Side rest = sides[first];
    if (split) {
      const double unit =
          law->units_[block * order.size() + first][lane] * given.shrinkages[block][lane];
      const double nearest = within(centres[first][lane], rest.span.lower, rest.span.upper);
      const double square = 1.0 + std::pow((nearest - centres[first][lane]) * unit, 2);
      // The deviation at the centre, and the length over which the density decays in a tail.
      const double nu = law->degrees_;
      const double step = square / (unit * std::sqrt(nu * (square + nu * (square - 1.0))));
      for (const double multiple : cuts) {
        const double cut = nearest + multiple * step;
        if (!(cut > rest.span.lower && cut < rest.span.upper)) continue;
        load(given, sides, {{std::exchange(rest.span.lower, cut), cut}}, block, lane);
      }
    }
    load(given, sides, rest, block, lane);
  }

  /// Fills a lane, with `piece` in the place of the first side.
  void load(const Given& given, std::span<const Side> sides, const Side& piece, std::size_t block,
            std::size_t lane) {
    const Lanes* centres = &given.centres[block * order.size()];
    const double shrinkage = shrinkages[filled] = given.shrinkages[block][lane];
    const Lanes* scales = &law->scales_[block * scale.size()];
    logs[filled] = given.logs[block][lane];
    for (std::size_t j = 0; j < order.size(); ++j) {
      const std::size_t axis = order[j].second;
      Side side{{0.0, 0.0}};
      if (j < sides.size()) side = j == 0 ? piece : sides[axis];
      lower[j][filled] = (side.span.lower - centres[axis][lane]) * shrinkage;
      upper[j][filled] = (side.span.upper - centres[axis][lane]) * shrinkage;
      edges[j][filled] = side.edge * shrinkage;
      for (std::size_t k = 0; k <= j; ++k) {
        const auto [least, most] = std::minmax(axis, order[k].second);
        scale[packed(j, k)][filled] = scales[packed(most, least)][lane];
      }
    }
    if (++filled == lane_count) flush();
  }

  void flush() {
    if (filled == 0) return;
    for (std::size_t j = 0; j < law->crossed_; ++j) cross(j);
    for (std::size_t i = 0; i < filled && slice != nullptr; ++i) keep(i);
    const auto found = std::span(logs).first(std::exchange(filled, 0U));
    const double top = std::ranges::max(found);
    double sum = 0.0;
    for (const double value : found) sum += std::exp(value - top);
    log_total = log_sum(log_total, top + std::log(sum));
  }

  /// Gives the slice a component, with its scale matrix in the place of the factor.
  void keep(std::size_t lane) {
    slice->weights.push_back(logs[lane]);
    const double unit = 1.0 / (shrinkages[lane] * shrinkages[lane] * slice->degrees);
    for (std::size_t j = law->crossed_; j < law->free_; ++j) {
      slice->centres.push_back(-lower[j][lane] / shrinkages[lane]);
      for (std::size_t k = law->crossed_; k < law->free_; ++k)
        slice->factors.push_back(unit * scale[packed(std::max(j, k), std::min(j, k))][lane]);
    }
  }

  /// With f the density of V and g = (1 + v^2) f, the integral of v f is -g / (nu - 1), and that of
  /// v^2 f is (F - v g) / (nu - 2). Given V, the other axes have one more degree of freedom, and
  /// their Schur complement grows by 1 + V^2.
  LEPSKI_CLONES void cross(std::size_t j) {
    const double nu = law->degrees_ + static_cast<double>(j);
    const double peak = law->peaks_[j];
    Lanes unit;
    Lanes from;
    Lanes to;
    LEPSKI_EACH_LANE(i) {
      unit[i] = 1.0 / std::sqrt(within(scale[packed(j, j)][i], 1e-300, 1e300));
      from[i] = within(lower[j][i] * unit[i], -farthest, farthest);
      to[i] = within(upper[j][i] * unit[i], -farthest, farthest);
    }
    const Lanes inside = TurnedIntervals(law->tails_[j], from, to).mass;
    Lanes mean;
    Lanes widening;
    Lanes regained;
    LEPSKI_EACH_LANE(i) {
      const double a = from[i];
      const double b = to[i];
      const double at_a = peak * simd_exp(0.5 * (1.0 - nu) * simd_log(1.0 + a * a));
      const double at_b = peak * simd_exp(0.5 * (1.0 - nu) * simd_log(1.0 + b * b));
      const double edge = edges[j][i] * unit[i] * at_b / (1.0 + b * b);
      const double mass = within(inside[i] + edge, 1e-300, 1e300);
      const double first = (at_a - at_b) / (nu - 1.0) + edge * b;
      const double second = (inside[i] + a * at_a - b * at_b) / (nu - 2.0) + edge * b * b;
      logs[i] += simd_log(mass);
      // Both cancel on a narrow side, where these limits are tight.
      const double m = within(first / mass, a, b);
      const double variance = within(second / mass - m * m, 0.0, (b - m) * (m - a));
      mean[i] = m;
      widening[i] = within(1.0 + m * m + variance, 1.0, farthest);
      regained[i] = (nu - 1.0) * variance - widening[i];
    }
    for (std::size_t k = j + 1; k < lower.size(); ++k) {
      Lanes& slope = scale[packed(k, j)];
      LEPSKI_EACH_LANE(i) {
        slope[i] *= unit[i];
        lower[k][i] -= slope[i] * mean[i];
        upper[k][i] -= slope[i] * mean[i];
      }
      for (std::size_t m = j + 1; m <= k; ++m) {
        Lanes& entry = scale[packed(k, m)];
        const Lanes& other = scale[packed(m, j)];
        LEPSKI_EACH_LANE(i) entry[i] = widening[i] * entry[i] + regained[i] * slope[i] * other[i];
      }
    }
  }
};

double StudentAcross::log_added(double log_start, std::span<const double> held,
                                std::span<const Side> sides, StudentMixture* slice) const {
  if (slice != nullptr) slice->degrees = degrees_ + static_cast<double>(crossed_);
  const Given given(*this, held, sides);
  double top = -infinity;
  for (const Lanes& bounds : given.log_bounds) top = std::max(top, std::ranges::max(bounds));
  if (top == -infinity) return log_start;
  // Each band lists its components. The last takes all that lie deeper.
  constexpr std::size_t bands = 64;
  std::array<std::size_t, bands> heads;
  heads.fill(size_);
  std::array<double, bands> counts{};
  std::vector<std::size_t> next(size_);
  for (std::size_t c = 0; c < size_; ++c) {
    const double depth = (top - given.log_bounds[c / lane_count][c % lane_count]) / band;
    const auto own = static_cast<std::size_t>(within(depth, 0.0, bands - 1.0));
    next[c] = std::exchange(heads[own], c);
    counts[own] += 1.0;
  }
  // Now the most that a band and those below it add, over its upper limit.
  for (std::size_t b = bands - 1; b-- > 0;) counts[b] += std::exp(-band) * counts[b + 1];
  Batch batch(*this, log_start, slice);
  for (std::size_t b = 0; b < bands; ++b) {
    const double limit = top - band * static_cast<double>(b);
    if (limit + std::log(counts[b] / tolerance) < batch.log_total) break;
    const bool split = crossed_ > 1 && limit + split_depth > std::max(top, batch.log_total);
    for (std::size_t c = heads[b]; c < size_; c = next[c])
      batch.add(given, sides, c / lane_count, c % lane_count, split);
  }
  batch.flush();
  if (slice != nullptr && !slice->weights.empty())
    factorise_each(slice->factors, free_ - crossed_, {});
  return batch.log_total;
}

}  // namespace lepski::inline field
