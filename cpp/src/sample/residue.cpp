#include "sample/residue.hpp"

#include <limits>

#include "sample/constants.hpp"

namespace lepski::inline sample {

std::vector<std::size_t> residue_runs(std::span<const double> values, double rows) {
  const std::size_t count = values.size();
  const auto gap_below = [&](std::size_t i) {
    return i == 0 || i >= count ? std::numeric_limits<double>::infinity()
                                : values[i] - values[i - 1];
  };
  // Tight clusters look like residue too, but their values are many and not repeated.
  const std::size_t longest_run = 1.02 * static_cast<double>(count) < rows ? 32 : 1;
  const double negligible = tuning::negligible_span * (values[count * 9 / 10] - values[count / 10]);
  std::vector<std::size_t> ends;
  for (std::size_t first = 0; first < count; first = ends.back()) {
    ends.push_back(first + 1);
    const double before = tuning::residue_share * gap_below(first);
    for (std::size_t last = first + 1; last < count; ++last) {
      const double span = values[last] - values[first];
      if (span > before || (last - first >= longest_run && span > negligible)) break;
      // One far value must not make residue of all the others.
      const bool most = 2 * (last - first) >= count;
      if (span < tuning::residue_share * gap_below(last + 1) && !most) ends.back() = last + 1;
    }
  }
  return ends;
}

}  // namespace lepski::inline sample
