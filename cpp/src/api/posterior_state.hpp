// What a Posterior holds.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/lazy.hpp"
#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"
#include "lepski/posterior.hpp"

namespace lepski {

struct Posterior::State {
  Density prior;
  Readings readings;
  std::unique_ptr<RowLaws> laws;

  State(Density density, std::span<const double> rows, RowNoise noise, ErrorBars bars);

  [[nodiscard]] const RowMoments& moments() const;

  /// `given` as whole tables, which may be kept in `storage`.
  std::span<const double> tables(std::span<const double> given, std::vector<double>& storage) const;

 private:
  Lazy<RowMoments> moments_;
};

}  // namespace lepski
