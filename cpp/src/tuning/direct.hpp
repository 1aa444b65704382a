// Constants of the grid-free engine.
#pragma once

#include <cstddef>

#include "refinement/normal_mixture.hpp"
#include "selection/sweep.hpp"

namespace lepski::tuning {

inline constexpr std::size_t probe_count = 1536;
inline constexpr std::size_t probe_widths = 6;
inline constexpr double probe_width_span = 1.0 / 12;
inline constexpr std::size_t gaussian_rows = 8192;
inline constexpr std::size_t tabulated_rows = 4096;
inline constexpr double widest_direct_kernel = 1.3;
inline constexpr double chain_ratio = 1.15;
inline constexpr std::size_t chain_length = 32;
inline constexpr std::size_t most_direct_candidates = 81;
inline constexpr double most_anisotropy = 3.0;
inline constexpr double all_error_share = 0.9;
inline double replica_penalty = 1.0;
inline double replica_spreads = 1.0;
inline constexpr double local_chain_top = 2.0;
inline constexpr double local_chain_ratio = 1.2;
inline constexpr std::size_t local_chain_length = 8;
inline SweepConstants direct_sweep{.threshold = 0.5, .penalty = 1.0};
inline double direct_step_share = 0.1;

inline MixtureSettings start_mixture{.parameter_cost = 1.5,
                                     .temperature = 3.0,
                                     .prior_rows = 0.5,
                                     .tolerance = 1.0,
                                     .most_components = 24};
inline constexpr std::size_t mixture_entries = std::size_t{1} << 21U;
inline constexpr std::size_t deconvolution_entries = std::size_t{1} << 19U;
inline constexpr int deconvolution_steps = 20;
inline constexpr double farthest_row = 3e4;
inline constexpr double least_component_variance = 1e-4;
inline double least_blob_share = 0.2;
inline constexpr std::size_t scored_rows = 1000;
inline double score_errors = 0.5;
inline constexpr double width_ratio = 1.18;
inline constexpr double least_width = 0.03;
inline constexpr double tail_share = 0.4;
inline constexpr double heavy_tail_share = 0.8;
inline double unseen_rows = 0.5;
inline double unseen_scale = 2.5;

}  // namespace lepski::tuning
