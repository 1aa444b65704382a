// What every binding needs: array views, array results, and leaving the interpreter.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "lepski/execution.hpp"

namespace lepski::bindings {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline std::span<const double> view(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A flat array that takes over the vector's memory.
template <typename Value>
py::array_t<Value> to_array(std::vector<Value> values) {
  auto owned = std::make_unique<std::vector<Value>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* vector) { delete static_cast<std::vector<Value>*>(vector); });
  const std::vector<Value>* kept = owned.release();
  return py::array_t<Value>(static_cast<py::ssize_t>(kept->size()), kept->data(), owner);
}

/// Releases the GIL for its lifetime.
class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil(ReleasedGil&&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ReleasedGil& operator=(ReleasedGil&&) = delete;
  ~ReleasedGil() { acquire(); }

  /// Throws whatever a pending signal's handler raises.
  void check_signals() const;

 private:
  void acquire() const;

  PyThreadState* thread_;
};

/// Runs `work` without the GIL, and lets Ctrl-C stop it. `work` must touch no Python object; the
/// caller's arguments keep the viewed arrays alive.
template <typename Work>
auto without_gil(int threads, Work work) {
  const ReleasedGil released;
  const ScopedExecution execution(threads, [&released] { released.check_signals(); });
  return work();
}

}  // namespace lepski::bindings
