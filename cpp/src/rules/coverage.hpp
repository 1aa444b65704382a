// Which noise the plug-in theorems cover.
#pragma once

#include <string>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Adds a notice unless the case is one of Lepski (2016), Theorems 5 and 6 and Assertion 1.
inline void check_plugin_noise(const Sample& sample, double p, std::vector<Notice>& notices) {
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

}  // namespace lepski
