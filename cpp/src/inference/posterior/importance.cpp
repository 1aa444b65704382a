#include "inference/posterior/importance.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numbers>

#include "base/bounds.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/normal_axis.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The points that each proposal starts with, and the most that it gets.
constexpr std::size_t first_pairs = 256;
constexpr std::size_t most_pairs = 8192;

/// A point on more atoms would need hundreds of latent values.
constexpr std::size_t most_summed_jumps = 1;

/// Richtmyer's steps, the roots of the primes, after the golden ratio.
std::vector<double> kronecker_steps(std::size_t count) {
  std::vector<double> steps{std::numbers::phi};
  for (int number = 2; steps.size() < count; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number && number != 5) steps.push_back(std::sqrt(number));
  }
  return steps;
}

}  // namespace

/// The posterior given that the row carries the noise, or that it does not, times the evidence.
class ImportanceSampler::Branch {
 public:
  Branch(const ImportanceSampler& sampler, std::size_t row, bool carries_noise)
      : sampler_(&sampler),
        law_(sampler.law_),
        row_(*sampler.readings_, row, carries_noise, sampler.densities_),
        start_(row_.centres),
        reading_(law_->dimension(), {1.0, true}) {
    for (const std::size_t j : row_.exact) {
      start_[j] = law_->snapped(start_[j], j);
      reading_[j].width = sampler.marginals_[j].atom_width;
    }
    choose_pieces();
  }

  /// In how many exact cells the row has a probability, and not just a density. The pieces of the
  /// law with the most outweigh all others.
  [[nodiscard]] std::size_t order() const { return order_; }

  void sample(double wanted) {
    if (terms_.empty()) return;
    if (row_.free.empty()) return add(start_, log_prior(start_)[0]);
    first_sampled = log_weights.size();
    lines_.resize(row_.free.size());
    for (std::size_t k = 0; k < lines_.size(); ++k) {
      const CellReading& cell = row_.cells[row_.free[k]];
      lines_[k].update(sampler_->marginals_[row_.free[k]], cell, cell.origin, 1.0);
      if (!lines_[k].is_possible()) return;
    }
    guided_ = sampler_->guide_.get([&] { return Guide(*law_); }).proposal(row_);
    std::size_t pairs = 0;
    do {
      check_interrupt();
      const std::size_t more = std::max(pairs, first_pairs);
      add_pairs(pairs, pairs + more);
      pairs += more;
    } while (pairs < most_pairs && effective_draws() < wanted);
    for (double& log_weight : std::span(log_weights).subspan(first_sampled))
      log_weight -= std::log(static_cast<double>(pairs));
  }

  std::vector<double> points, log_weights;
  std::size_t first_sampled = std::numeric_limits<std::size_t>::max();

 private:
  void add(std::span<const double> point, double log_weight) {
    if (!(log_weight > -infinity)) return;
    points.insert(points.end(), point.begin(), point.end());
    log_weights.push_back(log_weight);
  }

  void choose_pieces() {
    for (const Atom& atom : law_->atoms()) {
      const auto agrees = [&](std::size_t j) { return atom.point[j] == start_[j]; };
      if (!std::ranges::all_of(row_.exact, agrees)) continue;
      std::vector<double> point = atom.point;
      for (const std::size_t j : row_.noisy) {
        const auto [lower, upper, periodic] = law_->bounds()[j];
        if (periodic) point[j] = start_[j] + std::remainder(point[j] - start_[j], upper - lower);
      }
      double log_weight = std::log(atom.share) + row_(point);
      for (const std::size_t j : row_.exact) log_weight -= std::log(reading_[j].width);
      add(point, log_weight);
      order_ = row_.exact.size();
    }
    for (std::size_t t = 0; t < law_->terms().size(); ++t) {
      const LawTerm& term = law_->terms()[t];
      const auto order = static_cast<std::size_t>(std::ranges::count_if(
          row_.exact, [&](std::size_t j) { return term.jumps(j).find(start_[j]).has_value(); }));
      if (order < order_ || !(term.mass() > 0.0)) continue;
      if (order > order_) terms_.clear();
      order_ = order;
      terms_.push_back(t);
    }
    const auto is_possible = [&](std::size_t j) { return is_inside(law_->bounds()[j], start_[j]); };
    if (!std::ranges::all_of(row_.exact, is_possible)) terms_.clear();
  }

  [[nodiscard]] bool is_atom(std::size_t axis, double x) const {
    return std::ranges::binary_search(sampler_->jumps_[axis], x);
  }

  /// A mass on the axes where a point lies on an atom, and a density on the others.
  [[nodiscard]] std::vector<double> log_prior(std::span<const double> at) {
    const std::size_t dimension = law_->dimension();
    std::vector<double> sums(at.size() / dimension, -infinity);
    std::size_t jumps = order_;
    for (const std::size_t j : row_.free) jumps += sampler_->jumps_[j].empty() ? 0 : 1;
    for (const std::size_t t : terms_) {
      const LawTerm& term = law_->terms()[t];
      std::vector<double> logs = jumps > most_summed_jumps && !row_.free.empty()
                                     ? sampler_->sampled_terms_[t].log_values(at, reading_, random_)
                                     : term.log_values(at, reading_);
      for (const std::size_t j : row_.free) {
        for (std::size_t i = 0; i < logs.size() && !sampler_->jumps_[j].empty(); ++i) {
          const double x = at[i * dimension + j];
          if (is_atom(j, x) && !term.jumps(j).find(x)) logs[i] = -infinity;
        }
      }
      std::ranges::transform(sums, logs, sums.begin(), log_sum);
    }
    return sums;
  }

  /// The logarithm of the two proposals' sum, or infinity for a point out of bounds.
  [[nodiscard]] double log_proposal(std::span<const double> values) const {
    double product = 0.0;
    bool on_atom = false;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Bounds& bounds = law_->bounds()[row_.free[k]];
      const bool winds = bounds.periodic && k < row_.noisy.size();
      if (!winds && !is_inside(bounds, values[k])) return infinity;
      product += lines_[k].log_value(values[k]);
      on_atom = on_atom || is_atom(row_.free[k], values[k]);
    }
    if (on_atom || guided_.components.empty()) return product;
    return log_sum(product, guided_.log_value(values));
  }

  void add_pairs(std::size_t first, std::size_t end) {
    const std::size_t dimension = law_->dimension();
    std::vector<double> drawn;
    std::vector<double> logs;
    std::vector<double> point = start_;
    std::vector<double> values(row_.free.size());
    const auto weigh = [&] {
      for (std::size_t k = 0; k < values.size(); ++k) point[row_.free[k]] = values[k];
      const double proposal = log_proposal(values);
      const double ratio = row_(point) - proposal;
      if (!std::isfinite(ratio)) return;
      drawn.insert(drawn.end(), point.begin(), point.end());
      logs.push_back(ratio);
    };
    for (std::size_t i = first * (dimension + 1); i < end * (dimension + 1); i += dimension + 1) {
      const double* uniforms = &sampler_->uniforms_[i];
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = lines_[k].quantile(uniforms[k]);
      weigh();
      if (guided_.components.empty()) continue;
      std::copy_n(&sampler_->normals_[i], values.size(), values.begin());
      guided_.draw(uniforms[values.size()], values);
      weigh();
    }
    const std::vector<double> priors = log_prior(drawn);
    for (std::size_t i = 0; i < logs.size(); ++i)
      add(std::span(drawn).subspan(i * dimension, dimension), logs[i] + priors[i]);
  }

  [[nodiscard]] double effective_draws() const {
    const auto sampled = std::span(log_weights).subspan(first_sampled);
    if (sampled.empty()) return 0.0;
    const double top = std::ranges::max(sampled);
    double sum = 0.0;
    double squares = 0.0;
    for (const double log_weight : sampled) {
      const double weight = std::exp(log_weight - top);
      sum += weight;
      squares += weight * weight;
    }
    return sum * sum / squares;
  }

  const ImportanceSampler* sampler_;
  const FittedLaw* law_;
  RowLikelihood row_;
  std::vector<double> start_;
  Reading reading_;
  std::size_t order_ = 0;
  std::vector<std::size_t> terms_;
  Random random_{0};
  std::vector<LinePosterior> lines_;
  GuidedProposal guided_;
};

ImportanceSampler::ImportanceSampler(const FittedLaw& law, const Marginals& marginals,
                                     const Readings& readings)
    : law_(&law), readings_(&readings), jumps_(law.dimension()) {
  for (std::size_t j = 0; j < law.dimension(); ++j) {
    for (const LawTerm& term : law.terms())
      jumps_[j].insert(jumps_[j].end(), term.jumps(j).points().begin(),
                       term.jumps(j).points().end());
    std::ranges::sort(jumps_[j]);
    marginals_.emplace_back(marginals(j), &jumps_[j]);
  }
  for (const LawTerm& term : law.terms()) sampled_terms_.emplace_back(term);
  const std::vector<double> steps = kronecker_steps(law.dimension() + 1);
  for (std::size_t i = 0; i < most_pairs; ++i) {
    for (std::size_t j = 0; j < steps.size(); ++j) {
      const double turns = Random::uniform_at(j) + static_cast<double>(i) * steps[j];
      uniforms_.push_back(turns - std::floor(turns));
      normals_.push_back(normal_quantile(uniforms_.back(), -infinity, infinity));
    }
  }
}

Particles ImportanceSampler::operator()(std::size_t row, double wanted) const {
  const double alpha = readings_->alpha(readings_->label(row));
  std::deque<std::pair<Branch, double>> branches;
  if (alpha > 0.0) branches.emplace_back(Branch(*this, row, true), std::log(alpha));
  if (alpha < 1.0) branches.emplace_back(Branch(*this, row, false), std::log(1.0 - alpha));
  const std::size_t order = std::max(branches.front().first.order(), branches.back().first.order());
  Particles all;
  std::vector<bool> sampled;
  for (auto& [branch, log_chance] : branches) {
    if (branch.order() < order) continue;
    branch.sample(wanted);
    all.points.insert(all.points.end(), branch.points.begin(), branch.points.end());
    for (std::size_t i = 0; i < branch.log_weights.size(); ++i) {
      all.weights.push_back(branch.log_weights[i] + log_chance);
      sampled.push_back(i >= branch.first_sampled);
    }
  }
  const double top = all.weights.empty() ? -infinity : std::ranges::max(all.weights);
  double total = 0.0;
  for (double& weight : all.weights) total += weight = std::exp(weight - top);
  double squares = 0.0;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    all.weights[i] /= total;
    if (sampled[i]) squares += all.weights[i] * all.weights[i];
  }
  all.log_evidence = top + std::log(total);
  all.effective_draws = 1.0 / squares;
  return all;
}

}  // namespace lepski::inline inference
