// Turns any characteristic function into a table, so that a fit holds no code.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "lepski/noise.hpp"
#include "noise/table.hpp"

namespace lepski {
namespace {

using Complex = std::complex<double>;

/// Frequencies from 2^-80 to 2^80 are searched for the law's scale, two to an octave.
constexpr int half_octaves = 160;

/// By rank: the nodes on each side of the origin, and in units of one over the law's width, where
/// they begin to thin out and where they end at the latest.
constexpr std::array<std::size_t, 3> half_nodes = {4096, 160, 40};
constexpr std::array<double, 3> knees = {0.02, 0.5, 2.0};
constexpr std::array<double, 3> reaches = {1e4, 200.0, 40.0};

/// No sample is large enough to undo a transform this small.
constexpr double vanished = 1e-9;

/// A deviation this many times the bulk's width rests on draws so rare that a sample shows little
/// of it, and is treated as none. The lognormal law reaches it at a shape of about 1.3.
constexpr double long_tail_ratio = 3.0;

std::vector<Complex> checked_values(const Characteristic& characteristic,
                                    std::span<const double> frequencies, std::size_t dimension) {
  std::vector<Complex> values = characteristic(frequencies);
  if (values.size() * dimension != frequencies.size()) {
    refuse("the characteristic function gave ", values.size(), " values for ",
           frequencies.size() / dimension, " frequencies");
  }
  return values;
}

struct Placement {
  double centre = 0.0, width = 0.0;
  bool has_moments = true;
};

/// The centre and the width of the law's projection on `direction`.
Placement place(const Characteristic& characteristic, std::span<const double> direction) {
  std::vector<double> radii;
  std::vector<double> frequencies;
  for (int step = -half_octaves; step <= half_octaves; ++step) {
    radii.push_back(std::exp2(0.5 * step));
    for (const double entry : direction) frequencies.push_back(entry * radii.back());
  }
  const std::vector<Complex> values = checked_values(characteristic, frequencies, direction.size());
  // -log |phi|^2 is variance t^2 near the origin. Formulas such as sin(t) / t may fail there.
  const auto decay = [&](std::size_t k) { return -std::log(std::norm(values[k])); };
  const auto first_past = [&](double level) {
    std::size_t k = 0;
    while (k < values.size() && !(std::abs(values[k]) > 0.5 && decay(k) > level)) ++k;
    return k;
  };
  const std::size_t near = first_past(1e-7);
  if (near == 0) refuse("a characteristic function must be 1 at 0; got ", std::abs(values[0]));
  // A law with no moments is placed by its bulk, where |phi| is about 0.75: nearer the origin, the
  // Levy law would seem a hundred times too wide. A large atom keeps |phi| from falling so far.
  const std::size_t bulk = first_past(0.5);
  const std::size_t far =
      std::min(bulk < values.size() ? bulk : first_past(0.02), values.size() - 1);
  // Each frequency is near enough to the last for the phase to be followed through whole turns.
  const auto slope = [&](std::size_t last) {
    double centre = 0.0;
    for (std::size_t k = 0; k <= last; ++k) {
      const double turn = std::arg(values[k] * std::polar(1.0, -centre * radii[k]));
      if (std::isfinite(turn)) centre += turn / radii[k];
    }
    return centre;
  };
  if (near + 2 >= values.size()) return {slope(half_octaves), 0.0, true};
  const auto width = [&](std::size_t k) { return std::sqrt(decay(k)) / radii[k]; };
  const bool settled = std::abs(width(near + 2) / width(near) - 1.0) < 0.01;
  if (settled && width(near) < long_tail_ratio * width(far))
    return {slope(near), width(near), true};
  return {slope(far), width(far), false};
}

/// Zeroes a one-dimensional table from where its nodes no longer follow the oscillations.
void cut_unresolved(std::vector<Complex>& leading) {
  for (std::size_t k = leading.size() - 3; k >= 2; --k) {
    const Complex* near = &leading[k - 2];
    const Complex fourth = near[0] - 4.0 * near[1] + 6.0 * near[2] - 4.0 * near[3] + near[4];
    double size = 0.0;
    for (std::size_t i = 0; i < 5; ++i) size += std::norm(near[i]);
    // A kink at the origin, or where the transform reaches zero, is no oscillation.
    if (std::norm(fourth) <= 0.2 * size || k > leading.size() / 2) continue;
    std::fill_n(leading.begin(), k, Complex());
    return;
  }
}

/// The transform of the standard law U, where Y = centre + sum_r U_r loadings[r].
struct Standardised {
  const Characteristic& characteristic;
  std::vector<double> centre;
  Matrix inverse;  ///< Row r is the frequency that has coordinate r of 1 and the others 0.

  [[nodiscard]] std::vector<Complex> at(std::span<const double> nodes) const {
    const std::size_t rank = centre.size();
    std::vector<double> frequencies(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (std::size_t r = 0; r < rank; ++r) {
        frequencies[i] += nodes[i - i % rank + r] * inverse(r, i % rank);
      }
    }
    std::vector<Complex> values = checked_values(characteristic, frequencies, rank);
    for (std::size_t i = 0; i < values.size(); ++i) {
      double phase = 0.0;
      for (std::size_t j = 0; j < rank; ++j) phase -= centre[j] * frequencies[i * rank + j];
      values[i] *= Complex(std::cos(phase), std::sin(phase));
    }
    return values;
  }
};

/// Spends the nodes only where the transform is alive.
double living_reach(const Standardised& law, std::size_t rank) {
  const std::vector<double> nodes =
      leading_nodes(table_layout(rank, 16, knees[rank - 1], reaches[rank - 1]));
  const std::vector<Complex> values = law.at(nodes);
  double reach = 1.0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (std::abs(values[i / rank]) > vanished) reach = std::max(reach, std::abs(nodes[i]));
  }
  return std::min(reaches[rank - 1], reach * (rank == 1 ? 4.0 : 1.6));
}

TransformTable tabulate(const Standardised& law, std::size_t rank) {
  TransformTable table =
      table_layout(rank, half_nodes[rank - 1], knees[rank - 1], living_reach(law, rank));
  std::vector<Complex> values = law.at(leading_nodes(table));
  values.back() = 1.0;
  for (const Complex& value : values) {
    if (std::norm(value) <= 1.0 + 1e-4) continue;
    refuse("a characteristic function is finite and at most 1 in modulus; got ", std::abs(value));
  }
  if (rank == 1) cut_unresolved(values);
  fill_table(table, std::move(values));
  return table;
}

/// From the widths along the axes and their diagonals. Without moments the axes are left upright.
Matrix shape_of(const Characteristic& characteristic, std::span<const Placement> axes,
                bool has_moments) {
  Matrix shape(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape(i, i) = axes[i].width * axes[i].width;
    for (std::size_t j = 0; j < i && has_moments; ++j) {
      std::vector<double> diagonal(axes.size());
      diagonal[i] = 1.0 / axes[i].width;
      diagonal[j] = 1.0 / axes[j].width;
      const double width = place(characteristic, diagonal).width;
      shape(i, j) = shape(j, i) = (0.5 * width * width - 1.0) * axes[i].width * axes[j].width;
    }
  }
  return shape;
}

}  // namespace

Noise Noise::tabulated(const Characteristic& characteristic, std::size_t dimension) {
  if (dimension == 0 || dimension > max_table_rank) {
    refuse("a characteristic function may have 1 to 3 dimensions; got ", dimension,
           ". For independent axes give one law for each");
  }
  std::vector<Placement> axes;
  Standardised law{characteristic, {}, Matrix(dimension, 1.0)};
  for (std::size_t j = 0; j < dimension; ++j) {
    axes.push_back(
        place(characteristic, std::span(law.inverse.values).subspan(j * dimension, dimension)));
    law.centre.push_back(axes.back().centre);
  }
  const bool has_moments = std::ranges::all_of(axes, &Placement::has_moments);
  const bool flat =
      std::ranges::any_of(axes, [](const Placement& axis) { return axis.width == 0; });
  const auto lower = flat ? std::nullopt : cholesky(shape_of(characteristic, axes, has_moments));
  if (!lower) {
    refuse(
        "a characteristic function must be 1 at 0 and fall in modulus in every direction from "
        "there. For exact axes give a list with one law, or None, for each column");
  }
  NoiseTerm term{Law::table, std::vector<double>(dimension * dimension)};
  for (std::size_t j = 0; j < dimension; ++j) {
    std::vector<double> column(dimension);
    column[j] = 1.0;
    solve_lower(*lower, column);
    for (std::size_t r = 0; r < dimension; ++r) {
      law.inverse(r, j) = column[r];
      term.loadings[r * dimension + j] = (*lower)(j, r);
    }
  }
  TransformTable table = tabulate(law, dimension);
  table.has_moments = has_moments;
  term.table = std::make_shared<TransformTable>(std::move(table));
  return {1.0, law.centre, {std::move(term)}};
}

}  // namespace lepski
