#include "noise_estimation/smooth_law.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "noise_estimation/constants.hpp"

namespace lepski::inline noise_estimation {
namespace {

using Complex = std::complex<double>;

/// The normal law comes first. The others range over tails from bounded to Cauchy's, and over
/// transforms that fall at every rate, with a skew to either side unless they are `paired`.
std::vector<Noise> catalogue(bool paired) {
  const Noise normal = Noise::normal({1.0});
  std::vector<Noise> laws{normal, Noise::uniform({1.0}), Noise::cauchy({1.0})};
  for (const double shape : {0.25, 0.5, 1.0, 2.0, 4.0}) {
    laws.push_back(Noise::gamma({shape}, {1.0}) + Noise::gamma({shape}, {-1.0}));
  }
  for (const double size : {0.3, 1.0, 3.0}) {
    laws.push_back(normal + Noise::laplace({size}));
    laws.push_back(normal + Noise::cauchy({0.4 * size}));
    laws.push_back(normal + Noise::uniform({3.0 * size}));
  }
  if (paired) {
    for (Noise& law : laws) law = law + law;
    return laws;
  }
  for (const double side : {-1.0, 1.0}) {
    for (const double shape : {0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 25.0}) {
      laws.push_back(Noise::gamma({shape}, {side}));
    }
    for (const double size : {1.0, 2.0, 4.0, 8.0}) {
      laws.push_back(normal + Noise::gamma({1.0}, {side * size}));
    }
  }
  return laws;
}

struct Target {
  std::span<const double> frequencies;
  std::span<const Complex> values;
  std::vector<double> weights;  ///< Make the misfit count squared standard errors.
};

struct Placed {
  double scale = 1.0, shift = 0.0;
  double misfit = std::numeric_limits<double>::infinity();
};

Noise placed_at(const Noise& law, double scale, double shift) {
  Noise placed = law.mapped(std::array{scale});
  placed.offset = {shift};
  return placed;
}

/// Where the modulus first falls to 0.6, or the last index.
std::size_t shoulder(std::span<const Complex> values) {
  const auto found =
      std::ranges::find_if(values, [](Complex value) { return std::norm(value) < 0.36; });
  return std::min(static_cast<std::size_t>(found - values.begin()), values.size() - 1);
}

/// Gauss-Newton steps in the scale and the shift, from where the two shoulders meet.
Placed place(const Noise& law, const Target& target, bool paired) {
  const auto at = [&](double scale, double shift) {
    return placed_at(law, scale, shift).transform(target.frequencies, 1);
  };
  const std::vector<Complex> standard = at(1.0, 0.0);
  const std::size_t own = shoulder(standard);
  const std::size_t wanted = shoulder(target.values);
  const double turn = std::arg(target.values[wanted] * std::conj(standard[own]));
  Placed next{target.frequencies[own] / target.frequencies[wanted],
              paired ? 0.0 : turn / target.frequencies[wanted]};
  Placed best = next;
  for (int step = 0; step < 6; ++step) {
    constexpr double nudge = 1e-4;
    const std::vector<Complex> values = at(next.scale, next.shift);
    const std::vector<Complex> wider = at(next.scale * (1.0 + nudge), next.shift);
    // The two derivatives are nearly orthogonal, so each parameter takes its own step.
    std::array<double, 2> gradient{};
    std::array<double, 2> curvature{1e-100, 1e-100};
    next.misfit = 0.0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Complex residual = target.values[i] - values[i];
      const std::array slopes{(wider[i] - values[i]) / nudge,
                              Complex(0.0, target.frequencies[i]) * values[i]};
      next.misfit += target.weights[i] * std::norm(residual);
      for (std::size_t k = 0; k < 2; ++k) {
        gradient[k] += target.weights[i] * (residual * std::conj(slopes[k])).real();
        curvature[k] += target.weights[i] * std::norm(slopes[k]);
      }
    }
    if (next.misfit < best.misfit) best = next;
    next.scale *= std::exp(std::clamp(gradient[0] / curvature[0], -0.5, 0.5));
    if (!paired) next.shift += std::clamp(gradient[1] / curvature[1], -0.5, 0.5);
  }
  return best;
}

}  // namespace

Noise fit_smooth_law(std::span<const double> frequencies, std::span<const Complex> values,
                     double draws, bool paired) {
  Target target{frequencies, values, {}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double spacing = frequencies[i] - (i > 0 ? frequencies[i - 1] : 0.0);
    const double window = 2.0 * (tuning::window + tuning::window_growth * frequencies[i]);
    target.weights.push_back(draws * spacing / window / (1.05 - std::norm(values[i])));
  }
  const std::vector<Noise> laws = catalogue(paired);
  Placed best = place(laws.front(), target, paired);
  best.misfit -= tuning::preference_for_normal;
  const Noise* chosen = laws.data();
  for (const Noise& law : std::span(laws).subspan(1)) {
    const Placed placed = place(law, target, paired);
    if (!(placed.misfit < best.misfit)) continue;
    best = placed;
    chosen = &law;
  }
  return placed_at(*chosen, best.scale, best.shift);
}

}  // namespace lepski::inline noise_estimation
