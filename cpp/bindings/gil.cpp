// Taking the GIL back, which a daemon thread may try while the interpreter exits.
#include <chrono>
#include <memory>
#include <thread>

#include "base/platform.hpp"
#include "common.hpp"

namespace lepski::bindings {
namespace {

/// Before 3.14, Python ends such a thread by pthread_exit. That unwinds the stack, which aborts the
/// process at the first noexcept frame. The thread sleeps here instead, as it does from 3.14 on.
/// It is never inlined, since a noexcept caller need not run its clean-up.
LEPSKI_NOINLINE void restore_or_sleep(PyThreadState* thread) {
  const auto sleep = [](PyThreadState*) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  };
  std::unique_ptr<PyThreadState, decltype(sleep)> if_unwound(thread, sleep);
  PyEval_RestoreThread(thread);
  [[maybe_unused]] const PyThreadState* restored = if_unwound.release();
}

}  // namespace

void ReleasedGil::acquire() const { restore_or_sleep(thread_); }

void ReleasedGil::check_signals() const {
  acquire();
  const auto release = [](PyThreadState*) { PyEval_SaveThread(); };
  const std::unique_ptr<PyThreadState, decltype(release)> held(thread_, release);
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace lepski::bindings
