// Confidence intervals for any function of one fit or of several.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "lepski/density.hpp"
#include "lepski/intervals.hpp"

namespace lepski {

/// Gives the same number of finite values for any fits.
using Statistic = std::function<std::vector<double>(std::span<const Density>)>;

struct BootstrapOptions {
  double level = 0.95;
  std::size_t resamples = 200;  ///< How many times each density is fitted again.
  std::uint64_t seed = 0;
};

/// An interval about each value of `statistic(fits)`, from fits to random halves of the rows, or of
/// their batches. It allows for sampling error, and for that of an estimated noise law, but not for
/// what the noise hides. The fits need their rows, and must come from independent samples.
/// `statistic` is called on the caller's thread. Bad arguments throw std::invalid_argument.
Intervals bootstrap(std::span<const Density> fits, const Statistic& statistic,
                    const BootstrapOptions& options = {});

/// The same for one number of one fit.
Intervals bootstrap(const Density& fit, const std::function<double(const Density&)>& statistic,
                    const BootstrapOptions& options = {});

}  // namespace lepski
