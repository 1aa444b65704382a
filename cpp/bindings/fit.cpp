// Options, summaries and the fit itself.
#include "lepski/fit.hpp"

#include <tuple>

#include "base/messages.hpp"
#include "errors.hpp"
#include "rows.hpp"
#include "sample/scan.hpp"

namespace lepski::bindings {
namespace {

using Clusters =
    std::optional<py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>>;
using Weights = std::optional<Doubles>;
using Names = std::vector<std::string>;

/// `names` are in the order of the enumerators.
template <typename Enumeration>
Enumeration named(const char* option, const py::object& given, const Names& names) {
  std::string known;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (py::isinstance<py::str>(given) && given.cast<std::string>() == names[i]) {
      return static_cast<Enumeration>(i);
    }
    known += (i == 0 ? "'" : ", '") + names[i] + "'";
  }
  refuse(option, " must be one of ", known, "; got ", py::repr(given).cast<std::string>());
}

Options make_options(const py::object& rule, double p, const py::object& constants,
                     std::vector<double> bandwidth, const py::object& kernel,
                     std::vector<std::vector<double>> candidates, bool isotropic,
                     const py::object& family, double majorant_scale,
                     const std::vector<std::tuple<double, double, bool>>& bounds, int threads) {
  Options options;
  options.rule = named<Rule>("rule", rule, {"auto", "global", "pointwise", "plugin"});
  options.p = p;
  options.constants = named<Constants>("constants", constants, {"calibrated", "theory"});
  options.bandwidth = std::move(bandwidth);
  if (!kernel.is_none()) options.kernel = kernel.cast<Kernel>();
  options.candidates = std::move(candidates);
  options.isotropic = isotropic;
  if (!family.is_none()) options.family = named<Family>("family", family, {"join", "convolution"});
  options.majorant_scale = majorant_scale;
  for (const auto& [lower, upper, periodic] : bounds)
    options.bounds.push_back({lower, upper, periodic});
  options.threads = threads;
  return options;
}

Dependence dependence_of(bool chain, const Clusters& clusters) {
  if (!clusters) return {chain};
  return {chain, {clusters->data(), static_cast<std::size_t>(clusters->size())}};
}

/// The columns come last, and only if there are any.
py::tuple state_of(const WeightedPoints& data) {
  py::list state(py::make_tuple(data.dimension, data.rows, to_array(data.points),
                                to_array(data.weights), to_array(data.squared_weights),
                                to_array(data.lower), to_array(data.upper), to_array(data.cell),
                                to_array(data.extents)));
  for (const WeightedPoints& column : data.columns) state.append(state_of(column));
  return state;
}

WeightedPoints points_from(const py::tuple& state) {
  const auto entry = [&](std::size_t index) {
    const auto array = state[index].cast<Doubles>();
    return std::vector<double>(view(array).begin(), view(array).end());
  };
  return {.dimension = state[0].cast<std::size_t>(),
          .points = entry(2),
          .weights = entry(3),
          .squared_weights = entry(4),
          .lower = entry(5),
          .upper = entry(6),
          .rows = state[1].cast<std::uint64_t>(),
          .cell = entry(7),
          .extents = entry(8)};
}

Summary summary_from(const py::tuple& state) {
  WeightedPoints data = points_from(state);
  for (std::size_t index = 9; index < state.size(); ++index) {
    data.columns.push_back(points_from(state[index].cast<py::tuple>()));
  }
  return Summary(std::move(data));
}

// Python holds a lock over each summary, as these change or read one without the GIL.
void bind_summary(py::module_& module) {
  const auto state = [](const Summary& summary) { return state_of(summary.data()); };
  py::class_<Summary>(module, "Summary")
      .def(py::init<>())
      .def("add",
           [](Summary& summary, const py::array& data, const Weights& weights,
              const Weights& counts, const Names& names, int threads) {
             const Rows rows = rows_of(data, weights, counts);
             without_gil(threads, [&] { summary.add(rows, names); });
           })
      .def("merge", [](Summary& summary,
                       const Summary& other) { without_gil(1, [&] { summary.merge(other); }); })
      .def("copy", [](const Summary& summary) { return summary; })
      .def("state", state)
      .def_property_readonly("rows", &Summary::rows)
      .def_property_readonly("dimension",
                             [](const Summary& summary) { return summary.data().dimension; })
      .def_property_readonly("size", [](const Summary& summary) { return summary.data().size(); })
      .def(py::pickle(+state, &summary_from));
}

}  // namespace

void register_fit(py::module_& module) {
  module.def("has_threads", has_threads);
  py::class_<Options>(module, "Options")
      .def(py::init(&make_options))
      .def_readwrite("names", &Options::names)
      .def_readwrite("atoms", &Options::atoms)
      .def_readonly("threads", &Options::threads);
  bind_summary(module);
  module.def("check_shape", &check_shape);
  module.def("fit",
             [](const py::array& data, const Weights& weights, const Weights& counts,
                const Noise& noise, const Options& options, bool chain, const Clusters& clusters) {
               const Rows rows = rows_of(data, weights, counts);
               const Dependence dependence = dependence_of(chain, clusters);
               return without_gil(0, [&] { return fit(rows, noise, options, dependence); });
             });
  module.def(
      "fit_labelled", [](const py::array& data, const Weights& weights, const Weights& counts,
                         std::vector<Noise> laws, const Labels& labels, const Options& options,
                         bool chain, const Clusters& clusters) {
        const Dependence dependence = dependence_of(chain, clusters);
        const Rows rows = rows_of(data, weights, counts);
        const RowNoise noise{std::move(laws), {labels.data(), labels.data() + labels.size()}};
        return without_gil(0, [&] { return fit(rows, noise, options, dependence); });
      });
  module.def("fit_partial", [](const py::array& data, const Weights& weights, const Weights& counts,
                               const GivenErrors& errors, const Options& options, bool chain,
                               const Clusters& clusters) {
    const Dependence dependence = dependence_of(chain, clusters);
    const Rows rows = rows_of(data, weights, counts);
    auto both = errors_of(errors);
    return without_gil(0, [&] {
      return fit_partial(rows, both.first, std::move(both.second), options, dependence);
    });
  });
  module.def("fit_summary", [](const Summary& summary, const Noise& noise, const Options& options) {
    return without_gil(0, [&] { return fit(summary, noise, options); });
  });
}

}  // namespace lepski::bindings
