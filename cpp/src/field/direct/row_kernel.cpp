#include "field/direct/row_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/messages.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/observed.hpp"
#include "noise/inverse.hpp"

namespace lepski::inline field {
namespace {

using Derivatives = std::map<std::vector<std::size_t>, double>;

constexpr std::size_t most_derivative_terms = 4096;

/// A row's kernel is at most squared, so it can follow the exact inverse further than a lattice.
constexpr double least_row_ridge = 1e-200;

// d/dx_i = sum_j frame(j, i) d/du_j, multiplied out.
Derivatives in_frame(std::span<const int> order, const Matrix& frame) {
  Derivatives terms{{std::vector<std::size_t>(frame.size), 1.0}};
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (int times = 0; times < order[i]; ++times) {
      Derivatives next;
      for (const auto& [orders, coefficient] : terms) {
        for (std::size_t j = 0; j < frame.size; ++j) {
          if (frame(j, i) == 0) continue;
          std::vector<std::size_t> raised = orders;
          ++raised[j];
          next[raised] += coefficient * frame(j, i);
        }
      }
      if (next.size() > most_derivative_terms) {
        refuse("order is too high for this many axes of correlated noise. Ask for a lower one.");
      }
      terms = std::move(next);
    }
  }
  return terms;
}

// Noise that meets the papers' assumption is inverted exactly, as they do.
bool needs_ridge(const Noise& noise) {
  return !noise.none() && noise.may_vanish() &&
         !noise.assumption(noise.offset.size()).failure.empty();
}

double largest_magnitude(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return std::max(-least, most);
}

}  // namespace

RowKernels::RowKernels(Kernel kernel, const Noise& noise, const Matrix& frame,
                       std::span<const int> order, double rows, tuning::KernelPrecision precision)
    : kernel_(std::move(kernel)),
      noise_(noise.none() ? noise : noise.mapped(frame.values)),
      ridge_(ridge_for(needs_ridge(noise), rows, least_row_ridge)),
      tails_(precision.tails),
      series_(expand_inverse(noise_, precision.series)),
      derivatives_(in_frame(order, frame)),
      orders_per_axis_(frame.size, 1) {
  if (!series_ && frame.size > max_lattice_dimension) {
    refuse(
        "noise cannot be undone by a kernel past three dimensions unless its axes are independent, "
        "or it is one normal law. If only some rows carry it, alpha must also be below 0.95 for "
        "normal, Laplace or Cauchy noise, and below 0.48 for skewed or off-centre noise. Use "
        "rule='auto' with no bandwidth, which takes any noise, or fit at most three columns.");
  }
  for (const auto& [orders, coefficient] : derivatives_) {
    for (std::size_t j = 0; j < orders.size(); ++j) {
      orders_per_axis_[j] = std::max(orders_per_axis_[j], orders[j] + 1);
    }
  }
}

RowKernel RowKernels::make(std::span<const double> bandwidth, std::span<const double> eta) {
  // A bandwidth of zero smooths nothing.
  const std::vector<double> zeros(bandwidth.size());
  if (eta.empty()) eta = zeros;
  const bool plain = noise_.none() && std::ranges::max(orders_per_axis_) == 1;
  if (plain && kernel_.base == KernelBase::gaussian && kernel_.order == 1)
    return normal(bandwidth, eta);
  return series_ ? products(bandwidth, eta) : joint(bandwidth, eta);
}

double RowKernels::log_variance_gain(std::span<const double> bandwidth) const {
  const double top = std::min(kernel_.cutoff(), 32 * kernel_.half_frequency());
  std::vector<double> frequencies(64);
  double total = 0.0;
  for (std::size_t j = 0; j < bandwidth.size(); ++j) {
    for (std::size_t k = 0; k < frequencies.size(); ++k) {
      frequencies[k] = top / bandwidth[j] * static_cast<double>(k) / 64;
    }
    const std::vector<double> filter = kernel_.filter(frequencies, bandwidth[j]);
    const Spectrum transform = transform_along(noise_, j, frequencies);
    double energy = 0.0;
    double clean = 0.0;
    for (std::size_t k = 0; k < filter.size(); ++k) {
      energy += filter[k] * filter[k] * ridge_gain(std::norm(transform[k]), ridge_);
      clean += filter[k] * filter[k];
    }
    total += std::log(energy / clean);
  }
  return total;
}

// The estimate's transform is divided by D(-t), which is the conjugate of D(t).
Complex RowKernels::inverse(Complex transform) const {
  return ridge_inverse(std::conj(transform), ridge_);
}

// Table number power * orders_per_axis + order holds that power of phi, and that derivative.
std::vector<Spectrum> RowKernels::multipliers(std::size_t axis,
                                              std::span<const double> frequencies) const {
  const Spectrum transform = transform_along(noise_, axis, frequencies);
  const std::size_t powers = series_ ? series_->size() : 0;
  const double alpha = noise_.alpha;
  Spectrum factor(frequencies.size(), 1.0);
  if (powers == 0 && !noise_.none()) {
    std::ranges::transform(transform, factor.begin(), [&](Complex d) { return inverse(d); });
  }
  std::vector<Spectrum> all;
  for (std::size_t power = 0; power < std::max<std::size_t>(powers, 1); ++power) {
    all.push_back(factor);
    for (std::size_t order = 1; order < orders_per_axis_[axis]; ++order) {
      all.push_back(all.back());
      for (std::size_t k = 0; k < factor.size(); ++k) all.back()[k] *= Complex(0, frequencies[k]);
    }
    for (std::size_t k = 0; k < factor.size(); ++k) {
      factor[k] *= (std::conj(transform[k]) - 1.0 + alpha) / alpha;
    }
  }
  return all;
}

RowKernel RowKernels::normal(std::span<const double> bandwidth, std::span<const double> eta) const {
  RowKernel made;
  made.peak = 1.0;
  const double reach = kernel_.reach();
  for (std::size_t j = 0; j < bandwidth.size(); ++j) {
    const double width = std::hypot(bandwidth[j], eta[j]);
    made.inverse_widths.push_back(1 / width);
    made.lower.push_back(-reach * width);
    made.upper.push_back(reach * width);
    made.peak *= std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * width);
  }
  return made;
}

RowKernel RowKernels::products(std::span<const double> bandwidth, std::span<const double> eta) {
  RowKernel made;
  for (std::size_t j = 0; j < bandwidth.size(); ++j) {
    const auto [narrow, wide] = std::minmax(bandwidth[j], eta[j]);
    std::shared_ptr<const AxisTables>& tables = tables_[{j, wide, narrow}];
    if (!tables) {
      tables = std::make_shared<AxisTables>(
          tabulate(kernel_, wide, narrow, 8 * noise_extent(noise_, j), tails_,
                   [&](std::span<const double> at) { return multipliers(j, at); }));
    }
    made.axes.push_back(tables);
    made.lower.push_back(tables->origin);
    made.upper.push_back(tables->end());
  }
  const std::vector<double> series = series_ && !series_->empty() ? *series_ : std::vector{1.0};
  for (std::size_t power = 0; power < series.size(); ++power) {
    for (const auto& [orders, coefficient] : derivatives_) {
      RowKernel::Term term{series[power] * coefficient, orders};
      double peak = std::abs(term.coefficient);
      for (std::size_t j = 0; j < orders.size(); ++j) {
        term.tables[j] += power * orders_per_axis_[j];
        if (power == 0) peak *= largest_magnitude(made.axes[j]->coefficients[term.tables[j]]);
      }
      if (power == 0) made.peak += peak;
      made.terms.push_back(std::move(term));
    }
  }
  return made;
}

RowKernel RowKernels::joint(std::span<const double> bandwidth, std::span<const double> eta) const {
  const std::size_t dimension = bandwidth.size();
  const double most_nodes = dimension == 2 ? 1024 : 128;
  const double spacing = (dimension == 2 ? 0.35 : 0.9) / kernel_.cutoff(1e-2);
  RowKernel made;
  Lattice lattice;
  lattice.dimension = dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    const double margin = (noise_.alpha < 1 ? 12 : 2) * noise_extent(noise_, j);
    const double half = std::min(kernel_.reach(1e-5), 48.0) * (bandwidth[j] + eta[j]) + margin;
    const double nodes = std::min(2 * half / (spacing * bandwidth[j]), most_nodes);
    lattice.shape[j] = fast_length(static_cast<std::size_t>(nodes));
    lattice.steps[j][j] = 2 * half / static_cast<double>(lattice.shape[j]);
    if (lattice.steps[j][j] * kernel_.cutoff(1e-2) > std::numbers::pi * bandwidth[j]) {
      refuse(
          "bandwidth is too far below the width of noise that couples the axes. Use a larger one.");
    }
    lattice.origin[j] = -half;
    made.lower.push_back(-half);
    made.upper.push_back(half);
  }

  const std::vector<double> frequencies = data_frequencies(lattice);
  Spectrum spectrum = noise_.transform(frequencies, dimension);
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    Complex slope = 0.0;
    for (const auto& [orders, coefficient] : derivatives_) {
      Complex term = coefficient;
      for (std::size_t j = 0; j < dimension; ++j) {
        const Complex factor(0, frequencies[k * dimension + j]);
        for (std::size_t times = 0; times < orders[j]; ++times) term *= factor;
      }
      slope += term;
    }
    spectrum[k] = slope * inverse(spectrum[k]);
  }
  AxisFactors filters = kernel_factors(lattice, kernel_, bandwidth);
  const AxisFactors second = kernel_factors(lattice, kernel_, eta);
  for (std::size_t j = 0; j < dimension; ++j) {
    // The alternating sign moves the kernel's centre to the middle node.
    for (std::size_t k = 0; k < second[j].size(); ++k)
      filters[j][k] *= k % 2 == 0 ? second[j][k] : -second[j][k];
  }
  multiply_separable(spectrum, half_shape(lattice), filters);
  made.joint.dimension = dimension;
  made.joint.patches.push_back(patch_from_spectrum(lattice, std::move(spectrum)));
  made.peak = largest_magnitude(made.joint.patches.front().coefficients);
  return made;
}

}  // namespace lepski::inline field
