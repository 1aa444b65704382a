// The frequencies of a lattice's half spectrum.
#pragma once

#include <cstddef>
#include <vector>

#include "base/fft.hpp"
#include "base/separable.hpp"
#include "lepski/lattice.hpp"

namespace lepski::inline grid {

/// Signed, in radians a cell, in the half spectrum's order along `axis`.
std::vector<double> axis_frequencies(const Lattice& lattice, std::size_t axis);

/// Every frequency of the half spectrum in the data's units and axes, row-major.
std::vector<double> data_frequencies(const Lattice& lattice);

/// Parseval's weights: 2 where an entry also stands for its conjugate, and else 1.
AxisFactors parseval_weights(const Lattice& lattice);

/// The cubic B-spline's transform.
AxisFactors spline_blur(const Lattice& lattice);

/// Factors that divide the cubic B-spline's transform out of a spectrum.
AxisFactors spline_correction(const Lattice& lattice);

/// The same spectrum for a lattice that spans the same box with other cells: cropped, or padded
/// with zeros. Values are complex or real.
template <typename Value>
std::vector<Value> resampled(const std::vector<Value>& spectrum, const Lattice& from,
                             const Lattice& to);

/// A lattice over the same box and with the same origin, in `shape` cells.
Lattice with_shape(const Lattice& lattice, const Shape& shape);

}  // namespace lepski::inline grid
