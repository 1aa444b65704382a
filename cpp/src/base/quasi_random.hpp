// Points that fill the unit cube more evenly than random ones.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace lepski::inline base {

/// Roberts's sequence, whose strides are the powers of the root of x^(d + 1) = x + 1.
class QuasiRandom {
 public:
  explicit QuasiRandom(std::size_t dimension) : point_(dimension, 0.5) {
    double root = 1.5;
    for (int step = 0; step < 40; ++step)
      root = std::pow(1.0 + root, 1.0 / static_cast<double>(dimension + 1));
    for (std::size_t j = 0; j < dimension; ++j)
      strides_.push_back(std::pow(root, -static_cast<double>(j + 1)));
  }

  [[nodiscard]] const std::vector<double>& strides() const { return strides_; }

  const std::vector<double>& next() {
    for (std::size_t j = 0; j < point_.size(); ++j)
      point_[j] += strides_[j] - std::floor(point_[j] + strides_[j]);
    return point_;
  }

 private:
  std::vector<double> point_, strides_;
};

}  // namespace lepski::inline base
