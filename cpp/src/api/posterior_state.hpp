// What a Posterior holds.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/lazy.hpp"
#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"
#include "lepski/posterior.hpp"

namespace lepski {

struct Posterior::State {
  Density prior;
  Readings readings;
  /// What `laws` refers to, where the rows do not share one model.
  std::deque<Readings> parts;
  std::deque<Density> stratum_priors;
  std::unique_ptr<RowLaws> laws;
  std::string doubt;

  State(Density density, std::span<const double> rows, RowNoise noise, ErrorBars bars);

  [[nodiscard]] const RowMoments& moments() const;

  /// `given` as whole tables, which may be kept in `storage`.
  std::span<const double> tables(std::span<const double> given, std::vector<double>& storage) const;

 private:
  Lazy<RowMoments> moments_;
};

}  // namespace lepski
