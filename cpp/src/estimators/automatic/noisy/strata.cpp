#include "estimators/automatic/noisy/strata.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline automatic {
namespace {

/// What the comparisons need of a group.
struct Outline {
  Moments rows;
  std::vector<double> widths;  ///< Of its noise.
  double size = 0.0;
};

std::vector<Outline> outlines_of(const Sample& sample) {
  std::vector<Outline> outlines;
  outlines.reserve(sample.groups.size());
  for (const auto& [data, noise] : sample.groups)
    outlines.push_back({moments(data), noise.width(data.dimension), effective_size(data)});
  return outlines;
}

/// The factor, at most 1, that brings a swamped column's noise down to the swamping ratio.
double taming_factor(const Outline& own, std::span<const Outline> all, std::size_t axis) {
  const double width = own.widths[axis];
  double rows = 0.0, shift = 0.0, square = 0.0;
  for (const Outline& other : all) {
    if (!(tuning::swamping_ratio * other.widths[axis] < width)) continue;
    const double apart = other.rows.mean[axis] - own.rows.mean[axis];
    rows += other.size;
    shift += other.size * apart;
    square += other.size * (other.rows.covariance(axis, axis) + apart * apart);
  }
  if (rows < tuning::least_stratum_rows) return 1.0;
  shift /= rows;
  const double variance = square / rows - shift * shift;
  const double allowed = 9.0 * width * width;
  const bool explained =
      own.rows.covariance(axis, axis) < allowed && shift * shift < allowed / own.size + variance;
  if (!explained || !(variance > 1e-12 * shift * shift)) return 1.0;
  return std::min(1.0, tuning::swamping_ratio * std::sqrt(variance) / width);
}

/// The mean of one column, with each row weighted by about its precision.
double precise_mean(std::span<const Outline> all, std::size_t axis, double spread) {
  double sum = 0.0, total = 0.0;
  for (const Outline& group : all) {
    const double weight = group.size / (1.0 + std::pow(group.widths[axis] / spread, 2));
    sum += weight * group.rows.mean[axis];
    total += weight;
  }
  return sum / total;
}

Noise scaled(const Noise& noise, std::span<const double> factors) {
  Matrix map(factors.size());
  for (std::size_t j = 0; j < factors.size(); ++j) map(j, j) = factors[j];
  return noise.mapped(map.values);
}

/// The squared distances between the groups' log error bars. Noise far finer than a group's own
/// spread is all alike.
Matrix distances_of(const Sample& sample) {
  std::vector<Outline> groups = outlines_of(sample);
  // The variance of all rows would be that of the wildest.
  const Matrix usual = std::ranges::max(groups, {}, &Outline::size).rows.covariance;
  for (Outline& group : groups) {
    for (std::size_t j = 0; j < group.widths.size(); ++j) {
      const bool exact = std::ranges::all_of(sample.groups, [&](const Group& other) {
        return other.noise.width(group.widths.size())[j] == 0.0;
      });
      const double floor = 0.0025 * group.rows.covariance(j, j) + 1e-10 * usual(j, j);
      group.widths[j] = exact ? 0.0 : 0.5 * std::log(std::pow(group.widths[j], 2) + floor + 1e-300);
    }
  }
  Matrix distances(groups.size());
  for (std::size_t a = 0; a < groups.size(); ++a) {
    for (std::size_t b = 0; b < groups.size(); ++b) {
      for (std::size_t j = 0; j < sample.dimension(); ++j)
        distances(a, b) += std::pow(groups[a].widths[j] - groups[b].widths[j], 2);
    }
  }
  return distances;
}

double nearest(const Matrix& distances, std::size_t group, std::span<const std::size_t> centres) {
  double least = std::numeric_limits<double>::infinity();
  for (const std::size_t centre : centres) least = std::min(least, distances(group, centre));
  return least;
}

/// Groups such that every other is within `radius` of one, farthest first (Gonzalez 1985).
std::vector<std::size_t> covering(const Matrix& distances, std::size_t first, double radius) {
  std::vector<std::size_t> centres{first};
  std::vector<std::size_t> groups(distances.size);
  std::iota(groups.begin(), groups.end(), 0);
  const auto gap = [&](std::size_t group) { return nearest(distances, group, centres); };
  for (;;) {
    const std::size_t farthest = std::ranges::max(groups, {}, gap);
    if (gap(farthest) <= radius * radius) return centres;
    centres.push_back(farthest);
  }
}

/// One law with the groups' mean covariance. It has the shape of the heaviest noisy group's.
Noise mean_noise(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  const double total = total_weight(sample);
  Matrix covariance(dimension);
  std::vector<double> factors(dimension);
  for (const auto& [data, noise] : sample.groups) {
    const double share = total_weight(data) / total;
    const Matrix own = noise.law_covariance(dimension);
    for (std::size_t k = 0; k < own.values.size(); ++k)
      covariance.values[k] += share * own.values[k];
    for (std::size_t j = 0; j < dimension; ++j)
      factors[j] += share * std::pow(noise.width(dimension)[j], 2);
  }
  const Noise& shape = std::ranges::max_element(sample.groups, {}, [](const Group& group) {
                         return group.noise.none() ? 0.0 : total_weight(group.data);
                       })->noise;
  if (shape.none()) return {};
  if (shape.is_normal() && shape.alpha == 1.0 && dimension > 1)
    return Noise::correlated_normal(covariance);
  const std::vector<double> widths = shape.width(dimension);
  for (std::size_t j = 0; j < dimension; ++j)
    factors[j] = widths[j] > 0.0 ? std::sqrt(factors[j]) / widths[j] : 1.0;
  Noise mean = scaled(shape, factors);
  mean.offset = shape.offset;
  return mean;
}

/// On each axis, the mean of the rows whose noise is finest there.
std::vector<double> finest_values(const Sample& sample) {
  const std::vector<Outline> groups = outlines_of(sample);
  std::vector<double> values(sample.dimension());
  for (std::size_t j = 0; j < values.size(); ++j) {
    const auto width = [&](const Outline& group) { return group.widths[j]; };
    values[j] = std::ranges::min_element(groups, {}, width)->rows.mean[j];
  }
  return values;
}

/// Bars that grow with the size of a signed value put a stratum's rows on both sides of the
/// `pivot`, where their false skewnesses would cancel. Rows that are clear of it are folded onto
/// one side.
Sample folded(Sample members, std::span<const double> pivots, std::span<const double> widths) {
  for (std::size_t j = 0; j < pivots.size(); ++j) {
    double distance = 0.0;
    for (const auto& [data, noise] : members.groups) {
      for (std::size_t i = 0; i < data.size(); ++i)
        distance += data.weights[i] * std::abs(data.point(i)[j] - pivots[j]);
    }
    if (distance < tuning::least_fold_distance * widths[j] * total_weight(members)) continue;
    for (auto& [data, noise] : members.groups) {
      for (std::size_t k = j; k < data.points.size(); k += pivots.size())
        data.points[k] = std::abs(data.points[k] - pivots[j]);
    }
  }
  return members;
}

double false_skewness(const Sample& members, const Noise& mean) {
  const std::size_t dimension = members.dimension();
  const Moments rows = moments(pooled(members));
  const Matrix added = mean.covariance(dimension);
  std::vector<double> products(dimension);
  for (const auto& [data, noise] : members.groups) {
    const Moments own = moments(data);
    for (std::size_t j = 0; j < dimension; ++j) {
      products[j] +=
          total_weight(data) * (own.mean[j] - rows.mean[j]) * noise.covariance(dimension)(j, j);
    }
  }
  double largest = 0.0;
  for (std::size_t j = 0; j < dimension; ++j) {
    const double variance =
        std::max(rows.covariance(j, j) - added(j, j), tuning::least_signal_share * added(j, j));
    const double skewness =
        3.0 * products[j] / total_weight(members) / variance / std::sqrt(variance);
    if (std::isfinite(skewness)) largest = std::max(largest, std::abs(skewness));
  }
  return largest;
}

/// Moves the rows towards their mean, until they lack the noise's covariance S. With V = L L^T
/// their own, the map is L (I - L^-1 S L^-T)^(1/2) L^-1. Each cell makes its part of that move.
void shrink(WeightedPoints& data, Matrix noise, std::span<const double> parts) {
  const std::size_t size = data.dimension;
  const Moments rows = moments(data);
  const std::optional<Matrix> lower = cholesky(rows.covariance);
  if (!lower) return;
  for (int side = 0; side < 2; ++side) {
    for (std::size_t j = 0; j < size; ++j) solve_lower(*lower, {&noise(j, 0), size});
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t k = 0; k < j; ++k) std::swap(noise(j, k), noise(k, j));
    }
  }
  const auto [shares, axes] = symmetric_eigensystem(noise);
  // The rows tell no more than before: about a variance, their reliability squared of clean rows.
  const double reliability =
      1.0 - std::reduce(shares.begin(), shares.end()) / static_cast<double>(size);
  for (double& square : data.squared_weights) square /= std::pow(std::max(reliability, 0.3), 2);
  std::vector<double> white(size), move(size);
  for (std::size_t i = 0; i < data.size(); ++i) {
    double* point = &data.points[i * size];
    for (std::size_t j = 0; j < size; ++j) white[j] = point[j] - rows.mean[j];
    solve_lower(*lower, white);
    std::ranges::fill(move, 0.0);
    for (std::size_t r = 0; r < size; ++r) {
      const double* axis = &axes.values[r * size];
      const double kept = std::sqrt(std::max(1.0 - shares[r], tuning::least_signal_share));
      const double along = (kept - 1.0) * std::inner_product(white.begin(), white.end(), axis, 0.0);
      for (std::size_t j = 0; j < size; ++j) move[j] += along * axis[j];
    }
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t k = 0; k <= j; ++k)
        point[j] += parts[i * size + j] * (*lower)(j, k) * move[k];
    }
  }
}

/// Each group's share in the stratum about centre `k`, by normal tapers that add up to 1.
std::vector<double> shares_in(const Matrix& distances, std::span<const std::size_t> centres,
                              std::size_t k, double radius) {
  constexpr double faint = 5.0;
  std::vector<double> shares(distances.size);
  for (std::size_t g = 0; g < shares.size(); ++g) {
    const double least = nearest(distances, g, centres);
    const auto taper = [&](std::size_t centre) {
      const double exponent = 0.5 * (distances(g, centre) - least) / (radius * radius);
      return std::max(0.0, std::exp(-exponent) - std::exp(-faint));
    };
    double sum = 0.0;
    for (const std::size_t centre : centres) sum += taper(centre);
    shares[g] = taper(centres[k]) / sum;
  }
  return shares;
}

/// Each group as one point with its weight and range, which is all that has_shape looks at.
Sample in_outline(const Sample& sample) {
  Sample outline;
  for (const auto& [data, noise] : sample.groups) {
    WeightedPoints& point = outline.groups.emplace_back().data;
    point.dimension = data.dimension;
    point.points = point.lower = data.lower;
    point.upper = data.upper;
    point.weights = {total_weight(data)};
    point.squared_weights = {std::reduce(data.squared_weights.begin(), data.squared_weights.end())};
  }
  return outline;
}

Sample members_of(const Sample& sample, std::span<const double> shares) {
  Sample members;
  for (std::size_t g = 0; g < sample.groups.size(); ++g) {
    const double share = shares[g];
    if (share == 0.0) continue;
    WeightedPoints& data = members.groups.emplace_back(sample.groups[g]).data;
    data.columns.clear();
    // Each stratum counts its share of a row, so that together they count it once.
    for (double& weight : data.weights) weight *= share;
    for (double& square : data.squared_weights) square *= share;
  }
  return members;
}

Stratum stratum(const Sample& members, std::span<const double> pivots) {
  const Group merged{pooled(members), mean_noise(members)};
  const std::vector<double> mean = merged.noise.width(members.dimension());
  const double skewness = std::max(false_skewness(members, merged.noise),
                                   false_skewness(folded(members, pivots, mean), merged.noise));
  Stratum result{.rows = {{merged}}, .false_skewness = skewness};
  for (const auto& [data, noise] : members.groups) {
    const Matrix spread = moments(data).covariance;
    std::vector<double> parts = noise.width(data.dimension);
    bool overstated = false;
    for (std::size_t j = 0; j < parts.size(); ++j) {
      const double ratio = parts[j] > 0.0 ? tuning::like_noise_ratio * parts[j] / mean[j] : 0.0;
      parts[j] = std::min(1.0, ratio * ratio);
      overstated = overstated || (ratio < 1.0 && spread(j, j) < mean[j] * mean[j]);
    }
    if (overstated) result.overstated += total_weight(data);
    for (std::size_t i = 0; i < data.size(); ++i)
      result.parts.insert(result.parts.end(), parts.begin(), parts.end());
  }
  return result;
}

/// Rows chosen by an error bar that was computed from the noisy value can vary less than their
/// noise does. Such a stratum has no law, and needs wider tapers.
bool is_too_narrow(const Sample& stratum, double least_ratio) {
  const auto& [data, noise] = stratum.groups.front();
  const Moments rows = moments(data);
  const Matrix added = noise.covariance(data.dimension);
  const double least = least_ratio * std::exp(-3.0 * std::sqrt(2.0 / effective_size(data)));
  for (std::size_t j = 0; j < data.dimension; ++j) {
    if (std::isfinite(added(j, j)) && rows.covariance(j, j) < least * added(j, j)) return true;
  }
  return false;
}

}  // namespace

bool has_shape(const Sample& sample) {
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    if (range_of(sample, j).width() == 0.0) return false;
  }
  return effective_size(sample) > tuning::least_stratum_rows - 1e-6;
}

Sample with_tame_noise(Sample sample) {
  if (sample.groups.size() == 1) return sample;
  const std::size_t dimension = sample.dimension();
  const std::vector<Outline> outlines = outlines_of(sample);
  Sample kept;
  for (std::size_t g = 0; g < outlines.size(); ++g) {
    auto& [data, noise] = sample.groups[g];
    std::vector<double> factors(dimension, 1.0);
    for (std::size_t j = 0; j < dimension && noise.alpha == 1.0; ++j)
      factors[j] = taming_factor(outlines[g], outlines, j);
    if (std::ranges::max(factors) < 1.0) continue;
    Group& tame = kept.groups.emplace_back(sample.groups[g]);
    if (std::ranges::min(factors) == 1.0) continue;
    tame.noise = scaled(noise, factors);
    tame.data.columns.clear();
    for (std::size_t j = 0; j < dimension; ++j) {
      if (factors[j] == 1.0) continue;
      const double centre =
          precise_mean(outlines, j, factors[j] * outlines[g].widths[j] / tuning::swamping_ratio);
      for (std::size_t i = j; i < data.points.size(); i += dimension) {
        tame.data.points[i] = centre + factors[j] * (data.points[i] - centre);
        if (!data.extents.empty()) tame.data.extents[i] *= factors[j];
      }
      if (!data.cell.empty()) tame.data.cell[j] *= factors[j];
    }
    measure_range(tame.data);
  }
  return kept.groups.empty() ? sample : kept;
}

std::vector<Stratum> strata_of(const Sample& sample, double radius, std::size_t most,
                               double least_ratio) {
  const Matrix distances = distances_of(sample);
  const auto heaviest = static_cast<std::size_t>(
      std::ranges::max_element(sample.groups, {},
                               [](const Group& group) { return total_weight(group.data); }) -
      sample.groups.begin());
  const Sample outline = in_outline(sample);
  const std::vector<double> pivots = finest_values(sample);
  for (;; radius *= 1.2) {
    std::vector<std::size_t> centres = covering(distances, heaviest, radius);
    const auto around = [&](const Sample& rows, std::size_t k) {
      return members_of(rows, shares_in(distances, centres, k, radius));
    };
    for (std::size_t k = centres.size(); k-- > 0 && centres.size() > 1;) {
      if (!has_shape(around(outline, k)))
        centres.erase(centres.begin() + static_cast<std::ptrdiff_t>(k));
    }
    if (centres.size() > most) continue;
    std::vector<Stratum> strata;
    double narrow = 0.0;
    for (std::size_t k = 0; k < centres.size(); ++k) {
      const Sample& rows = strata.emplace_back(stratum(around(sample, k), pivots)).rows;
      if (is_too_narrow(rows, least_ratio)) narrow += total_weight(rows);
    }
    if (strata.size() == 1 || narrow < 0.05 * total_weight(sample)) return strata;
  }
}

WeightedPoints shrunk_rows(std::span<const Stratum> strata, std::span<const Bounds> bounds,
                           std::span<const std::vector<double>> atoms) {
  WeightedPoints rows;
  for (const Stratum& stratum : strata) {
    auto [data, noise] = stratum.rows.groups.front();
    shrink(data, noise.covariance(data.dimension), stratum.parts);
    for (std::size_t i = 0; i < data.points.size() && !bounds.empty(); ++i) {
      const Bounds& own = bounds[i % data.dimension];
      const double inside = std::clamp(data.points[i], own.lower, own.upper);
      data.points[i] = std::clamp(2.0 * inside - data.points[i], own.lower, own.upper);
    }
    const std::vector<double>& given = stratum.rows.groups.front().data.points;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (std::ranges::binary_search(atoms[i % data.dimension], given[i]))
        data.points[i] = given[i];
    }
    measure_range(data);
    append(rows, data);
  }
  return rows;
}

}  // namespace lepski::inline automatic
