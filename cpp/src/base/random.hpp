// The core's one source of random numbers. The standard library's distributions and its shuffle
// differ from one implementation to the next, and a fit must not.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

namespace lepski::inline base {

/// SplitMix64 (Steele, Lea and Flood 2014): a counter with an odd step, passed through a mixer.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// One of many independent streams of a seed, such as one for each block of a parallel loop.
  Random(std::uint64_t seed, std::uint64_t stream) : state_(hash(hash(seed) + stream)) {}

  /// 64 bits that look random and depend on `index` alone.
  static std::uint64_t hash(std::uint64_t index) { return Random(index).bits(); }

  /// Likewise a number in (0, 1).
  static double uniform_at(std::uint64_t index) { return Random(index * step).uniform(); }

  std::uint64_t bits() {
    std::uint64_t z = state_ += step;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// In (0, 1), never at either end.
  double uniform() {
    return (static_cast<double>(static_cast<std::int64_t>(bits() >> 12U)) + 0.5) * 0x1p-52;
  }

  /// One of 0, ..., count - 1, for count > 0. The bias is at most count / 2^64.
  std::size_t below(std::size_t count) { return bits() % count; }

  /// Standard normal, by Marsaglia's polar method, which gives two at a time.
  double normal() {
    if (spare_ != 0.0) return std::exchange(spare_, 0.0);
    for (;;) {
      const double x = 2.0 * uniform() - 1.0;
      const double y = 2.0 * uniform() - 1.0;
      const double square = x * x + y * y;
      if (square >= 1.0) continue;
      const double factor = std::sqrt(-2.0 * std::log(square) / square);
      spare_ = y * factor;
      return x * factor;
    }
  }

  /// Gamma of unit scale, for shape > 0 (Marsaglia and Tsang 2000).
  double gamma(double shape) {
    const double boost = shape < 1.0 ? std::pow(uniform(), 1.0 / shape) : 1.0;
    const double d = (shape < 1.0 ? shape + 1.0 : shape) - 1.0 / 3.0;
    for (;;) {
      const double z = normal();
      const double root = 1.0 + z / std::sqrt(9.0 * d);
      const double v = root * root * root;
      if (v > 0.0 && std::log(uniform()) < 0.5 * z * z + d * (1.0 - v + std::log(v)))
        return boost * d * v;
    }
  }

  /// How many of `trials` uniform variables fall below `chance`. Their median has a beta law, and
  /// settles half of them, so the cost is O(log trials) (Devroye 1986, section X.4.3).
  std::int64_t binomial(std::int64_t trials, double chance) {
    std::int64_t successes = 0;
    while (trials > 16) {
      const std::int64_t rank = (trials + 1) / 2;
      const double left = gamma(static_cast<double>(rank));
      const double median = left / (left + gamma(static_cast<double>(trials + 1 - rank)));
      if (median < chance) {
        successes += rank;
        trials -= rank;
        chance = (chance - median) / (1.0 - median);
      } else {
        trials = rank - 1;
        chance /= median;
      }
    }
    for (; trials > 0; --trials) successes += uniform() < chance ? 1 : 0;
    return successes;
  }

  /// Fisher and Yates's shuffle of a random-access range.
  template <typename Range>
  void shuffle(Range& items) {
    for (std::size_t i = 1; i < std::size(items); ++i) std::swap(items[i], items[below(i + 1)]);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;

  std::uint64_t state_;
  double spare_ = 0.0;
};

}  // namespace lepski::inline base
