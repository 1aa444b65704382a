// Orthogonal series, and regression on a grid.
#include <optional>

#include "lepski/regression.hpp"
#include "lepski/series.hpp"
#include "rows.hpp"

namespace lepski::bindings {
namespace {

Density series(const py::array& data, const std::optional<Doubles>& weights,
               const std::vector<std::pair<double, double>>& box, bool fourier, bool tapered,
               std::vector<std::vector<std::size_t>> terms, int threads) {
  SeriesOptions options{.box = {},
                        .basis = fourier ? SeriesBasis::fourier : SeriesBasis::cosine,
                        .weights = tapered ? SeriesWeights::tapered : SeriesWeights::projection,
                        .terms = std::move(terms),
                        .threads = threads};
  for (const auto& [lower, upper] : box) options.box.push_back({lower, upper});
  const Rows rows = rows_of(data, weights);
  return without_gil(0, [&] { return fit_series(rows, options); });
}

py::tuple regression(const Doubles& values, bool pointwise, std::optional<double> sd,
                     std::optional<Kernel> kernel, std::vector<std::vector<double>> candidates,
                     bool isotropic, int threads) {
  const RegressionOptions options{pointwise ? Rule::pointwise : Rule::global,
                                  sd,
                                  std::move(kernel),
                                  std::move(candidates),
                                  isotropic,
                                  threads};
  const std::vector<std::size_t> shape(values.shape(), values.shape() + values.ndim());
  Regression found = without_gil(0, [&] { return denoise(view(values), shape, options); });
  return py::make_tuple(to_array(std::move(found.values)), found.noise_sd,
                        to_array(std::move(found.bandwidth)), found.selection,
                        to_array(std::move(found.local_bandwidths)));
}

}  // namespace

void register_extensions(py::module_& module) {
  module.def("fit_series", &series);
  module.def("denoise", &regression);
}

}  // namespace lepski::bindings
