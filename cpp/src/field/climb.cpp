// A compass search, which also works against a bound. A parabola along each axis speeds it up, and
// a move along the recent path follows ridges.
#include "field/climb.hpp"

#include <algorithm>
#include <cstddef>

#include "base/threads.hpp"

namespace lepski::inline field {
namespace {

// In units of a hill's frame.
constexpr double longest_step = 0.5;
constexpr double shortest_step = 1e-7;

struct Climber {
  Hill* hill;
  std::vector<double> start, earlier;  ///< The top as this round began, and as the last one did.
  double start_height = 0.0;
  double step = longest_step;
  std::vector<double> trials{}, heights{};

  void propose(std::span<const double> from, const auto& direction, double multiple) {
    for (std::size_t j = 0; j < from.size(); ++j)
      trials.push_back(from[j] + multiple * direction(j));
  }
};

/// Finds the height of every trial, and moves each top to its best.
void try_all(std::span<Climber> climbers, const Heights& function) {
  std::vector<double> points;
  for (const Climber& climber : climbers) {
    points.insert(points.end(), climber.trials.begin(), climber.trials.end());
  }
  const std::vector<double> heights = function(points);
  const auto each = std::ssize(heights) / std::ssize(climbers);
  auto next = heights.begin();
  for (Climber& climber : climbers) {
    Hill& hill = *climber.hill;
    climber.heights.assign(next, next + each);
    const auto best = std::max_element(next, next + each);
    if (*best > hill.height) {
      hill.height = *best;
      std::copy_n(climber.trials.begin() + (best - next) * std::ssize(hill.top), hill.top.size(),
                  hill.top.begin());
    }
    climber.trials.clear();
    next += each;
  }
}

void propose_compass(Climber& climber) {
  const Hill& hill = *climber.hill;
  climber.earlier.swap(climber.start);
  climber.start = hill.top;
  climber.start_height = hill.height;
  for (std::size_t k = 0; k < hill.top.size(); ++k) {
    for (const double step : {-climber.step, climber.step}) {
      climber.propose(hill.top, [&](std::size_t j) { return hill.frame(j, k); }, step);
    }
  }
}

/// Towards the vertex of the parabolas through the compass's heights. Also sets the next step.
void propose_vertex(Climber& climber) {
  const Hill& hill = *climber.hill;
  const std::size_t dimension = hill.top.size();
  std::vector<double> move(dimension);
  for (std::size_t k = 0; k < dimension; ++k) {
    const double behind = climber.heights[2 * k];
    const double ahead = climber.heights[2 * k + 1];
    const double bend = std::max(2.0 * climber.start_height - behind - ahead, 1e-300);
    const double along =
        std::clamp(0.5 * climber.step * (ahead - behind) / bend, -longest_step, longest_step);
    for (std::size_t j = 0; j < dimension; ++j) move[j] += along * hill.frame(j, k);
    move[k] += climber.start[k] - hill.top[k];
  }
  for (const double multiple : {0.5, 1.0}) {
    climber.propose(hill.top, [&](std::size_t j) { return move[j]; }, multiple);
  }
  const bool bracketed = hill.height == climber.start_height;
  climber.step = bracketed ? climber.step / 4 : std::min(1.5 * climber.step, longest_step);
}

void propose_onward(Climber& climber) {
  const std::vector<double>& top = climber.hill->top;
  for (const double multiple : {0.25, 0.5, 1.0}) {
    climber.propose(top, [&](std::size_t j) { return top[j] - climber.earlier[j]; }, multiple);
  }
}

}  // namespace

void climb(std::span<Hill> hills, const Heights& function, int most_rounds) {
  std::vector<Climber> climbers;
  for (Hill& hill : hills) climbers.push_back({&hill, hill.top, hill.top});
  for (int round = 0; round < most_rounds && !climbers.empty(); ++round) {
    check_interrupt();
    for (const auto propose : {propose_compass, propose_vertex, propose_onward}) {
      std::ranges::for_each(climbers, propose);
      try_all(climbers, function);
    }
    std::erase_if(climbers, [](const Climber& climber) { return climber.step <= shortest_step; });
  }
}

}  // namespace lepski::inline field
