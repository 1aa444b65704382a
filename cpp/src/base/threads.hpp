// The one place where the core starts threads.
#pragma once

#include <cstddef>
#include <functional>

namespace lepski::inline base {

/// How many threads the current ScopedExecution allows; 1 inside a parallel loop.
int thread_count();

/// Gives the caller's poll a chance to stop the work. Cheap enough to call every few microseconds.
void check_interrupt();

/// Calls body(begin, end, thread) on ranges of at most `grain` that cover [0, count), with
/// thread < thread_count(). Choose a grain worth 50 microseconds or more: a single range runs on
/// the calling thread, so small inputs never pay for threads. Polls between ranges, and rethrows
/// the first exception after the loop.
void parallel_for(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t, int)>& body);

}  // namespace lepski::inline base
