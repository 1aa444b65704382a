#include "sample/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "sample/weighted_points.hpp"

namespace lepski::inline sample {
namespace {

/// Not std::reduce, which in libc++ adds one value at a time.
double sum_of(const std::vector<double>& values) {
  double sum = 0.0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < values.size(); ++i) sum += values[i];
  return sum;
}

}  // namespace

double total_weight(const WeightedPoints& data) { return sum_of(data.weights); }

double total_weight(const Sample& sample) {
  double total = 0.0;
  for (const Group& group : sample.groups) total += total_weight(group.data);
  return total;
}

double effective_size(const Sample& sample) {
  double squares = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    squares += sum_of(data.squared_weights);
  }
  const double total = total_weight(sample);
  return total * (total / squares);
}

double effective_size(const WeightedPoints& data) {
  const double total = total_weight(data);
  return total * (total / sum_of(data.squared_weights));
}

bool has_noise(const Sample& sample) {
  return std::ranges::any_of(sample.groups, [](const Group& g) { return !g.noise.none(); });
}

WeightedPoints pooled(const Sample& sample) {
  WeightedPoints all = sample.groups.front().data;
  for (const Group& group : std::span(sample.groups).subspan(1)) append(all, group.data);
  return all;
}

Moments moments(const WeightedPoints& data) {
  const std::size_t dimension = data.dimension;
  const std::size_t size = data.size();
  const double* points = data.points.data();
  const double* weights = data.weights.data();
  const double total = total_weight(data);
  Moments result{.mean = std::vector<double>(dimension), .covariance = Matrix(dimension)};
  for (std::size_t j = 0; j < dimension; ++j) {
    // Summing offsets keeps the digits of data far from the origin.
    double sum = 0.0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < size; ++i) {
      sum += weights[i] * (points[i * dimension + j] - points[j]);
    }
    result.mean[j] = points[j] + sum / total;
    for (std::size_t k = 0; k <= j; ++k) {
      const double first = result.mean[j];
      const double second = result.mean[k];
      sum = 0.0;
#pragma omp simd reduction(+ : sum)
      for (std::size_t i = 0; i < size; ++i) {
        const double* point = points + i * dimension;
        sum += weights[i] * (point[j] - first) * (point[k] - second);
      }
      result.covariance(j, k) = result.covariance(k, j) = sum / total;
    }
  }
  return result;
}

Moments signal_moments(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  const double total = total_weight(sample);
  std::vector<Moments> own;
  std::vector<double> shares;
  Moments result{.mean = std::vector<double>(dimension), .covariance = Matrix(dimension)};
  for (const auto& [data, noise] : sample.groups) {
    Moments& group = own.emplace_back(moments(data));
    shares.push_back(total_weight(data) / total);
    const std::vector<double> shift = noise.mean(dimension);
    const Matrix added = noise.covariance(dimension);
    for (std::size_t j = 0; j < dimension; ++j) {
      group.mean[j] -= shift[j];
      result.mean[j] += shares.back() * group.mean[j];
      for (std::size_t k = 0; k < dimension; ++k) group.covariance(j, k) -= added(j, k);
    }
  }
  for (std::size_t g = 0; g < own.size(); ++g) {
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k < dimension; ++k) {
        const double between =
            (own[g].mean[j] - result.mean[j]) * (own[g].mean[k] - result.mean[k]);
        result.covariance(j, k) += shares[g] * (own[g].covariance(j, k) + between);
      }
    }
  }
  return result;
}

std::vector<double> noise_width(const Sample& sample) {
  std::vector<double> widest(sample.dimension());
  for (const auto& [data, noise] : sample.groups) {
    if (noise.none()) continue;
    std::ranges::transform(widest, noise.width(widest.size()), widest.begin(),
                           [](double a, double b) { return std::max(a, b); });
  }
  return widest;
}

Sample with_centred_noise(Sample sample) {
  for (auto& [data, noise] : sample.groups) {
    if (noise.none() || noise.alpha < 1.0) continue;
    std::vector<double> offset = noise.centre(data.dimension);
    if (std::ranges::all_of(offset, [](double entry) { return entry == 0.0; })) continue;
    for (std::size_t j = 0; j < data.dimension; ++j) {
      offset[j] = -offset[j];
      data.lower[j] += offset[j];
      data.upper[j] += offset[j];
      for (std::size_t i = 0; i < data.size(); ++i) {
        data.points[i * data.dimension + j] += offset[j];
      }
      if (data.columns.empty()) continue;
      WeightedPoints& column = data.columns[j];
      for (auto* values : {&column.points, &column.lower, &column.upper}) {
        for (double& value : *values) value += offset[j];
      }
    }
    noise = noise.shifted(offset);
  }
  return sample;
}

}  // namespace lepski::inline sample
