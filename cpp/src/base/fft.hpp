// Real FFTs in one to three dimensions. fft.cpp alone knows the back end.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/lattice.hpp"

namespace lepski::inline base {

using Complex = std::complex<double>;

/// The non-redundant half of a real array's transform, row-major over `half_shape`.
using Spectrum = std::vector<Complex>;

/// The lattice's shape with its last axis cut to n/2 + 1.
Shape half_shape(const Lattice& lattice);

/// The smallest even length of at least `length` that transforms quickly.
std::size_t fast_length(std::size_t length);

/// sum_k values[k] exp(-i omega.k).
Spectrum forward_fft(const Lattice& lattice, std::span<const double> values);

/// The inverse of `forward_fft`, normalisation included.
std::vector<double> inverse_fft(const Lattice& lattice, Spectrum spectrum);

}  // namespace lepski::inline base
