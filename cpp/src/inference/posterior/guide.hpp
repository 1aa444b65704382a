// A normal mixture near a fitted law. Its posterior under normal noise has a closed form (Bovy,
// Hogg and Roweis 2011), which makes a proposal for the true one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "inference/posterior/row_likelihood.hpp"
#include "law/law.hpp"
#include "lepski/matrix.hpp"

namespace lepski::inline inference {

/// A normal mixture on one row's free axes.
class GuidedProposal {
 public:
  struct Component {
    double share = 0.0;
    double log_peak = 0.0;  ///< The logarithm of its share times its greatest density.
    std::vector<double> mean;
    Matrix root;  ///< The Cholesky factor of its precision.
  };

  std::vector<Component> components;

  /// Turns standard normal values into a point of the component at `place`, which is in (0, 1).
  void draw(double place, std::span<double> values) const;

  [[nodiscard]] double log_value(std::span<const double> point) const;
};

class Guide {
 public:
  /// Fits the mixture to draws of the law's terms.
  explicit Guide(const FittedLaw& law);

  [[nodiscard]] GuidedProposal proposal(const RowLikelihood& row) const;

 private:
  struct Component {
    double log_peak = 0.0;
    std::vector<double> mean;
    Matrix precision;
  };

  std::vector<Component> components_;
};

}  // namespace lepski::inline inference
