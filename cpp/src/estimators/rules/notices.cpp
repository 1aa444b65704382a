#include "estimators/rules/notices.hpp"

#include <sstream>
#include <string>

namespace lepski::inline rules {

void check_plugin_noise(const Sample& sample, double p, std::vector<Notice>& notices) {
  double alpha = 0.0;
  for (const Group& group : sample.groups) {
    if (!group.noise.none() && group.noise.alpha > alpha) alpha = group.noise.alpha;
  }
  const auto add = [&](const std::string& what) {
    notices.push_back({"no_theorem", "No theorem covers the plug-in rule with " + what + "."});
  };
  if (p != 2.0 && alpha >= 0.5) add("p other than 2 when alpha is 1/2 or more");
  if (alpha == 1.0 && sample.dimension() > 1) add("alpha = 1 in more than one dimension");
}

Notice grid_end_notice(std::size_t axis, double bandwidth, bool finest, bool users) {
  std::ostringstream message;
  message << "The bandwidth chosen on axis " << axis << ", " << bandwidth << ", is the "
          << (finest ? "smallest" : "largest") << " that was searched. ";
  if (users) {
    message << "Extend the candidates that way.";
  } else if (finest) {
    message << "The data may hold an atom or a pole; rule=\"auto\" handles those.";
  } else {
    message << "The rows are too few or too noisy to show more than a rough location.";
  }
  return {"grid_end", message.str()};
}

std::optional<Notice> end_of_given_grid(const Candidates& candidates, std::size_t chosen) {
  const std::vector<std::size_t> levels = candidates.levels(chosen);
  for (std::size_t j = 0; j < levels.size(); ++j) {
    // Of two candidates, either is at an end.
    const std::vector<double>& axis = candidates.axes[j];
    if (axis.size() < 3 || (levels[j] > 0 && levels[j] + 1 < axis.size())) continue;
    return grid_end_notice(j, axis[levels[j]], levels[j] == 0, true);
  }
  return std::nullopt;
}

}  // namespace lepski::inline rules
