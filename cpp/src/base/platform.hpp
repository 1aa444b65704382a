// All that depends on the compiler or the system. Elsewhere there is only standard C++, OpenMP and
// `#pragma GCC unroll`, which clang knows too and MSVC skips.
#pragma once

#include <array>  // Like any standard header, it defines __GLIBC__.
#include <cstddef>

#ifndef _WIN32
#include <pthread.h>
#endif

// Compiles a function once for each instruction set, and lets the loader pick. That takes glibc's
// indirect functions, under which the sanitizers cannot start. With g++ 12 an exception that leaves
// such a function aborts, so it must neither throw nor allocate. For a template, see `cloned`.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && \
    (!defined(__clang__) || __clang_major__ >= 19)
#define LEPSKI_CLONES [[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#else
#define LEPSKI_CLONES
#endif

// LEPSKI_INLINE and LEPSKI_INLINE_LAMBDA are for the helpers of a cloned function, which otherwise
// keep the baseline instruction set.
#ifdef __GNUC__
#define LEPSKI_INLINE [[gnu::always_inline]] inline
#define LEPSKI_INLINE_LAMBDA __attribute__((always_inline))
#define LEPSKI_NOINLINE [[gnu::noinline]]
#else
#define LEPSKI_INLINE __forceinline
#define LEPSKI_INLINE_LAMBDA
#define LEPSKI_NOINLINE __declspec(noinline)
#endif

// Promises that no iteration of the next loop reads what another writes.
#ifdef __clang__
#define LEPSKI_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define LEPSKI_INDEPENDENT _Pragma("GCC ivdep")
#else
#define LEPSKI_INDEPENDENT __pragma(loop(ivdep))
#endif

namespace lepski::inline base {

#ifdef __GNUC__

/// Four values in one vector register.
using Quad [[gnu::vector_size(32)]] = double;

LEPSKI_INLINE void prefetch(const void* address) { __builtin_prefetch(address); }

#else

struct Quad : std::array<double, 4> {
  void operator+=(const Quad& other) {
    for (std::size_t i = 0; i < size(); ++i) (*this)[i] += other[i];
  }
  void operator*=(double factor) {
    for (double& value : *this) value *= factor;
  }
};

inline void prefetch(const void*) {}

#endif

/// Has `prepare` called before each fork, on a system that can fork. Returns whether it will be.
inline bool call_before_forks([[maybe_unused]] void (*prepare)()) noexcept {
#ifdef _WIN32
  return false;
#else
  return pthread_atfork(prepare, nullptr, nullptr) == 0;
#endif
}

}  // namespace lepski::inline base
