#include "noise/given.hpp"

#include <cmath>

#include "base/messages.hpp"

namespace lepski::inline noise {

void check_noise(const Noise& noise, std::size_t dimension) {
  if (!(noise.alpha >= 0.0 && noise.alpha <= 1.0)) {
    refuse("alpha is the share of rows that carry the noise, from 0 to 1; got ", noise.alpha);
  }
  if (!noise.offset.empty() && noise.offset.size() != dimension) {
    refuse("the noise has ", noise.offset.size(), " axes, but the data have ", dimension,
           " column(s)");
  }
}

void check_law_of_bars(Law law) {
  if (law != Law::normal && law != Law::laplace && law != Law::uniform) {
    refuse("error bars need a normal, Laplace or uniform law");
  }
}

Noise noise_with_sd(Law law, std::vector<double> sd) {
  if (law == Law::normal) return Noise::normal(sd);
  for (double& scale : sd) scale *= std::sqrt(law == Law::laplace ? 0.5 : 3.0);
  return law == Law::laplace ? Noise::laplace(sd) : Noise::uniform(sd);
}

}  // namespace lepski::inline noise
