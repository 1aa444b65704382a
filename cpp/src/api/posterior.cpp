#include "lepski/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "api/posterior_state.hpp"
#include "api/row_models.hpp"
#include "api/state.hpp"
#include "base/messages.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// 8 GiB of values.
constexpr double most_values = 1 << 30;

}  // namespace

const Noise& shared_noise(const Density& prior) {
  const std::vector<Group>& groups = prior.sample().groups;
  if (groups.empty()) {
    refuse(
        "posterior needs the noise, because this density keeps no rows and so none of its own. For "
        "exact rows pass normal noise with sd 0");
  }
  if (groups.size() > 1)
    refuse(
        "posterior needs the noise, because each row of the fit had its own: pass the rows' "
        "errors");
  return groups.front().noise;
}

Posterior::State::State(Density density, std::span<const double> rows, RowNoise noise,
                        ErrorBars bars)
    : prior(std::move(density)),
      readings(rows, prior.dimension(), std::move(noise), std::move(bars), prior.options().names) {}

const RowMoments& Posterior::State::moments() const {
  return moments_.get([&] { return laws->moments(); });
}

std::span<const double> Posterior::State::tables(std::span<const double> given,
                                                 std::vector<double>& storage) const {
  const std::size_t cells = readings.size() * prior.dimension();
  if (given.size() == 1) return storage = std::vector(cells, given[0]);
  if (cells == 0 ? !given.empty() : given.size() % cells != 0) {
    refuse("a posterior takes one number, or whole tables of ", cells,
           " values, one for each cell; got ", given.size(), " values");
  }
  return given;
}

Posterior::Posterior(const Density& prior, std::span<const double> rows)
    : Posterior(prior, rows, shared_noise(prior)) {}

Posterior::Posterior(const Density& prior, std::span<const double> rows, const Noise& noise,
                     ErrorBars bars)
    : Posterior(prior, rows, RowNoise{{noise}, {}}, std::move(bars)) {}

Posterior::Posterior(const Density& prior, std::span<const double> rows, RowNoise noise,
                     ErrorBars bars) {
  prior.state_->count(rows);
  auto state = std::make_shared<State>(prior, rows, std::move(noise), std::move(bars));
  model_rows(*state);
  state_ = std::move(state);
}

std::size_t Posterior::size() const { return state_->readings.size(); }
const Density& Posterior::prior() const { return state_->prior; }
const std::string& Posterior::doubt() const { return state_->doubt; }
const std::vector<double>& Posterior::mean() const { return state_->moments().means; }
const std::vector<double>& Posterior::cov() const { return state_->moments().covariances; }

const std::vector<double>& Posterior::log_evidence() const {
  return state_->moments().log_evidence;
}

std::vector<double> Posterior::var() const {
  const std::size_t dimension = prior().dimension();
  const std::vector<double>& matrices = cov();
  if (dimension == 1) return matrices;
  std::vector<double> variances(size() * dimension);
  for (std::size_t k = 0; k < variances.size(); ++k)
    variances[k] = matrices[k * dimension + k % dimension];
  return variances;
}

std::vector<double> Posterior::effective_draws() const {
  const std::vector<double>& draws = state_->moments().effective_draws;
  return draws.empty() ? std::vector(size(), infinity) : draws;
}

std::vector<double> Posterior::cdf(std::span<const double> x) const {
  std::vector<double> storage;
  return state_->laws->cdf(state_->tables(x, storage));
}

std::vector<double> Posterior::sf(std::span<const double> x) const {
  std::vector<double> chances = cdf(x);
  for (double& chance : chances) chance = 1.0 - chance;
  return chances;
}

std::vector<double> Posterior::ppf(std::span<const double> probabilities) const {
  std::vector<double> storage;
  return state_->laws->quantiles(state_->tables(probabilities, storage));
}

std::vector<double> Posterior::false_sign_rate(std::span<const double> about) const {
  std::vector<double> storage;
  const std::span<const double> table = state_->tables(about, storage);
  if (table.size() != size() * prior().dimension()) refuse("about must be one number or one table");
  std::vector<double> both(table.begin(), table.end());
  for (const double x : table) both.push_back(std::nextafter(x, -infinity));
  std::vector<double> rates = cdf(both);
  for (std::size_t k = 0; k < table.size(); ++k)
    rates[k] = std::min(rates[k], 1.0 - rates[table.size() + k]);
  rates.resize(table.size());
  return rates;
}

std::vector<double> Posterior::rvs(std::size_t count, std::uint64_t seed) const {
  if (static_cast<double>(count) * static_cast<double>(size() * prior().dimension()) > most_values)
    refuse(count, " draws of ", size(), " rows are more than 2^30 values: ask for fewer at a time");
  return state_->laws->draws(count, seed);
}

}  // namespace lepski
