#include "estimators/direct/members.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "base/products.hpp"
#include "base/threads.hpp"

namespace lepski::inline direct {
namespace {

/// The normal law that stands for the noise on some of the rows.
struct NormalNoise {
  double share = 1.0;
  std::vector<double> mean;
  Matrix covariance;
  bool clean = false;
};

std::vector<NormalNoise> normal_cases(const Noise& noise, std::size_t dimension) {
  std::vector<NormalNoise> cases;
  const double alpha = noise.none() ? 0.0 : noise.alpha;
  if (alpha < 1)
    cases.push_back({1 - alpha, std::vector<double>(dimension), Matrix(dimension), true});
  if (alpha == 0) return cases;
  Matrix covariance = noise.law_covariance(dimension);
  const std::vector<double> width = noise.width(dimension);
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      if (!std::isfinite(covariance(i, j))) covariance(i, j) = i == j ? width[i] * width[i] : 0.0;
    }
  }
  cases.push_back({alpha, noise.centre(dimension), std::move(covariance)});
  return cases;
}

/// One component under one case of the noise. With Z = centre + factor u, the mean of X given Z is
/// the component's mean plus gain^T u.
class Explanation {
 public:
  Explanation(const NormalComponent& component, const NormalNoise& noise)
      : mean_(component.mean),
        centre_(component.mean),
        gain_(component.covariance),
        clean_(noise.clean) {
    const std::size_t dimension = mean_.size();
    std::ranges::transform(centre_, noise.mean, centre_.begin(), std::plus());
    Matrix total = component.covariance;
    std::ranges::transform(total.values, noise.covariance.values, total.values.begin(),
                           std::plus());
    factor_ = factor_of(std::move(total));
    log_height_ = std::log(component.weight * noise.share) - log_determinant(factor_) / 2;
    members_.data.dimension = dimension;
    members_.uncertainty = clean_ ? Matrix(dimension) : component.covariance;
    if (clean_) return;
    for (std::size_t i = 0; i < dimension; ++i) solve_lower(factor_, gain_row(i));
    for (std::size_t i = 0; i < dimension; ++i) {
      for (std::size_t j = 0; j < dimension; ++j)
        members_.uncertainty(i, j) -= dot(gain_row(i), gain_row(j));
    }
  }

  /// The log-density of a row, up to a constant. It becomes the row that `admit` takes.
  double consider(std::span<const double> point) {
    whitened_.resize(point.size());
    std::ranges::transform(point, centre_, whitened_.begin(), std::minus());
    solve_lower(factor_, whitened_);
    square_ = dot(whitened_, whitened_);
    return log_height_ - square_ / 2;
  }

  void admit(const WeightedPoints& rows, std::size_t row, double share) {
    WeightedPoints& data = members_.data;
    for (std::size_t j = 0; j < data.dimension; ++j) {
      data.points.push_back(clean_ ? rows.point(row)[j] : mean_[j] + dot(gain_row(j), whitened_));
    }
    data.weights.push_back(share * rows.weights[row]);
    data.squared_weights.push_back(share * share * rows.squared_weights[row]);
    ++data.rows;
    members_.remoteness.push_back(square_ / static_cast<double>(data.dimension));
  }

  Members& members() { return members_; }

 private:
  std::span<double> gain_row(std::size_t row) {
    return std::span(gain_.values).subspan(row * gain_.size, gain_.size);
  }

  std::vector<double> mean_, centre_, whitened_;
  Matrix factor_, gain_;
  bool clean_;
  double log_height_ = 0.0, square_ = 0.0;
  Members members_;
};

}  // namespace

Matrix factor_of(Matrix covariance) {
  for (int digits = 10; digits >= 0; --digits) {
    if (std::optional<Matrix> factor = cholesky(covariance)) return std::move(*factor);
    for (std::size_t j = 0; j < covariance.size; ++j) {
      covariance(j, j) += std::pow(0.1, digits) * std::max(covariance(j, j), 1e-6);
    }
  }
  refuse("data span too many orders of magnitude for a covariance. Take logarithms.");
}

std::vector<std::vector<Members>> share_rows(const Sample& sample, const NormalMixture& mixture,
                                             double least_share) {
  std::vector<std::vector<Members>> all(mixture.size());
  std::vector<double> owed(mixture.size(), least_share / 2);
  for (const auto& [data, noise] : sample.groups) {
    std::vector<Explanation> explanations;
    for (const NormalNoise& one : normal_cases(noise, data.dimension)) {
      for (const NormalComponent& component : mixture) explanations.emplace_back(component, one);
    }
    std::vector<double> shares(explanations.size());
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (i % 256 == 0) check_interrupt();
      for (std::size_t e = 0; e < shares.size(); ++e)
        shares[e] = explanations[e].consider(data.point(i));
      const double top = std::ranges::max(shares);
      for (double& share : shares) share = share > top - 30 ? std::exp(share - top) : 0.0;
      const double total = std::reduce(shares.begin(), shares.end());
      for (std::size_t e = 0; e < shares.size(); ++e) {
        const double share = shares[e] / total;
        double& debt = owed[e % mixture.size()];
        if (share >= least_share) {
          explanations[e].admit(data, i, share);
          continue;
        }
        debt += share;
        if (debt >= least_share) {
          debt -= least_share;
          explanations[e].admit(data, i, least_share);
        }
      }
    }
    for (std::size_t e = 0; e < shares.size(); ++e) {
      Members& members = explanations[e].members();
      if (members.data.size() > 0) all[e % mixture.size()].push_back(std::move(members));
    }
  }
  return all;
}

Members merged(std::span<const Members> lists) {
  Members all;
  all.data.dimension = lists.front().data.dimension;
  all.uncertainty = Matrix(all.data.dimension);
  const auto append = [](std::vector<double>& to, const std::vector<double>& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  for (const Members& members : lists) {
    append(all.data.points, members.data.points);
    append(all.data.weights, members.data.weights);
    append(all.data.squared_weights, members.data.squared_weights);
    append(all.remoteness, members.remoteness);
    all.data.rows += members.data.rows;
  }
  return all;
}

}  // namespace lepski::inline direct
