// The whole library. Start at `fit`.
#pragma once

#include "lepski/bootstrap.hpp"
#include "lepski/density.hpp"
#include "lepski/dependence.hpp"
#include "lepski/execution.hpp"
#include "lepski/fit.hpp"
#include "lepski/kernel.hpp"
#include "lepski/noise.hpp"
#include "lepski/options.hpp"
#include "lepski/posterior.hpp"
#include "lepski/regress.hpp"
#include "lepski/regression.hpp"
#include "lepski/row_noise.hpp"
#include "lepski/rows.hpp"
#include "lepski/selection.hpp"
#include "lepski/series.hpp"
#include "lepski/summary.hpp"
