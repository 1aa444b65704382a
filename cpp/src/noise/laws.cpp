// Builds noises from named laws and from one another.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/messages.hpp"
#include "lepski/noise.hpp"

namespace lepski {
namespace {

/// Correlations this far past what a covariance allows are put down to rounding, in float32 too.
constexpr double covariance_tolerance = 1e-5;

NoiseTerm on_axis(Law law, std::size_t axis, std::size_t dimension, double scale) {
  NoiseTerm term{law, std::vector<double>(dimension)};
  term.loadings[axis] = scale;
  return term;
}

Noise on_each_axis(Law law, const std::vector<double>& scales, const char* name) {
  Noise noise{1.0, std::vector<double>(scales.size()), {}};
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    if (!std::isfinite(scales[axis]) || scales[axis] < 0.0) {
      refuse("the noise's ", name, " must be finite and not negative; got ", scales[axis]);
    }
    if (scales[axis] > 0.0) noise.terms.push_back(on_axis(law, axis, scales.size(), scales[axis]));
  }
  return noise;
}

bool all_zero(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0.0; });
}

/// The axis with the largest share of its variance left; the size where none has any.
std::size_t next_pivot(const Matrix& rest, const Matrix& covariance) {
  std::size_t pivot = rest.size;
  double largest = 1e-14;
  for (std::size_t j = 0; j < rest.size; ++j) {
    if (rest(j, j) <= largest * covariance(j, j)) continue;
    largest = rest(j, j) / covariance(j, j);
    pivot = j;
  }
  return pivot;
}

}  // namespace

Noise Noise::normal(const std::vector<double>& sd) { return on_each_axis(Law::normal, sd, "sd"); }

Noise Noise::laplace(const std::vector<double>& scale) {
  return on_each_axis(Law::laplace, scale, "scale");
}

Noise Noise::cauchy(const std::vector<double>& scale) {
  return on_each_axis(Law::cauchy, scale, "scale");
}

Noise Noise::uniform(const std::vector<double>& half_width) {
  return on_each_axis(Law::uniform, half_width, "half-width");
}

Noise Noise::gamma(const std::vector<double>& shape, const std::vector<double>& scale) {
  if (shape.size() != scale.size()) refuse("gamma noise needs one shape for each scale");
  Noise noise{1.0, std::vector<double>(scale.size()), {}};
  for (std::size_t axis = 0; axis < scale.size(); ++axis) {
    if (!(shape[axis] > 0.0) || !std::isfinite(shape[axis] * scale[axis])) {
      refuse("gamma noise needs a positive shape and a finite scale; got shape ", shape[axis],
             " and scale ", scale[axis]);
    }
    if (scale[axis] == 0.0) continue;
    noise.offset[axis] = shape[axis] * scale[axis];
    noise.terms.push_back(on_axis(Law::gamma, axis, scale.size(), scale[axis]));
    noise.terms.back().shape = shape[axis];
  }
  return noise;
}

// Cholesky's method with pivots, which takes singular matrices and does not depend on units.
Noise Noise::correlated_normal(const Matrix& covariance) {
  const std::size_t size = covariance.size;
  Matrix rest = covariance;
  NoiseTerm term;
  for (std::size_t rank = 0; rank < size; ++rank) {
    const std::size_t pivot = next_pivot(rest, covariance);
    if (pivot == size) break;
    const double root = std::sqrt(rest(pivot, pivot));
    for (std::size_t j = 0; j < size; ++j) term.loadings.push_back(rest(pivot, j) / root);
    const double* loading = &term.loadings[rank * size];
    for (std::size_t i = 0; i < size * size; ++i) {
      rest.values[i] -= loading[i / size] * loading[i % size];
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const double scale = std::sqrt(covariance(i, i)) * std::sqrt(covariance(j, j));
      if (std::abs(rest(i, j)) <= covariance_tolerance * scale) continue;
      refuse("the noise's cov must be finite, symmetric and positive semi-definite, but entry (", i,
             ", ", j, ") = ", covariance(i, j), " does not fit the others");
    }
  }
  Noise noise{1.0, std::vector<double>(size), {}};
  if (!term.loadings.empty()) noise.terms.push_back(std::move(term));
  return noise;
}

Noise Noise::stacked(std::span<const Noise> laws) {
  std::size_t dimension = 0;
  for (const Noise& law : laws) dimension += std::max<std::size_t>(law.offset.size(), 1);
  Noise noise{1.0, std::vector<double>(dimension), {}};
  std::size_t first = 0;
  for (const Noise& law : laws) {
    const std::size_t axes = law.offset.size();
    std::vector<double> embedding(dimension * axes);
    for (std::size_t j = 0; j < axes; ++j) embedding[(first + j) * axes + j] = 1.0;
    noise = std::move(noise) + law.mapped(embedding);
    first += std::max<std::size_t>(axes, 1);
  }
  return noise;
}

bool Noise::none() const { return alpha == 0.0 || (terms.empty() && all_zero(offset)); }

Noise Noise::shifted(std::span<const double> shift) const {
  Noise noise = *this;
  noise.offset.resize(shift.size());
  for (std::size_t j = 0; j < shift.size(); ++j) noise.offset[j] += shift[j];
  return noise;
}

Noise Noise::mapped(std::span<const double> matrix) const {
  const std::size_t columns = offset.size();
  if (columns == 0) return *this;
  const auto images = [&](std::span<const double> vectors) {
    std::vector<double> result;
    for (std::size_t start = 0; start < vectors.size(); start += columns) {
      for (std::size_t row = 0; row + columns <= matrix.size(); row += columns) {
        double sum = 0.0;
        for (std::size_t j = 0; j < columns; ++j) sum += matrix[row + j] * vectors[start + j];
        result.push_back(sum);
      }
    }
    return result;
  };
  Noise noise{alpha, images(offset), {}};
  for (NoiseTerm term : terms) {
    term.loadings = images(term.loadings);
    if (!all_zero(term.loadings)) noise.terms.push_back(std::move(term));
  }
  return noise;
}

Noise Noise::marginal(std::size_t axis) const {
  std::vector<double> row(offset.size());
  if (axis < row.size()) row[axis] = 1.0;
  return mapped(row);
}

Noise operator+(Noise first, const Noise& second) {
  if (!first.offset.empty() && !second.offset.empty() &&
      first.offset.size() != second.offset.size()) {
    refuse("cannot add a noise on ", first.offset.size(), " axes to one on ", second.offset.size());
  }
  if (second.none()) return first;
  if (first.none()) return second;
  if (first.alpha != second.alpha) {
    refuse("noises that are added must share one alpha; got ", first.alpha, " and ", second.alpha);
  }
  first.by_level.reset();
  first.terms.insert(first.terms.end(), second.terms.begin(), second.terms.end());
  return first.shifted(second.offset);
}

}  // namespace lepski
