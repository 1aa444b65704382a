// The calibrated constants of the default estimator.
//
// benchmarks/calibration/default.py searched them on some hundreds of random laws
// (benchmarks/accuracy/family.py, seed 1). Its loss is flat near these values. The constants marked
// "guard" were then raised until the checks in benchmarks/accuracy/checks.py held. The costs of
// a curve were then moved along that flat loss, with the worst cases of score.py in view.
#pragma once

namespace lepski::inline automatic::tuning {

struct Refinement {
  // The start in one dimension. Priors are normal, in standard deviations of the data.
  double weight_prior = 1.1;  ///< The deviation of a curve's log-weight.
  double width_prior = 0.55;  ///< That of its log-width, about the mixture's own level.
  double skew_prior = 0.4;
  double tail_prior = 0.15;
  double smoothness = 1.0;  ///< The prior is roughness^-smoothness.
  /// Taken off the log-evidence for each curve.
  double curve_cost = 0.8;
  double hidden_curve_cost = 1.0;   ///< Added, times the share of detail that the noise hides.
  double small_sample_cost = 30.0;  ///< Guard: added over n, so that few rows give one mode.
  double shape_cost = -0.5;         ///< For each free skew or tail: real laws are seldom normal.
  double peak_cost = 0.5;           ///< For a curve with exponential tails.
  double hidden_cut_cost = 5.0;     ///< For each cut, times the share of detail that is hidden.
  double temperature = 2.2;         ///< Of the weights that average the mixtures.
  double patience = 3.0;            ///< Growth ends this far below the best log-evidence.
  /// Guard: the log-evidence at which fewer curves keep an eighth of the weight, under noise.
  double doubt = 10.0;
  /// Guard: under noise, more curves may move the density from one curve's by this many variances,
  /// until the log-evidence for them nears `firm_evidence`.
  double restraint = 8.0;
  double firm_evidence = 6.0;

  // The start in two and three dimensions.
  double parameter_cost = 1.5;  ///< Taken off the log-likelihood.
  double warp_cost = 1.0;       ///< The same for a bend, skew, tail or turn.
  double noisy_warp_cost = 0.7;
  double cluster_temperature = 10.0;
  double prior_rows = 1.0;  ///< Rows' worth of a round shape in each cluster.
  /// Fitting stops at a step that gains less than `tolerance` plus this share of the gain so far.
  double progress_tolerance = 0.003;
  double tolerance = 0.3;

  // Shrinkage to the kernel estimate.
  double shrinkage = 0.3;         ///< Scales the start's variance.
  double noisy_shrinkage = 0.18;  ///< With `noisy_warp_cost`, worth 2% in two columns.
  double most_shrinkage = 0.5;    ///< The largest share of the kernel estimate.
  double free_parameters = 2.0;   ///< A normal law's, which the kernel estimate shares.

  // The correction. Thresholds count standard errors (global) and variances (local).
  double window = 3.0;  ///< The deviation of the window for a band's energy, in bandwidths.
  double accepted_threshold = 0.5;  ///< For a band coarser than the global rule's choice.
  double rejected_threshold = 2.5;  ///< For a finer one.
  double local_threshold = 4.5;
  double local_growth = 2.25;     ///< Added for each level past the choice.
  double noise_multiplier = 0.7;  ///< Guard: thresholds grow by this times ln(variance gain).
  double ridge_rows = 40.0;       ///< The ridge on the noise's transform, in rows' worth of power.

  // The moments.
  double clean_slack = 0.5;  ///< Standard errors by which a moment may differ from the data's.
  double noisy_slack = 0.7;
};

}  // namespace lepski::inline automatic::tuning
