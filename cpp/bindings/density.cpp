// Density: flat arrays in and out. Shapes and names are Python's business.
#include "lepski/density.hpp"

#include "common.hpp"
#include "lepski/bootstrap.hpp"
#include "sample/statistics.hpp"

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
  bound.def("selection_at", [](const Density& self, const Doubles& point) {
    return run(self, [&] { return self.selection_at(view(point)); });
  });
  bound.def("pdf_grid", [](const Density& self, const std::vector<Doubles>& arrays) {
    std::vector<std::vector<double>> axes;
    axes.reserve(arrays.size());
    for (const Doubles& axis : arrays) axes.emplace_back(axis.data(), axis.data() + axis.size());
    return to_array(run(self, [&] { return self.pdf_grid(axes); }));
  });
  bound.def("derivative",
            [](const Density& self, const Doubles& points, const std::vector<int>& order) {
              return to_array(run(self, [&] { return self.derivative(view(points), order); }));
            });
}

py::tuple to_pair(Intervals intervals) {
  return py::make_tuple(to_array(std::move(intervals.lower)), to_array(std::move(intervals.upper)));
}

py::tuple to_pair(const std::vector<Atom>& atoms) {
  std::vector<double> points;
  std::vector<double> shares;
  for (const Atom& atom : atoms) {
    points.insert(points.end(), atom.point.begin(), atom.point.end());
    shares.push_back(atom.share);
  }
  return py::make_tuple(to_array(std::move(points)), to_array(std::move(shares)));
}

void define_law(Bound& bound) {
  define_query(bound, "cdf", &Density::cdf);
  define_query(bound, "sf", &Density::sf);
  define_query(bound, "ppf", &Density::ppf);
  bound.def("probability", [](const Density& self, const Doubles& lower, const Doubles& upper) {
    return to_array(run(self, [&] { return self.probability(view(lower), view(upper)); }));
  });
  bound.def("rvs", [](const Density& self, std::size_t count, std::uint64_t seed) {
    return to_array(run(self, [&] { return self.rvs(count, seed); }));
  });
  bound.def("mean",
            [](const Density& self) { return to_array(run(self, [&] { return self.mean(); })); });
  bound.def("var",
            [](const Density& self) { return to_array(run(self, [&] { return self.var(); })); });
  bound.def("quadrature", [](const Density& self) {
    WeightedNodes nodes = run(self, [&] { return self.quadrature(); });
    return py::make_tuple(to_array(std::move(nodes.points)), to_array(std::move(nodes.weights)));
  });
  bound.def("entropy",
            [](const Density& self) { return run(self, [&] { return self.entropy(); }); });
  bound.def("cov", [](const Density& self) {
    return to_array(run(self, [&] { return self.cov().values; }));
  });
  bound.def("moment", [](const Density& self, int order, double about) {
    return run(self, [&] { return self.moment(order, about); });
  });
  bound.def("modes", [](const Density& self, double min_share) {
    return to_array(run(self, [&] { return self.modes(min_share); }));
  });
  bound.def("region", [](const Density& self, double level) {
    Region region = run(self, [&] { return self.region(level); });
    return py::make_tuple(region.threshold, to_pair(std::move(region.intervals)));
  });
  bound.def("marginal", [](const Density& self, const std::vector<std::size_t>& axes) {
    return run(self, [&] { return self.marginal(axes); });
  });
  bound.def("conditional",
            [](const Density& self, const std::vector<std::size_t>& axes, const Doubles& values) {
              return run(self, [&] { return self.conditional(axes, view(values)); });
            });
}

void define_uncertainty(Bound& bound) {
  bound.def("pdf_interval", [](const Density& self, const Doubles& points, double level) {
    return to_pair(run(self, [&] { return self.pdf_interval(view(points), level); }));
  });
  bound.def("probability_interval", [](const Density& self, const Doubles& lower,
                                       const Doubles& upper, double level) {
    return to_pair(
        run(self, [&] { return self.probability_interval(view(lower), view(upper), level); }));
  });
  bound.def("quantile_interval", [](const Density& self, const Doubles& shares, double level) {
    return to_pair(run(self, [&] { return self.quantile_interval(view(shares), level); }));
  });
  bound.def("atom_interval", [](const Density& self, const Doubles& values, double level) {
    return to_pair(run(self, [&] { return self.atom_interval(view(values), level); }));
  });
  bound.def("bootstrap", [](const Density& self, std::vector<Density> fits,
                            const py::function& statistic, double level, std::size_t resamples,
                            std::uint64_t seed) {
    fits.insert(fits.begin(), self);
    const auto values = [&](std::span<const Density> trial) {
      const py::gil_scoped_acquire held;
      const Doubles found = statistic(std::vector(trial.begin(), trial.end()));
      return std::vector(view(found).begin(), view(found).end());
    };
    return to_pair(run(self, [&] { return bootstrap(fits, values, {level, resamples, seed}); }));
  });
  bound.def("as_noise",
            [](const Density& self) { return run(self, [&] { return self.as_noise(); }); });
  bound.def("effective_rows",
            [](const Density& self) { return run(self, [&] { return self.effective_rows(); }); });
  bound.def("check_noise", [](const Density& self) {
    const NoiseCheck check = run(self, [&] { return self.check_noise(); });
    py::list curves;
    for (const auto& [edges, observed, expected, error] : check.curves) {
      curves.append(
          py::make_tuple(to_array(edges), to_array(observed), to_array(expected), to_array(error)));
    }
    return py::make_tuple(check.statistic, check.p_value, curves);
  });
}

void define_inputs(Bound& bound) {
  bound.def("names", [](const Density& self) { return self.options().names; });
  bound.def("method", [](const Density& self) {
    const Options& options = self.options();
    return py::make_tuple(static_cast<int>(options.rule), options.constants == Constants::theory,
                          options.p, !options.bandwidth.empty());
  });
  bound.def("noise_width", [](const Density& self) {
    const Sample& sample = self.sample();
    return to_array(has_noise(sample) ? noise_width(sample) : std::vector<double>{});
  });
  bound.def("points", [](const Density& self) {
    WeightedPoints data = self.sample().groups.empty() ? WeightedPoints{} : pooled(self.sample());
    return py::make_tuple(to_array(std::move(data.points)), to_array(std::move(data.weights)));
  });
}

void define_facts(Bound& bound) {
  bound.def_property_readonly("dimension", &Density::dimension)
      .def_property_readonly("rows", &Density::rows)
      .def("dependence", [](const Density& self) { return static_cast<int>(self.batches().kind); })
      .def("bandwidth", [](const Density& self) { return to_array(self.estimate().bandwidth); })
      .def("rotation",
           [](const Density& self) { return to_array(self.estimate().rotation.values); })
      .def("rounding", [](const Density& self) { return to_array(self.estimate().rounding); })
      .def("edges", [](const Density& self) { return intervals(self.estimate().edges); })
      .def("bounds", [](const Density& self) { return intervals(self.options().bounds); })
      .def("selection", [](const Density& self) { return self.estimate().selection; })
      .def("atoms",
           [](const Density& self) { return to_pair(run(self, [&] { return self.atoms(); })); })
      .def("column_atoms",
           [](const Density& self, std::size_t axis) {
             return to_pair(run(self, [&] { return self.column_atoms(axis); }));
           })
      .def("discrete",
           [](const Density& self) {
             std::vector<bool> flags;
             for (const ColumnAtoms& column : self.estimate().columns)
               flags.push_back(column.discrete);
             return flags;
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
  define_law(bound);
  define_uncertainty(bound);
  define_inputs(bound);
  define_facts(bound);
}

}  // namespace lepski::bindings
