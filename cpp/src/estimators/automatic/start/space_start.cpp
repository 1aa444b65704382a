#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/start/mixture_data.hpp"
#include "estimators/automatic/start/normal_scores.hpp"
#include "estimators/automatic/start/start.hpp"
#include "estimators/automatic/start/warped_fit.hpp"
#include "estimators/automatic/start/warped_guess.hpp"
#include "mixture/mixture_em.hpp"
#include "mixture/model_average.hpp"

namespace lepski::inline automatic {
namespace {

/// Normal mixtures of growing size and, while they are small, their warped versions.
class ClusterSearch {
 public:
  ClusterSearch(MixtureData data, std::size_t most_clusters, double warp_cost,
                const tuning::Refinement& constants)
      : settings_{.parameter_cost = constants.parameter_cost,
                  .temperature = constants.cluster_temperature,
                  .prior_rows = constants.prior_rows,
                  .tolerance = constants.tolerance,
                  .progress_tolerance = constants.progress_tolerance,
                  .most_components = most_clusters},
        normal_parameters_(static_cast<double>(normal_parameters(data.dimension))),
        warped_parameters_(static_cast<double>(WarpedComponent::parameter_count(data.dimension))),
        shape_cost_(warp_cost * (warped_parameters_ - normal_parameters_)),
        most_warped_(most_clusters > tuning::most_tail_clusters ? tuning::most_warped_clusters : 1),
        em_(std::move(data), settings_) {
    grow_mixtures(em_, settings_, [&](const NormalMixture& mixture, double score) {
      return visit(mixture, score);
    });
    fit_waiting();
  }

  /// The weighted average of the mixtures, and their mean number of parameters.
  [[nodiscard]] std::pair<Clusters, double> average() const {
    const std::vector<double> weights = model_weights(scores_, settings_.temperature);
    Clusters all;
    double parameters = 0.0;
    for (std::size_t m = 0; m < models_.size(); ++m) {
      if (weights[m] == 0.0) continue;
      for (const NormalComponent& component : models_[m].normal) {
        all.normal.emplace_back(component).weight *= weights[m];
        parameters += weights[m] * normal_parameters_;
      }
      for (const WarpedComponent& cluster : models_[m].warped) {
        all.warped.emplace_back(cluster).log_weight += std::log(weights[m]);
        parameters += weights[m] * warped_parameters_;
      }
    }
    return {std::move(all), parameters};
  }

 private:
  /// A warp waits until the next normal mixture is known, which often shows that it cannot win.
  double visit(const NormalMixture& mixture, double score) {
    models_.push_back({.normal = mixture, .warped = {}});
    scores_.push_back(score);
    fit_waiting();
    const double best = std::ranges::max(scores_);
    if (mixture.size() > most_warped_ || score < last_score_) return best;
    gain_bound_ = last_score_ = score;

    for (std::size_t k = 0; k < mixture.size(); ++k) {
      const auto [cluster, gain] = warped_guess(mixture[k], em_.data(), em_.rows_of(k));
      waiting_.push_back(cluster);
      gain_bound_ += gain_multiplier(mixture[k]) * gain - shape_cost_;
    }
    return best;
  }

  /// Moments understate what a shape will gain, and far more so when noise hides it.
  [[nodiscard]] double gain_multiplier(const NormalComponent& component) const {
    const std::vector<double>& noise = em_.data().noise_variance;
    double dilution = 1.0;
    for (std::size_t j = 0; j < noise.size(); ++j)
      dilution = std::max(dilution, 1.0 + noise[j] / component.covariance(j, j));
    return std::min(3.0 * std::pow(dilution, 3), 30.0);
  }

  void fit_waiting() {
    WarpedMixture mixture = std::exchange(waiting_, {});
    const double to_beat =
        std::ranges::max(scores_) - hopeless_temperatures * settings_.temperature;
    if (mixture.empty() || gain_bound_ < to_beat) return;
    const double cost = (settings_.parameter_cost * normal_parameters_ + shape_cost_) *
                        static_cast<double>(mixture.size());
    scores_.push_back(fit_warped(mixture, em_.data(), settings_, to_beat + cost) - cost);
    models_.push_back({.normal = {}, .warped = std::move(mixture)});
  }

  MixtureSettings settings_;
  double normal_parameters_, warped_parameters_, shape_cost_;
  std::size_t most_warped_;
  MixtureEm em_;
  std::vector<Clusters> models_;
  std::vector<double> scores_;
  WarpedMixture waiting_;
  double gain_bound_ = 0.0;  ///< The most that the waiting mixture is likely to score.
  double last_score_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

Start space_start(const Sample& part, const BinnedGrid& grid, const Shape& coarse,
                  std::size_t most_clusters, const tuning::Refinement& constants) {
  const auto fitted = [&](const Sample& rows, const Frame& frame, const NodeGrid& nodes) {
    auto [data, lost_variance] = coarse_data(
        rows, grid.noisy() ? bin_on_grid(rows, frame, coarse) : empty_grid(frame, coarse));
    const auto [clusters, parameters] =
        ClusterSearch(std::move(data), most_clusters,
                      grid.noisy() ? constants.noisy_warp_cost : constants.warp_cost, constants)
            .average();
    return Start{.masses = rendered(clusters, lost_variance, nodes, grid),
                 .parameters = parameters};
  };
  if (!has_clean_boundary(grid)) return fitted(part, grid.frame, NodeGrid(grid));
  const auto [rows, frame, nodes] = without_boundaries(part, grid, constants);
  return fitted(rows, frame, nodes);
}

}  // namespace lepski::inline automatic
