// How the core runs: its thread count, and a hook that can stop long work.
#pragma once

#include <functional>

namespace lepski {

/// False if the library was built without OpenMP, and so runs on the calling thread alone.
bool has_threads();

/// While alive, governs every call that this thread makes into the library.
class ScopedExecution {
 public:
  /// `threads` of 0 keeps the enclosing scope's count, or else OpenMP's. `poll` is called on this
  /// thread a few times a second during long work, and stops the work by throwing.
  explicit ScopedExecution(int threads, std::function<void()> poll = {});
  ~ScopedExecution();
  ScopedExecution(const ScopedExecution&) = delete;
  ScopedExecution& operator=(const ScopedExecution&) = delete;
  ScopedExecution(ScopedExecution&&) = delete;
  ScopedExecution& operator=(ScopedExecution&&) = delete;

 private:
  int outer_threads_;
  std::function<void()> outer_poll_;
};

}  // namespace lepski
