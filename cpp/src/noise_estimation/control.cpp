// Estimates a noise law from draws of it. The draws are standardised, each axis is shrunk towards a
// smooth law, and their joint transform towards the product of the axes.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "noise/table.hpp"
#include "noise_estimation/constants.hpp"
#include "noise_estimation/empirical.hpp"
#include "noise_estimation/smooth_law.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

using Complex = std::complex<double>;

/// Where the joint departure from independence is measured, and where the result is stored.
TransformTable measured_layout(std::size_t rank) {
  return rank == 2 ? table_layout(2, 28, 4.0, 20.0) : table_layout(3, 12, 5.0, 8.0);
}
TransformTable stored_layout(std::size_t rank) {
  return rank == 2 ? table_layout(2, 80, 2.0, 60.0) : table_layout(3, 26, 2.5, 20.0);
}

WeightedPoints columns_of(const WeightedPoints& data, std::span<const std::size_t> axes) {
  return std::move(marginal_sample({{{data, {}}}}, axes).groups.front().data);
}

/// Y = centre + lower U, where U is standardised.
struct Frame {
  std::vector<double> centre;
  Matrix lower;
  bool has_moments = true;
};

/// The median, and the interquartile range in units of the normal law's.
std::pair<double, double> robust_place(const WeightedPoints& data, std::size_t axis) {
  const std::vector<Tally> values = tallies({{{data, {}}}}, axis);
  double total = 0.0;
  for (const Tally& tally : values) total += tally.rows;
  const auto quantile = [&](double share) {
    double below = 0.0;
    return std::ranges::find_if(values, [&](Tally t) { return (below += t.rows) >= share * total; })
        ->value;
  };
  return {quantile(0.5), (quantile(0.75) - quantile(0.25)) / 1.349};
}

/// Gives an axis whose variance rests on a few draws its median and robust width instead.
bool replace_if_heavy(const WeightedPoints& data, double count, std::size_t axis,
                      Moments& moments) {
  double& variance = moments.covariance(axis, axis);
  double largest = 0.0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const double row_weight = data.squared_weights[i] / data.weights[i];
    largest = std::max(largest, row_weight * std::pow(data.point(i)[axis] - moments.mean[axis], 2));
  }
  const double share = largest / (variance * total_weight(data));
  const auto [median, width] = robust_place(data, axis);
  // Under an exponential tail the largest of m draws supplies about log(m)^2 / m of the variance.
  const bool beyond_chance = share > noise_estimation::tuning::heavy_tail_share +
                                         2.0 * std::pow(std::log(count), 2) / count;
  if (width == 0.0 ||
      !(beyond_chance || std::sqrt(variance) > noise_estimation::tuning::heavy_tail_ratio * width))
    return false;
  moments.mean[axis] = median;
  variance = width * width;
  return true;
}

Frame frame_of(const WeightedPoints& data, double count, bool paired) {
  Moments own = moments(data);
  const std::size_t rank = data.dimension;
  Frame frame;
  for (std::size_t i = 0; i < rank && paired; ++i) {
    for (std::size_t j = 0; j < rank; ++j) own.covariance(i, j) += own.mean[i] * own.mean[j];
  }
  for (std::size_t j = 0; j < rank; ++j)
    frame.has_moments &= !replace_if_heavy(data, count, j, own);
  frame.centre = paired ? std::vector<double>(rank) : own.mean;
  // Draws that are uncorrelated within three standard errors keep their own axes. The allowance on
  // the diagonal admits collinear draws.
  Matrix upright(rank);
  bool correlated = false;
  for (std::size_t i = 0; i < rank; ++i) {
    upright(i, i) = own.covariance(i, i) *= 1.0 + 1e-12;
    for (std::size_t j = 0; j < i; ++j) {
      const double scale = std::sqrt(upright(i, i)) * std::sqrt(upright(j, j));
      correlated |= std::abs(own.covariance(i, j)) * std::sqrt(count) > 3.0 * scale;
    }
  }
  const auto lower = cholesky(correlated && frame.has_moments ? own.covariance : upright);
  if (!lower)
    refuse("the draws of the noise are too small to have a covariance: change their units");
  frame.lower = *lower;
  return frame;
}

Noise law_from(TransformTable table, std::vector<Complex> leading, double count, bool has_moments) {
  const std::size_t rank = table.rank;
  for (Complex& value : leading) value /= std::max(1.0, std::sqrt(std::norm(value)));
  fill_table(table, std::move(leading));
  table.has_moments = has_moments;
  NoiseTerm term{Law::table, Matrix(rank, 1.0).values};
  term.table = std::make_shared<TransformTable>(std::move(table));
  term.draws = count;
  return {1.0, std::vector<double>(rank), {std::move(term)}};
}

Noise smooth_law_for(const Draws& draws, std::span<const double> nodes,
                     std::span<const Complex> empirical) {
  // The leading nodes are negative and end at the origin. A few dozen of them fix a smooth law.
  std::vector<double> frequencies;
  std::vector<Complex> values;
  for (std::size_t back = 4; back < nodes.size(); back += back < 64 ? 4 : 8) {
    frequencies.push_back(-nodes[nodes.size() - 1 - back]);
    values.push_back(std::conj(empirical[nodes.size() - 1 - back]));
  }
  return fit_smooth_law(frequencies, values, draws.count, draws.paired);
}

Noise estimate_axis(const Draws& draws, bool has_moments) {
  const TransformTable layout = table_layout(1, 512, 2.0, 200.0);
  const std::vector<double> nodes = leading_nodes(layout);
  const std::vector<Complex> empirical = empirical_transform(draws, layout);
  const Noise law = smooth_law_for(draws, nodes, empirical);
  std::vector<Complex> values = law.transform(nodes, 1);
  const std::vector<double> shares = departure_shares(draws, layout, empirical, values);
  if (law.is_normal() && has_moments && std::ranges::max(shares) == 0.0) {
    Noise normal = Noise::normal({1.0});
    normal.terms.front().draws = draws.count;
    return normal;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Near the origin the draws speak alone, so that the law has their mean and variance.
    const double smooth_share = (1.0 - shares[i]) * -std::expm1(-std::pow(1.5 * nodes[i], 4));
    values[i] = empirical[i] + smooth_share * (values[i] - empirical[i]);
  }
  return law_from(layout, std::move(values), draws.count, has_moments);
}

Noise with_dependence(const Noise& product, const Draws& draws, bool has_moments) {
  const std::size_t rank = draws.data.dimension;
  TransformTable departure = measured_layout(rank);
  const std::vector<Complex> smooth = product.transform(leading_nodes(departure), rank);
  std::vector<Complex> kept = empirical_transform(draws, departure);
  const std::vector<double> shares = departure_shares(draws, departure, kept, smooth);
  if (std::ranges::max(shares) == 0.0) return product;
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = shares[i] * (kept[i] - smooth[i]);
  fill_table(departure, std::move(kept));
  departure.values[departure.values.size() / 2] = 0.0;

  const TransformTable layout = stored_layout(rank);
  const std::vector<double> nodes = leading_nodes(layout);
  std::vector<Complex> values = product.transform(nodes, rank);
  std::vector<double> by_axis(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    by_axis[i % rank * values.size() + i / rank] = nodes[i];
  std::vector<Complex> added(values.size(), 1.0);
  multiply_by_table(departure, by_axis, added);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += added[i];
  return law_from(layout, std::move(values), draws.count, has_moments);
}

/// For draws that vary on every axis.
Noise estimate_varying(Draws draws) {
  WeightedPoints& data = draws.data;
  const std::size_t rank = data.dimension;
  const Frame frame = frame_of(data, draws.count, draws.paired);
  const double total = total_weight(data);
  for (std::size_t i = 0; i < data.size(); ++i) {
    const auto point = std::span(data.points).subspan(i * rank, rank);
    for (std::size_t j = 0; j < rank; ++j) point[j] -= frame.centre[j];
    solve_lower(frame.lower, point);
    data.weights[i] /= total;
  }
  std::vector<Noise> axes;
  for (std::size_t j = 0; j < rank; ++j) {
    const WeightedPoints column = columns_of(data, std::array{j});
    Rows rows(column.points);
    rows.weights = column.weights;
    axes.push_back(estimate_axis({summarise(rows), draws.count, draws.paired}, frame.has_moments));
  }
  Noise law = Noise::stacked(axes);
  if (rank > 1) law = with_dependence(law, draws, frame.has_moments);
  return law.mapped(frame.lower.values).shifted(frame.centre);
}

}  // namespace

Noise noise_estimation::estimate_law(const WeightedPoints& data, double count, bool paired) {
  std::vector<std::size_t> varying;
  std::vector<double> constants(data.dimension);
  for (std::size_t j = 0; j < data.dimension; ++j) {
    if (data.lower[j] < data.upper[j] || (paired && data.lower[j] != 0.0)) {
      varying.push_back(j);
    } else {
      constants[j] = data.lower[j];
    }
  }
  if (varying.empty()) return Noise().shifted(constants);
  std::vector<double> embedding(data.dimension * varying.size());
  for (std::size_t r = 0; r < varying.size(); ++r) embedding[varying[r] * varying.size() + r] = 1.0;
  return estimate_varying({columns_of(data, varying), count, paired})
      .mapped(embedding)
      .shifted(constants);
}

Noise Noise::from_control(std::span<const double> control, std::size_t dimension) {
  if (dimension == 0 || dimension > max_table_rank) {
    refuse("control may have 1 to 3 columns, with a draw in each row; got ", dimension,
           ". For independent axes give a list with one NoiseSample for each");
  }
  const Rows rows(control, dimension);
  if (rows.count < noise_estimation::tuning::least_draws) {
    refuse("control has ", rows.count, " row(s), and at least ",
           noise_estimation::tuning::least_draws, " are needed");
  }
  const auto bad =
      std::ranges::find_if(control, [](double value) { return !std::isfinite(value); });
  if (bad != control.end()) {
    refuse("control has ", std::isnan(*bad) ? "NaN" : "an infinity", " in row ",
           static_cast<std::size_t>(bad - control.begin()) / dimension,
           ": drop such rows, or pass nan_policy='omit' to NoiseSample");
  }
  return estimate_law(summarise(rows), static_cast<double>(rows.count), false);
}

}  // namespace lepski
