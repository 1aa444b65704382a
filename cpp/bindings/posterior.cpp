// Posterior: flat arrays in and out.
#include "lepski/posterior.hpp"

#include <algorithm>

#include "errors.hpp"

namespace lepski::bindings {
namespace {

using Bound = py::class_<Posterior>;

template <typename Work>
auto run(const Posterior& posterior, Work work) {
  return to_array<double>(without_gil(posterior.prior().options().threads, work));
}

void define_query(Bound& bound, const char* name,
                  std::vector<double> (Posterior::*query)(std::span<const double>) const) {
  bound.def(name, [query](const Posterior& self, const Doubles& values) {
    return run(self, [&] { return (self.*query)(view(values)); });
  });
}

void define_summary(Bound& bound, const char* name, auto query) {
  bound.def(name,
            [query](const Posterior& self) { return run(self, [&] { return (self.*query)(); }); });
}

Posterior posterior_of(const Density& prior, const Doubles& rows, const GivenErrors& errors) {
  auto both = errors_of(errors);
  return without_gil(prior.options().threads, [&] {
    return Posterior(prior, view(rows), std::move(both.first), std::move(both.second));
  });
}

}  // namespace

void register_posterior(py::module_& module) {
  module.def("shared_noise", [](const Density& prior) { return shared_noise(prior); });
  module.def("alpha_of", [](const Density& prior) {
    double alpha = 1.0;
    for (const Group& group : prior.sample().groups) alpha = std::min(alpha, group.noise.alpha);
    return alpha;
  });
  Bound bound(module, "Posterior");
  bound.def(py::init(&posterior_of));
  bound.def("doubt", &Posterior::doubt);
  define_summary(bound, "mean", &Posterior::mean);
  define_summary(bound, "var", &Posterior::var);
  define_summary(bound, "cov", &Posterior::cov);
  define_summary(bound, "log_evidence", &Posterior::log_evidence);
  define_summary(bound, "effective_draws", &Posterior::effective_draws);
  define_query(bound, "cdf", &Posterior::cdf);
  define_query(bound, "sf", &Posterior::sf);
  define_query(bound, "ppf", &Posterior::ppf);
  define_query(bound, "false_sign_rate", &Posterior::false_sign_rate);
  bound.def("rvs", [](const Posterior& self, std::size_t count, std::uint64_t seed) {
    return run(self, [&] { return self.rvs(count, seed); });
  });
}

}  // namespace lepski::bindings
