#include "mixture/deconvolution.hpp"

#include <algorithm>
#include <utility>

#include "base/batched_algebra.hpp"
#include "base/linear_algebra.hpp"
#include "base/simd.hpp"
#include "sample/gaps.hpp"

namespace lepski::inline mixture {
namespace {

/// Overwrites each column of `columns` with (L L^T)^-1 times it.
LEPSKI_CLONES void solve_columns(const double* lower, Matrix& columns) {
  const std::size_t size = columns.size;
  const auto row = [&](std::size_t j) { return &columns.values[j * size]; };
  for (const bool forward : {true, false}) {
    for (std::size_t step = 0; step < size; ++step) {
      const std::size_t j = forward ? step : size - 1 - step;
      for (std::size_t k = forward ? 0 : j + 1; k < (forward ? j : size); ++k) {
        const double entry = forward ? lower[j * size + k] : lower[k * size + j];
#pragma omp simd
        for (std::size_t m = 0; m < size; ++m) row(j)[m] -= entry * row(k)[m];
      }
      const double inverse = 1.0 / lower[j * size + j];
#pragma omp simd
      for (std::size_t m = 0; m < size; ++m) row(j)[m] *= inverse;
    }
  }
}

/// sum += first^T second.
LEPSKI_CLONES void add_product(const Matrix& first, const Matrix& second, Matrix& sum) {
  const std::size_t size = sum.size;
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t j = 0; j < size; ++j) {
      const double entry = first.values[k * size + j];
#pragma omp simd
      for (std::size_t m = 0; m < size; ++m)
        sum.values[j * size + m] += entry * second.values[k * size + m];
    }
  }
}

/// A true row about its centre, given the observed y, has the mean G y and the covariance S - G S,
/// where G = S T^-1 for the scale matrices S of the true rows and T of the observed.
void add_expected_products(const Matrix& observed, const Matrix& scale,
                           std::span<const double> observed_factor, Matrix& products) {
  const std::size_t size = scale.size;
  const double weight = observed(0, 0);
  Matrix gain = scale;  // G^T.
  solve_columns(observed_factor.data(), gain);
  Matrix scatter(size);
  Matrix right = scale;
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k < size; ++k) {
      scatter(j, k) = observed(std::max(j, k) + 1, std::min(j, k) + 1);
      right(j, k) *= -weight;
      products(j + 1, 0) += gain(k, j) * observed(k + 1, 0);
    }
  }
  add_product(scatter, gain, right);
  std::ranges::fill(scatter.values, 0.0);
  add_product(gain, right, scatter);
  products(0, 0) += weight;
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      products(j + 1, k + 1) += scatter(j, k) + weight * scale(j, k);
  }
}

}  // namespace

std::vector<std::vector<std::uint32_t>> GroupedPoints::by_group(
    std::span<const std::uint32_t> chosen) const {
  if (ends.size() == 1) return {{chosen.begin(), chosen.end()}};
  std::vector<std::vector<std::uint32_t>> groups(ends.size());
  for (const std::uint32_t i : chosen)
    groups[static_cast<std::size_t>(std::ranges::upper_bound(ends, i) - ends.begin())].push_back(i);
  return groups;
}

bool GroupedPoints::is_noisy() const {
  return gaps || !std::ranges::all_of(noise, &NormalMixture::empty);
}

StudentMixture with_noise(const StudentMixture& mixture, const NormalMixture& noise) {
  if (noise.empty()) return mixture;
  const std::size_t dimension = noise.front().mean.size();
  const double unit = scale_per_variance(mixture.degrees, dimension);
  StudentMixture observed{mixture.degrees, {}, {}, {}};
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    const Matrix scale = square_of(factor_of(mixture, c, dimension), dimension);
    for (const NormalComponent& part : noise) {
      observed.weights.push_back(mixture.weights[c] * part.weight);
      for (std::size_t j = 0; j < dimension; ++j)
        observed.centres.push_back(mixture.centres[c * dimension + j] + part.mean[j]);
      for (std::size_t e = 0; e < scale.values.size(); ++e)
        observed.factors.push_back(scale.values[e] + unit * part.covariance.values[e]);
    }
  }
  factorise_each(observed.factors, dimension, {});
  return observed;
}

Deconvolution::Deconvolution(const GroupedPoints& data, std::span<const std::uint32_t> chosen,
                             const StudentMixture& guide)
    : dimension_(data.points.dimension) {
  auto members = data.by_group(chosen);
  for (std::size_t g = 0; g < members.size(); ++g) {
    if (members[g].empty()) continue;
    std::optional<PartialExpectation> partial;
    if (data.gaps) {
      const auto rest = std::ranges::stable_partition(
          members[g], [&](std::uint32_t i) { return !has_gaps(data.points.point(i)); });
      if (!rest.empty()) partial.emplace(data.points, std::vector(rest.begin(), rest.end()));
      members[g].erase(rest.begin(), rest.end());
    }
    groups_.push_back({&data.noise[g],
                       {data.points, members[g], {with_noise(guide, data.noise[g]), dimension_}},
                       std::move(partial),
                       {}});
  }
}

void Deconvolution::inherit(std::span<const std::size_t> sources) {
  for (Group& group : groups_) {
    std::vector<std::size_t> expanded;
    for (const std::size_t source : sources) {
      for (std::size_t m = 0; m < group.parts(); ++m)
        expanded.push_back(source * group.parts() + m);
    }
    group.expectation.inherit(expanded);
  }
}

void Deconvolution::assign(const StudentMixture& mixture) {
  mixture_ = &mixture;
  for (Group& group : groups_) {
    group.observed = with_noise(mixture, *group.noise);
    group.expectation.assign({group.observed, dimension_});
    if (group.partial) group.partial->assign(group.observed);
  }
}

const ComponentSums& Deconvolution::Group::sums(std::size_t component, std::size_t dimension) {
  ComponentSums& found = expectation.sums(component, centre_of(observed, component, dimension));
  if (partial) partial->add_sums(component, found);
  return found;
}

const ComponentSums& Deconvolution::sums(std::size_t component) {
  if (groups_.size() == 1 && groups_[0].noise->empty())
    return groups_[0].sums(component, dimension_);
  sums_ = {.squared_extents = {}, .products = Matrix(dimension_ + 1)};
  const Matrix scale = square_of(factor_of(*mixture_, component, dimension_), dimension_);
  for (Group& group : groups_) {
    for (std::size_t k = component * group.parts(); k < (component + 1) * group.parts(); ++k) {
      const ComponentSums& own = group.sums(k, dimension_);
      if (own.weight == 0.0) continue;
      sums_.weight += own.weight;
      sums_.squared_weight += own.squared_weight;
      sums_.squared_extents.resize(own.squared_extents.size());
      std::ranges::transform(own.squared_extents, sums_.squared_extents,
                             sums_.squared_extents.begin(), std::plus{});
      add_expected_products(own.products, scale, factor_of(group.observed, k, dimension_),
                            sums_.products);
    }
  }
  return sums_;
}

std::vector<double> Deconvolution::lumpiness(std::size_t component) {
  std::vector<double> scores(dimension_);
  for (Group& group : groups_) {
    for (std::size_t k = component * group.parts(); k < (component + 1) * group.parts(); ++k) {
      group.expectation.add_lumpiness(k, centre_of(group.observed, k, dimension_), scores);
      if (group.partial) group.partial->add_lumpiness(k, scores);
    }
  }
  return scores;
}

FarPoints Deconvolution::far_points(std::size_t component) const {
  FarPoints found;
  for (const Group& group : groups_) {
    for (std::size_t k = component * group.parts(); k < (component + 1) * group.parts(); ++k)
      group.expectation.add_far_points(k, found);
  }
  return found;
}

}  // namespace lepski::inline mixture
