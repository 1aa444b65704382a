// Constants of the default estimator.
#pragma once

namespace lepski::tuning {

inline constexpr double negligible_noise = 0.1;
inline constexpr double most_channels = 4;
inline constexpr double least_channel_step = 0.35;
inline constexpr double coarse_background_rows = 0.003;
inline constexpr double clear_power = 10.0;
inline constexpr double background_rows = 0.01;
inline constexpr double doubtful_background_rows = 0.3;

#define LEPSKI_KNOBS(X) \
  X(occam, 1.0) X(temperature, 1.8) X(component_cost, 0.8) X(shape_cost, -0.5) X(skew_prior, 0.4) X(tail_prior, 0.15) \
  X(width_prior, 0.65) X(weight_prior, 1.3) X(width_centre, 0.55) X(patience, 3.0) \
  X(parameter_cost, 1.5) X(space_temperature, 6.0) X(prior_rows, 0.5) X(em_tolerance, 0.3) \
  X(window, 3) X(global_accepted, 0.5) X(global_rejected, 2.5) X(local_threshold, 4.5) X(local_growth, 2.25) \
  X(signal_power, 1.0) X(knee, 0.7) X(ridge_rows, 40) X(passes, 3.0) X(model_share, 0.25) X(residual_deviation, 1.0) \
  X(clean_slack, 0.5) X(noisy_slack, 0.7) X(derivative_caution, 1.5) X(finest, 3.0) X(coarsest, 3.0) X(warp_cost, 1.0) X(most_warped, 4.0) X(peak_cost, 0.5) X(smoothness, 1.0) X(growth_limit, 3.0) X(noisy_cell, 0.6) X(clean_cell, 0.8) X(hedge, 0.25) X(most_hedge, 0.5) X(hedge_window, 3.0) X(hedge_noise, 1.0) X(hedge_bandwidth, 1.0) X(free_parameters, 2.0) X(lightest_tail, 0.1) X(line_cell, 0.4) X(plane_cell, 0.45) X(space_cell, 0.6) X(hidden_component_cost, 1.5) X(faint, 0.04) X(noise_caution, 0.7) X(doubt, 10.0) X(doubt_power, 2.0) X(blur_rows, 4.0) X(most_clusters, 16) X(hidden_rounding, 0.7) X(line_tolerance, 0.03) X(misfit_tolerance, 0.01) X(noisy_thinning, 12) X(clean_thinning, 6) X(progress_tolerance, 0.005) X(large_change, 0.06) X(a, 0.0) X(b, 0.0) X(c, 0.0) X(d, 0.0)

struct Refinement {
#define X(name, value) double name = value;
  LEPSKI_KNOBS(X)
#undef X
};

}  // namespace lepski::tuning
