// Kernels, the abstract rule, and the hooks that test and calibrate the named rules.
#include <array>

#include "base/threads.hpp"
#include "common.hpp"
#include "estimators/rules/linear.hpp"
#include "estimators/rules/search.hpp"
#include "field/field_queries.hpp"
#include "lepski/density.hpp"
#include "lepski/kernel.hpp"
#include "lepski/selection.hpp"
#include "sample/subsets.hpp"

namespace lepski::bindings {
namespace {

template <typename Function>
py::array_t<double> map_values(const Doubles& inputs, Function function) {
  return to_array(without_gil(0, [&] {
    std::vector<double> outputs;
    for (const double input : view(inputs)) {
      check_interrupt();
      outputs.push_back(function(input));
    }
    return outputs;
  }));
}

void bind_kernel(py::module_& module) {
  py::class_<Kernel>(module, "Kernel")
      .def_static("exponential_power", &Kernel::exponential_power)
      .def_static("gaussian", &Kernel::gaussian)
      .def_static("boxes", &Kernel::boxes)
      .def_static("epanechnikov", &Kernel::epanechnikov)
      .def_static("flat_top", &Kernel::flat_top)
      .def_static("tabulated", &Kernel::tabulated)
      .def("name", &Kernel::name)
      .def("norm", &Kernel::norm)
      .def("cutoff", &Kernel::cutoff)
      .def("reach", &Kernel::reach)
      .def("equals", &Kernel::operator==)
      .def("transform",
           [](const Kernel& self, const Doubles& frequencies) {
             return map_values(frequencies, [&](double t) { return self.transform(t); });
           })
      .def("derivative",
           [](const Kernel& self, const Doubles& positions, int times) {
             return map_values(positions, [&](double y) { return self.derivative(y, times); });
           })
      .def(py::pickle(
          [](const Kernel& self) {
            return py::make_tuple(self.power, static_cast<int>(self.base), self.order, self.table,
                                  self.step);
          },
          [](const py::tuple& state) {
            Kernel kernel{state[0].cast<double>(),
                          static_cast<KernelBase>(state[1].cast<std::uint8_t>()),
                          state[2].cast<int>(), state[3].cast<std::vector<double>>(),
                          state[4].cast<double>()};
            kernel.validate();
            return kernel;
          }));
}

rules::tuning::RuleConstants overridden(const py::dict& changes) {
  rules::tuning::RuleConstants all;
  const std::array<std::pair<const char*, double*>, 13> names{{
      {"variance", &all.global.variance},
      {"deviation", &all.global.deviation},
      {"bernstein", &all.global.bernstein},
      {"growth", &all.global.growth},
      {"separation", &all.global.separation},
      {"penalty", &all.global.penalty},
      {"tempering", &all.tempering},
      {"local_base", &all.pointwise.base},
      {"local_growth", &all.pointwise.growth},
      {"local_beyond", &all.pointwise.beyond},
      {"local_relief", &all.pointwise.relief},
      {"local_bernstein", &all.pointwise.bernstein},
      {"local_penalty", &all.pointwise.sweep.penalty},
  }};
  std::size_t found = 0;
  for (const auto& [name, constant] : names) {
    if (!changes.contains(name)) continue;
    *constant = changes[name].cast<double>();
    ++found;
  }
  if (found != changes.size()) throw py::key_error("unknown constant");
  return all;
}

void bind_hooks(py::module_& module) {
  // The result's pdf is the derivative `order`, and its selection is the one made for it.
  module.def(
      "refit", [](const Density& fit, const std::vector<int>& order, const py::dict& changes) {
        const rules::tuning::RuleConstants constants = overridden(changes);
        return without_gil(fit.options().threads, [&] {
          return Density(fit.sample(), fit.options(),
                         estimate_with_constants(fit.sample(), fit.options(), order, constants));
        });
      });
  module.def("linear_variance", [](const Density& fit, const std::vector<int>& order,
                                   const Doubles& points) {
    const Options& options = fit.options();
    const Target target(fit.dimension(), options.kernel.value_or(Kernel{}), options.bounds, order);
    const Field field =
        linear_variance(with_centred_noise(fit.sample()), target, fit.estimate().bandwidth);
    return to_array(values(field, view(points)));
  });
  module.def("first_patch_nodes", [](const Density& fit) {
    const Lattice& nodes = fit.estimate().surface.field.patches.at(0).lattice;
    return node_axes(nodes, {}, nodes.shape);
  });
  // The points and weights of each half of a fit's rows.
  module.def("split_in_half", [](const Density& fit) {
    py::list halves;
    for (const Sample& half : split_in_half(fit.sample())) {
      const WeightedPoints data = pooled(half);
      halves.append(py::make_tuple(to_array(data.points), to_array(data.weights)));
    }
    return halves;
  });
}

}  // namespace

void register_rules(py::module_& module) {
  bind_kernel(module);
  bind_hooks(module);
  module.def("select_abstract",
             [](const py::function& distance, const Doubles& majorants, const Doubles& candidates) {
               return select_abstract(
                   [&](std::size_t h, std::size_t eta) { return distance(h, eta).cast<double>(); },
                   view(majorants), {view(candidates).begin(), view(candidates).end()});
             });
}

}  // namespace lepski::bindings
