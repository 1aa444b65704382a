#include "base/fft.hpp"

#include <algorithm>
#include <bit>

#include "base/threads.hpp"

#ifdef LEPSKI_USE_FFTW
#include <fftw3.h>

#include <array>
#include <mutex>
#else
#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 32
#include LEPSKI_POCKETFFT_HEADER
#endif

namespace lepski::inline base {
namespace {

#ifdef LEPSKI_USE_FFTW

/// FFTW's planner is not thread-safe, and all kinds of transform share it.
std::mutex& planner() {
  static std::mutex mutex;
  return mutex;
}

/// Runs the plan that `make(rank, lengths)` returns.
template <typename Make>
void execute(const Lattice& lattice, Make make) {
  std::array<int, max_lattice_dimension> lengths{};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    lengths[j] = static_cast<int>(lattice.shape[j]);
  }
  std::unique_lock lock(planner());
  fftw_plan plan = make(static_cast<int>(lattice.dimension), lengths.data());
  lock.unlock();
  fftw_execute(plan);
  lock.lock();
  fftw_destroy_plan(plan);
}

void forward(const Lattice& lattice, const double* values, Complex* spectrum) {
  execute(lattice, [&](int rank, const int* lengths) {
    return fftw_plan_dft_r2c(rank, lengths, const_cast<double*>(values),
                             reinterpret_cast<fftw_complex*>(spectrum), FFTW_ESTIMATE);
  });
}

void inverse(const Lattice& lattice, Complex* spectrum, double* values) {
  execute(lattice, [&](int rank, const int* lengths) {
    return fftw_plan_dft_c2r(rank, lengths, reinterpret_cast<fftw_complex*>(spectrum), values,
                             FFTW_ESTIMATE);
  });
  const double scale = 1.0 / static_cast<double>(lattice.size());
  for (std::size_t i = 0; i < lattice.size(); ++i) values[i] *= scale;
}

#else

/// Some successive layers of a lattice across one axis, which one thread transforms along others.
struct Slab {
  pocketfft::shape_t shape, half;
  pocketfft::stride_t real_strides, complex_strides;
  std::size_t first_real = 0, first_complex = 0;

  Slab(const Lattice& lattice, std::size_t across, std::size_t begin, std::size_t end)
      : real_strides(lattice.dimension), complex_strides(lattice.dimension) {
    const Shape cut = half_shape(lattice);
    shape.assign(lattice.shape.begin(), lattice.shape.begin() + lattice.dimension);
    half.assign(cut.begin(), cut.begin() + lattice.dimension);
    std::size_t real_stride = 1, complex_stride = 1;
    for (std::size_t j = lattice.dimension; j-- > 0;) {
      real_strides[j] = static_cast<std::ptrdiff_t>(real_stride * sizeof(double));
      complex_strides[j] = static_cast<std::ptrdiff_t>(complex_stride * sizeof(Complex));
      if (j == across) {
        first_real = begin * real_stride;
        first_complex = begin * complex_stride;
      }
      real_stride *= shape[j];
      complex_stride *= half[j];
    }
    shape[across] = half[across] = end - begin;
  }

  void transform(Complex* spectrum, std::size_t axis, bool direction) const {
    pocketfft::c2c(half, complex_strides, complex_strides, {axis}, direction,
                   spectrum + first_complex, spectrum + first_complex, 1.0);
  }
};

void for_each_slab(const Lattice& lattice, std::size_t across, const auto& work) {
  constexpr std::size_t nodes_per_task = 16384;
  const std::size_t layers = half_shape(lattice)[across];
  parallel_for(layers, 1 + nodes_per_task * layers / lattice.size(),
               [&](std::size_t begin, std::size_t end, int /*thread*/) {
                 work(Slab(lattice, across, begin, end));
               });
}

/// Short lines are transformed by the thousand, and the general interface's set-up would double
/// their cost. The plan packs its result as r0, r1, i1, r2, i2, ...
void transform_line(double* values, std::size_t length, double scale, bool direction) {
  using Plan = pocketfft::detail::pocketfft_r<double>;
  pocketfft::detail::get_plan<Plan>(length)->exec(values, scale, direction);
}

void forward(const Lattice& lattice, const double* values, Complex* spectrum) {
  if (lattice.dimension == 1) {
    double* packed = reinterpret_cast<double*>(spectrum) + 1;
    std::copy_n(values, lattice.size(), packed);
    transform_line(packed, lattice.size(), 1.0, pocketfft::FORWARD);
    spectrum[0] = packed[0];
    return;
  }
  for_each_slab(lattice, 0, [&](const Slab& slab) {
    pocketfft::r2c(slab.shape, slab.real_strides, slab.complex_strides, lattice.dimension - 1,
                   pocketfft::FORWARD, values + slab.first_real, spectrum + slab.first_complex,
                   1.0);
    if (lattice.dimension == 3) slab.transform(spectrum, 1, pocketfft::FORWARD);
  });
  for_each_slab(lattice, 1,
                [&](const Slab& slab) { slab.transform(spectrum, 0, pocketfft::FORWARD); });
}

void inverse(const Lattice& lattice, Complex* spectrum, double* values) {
  if (lattice.dimension == 1) {
    spectrum[0].imag(spectrum[0].real());
    std::copy_n(reinterpret_cast<double*>(spectrum) + 1, lattice.size(), values);
    transform_line(values, lattice.size(), 1.0 / static_cast<double>(lattice.size()),
                   pocketfft::BACKWARD);
    return;
  }
  for_each_slab(lattice, 1,
                [&](const Slab& slab) { slab.transform(spectrum, 0, pocketfft::BACKWARD); });
  for_each_slab(lattice, 0, [&](const Slab& slab) {
    if (lattice.dimension == 3) slab.transform(spectrum, 1, pocketfft::BACKWARD);
    pocketfft::c2r(slab.shape, slab.complex_strides, slab.real_strides, lattice.dimension - 1,
                   pocketfft::BACKWARD, spectrum + slab.first_complex, values + slab.first_real,
                   1.0 / static_cast<double>(lattice.size()));
  });
}

#endif

}  // namespace

Shape half_shape(const Lattice& lattice) {
  Shape shape = lattice.shape;
  shape[lattice.dimension - 1] = shape[lattice.dimension - 1] / 2 + 1;
  return shape;
}

std::size_t fast_length(std::size_t length) {
  const std::size_t half = length < 2 ? 1 : (length + 1) / 2;
  std::size_t best = std::bit_ceil(half);
  for (std::size_t fives = 1; fives < best; fives *= 5) {
    for (std::size_t odd = fives; odd < best; odd *= 3)
      best = std::min(best, odd * std::bit_ceil((half + odd - 1) / odd));
  }
  return 2 * best;
}

Spectrum forward_fft(const Lattice& lattice, std::span<const double> values) {
  const Shape half = half_shape(lattice);
  Spectrum spectrum(half[0] * half[1] * half[2]);
  forward(lattice, values.data(), spectrum.data());
  return spectrum;
}

std::vector<double> inverse_fft(const Lattice& lattice, Spectrum spectrum) {
  std::vector<double> values(lattice.size());
  inverse(lattice, spectrum.data(), values.data());
  return values;
}

}  // namespace lepski::inline base
