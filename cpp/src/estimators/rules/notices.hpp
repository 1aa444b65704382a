// The doubts that a named rule reports, in any engine.
#pragma once

#include <optional>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"
#include "select/candidates.hpp"

namespace lepski::inline rules {

/// Adds a notice unless the case is one of Lepski (2016), Theorems 5 and 6 and Assertion 1.
void check_plugin_noise(const Sample& sample, double p, std::vector<Notice>& notices);

/// `users` says whether the grid was the user's own.
Notice grid_end_notice(std::size_t axis, double bandwidth, bool finest, bool users);

/// That notice, if the chosen one of a user's candidates is at an end of some axis's list.
std::optional<Notice> end_of_given_grid(const Candidates& candidates, std::size_t chosen);

}  // namespace lepski::inline rules
