// Groups rows whose errors are alike, by a tree over the logarithms of their error bars.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "lepski/row_noise.hpp"
#include "noise/given.hpp"
#include "noise_estimation/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/scan.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

constexpr std::size_t rows_per_task = 1U << 15U;

/// The standard deviation of a normal law as dense as the densest fiftieth of the rows.
double densest_scale(const Sample& sample, std::size_t axis) {
  const std::vector<Tally> values = tallies(sample, axis);
  const auto total = static_cast<double>(sample.groups.front().data.rows);
  const double enough = std::max(0.02 * total, 12.0) - 1e-6;
  double scale = std::max(range_of(sample, axis).width(), 1e-100);
  double held = 0.0;
  for (std::size_t first = 0, last = 0; last < values.size(); ++last) {
    held += values[last].rows;
    while (first + 1 < last && held - values[first].rows >= enough) held -= values[first++].rows;
    if (held < enough || first == last) continue;
    scale = std::min(scale, 0.4 * (values[last].value - values[first].value) * total / held);
  }
  return std::max(scale, 1e-100);
}

/// Either a standard deviation for each axis of each row, or a covariance matrix for each row.
struct Errors {
  std::span<const double> values;
  std::size_t dimension = 1;
  bool matrices = false;

  [[nodiscard]] std::size_t per_row() const { return matrices ? dimension * dimension : dimension; }
  [[nodiscard]] std::size_t rows() const { return values.size() / per_row(); }
};

void check_errors(const Errors& errors, std::size_t rows) {
  const char* name = errors.matrices ? "cov" : "sd";
  if (errors.values.size() != rows * errors.per_row()) {
    refuse(name, " has ", errors.values.size(), " values, but ", rows, " rows need ",
           rows * errors.per_row());
  }
  const double least = errors.matrices ? -largest_value : 0.0;
  const auto bad = std::ranges::find_if(
      errors.values, [&](double x) { return !(x >= least && x <= largest_value); });
  if (bad == errors.values.end()) return;
  const std::size_t row = static_cast<std::size_t>(bad - errors.values.begin()) / errors.per_row();
  if (std::isfinite(*bad))
    refuse(name, " must lie between ", least, " and ", largest_value, "; got ", *bad, " in row ",
           row);
  refuse(name, " has ", std::isnan(*bad) ? "NaN" : "an infinity", " in row ", row,
         ": drop such rows, or pass nan_policy='omit'");
}

/// `scratch` becomes the correlation matrix, with an allowance for rounding on its diagonal.
bool is_covariance(const double* entries, Matrix& scratch) {
  constexpr double allowance = 1e-6;
  const std::size_t size = scratch.size;
  for (std::size_t i = 0; i < size; ++i) {
    if (entries[i * size + i] < 0.0) return false;
    scratch(i, i) = 1.0 + allowance;
    for (std::size_t j = 0; j < i; ++j) {
      const double scale = std::sqrt(entries[i * size + i] * entries[j * size + j]);
      const double entry = entries[i * size + j];
      if (std::abs(entry) > (1.0 + allowance) * scale) return false;
      if (std::abs(entry - entries[j * size + i]) > allowance * scale) return false;
      scratch(i, j) = scratch(j, i) = scale > 0.0 ? entry / scale : 0.0;
    }
  }
  return size < 3 || cholesky(scratch).has_value();
}

LEPSKI_CLONES void log_error_bars(const double* values, std::size_t stride, bool squared,
                                  double scale, double* features, std::size_t count) {
  const double unit = 1.0 / (scale * scale);
  constexpr double floor =
      noise_estimation::tuning::smallest_error_bar * noise_estimation::tuning::smallest_error_bar;
  constexpr double ceiling =
      noise_estimation::tuning::largest_error_bar * noise_estimation::tuning::largest_error_bar;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    double variance = values[i * stride] * (squared ? 1.0 : values[i * stride]) * unit;
    variance = variance < 1e100 ? variance : 1e100;
    features[i] = 0.5 * simd_log(variance + floor) - 0.35 * simd_log(variance + ceiling);
  }
}

/// Column-major: the log error bar on each axis, then Fisher's z of each correlation.
std::vector<double> features_of(const Errors& errors, std::span<const double> scales) {
  const std::size_t size = errors.dimension;
  const std::size_t rows = errors.rows();
  std::vector<double> features(rows * (errors.matrices ? size * (size + 1) / 2 : size));
  parallel_for(
      rows, rows_per_task / errors.per_row(), [&](std::size_t begin, std::size_t end, int) {
        const double* first = &errors.values[begin * errors.per_row()];
        for (std::size_t j = 0; j < size; ++j) {
          log_error_bars(first + j * (errors.matrices ? size + 1 : 1), errors.per_row(),
                         errors.matrices, scales[j], &features[j * rows + begin], end - begin);
        }
        Matrix scratch(size);
        for (std::size_t row = begin; row < end && errors.matrices; ++row) {
          const double* entries = &errors.values[row * size * size];
          if (!is_covariance(entries, scratch)) {
            refuse("cov must be symmetric and positive semi-definite, but that of row ", row,
                   " is not");
          }
          const auto padded = [&](std::size_t j) {
            const double floor = noise_estimation::tuning::smallest_error_bar * scales[j];
            return std::sqrt(entries[j * size + j] + floor * floor);
          };
          for (std::size_t i = 0, column = size; i < size; ++i) {
            for (std::size_t j = 0; j < i; ++j) {
              const double correlation = 0.999 * entries[i * size + j] / (padded(i) * padded(j));
              features[column++ * rows + row] =
                  0.5 * simd_log((1.0 + correlation) / (1.0 - correlation));
            }
          }
        }
      });
  return features;
}

/// A leaf sends every row back to itself.
struct Node {
  std::size_t feature = 0;
  double threshold = 0.0;
  std::array<std::uint16_t, 2> next{};
};

/// The points of a leaf, and the feature along which they are most spread.
struct Leaf {
  std::span<std::size_t> indices;
  std::uint16_t node = 0;
  std::size_t feature = 0;
  double mean = 0.0, squares = 0.0, weight = 0.0;
};

Leaf describe(const WeightedPoints& data, std::span<std::size_t> indices, std::size_t node) {
  Leaf leaf{indices, static_cast<std::uint16_t>(node)};
  for (const std::size_t i : indices) leaf.weight += data.weights[i];
  for (std::size_t feature = 0; feature < data.dimension; ++feature) {
    const double first = data.point(indices.front())[feature];
    double sum = 0.0;
    double squares = 0.0;
    for (const std::size_t i : indices) {
      const double offset = data.point(i)[feature] - first;
      sum += data.weights[i] * offset;
      squares += data.weights[i] * offset * offset;
    }
    squares -= sum * sum / leaf.weight;
    if (squares <= leaf.squares) continue;
    leaf.feature = feature;
    leaf.mean = first + sum / leaf.weight;
    leaf.squares = squares;
  }
  return leaf;
}

/// Halves the most varied leaf at its mean, until all are even enough or there are `most`.
std::vector<Node> grow_tree(const WeightedPoints& data, std::size_t most) {
  const double spread = data.rows <= noise_estimation::tuning::most_finely_grouped_rows
                            ? 1e-6
                            : noise_estimation::tuning::error_bar_spread;
  const double allowed = spread * spread / std::sqrt(static_cast<double>(data.rows));
  const auto excess = [&](const Leaf& leaf) { return leaf.squares - allowed * leaf.weight; };
  std::vector<std::size_t> order(data.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Node> tree(1);
  std::vector<Leaf> leaves{describe(data, order, 0)};
  while (leaves.size() < most) {
    check_interrupt();
    const auto worst = std::ranges::max_element(leaves, {}, excess);
    if (excess(*worst) <= 0.0) break;
    const Leaf leaf = *worst;
    const std::size_t above = std::ranges::partition(leaf.indices, [&](std::size_t i) {
                                return data.point(i)[leaf.feature] <= leaf.mean;
                              }).size();
    *worst = describe(data, leaf.indices.first(leaf.indices.size() - above), tree.size());
    const std::uint16_t low = worst->node;
    const std::uint16_t high =
        leaves.emplace_back(describe(data, leaf.indices.last(above), tree.size() + 1)).node;
    tree[leaf.node] = {leaf.feature, leaf.mean, {low, high}};
    tree.insert(tree.end(), {{0, 0.0, {low, low}}, {0, 0.0, {high, high}}});
  }
  return tree;
}

/// Each row's leaf. Rows descend a level at a time, so that no branch depends on them.
std::vector<std::uint16_t> leaves_of(std::span<const Node> tree, std::span<const double> features,
                                     std::size_t rows) {
  std::vector<std::uint16_t> nodes(rows);
  parallel_for(rows, rows_per_task, [&](std::size_t begin, std::size_t end, int) {
    for (unsigned moved = 1; moved != 0;) {
      moved = 0;
      for (std::size_t row = begin; row < end; ++row) {
        const Node& node = tree[nodes[row]];
        const std::uint16_t next =
            node.next[features[node.feature * rows + row] > node.threshold ? 1 : 0];
        moved |= static_cast<unsigned>(next ^ nodes[row]);
        nodes[row] = next;
      }
    }
  });
  return nodes;
}

/// The law of the given variances, or covariance.
Noise law_of(std::vector<double> moments, const Errors& errors, Law law) {
  if (errors.matrices) {
    Matrix covariance(errors.dimension);
    covariance.values = std::move(moments);
    return Noise::correlated_normal(covariance);
  }
  for (double& moment : moments) moment = std::sqrt(moment);
  return noise_with_sd(law, std::move(moments));
}

RowNoise group_rows(const Rows& given, const Errors& errors, Law law) {
  check_shape(given.count, given.dimension);
  check_errors(errors, given.count);
  Rows rows = given;
  rows.weights = {};
  const Sample sample{{{summarise(rows), {}}}};
  std::vector<double> scales(rows.dimension);
  for (std::size_t j = 0; j < rows.dimension; ++j) scales[j] = densest_scale(sample, j);

  const std::vector<double> features = features_of(errors, scales);
  Rows table(features, features.size() / rows.count);
  table.row_stride = 1;
  table.column_stride = static_cast<std::ptrdiff_t>(rows.count);
  const std::vector<Node> tree = grow_tree(
      summarise(table),
      noise_estimation::tuning::most_groups[std::min<std::size_t>(rows.dimension, 3) - 1]);

  RowNoise noise{{}, leaves_of(tree, features, rows.count)};
  const std::size_t per_row = errors.per_row();
  std::vector<double> counts(tree.size());
  std::vector<double> sums(tree.size() * per_row);
  for (std::size_t row = 0; row < rows.count; ++row) {
    counts[noise.labels[row]] += 1.0;
    for (std::size_t k = 0; k < per_row; ++k) {
      const double value = errors.values[row * per_row + k];
      sums[noise.labels[row] * per_row + k] += errors.matrices ? value : value * value;
    }
  }
  std::vector<std::uint16_t> label_of(tree.size());
  for (std::size_t node = 0; node < tree.size(); ++node) {
    if (counts[node] == 0.0) continue;
    std::vector<double> moments(per_row);
    for (std::size_t k = 0; k < per_row; ++k) moments[k] = sums[node * per_row + k] / counts[node];
    label_of[node] = static_cast<std::uint16_t>(noise.laws.size());
    noise.laws.push_back(law_of(std::move(moments), errors, law));
  }
  for (std::uint16_t& label : noise.labels) label = label_of[label];
  return noise;
}

}  // namespace

RowNoise RowNoise::from_error_bars(const Rows& rows, std::span<const double> sd, Law law) {
  check_law_of_bars(law);
  return group_rows(rows, {sd, rows.dimension, false}, law);
}

RowNoise RowNoise::from_covariances(const Rows& rows, std::span<const double> covariances) {
  return group_rows(rows, {covariances, rows.dimension, true}, Law::normal);
}

}  // namespace lepski
