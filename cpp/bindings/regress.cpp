// Regression on noisy covariates.
#include "lepski/regress.hpp"

#include "common.hpp"

namespace lepski::bindings {
namespace {

using SavedAxes = std::vector<std::array<double, 4>>;

py::tuple saved(const Curve& curve) {
  SavedAxes axes;
  for (const auto& [centre, scale, lower, upper] : curve.axes)
    axes.push_back({centre, scale, lower, upper});
  return py::make_tuple(axes, curve.logistic, to_array(curve.coefficients),
                        to_array(curve.covariance.values));
}

Curve restored(const py::tuple& state) {
  Curve curve{{}, state[1].cast<bool>(), state[2].cast<std::vector<double>>(), {}};
  for (const auto& [centre, scale, lower, upper] : state[0].cast<SavedAxes>())
    curve.axes.push_back({centre, scale, lower, upper});
  curve.covariance.size = curve.coefficients.size();
  curve.covariance.values = state[3].cast<std::vector<double>>();
  return curve;
}

}  // namespace

void register_regress(py::module_& module) {
  py::class_<Curve>(module, "Curve")
      .def_readonly("logistic", &Curve::logistic)
      .def("predict",
           [](const Curve& self, const Doubles& points, int threads) {
             return to_array(without_gil(threads, [&] { return self.predict(view(points)); }));
           })
      .def(
          "confidence_interval",
          [](const Curve& self, const Doubles& points, double level, int threads) {
            Intervals ends =
                without_gil(threads, [&] { return self.confidence_interval(view(points), level); });
            return py::make_tuple(to_array(std::move(ends.lower)), to_array(std::move(ends.upper)));
          })
      .def(py::pickle(&saved, &restored));
  module.def("regress", [](const Posterior& x, const Doubles& y) {
    return without_gil(x.prior().options().threads, [&] { return regress(x, view(y)); });
  });
}

}  // namespace lepski::bindings
