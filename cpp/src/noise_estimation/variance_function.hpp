// Repeated readings whose error changes with the level.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "lepski/row_noise.hpp"

namespace lepski::inline noise_estimation {

struct Readings {
  double mean = 0.0, readings = 0.0;
  double squares = 0.0;  ///< Of the readings about their mean.
};

/// Equal for counts of readings that share a law: those within about a fifth of each other, once
/// they are large.
std::size_t class_of(std::size_t count);

struct Subject : Readings {
  Readings positive{};
  bool negative = false;  ///< Whether any reading is.
};

/// A normal error bar for each subject's mean, from the variance function (Carroll and Ruppert
/// 1988): the variance within subjects of about that mean. Nothing unless the lowest and the
/// highest third of the subjects plainly differ in their error, or many read only zeros.
std::optional<RowNoise> noise_by_level(std::span<const Subject> subjects);

}  // namespace lepski::inline noise_estimation
