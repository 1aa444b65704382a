// Density: flat arrays in and out. Shapes and names are Python's business.
#include "lepski/density.hpp"

#include "common.hpp"

namespace lepski::bindings {
namespace {

using Bound = py::class_<Density>;
using Query = std::vector<double> (Density::*)(std::span<const double>) const;

template <typename Work>
auto run(const Density& density, Work work) {
  return without_gil(density.options().threads, work);
}

void define_query(Bound& bound, const char* name, Query query) {
  bound.def(name, [query](const Density& self, const Doubles& points) {
    return to_array(run(self, [&] { return (self.*query)(view(points)); }));
  });
}

py::list intervals(const std::vector<Bounds>& bounds) {
  py::list result;
  for (const Bounds& axis : bounds)
    result.append(py::make_tuple(axis.lower, axis.upper, axis.periodic));
  return result;
}

void define_values(Bound& bound) {
  define_query(bound, "pdf", &Density::pdf);
  define_query(bound, "logpdf", &Density::logpdf);
  define_query(bound, "bandwidth_at", &Density::bandwidth_at);
  bound.def("pdf_grid", [](const Density& self, const std::vector<Doubles>& arrays) {
    std::vector<std::vector<double>> axes;
    for (const Doubles& axis : arrays) axes.emplace_back(axis.data(), axis.data() + axis.size());
    return to_array(run(self, [&] { return self.pdf_grid(axes); }));
  });
  bound.def("derivative",
            [](const Density& self, const Doubles& points, const std::vector<int>& order) {
              return to_array(run(self, [&] { return self.derivative(view(points), order); }));
            });
}

void define_facts(Bound& bound) {
  bound.def_property_readonly("dimension", &Density::dimension)
      .def_property_readonly("rows", &Density::rows)
      .def("bandwidth", [](const Density& self) { return to_array(self.estimate().bandwidth); })
      .def("rotation",
           [](const Density& self) { return to_array(self.estimate().rotation.values); })
      .def("rounding", [](const Density& self) { return to_array(self.estimate().rounding); })
      .def("edges", [](const Density& self) { return intervals(self.estimate().edges); })
      .def("bounds", [](const Density& self) { return intervals(self.options().bounds); })
      .def("selection", [](const Density& self) { return self.estimate().selection; })
      .def("atoms",
           [](const Density& self) {
             py::list atoms;
             for (const Atom& atom : self.estimate().atoms)
               atoms.append(py::make_tuple(to_array(atom.point), atom.share));
             return atoms;
           })
      .def("notices", [](const Density& self) {
        py::list notices;
        for (const Notice& notice : self.estimate().notices)
          notices.append(py::make_tuple(notice.flag, notice.message));
        return notices;
      });
}

}  // namespace

void register_density(py::module_& module) {
  py::class_<Selection>(module, "Selection")
      .def_readonly("candidates", &Selection::candidates)
      .def_readonly("comparison", &Selection::comparison)
      .def_readonly("penalty", &Selection::penalty)
      .def_readonly("criterion", &Selection::criterion)
      .def_readonly("chosen", &Selection::chosen);
  Bound bound(module, "Density");
  define_values(bound);
  define_facts(bound);
}

}  // namespace lepski::bindings
