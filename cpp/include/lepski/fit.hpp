// The whole estimator in one call.
#pragma once

#include "lepski/density.hpp"
#include "lepski/dependence.hpp"
#include "lepski/error_bars.hpp"
#include "lepski/noise.hpp"
#include "lepski/options.hpp"
#include "lepski/row_noise.hpp"
#include "lepski/rows.hpp"
#include "lepski/sample.hpp"
#include "lepski/summary.hpp"

namespace lepski {

// Each of these throws std::invalid_argument, with the cause and the cure, for data or options
// that admit no estimate. One bandwidth, list of candidates or pair of bounds serves every axis.

Density fit(const Rows& rows, const Noise& noise = {}, const Options& options = {},
            const Dependence& dependence = {});

Density fit(const Rows& rows, const RowNoise& noise, const Options& options = {},
            const Dependence& dependence = {});

Density fit(const Summary& summary, const Noise& noise = {}, const Options& options = {});

Density fit(Sample sample, const Options& options = {});

/// The default fit of rows with gaps: cells that are NaN, or have an infinite error bar. It is
/// right if the gaps depend only on the observed cells. Rows with none of those are dropped, and
/// the others are kept with a draw in each gap. The error bars add to the noise, and share its
/// alpha.
Density fit_partial(const Rows& rows, const Noise& noise = {}, ErrorBars bars = {},
                    const Options& options = {}, const Dependence& dependence = {});

Density fit_partial(const Rows& rows, const RowNoise& noise, ErrorBars bars = {},
                    const Options& options = {}, const Dependence& dependence = {});

}  // namespace lepski
