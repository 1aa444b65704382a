#include "inference/curve/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/lagrange.hpp"

namespace lepski::inline inference {
namespace {

/// By the number of covariates: the most half turns of a cosine, and the nodes on each axis.
constexpr std::array<std::size_t, max_covariates> top_frequencies{48, 15};
constexpr std::array<std::size_t, max_covariates> sides{128, 36};

/// The ends of an axis lie this share of its length past the rows.
constexpr double margin = 0.08;

}  // namespace

CurveAxis axis_for(std::span<const double> quantiles) {
  // About two standard deviations: a normal covariate is barely warped, and a long tail is tamed.
  const double range = quantiles[4] - quantiles[0];
  const double bulk = 0.8 * (quantiles[3] - quantiles[1]);
  const double scale = bulk > 0.0 ? bulk : range;
  const double lower = std::asinh((quantiles[0] - quantiles[2]) / scale);
  const double upper = std::asinh((quantiles[4] - quantiles[2]) / scale);
  return {quantiles[2], scale, lower - margin * (upper - lower), upper + margin * (upper - lower)};
}

CurveBasis::CurveBasis(std::vector<CurveAxis> axes)
    : axes_(std::move(axes)), side_(sides[axes_.size() - 1]) {
  for (const CurveAxis& axis : axes_)
    ends_.push_back({std::sinh(axis.lower), std::sinh(axis.upper)});
  const std::size_t top = top_frequencies[axes_.size() - 1];
  const auto square = [](const Frequency& k) { return k[0] * k[0] + k[1] * k[1]; };
  for (std::size_t first = 0; first <= top; ++first) {
    for (std::size_t second = 0; second <= (axes_.size() == 1 ? 0 : top); ++second) {
      if (first + second > 0 && square({first, second}) <= top * top)
        frequencies_.push_back({first, second});
    }
  }
  std::ranges::stable_sort(frequencies_, {}, square);
}

double CurveBasis::place(double x, std::size_t axis) const {
  const auto [centre, scale, lower, upper] = axes_[axis];
  return std::clamp((std::asinh((x - centre) / scale) - lower) / (upper - lower), 0.0, 1.0);
}

std::array<double, max_polynomials> CurveBasis::polynomials_at(
    std::span<const double> point) const {
  std::array<double, max_polynomials> values{1.0};
  std::array<double, max_covariates> held{};
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    const double t = values[1 + j] = (point[j] - axes_[j].centre) / axes_[j].scale;
    held[j] = std::clamp(t, ends_[j].lower, ends_[j].upper);
    values[plane_terms() + j] = held[j] * (2.0 * t - held[j]);  // t^2, continued by its tangents.
  }
  values.back() = held[0] * held[1];
  return values;
}

void CurveBasis::evaluate(std::span<const double> point, std::span<double> values) const {
  std::array<std::array<double, top_frequencies[0] + 1>, max_covariates> cosines{{{1.0}, {1.0}}};
  std::copy_n(polynomials_at(point).begin(), polynomials(), values.begin());
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    cosines[j][1] = std::cos(std::numbers::pi * place(point[j], j));
    for (std::size_t k = 2; k <= top_frequencies[axes_.size() - 1]; ++k)
      cosines[j][k] = 2.0 * cosines[j][1] * cosines[j][k - 1] - cosines[j][k - 2];
  }
  for (std::size_t k = 0; k < frequencies_.size(); ++k)
    values[polynomials() + k] = cosines[0][frequencies_[k][0]] * cosines[1][frequencies_[k][1]];
}

std::vector<double> CurveBasis::on_nodes() const {
  std::vector<double> values(nodes() * size());
  std::vector<double> point(axes_.size());
  for (std::size_t node = 0; node < nodes(); ++node) {
    for (std::size_t j = 0, rest = node; j < axes_.size(); ++j, rest /= side_) {
      const auto [centre, scale, lower, upper] = axes_[j];
      const double share = static_cast<double>(rest % side_) / static_cast<double>(side_ - 1);
      point[j] = centre + scale * std::sinh(std::lerp(lower, upper, share));
    }
    evaluate(point, std::span(values).subspan(node * size(), size()));
  }
  return values;
}

void CurveBasis::deposit(std::span<const double> point, double weight,
                         std::span<double> masses) const {
  std::array<std::array<double, 4>, max_covariates> taps{{{}, {1.0}}};
  std::array<std::size_t, max_covariates> first{};
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    const double index = place(point[j], j) * static_cast<double>(side_ - 1);
    first[j] = std::clamp<std::size_t>(static_cast<std::size_t>(index), 1, side_ - 3) - 1;
    taps[j] = cubic_weights(index - static_cast<double>(first[j] + 1));
  }
  for (std::size_t b = 0; b < (axes_.size() == 1 ? 1U : 4U); ++b) {
    for (std::size_t a = 0; a < 4; ++a)
      masses[(first[1] + b) * side_ + first[0] + a] += weight * taps[0][a] * taps[1][b];
  }
}

}  // namespace lepski::inline inference
