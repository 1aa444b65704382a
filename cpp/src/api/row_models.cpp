// The fit is a row's prior, and the row's error bar its likelihood, only if the size of the noise
// says nothing of X. Where it does, that would shrink large values and not small ones. So a bar
// that is a function of the value goes into the likelihood as that function, and under other
// dependence the prior is the law of the rows with like bars.
#include "api/row_models.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "api/state.hpp"
#include "base/messages.hpp"
#include "estimators/automatic/noisy/homogeneity.hpp"
#include "estimators/automatic/noisy/noisy.hpp"
#include "inference/posterior/line_rows.hpp"
#include "inference/posterior/parted_rows.hpp"
#include "inference/posterior/space_rows.hpp"
#include "sample/marginal.hpp"

namespace lepski {
namespace {

using Places = std::vector<std::size_t>;

std::unique_ptr<RowLaws> laws_under(const Density& prior, const Readings& readings) {
  // The prior keeps its marginals.
  const auto marginal = [&](std::size_t axis) -> const FittedLaw& {
    return state_of(prior.marginal({&axis, 1})).law();
  };
  const FittedLaw& law = state_of(prior).law();
  return prior.dimension() == 1 ? line_rows(law, readings) : space_rows(law, marginal, readings);
}

/// Hands out the rows to one model after another.
class Division {
 public:
  explicit Division(Posterior::State& state)
      : state_(&state), all_(&state.readings), left_(all_->size()) {
    std::iota(left_.begin(), left_.end(), 0);
  }

  [[nodiscard]] bool is_done() const { return left_.empty(); }

  void by_level_errors() {
    // A mean of zero has a probability and the others a density, so no interpolant spans both.
    for (const bool zero : {false, true}) {
      const Places rows = take([&](std::size_t row) {
        const double value = all_->value(row, 0);
        return all_->level_error(all_->label(row)) && (zero ? value == 0.0 : value > 0.0);
      });
      if (rows.empty()) continue;
      parts_.push_back({rows, level_rows(law(), keep(all_->subset(rows)), std::nullopt)});
    }
  }

  /// `shape` is a centred noise of the family that the bars measure.
  void by_function(const BarFunction& function, const Noise& shape) {
    std::vector<double> values;
    const Places rows = take([&](std::size_t row) {
      const CellReading cell = cell_of(row, 0);
      const bool explained = is_explained(function, row, cell);
      if (explained) values.push_back(cell.origin);
      return explained;
    });
    if (rows.empty()) return;
    parts_.push_back({rows, level_rows(law(), keep({values, 1, {{shape}, {}}, {}, {}}), function)});
  }

  /// In several columns, each with a function or none, the readings are moved instead.
  void by_functions(std::span<const std::optional<BarFunction>> functions) {
    const Places rows = std::exchange(left_, {});
    Readings moved = all_->subset(rows);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      for (std::size_t j = 0; j < functions.size(); ++j) {
        const CellReading cell = cell_of(rows[k], j);
        if (functions[j] && is_explained(*functions[j], rows[k], cell))
          moved.restate(k, j, functions[j]->shift(cell.origin), (*functions[j])(cell.origin));
      }
    }
    parts_.push_back({rows, laws_under(state_->prior, keep(std::move(moved)))});
  }

  void by_strata(std::vector<StratumLaw> strata) {
    Places nearest(all_->size());
    for (const std::size_t row : left_) nearest[row] = nearest_stratum(strata, row);
    for (std::size_t k = 0; k < strata.size(); ++k) {
      const Places rows = take([&](std::size_t row) { return nearest[row] == k; });
      if (rows.empty()) continue;
      const Density& prior = state_->stratum_priors.emplace_back(Sample(), state_->prior.options(),
                                                                 std::move(strata[k].estimate));
      parts_.push_back({rows, laws_under(prior, keep(all_->subset(rows)))});
    }
  }

  /// The rows that are left get the fit as their prior.
  std::unique_ptr<RowLaws> finish() {
    if (parts_.empty()) return laws_under(state_->prior, *all_);
    if (!is_done()) parts_.push_back({left_, laws_under(state_->prior, keep(all_->subset(left_)))});
    return parted_rows(std::move(parts_), all_->dimension());
  }

 private:
  [[nodiscard]] const FittedLaw& law() const { return state_of(state_->prior).law(); }

  [[nodiscard]] CellReading cell_of(std::size_t row, std::size_t axis) const {
    return all_->cell(all_->label(row), axis, all_->value(row, axis), all_->bar(row, axis));
  }

  [[nodiscard]] bool is_explained(const BarFunction& function, std::size_t row,
                                  const CellReading& cell) const {
    return all_->alpha(all_->label(row)) == 1.0 && cell.scale > 0.0 && !std::isnan(cell.origin) &&
           function.explains(cell.origin, cell.scale);
  }

  const Readings& keep(Readings readings) {
    return state_->parts.emplace_back(std::move(readings));
  }

  Places take(const auto& wanted) {
    Places taken, others;
    for (const std::size_t row : left_) (wanted(row) ? taken : others).push_back(row);
    left_ = std::move(others);
    return taken;
  }

  /// In log error bars. A row with no noisy cell is like none, and gets the number of strata.
  [[nodiscard]] std::size_t nearest_stratum(std::span<const StratumLaw> strata,
                                            std::size_t row) const {
    std::vector<double> distances(strata.size());
    bool noisy = false;
    for (std::size_t j = 0; j < all_->dimension(); ++j) {
      const CellReading cell = cell_of(row, j);
      if (std::isnan(cell.origin)) continue;
      noisy = noisy || cell.scale > 0.0;
      for (std::size_t k = 0; k < strata.size(); ++k)
        distances[k] +=
            std::pow(std::log((cell.scale + 1e-150) / (strata[k].widths[j] + 1e-150)), 2);
    }
    return noisy ? static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin())
                 : strata.size();
  }

  Posterior::State* state_;
  const Readings* all_;
  Places left_;
  std::vector<RowPart> parts_;
};

/// Strata take a bar to be independent of the row's error, which one from the reading is not, and
/// moved readings are right only to first order.
std::string doubt_of(const Sample& sample, const Options& options) {
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    if (!bars_follow_values(marginal_sample(sample, {&j, 1}))) continue;
    return "the error bars of " + column_name(options.names, j) +
           " follow its values. If they were computed from the readings, true values and curves "
           "may be biased, since that is fully allowed for only in a lone column whose bars depend "
           "on "
           "nothing else. Use a scale on which the errors do not follow the values, such as the "
           "logarithm";
  }
  return {};
}

}  // namespace

void model_rows(Posterior::State& state) {
  const Options& options = state.prior.options();
  const std::size_t dimension = state.prior.dimension();
  const auto is_periodic = [&](std::size_t j) {
    return !options.bounds.empty() && options.bounds[j].periodic;
  };
  Division division(state);
  if (dimension == 1 && !is_periodic(0)) division.by_level_errors();
  const bool own_errors = state.readings.has_bars() || state.readings.labels() > 1;
  const bool may_depend =
      own_errors && !division.is_done() && state.prior.sample().groups.size() > 1;
  const Sample sample = may_depend ? with_centred_noise(state.prior.sample()) : Sample();
  if (may_depend && !share_one_law(sample)) {
    std::vector<std::optional<BarFunction>> functions(dimension);
    for (std::size_t j = 0; j < dimension; ++j) {
      if (!is_periodic(j)) functions[j] = BarFunction::of(marginal_sample(sample, {&j, 1}));
    }
    if (dimension == 1 && functions[0]) {
      const auto width = [](const Group& group) { return group.noise.width(1)[0]; };
      division.by_function(*functions[0],
                           std::ranges::max_element(sample.groups, {}, width)->noise);
    } else {
      if (std::ranges::any_of(functions, [](const auto& own) { return own.has_value(); }))
        division.by_functions(functions);
      else
        division.by_strata(laws_by_noise(sample, options));
      state.doubt = doubt_of(sample, options);
    }
  }
  state.laws = division.finish();
}

}  // namespace lepski
