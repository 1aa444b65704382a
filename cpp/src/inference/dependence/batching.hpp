// Divides dependent rows into batches, and tells the estimators what such rows are worth.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "lepski/dependence.hpp"
#include "lepski/estimate.hpp"
#include "lepski/rows.hpp"

namespace lepski::inline inference {

/// Summarises `part`, which holds the `chosen` ones of all the rows.
using Summariser = std::function<Sample(const Rows& part, std::span<const std::size_t> chosen)>;

/// Refuses a dependence that does not suit this many rows.
void check_dependence(const Dependence& dependence, std::size_t rows);

/// A chain is cut into stretches that are long beside its memory, and clusters are dealt out at
/// random. Rows of which nothing is declared have batches only if they look like a chain.
Batches batches_of(const Rows& rows, const Dependence& dependence, const Summariser& summarise);

/// The rows as an estimator must see them, if they were declared to be dependent.
std::optional<Sample> rows_for_selection(const Sample& sample, const Batches& batches);

/// If a declared chain has too few independent stretches to measure its own error.
std::optional<Notice> short_chain_notice(const Batches& batches);

}  // namespace lepski::inline inference
