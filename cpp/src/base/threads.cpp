#include "base/threads.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#include "base/platform.hpp"
#include "lepski/execution.hpp"

namespace lepski {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto poll_interval = std::chrono::milliseconds(50);

struct Execution {
  int threads = 0;
  std::function<void()> poll;
  Clock::time_point last_poll;
};

Execution& current() {
  thread_local Execution execution;
  return execution;
}

#if defined(_OPENMP) && _OPENMP >= 201511
// A forked child would hang in libgomp, waiting for threads that it did not inherit. Another
// library may have started those, so this is registered on loading, not on first use.
[[maybe_unused]] const bool threads_released_before_forks =
    call_before_forks([] { omp_pause_resource_all(omp_pause_soft); });
#endif

#ifdef _OPENMP
constexpr bool openmp = true;
#else
constexpr bool openmp = false;
int omp_get_num_procs() { return 1; }
int omp_get_max_threads() { return 1; }
int omp_get_thread_num() { return 0; }
int omp_in_parallel() { return 0; }
#endif

}  // namespace

bool has_threads() { return openmp; }

ScopedExecution::ScopedExecution(int threads, std::function<void()> poll)
    : outer_threads_(current().threads), outer_poll_(current().poll) {
  if (threads > 0) current().threads = std::min(threads, 4 * omp_get_num_procs());
  if (poll) {
    current().poll = std::move(poll);
    current().last_poll = Clock::now();
  }
}

ScopedExecution::~ScopedExecution() {
  current().threads = outer_threads_;
  current().poll = std::move(outer_poll_);
}

inline namespace base {

int thread_count() {
  if (!openmp || omp_in_parallel() != 0) return 1;
  return current().threads > 0 ? current().threads : omp_get_max_threads();
}

void check_interrupt() {
  Execution& execution = current();
  if (!execution.poll || Clock::now() - execution.last_poll < poll_interval) return;
  execution.last_poll = Clock::now();
  execution.poll();
}

void parallel_for(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t, int)>& body) {
  grain = std::max<std::size_t>(grain, 1);
  const std::size_t ranges = (count + grain - 1) / grain;
  const auto run = [&](std::size_t range, int thread) {
    check_interrupt();
    body(range * grain, std::min(count, (range + 1) * grain), thread);
  };
  const int threads = static_cast<int>(std::min(ranges, static_cast<std::size_t>(thread_count())));
  if (threads <= 1) {
    for (std::size_t range = 0; range < ranges; ++range) run(range, 0);
    return;
  }

  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  // A fixed schedule makes per-thread sums repeat to the last bit from run to run. The index is
  // signed for MSVC's OpenMP 2.
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) num_threads(threads)
#endif
  for (std::ptrdiff_t range = 0; range < static_cast<std::ptrdiff_t>(ranges); ++range) {
    if (failed) continue;
    try {
      run(static_cast<std::size_t>(range), omp_get_thread_num());
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace base
}  // namespace lepski
