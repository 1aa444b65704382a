#include "field/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/threads.hpp"

namespace lepski::inline field {
namespace {

// Further out than this, an absolute tolerance is too coarse, and the law is inverted directly.
constexpr double tail = 1e-5;
constexpr double tolerance = 1e-11;
constexpr int even_knots = 64;
constexpr int max_depth = 60;
constexpr std::size_t max_quartics = 1 << 16;

}  // namespace

Quantiles::Quantiles(const Cumulative& law) : law_(&law), knots_(law.knots()) {
  const double first = law.invert(tail / 2);
  const double last = law.invert(1.0 - tail / 2);
  std::erase_if(knots_, [&](double x) { return x < first || x > last; });
  for (int k = 0; k <= even_knots; ++k)
    knots_.push_back(std::lerp(first, last, static_cast<double>(k) / even_knots));
  std::ranges::sort(knots_);
  std::vector<double> heights;
  double height = 0.0;
  for (const double knot : knots_) {
    check_interrupt();
    heights.push_back(height = std::min(std::max(height, law.cdf(knot)), 1.0));
  }
  heights_ = GuideTable(std::move(heights));
  stretches_ = decltype(stretches_)(knots_.size());
}

double Quantiles::Quartic::rise(double t) const {
  return t * (terms[0] + t * (terms[1] + t * (terms[2] + t * terms[3])));
}

double Quantiles::Quartic::solve(double probability) const {
  const double target = probability - base;
  double low = 0.0;
  double high = 1.0;
  double t = target / (top - base);
  for (int step = 0; step < 50; ++step) {
    const double miss = rise(t) - target;
    (miss < 0.0 ? low : high) = t;
    const double next =
        t - miss / (terms[0] + t * (2 * terms[1] + t * (3 * terms[2] + t * 4 * terms[3])));
    if (!(next >= low && next <= high)) {
      t = 0.5 * (low + high);
    } else if (std::abs(std::exchange(t, next) - next) < 1e-6) {
      break;
    }
  }
  return start + width * t;
}

void Quantiles::tabulate(double start, double end, std::array<double, 3> known, int depth,
                         std::vector<Quartic>& table) const {
  const double width = end - start;
  // In a stretch of a few ulps, a place inside may round onto an atom at its end.
  const double base = known[0], top = known[2], middle = std::min(known[1], top);
  const double quarter = std::min(law_->cdf(start + 0.25 * width), top);
  const double three_quarters = std::min(law_->cdf(start + 0.75 * width), top);
  const double a = quarter - base;
  const double b = middle - base;
  const double c = three_quarters - base;
  const double d = top - base;
  const Quartic quartic{
      start,
      width,
      base,
      top,
      {16 * a - 12 * b + 16 * c / 3 - d, -208 * a / 3 + 76 * b - 112 * c / 3 + 22 * d / 3,
       96 * a - 128 * b + 224 * c / 3 - 16 * d, -128 * a / 3 + 64 * b - 128 * c / 3 + 32 * d / 3}};
  // Far from the origin, positions themselves are rounded.
  const double rounding = 4e-15 * d * std::max(std::abs(start), std::abs(end)) / width;
  const double error = std::abs(base + quartic.rise(0.1) - law_->cdf(start + 0.1 * width));
  const bool fits = !(error > tolerance + rounding);
  if (fits || depth == max_depth || table.size() > max_quartics) {
    table.emplace_back(quartic).fits = fits;
    return;
  }
  check_interrupt();
  tabulate(start, start + 0.5 * width, {base, quarter, middle}, depth + 1, table);
  tabulate(start + 0.5 * width, end, {middle, three_quarters, top}, depth + 1, table);
}

double Quantiles::operator()(double probability) const {
  if (probability < tail || probability > 1.0 - tail) return law_->invert(probability);
  const std::size_t knot = heights_.find(probability);
  const double end = knots_[knot];
  if (knot == 0) return end;
  const std::vector<Quartic>& table = stretches_[knot].get([&] {
    const double start = knots_[knot - 1];
    std::vector<Quartic> made;
    tabulate(start, end,
             {heights_[knot - 1], law_->cdf(std::midpoint(start, end)), law_->below(end)}, 0, made);
    return made;
  });
  const auto found = std::ranges::lower_bound(table, probability, {}, &Quartic::top);
  // Past the last quartic, the probability falls within the jump of an atom.
  if (found == table.end()) return end;
  return found->fits ? std::min(found->solve(probability), end) : law_->invert(probability);
}

}  // namespace lepski::inline field
