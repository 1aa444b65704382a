// Noise laws, and noise that differs from row to row.
#include "lepski/noise.hpp"

#include <pybind11/complex.h>

#include "base/messages.hpp"
#include "errors.hpp"
#include "lepski/row_noise.hpp"
#include "noise/fourier_sum.hpp"
#include "rows.hpp"

namespace lepski::bindings {
namespace {

/// Laws are made before any fit says how many threads it may use.
constexpr int one_thread = 1;

using Complexes = py::array_t<std::complex<double>, py::array::c_style | py::array::forcecast>;

std::vector<double> copied(const Doubles& array) {
  return {view(array).begin(), view(array).end()};
}

py::tuple laws_and_labels(RowNoise noise) {
  return py::make_tuple(std::move(noise.laws), to_array(std::move(noise.labels)));
}

void bind_factories(py::class_<Noise>& noise) {
  noise.def(py::init<>())
      .def_static("normal", &Noise::normal)
      .def_static("laplace", &Noise::laplace)
      .def_static("cauchy", &Noise::cauchy)
      .def_static("uniform", &Noise::uniform)
      .def_static("gamma", &Noise::gamma)
      .def_static("stacked", [](const std::vector<Noise>& laws) { return Noise::stacked(laws); })
      .def_static("correlated_normal", [](const Doubles& covariance) {
        Matrix matrix(static_cast<std::size_t>(covariance.shape(0)));
        if (matrix.values.size() != view(covariance).size()) refuse("cov must be square");
        matrix.values = copied(covariance);
        return Noise::correlated_normal(matrix);
      });
  // Keeps the GIL, as it calls back into Python.
  noise.def_static("tabulated", [](const py::function& function, std::size_t dimension) {
    const auto characteristic = [&](std::span<const double> frequencies) {
      const Complexes values(function(to_array<double>({frequencies.begin(), frequencies.end()})));
      return std::vector(values.data(), values.data() + values.size());
    };
    return Noise::tabulated(characteristic, dimension);
  });
  noise.def_static("from_control", [](const Doubles& control, std::size_t dimension) {
    return without_gil(one_thread, [&] { return Noise::from_control(view(control), dimension); });
  });
}

void bind_queries(py::class_<Noise>& noise) {
  const auto axes = [](const Noise& law) { return std::max<std::size_t>(law.offset.size(), 1); };
  noise.def_readwrite("alpha", &Noise::alpha)
      .def_readonly("offset", &Noise::offset)
      .def("none", &Noise::none)
      .def("is_normal", &Noise::is_normal)
      .def("may_vanish", &Noise::may_vanish)
      .def("width", [=](const Noise& law) { return law.width(axes(law)); })
      .def("covariance",
           [=](const Noise& law) { return to_array(law.covariance(axes(law)).values); })
      .def("shifted",
           [](const Noise& law, const Doubles& shift) {
             if (!law.offset.empty() && law.offset.size() != view(shift).size()) {
               refuse("a shift needs one entry for each axis of the noise");
             }
             return law.shifted(view(shift));
           })
      .def("mapped",
           [](const Noise& law, const Doubles& matrix) { return law.mapped(view(matrix)); })
      .def("__add__", [](const Noise& first, const Noise& second) { return first + second; })
      .def("transform",
           [=](const Noise& law, const Doubles& frequencies) {
             return to_array(law.transform(view(frequencies), axes(law)));
           })
      .def("transform_variance",
           [=](const Noise& law, const Doubles& frequencies) {
             return to_array(law.transform_variance(view(frequencies), axes(law)));
           })
      .def(py::pickle(
          [](const Noise& law) { return py::make_tuple(to_array(law.packed())); },
          [](const py::tuple& state) { return Noise::unpacked(view(state[0].cast<Doubles>())); }));
}

void bind_row_noise(py::module_& module) {
  module.def("group_error_bars",
             [](const py::array& data, const Doubles& sd, const std::string& name, int threads) {
               const Rows rows = rows_of(data);
               const Law law = law_named(name);
               return laws_and_labels(without_gil(
                   threads, [&] { return RowNoise::from_error_bars(rows, view(sd), law); }));
             });
  module.def("group_covariances",
             [](const py::array& data, const Doubles& covariances, int threads) {
               const Rows rows = rows_of(data);
               return laws_and_labels(without_gil(
                   threads, [&] { return RowNoise::from_covariances(rows, view(covariances)); }));
             });
  module.def("replicates", [](const Doubles& table, std::size_t readings, std::size_t dimension) {
    Replicated result =
        without_gil(one_thread, [&] { return replicates(view(table), readings, dimension); });
    return py::make_tuple(to_array(std::move(result.means)),
                          laws_and_labels(std::move(result.noise)));
  });
}

}  // namespace

void register_noise(py::module_& module) {
  py::class_<Noise> noise(module, "Noise");
  bind_factories(noise);
  bind_queries(noise);
  bind_row_noise(module);
  module.def("fourier_sum", [](const Doubles& points, const Doubles& amounts, const Doubles& at) {
    return to_array(without_gil(
        one_thread, [&] { return fourier_sum(view(points), view(amounts), view(at)); }));
  });
  module.def(
      "histogram_transform", [](const Doubles& edges, const Doubles& amounts, const Doubles& at) {
        return to_array(without_gil(
            one_thread, [&] { return histogram_transform(view(edges), view(amounts), view(at)); }));
      });
}

}  // namespace lepski::bindings
