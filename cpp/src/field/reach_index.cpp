#include "field/reach_index.hpp"

namespace lepski::inline field {

ReachIndex::ReachIndex(std::span<const double> centres, std::span<const double> radii)
    : unit_(std::ranges::min(radii)),
      words_((centres.size() + 63) / 64),
      bits_((cells + 1) * words_) {
  double farthest = 0.0;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    farthest = std::max(farthest, std::abs(centres[i]) + radii[i]);
  }
  while ((warped(farthest) >> shift_) >= cells / 2 - 1) ++shift_;
  // Marks where each interval starts and stops, and carries the marks across the cells.
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const std::uint64_t bit = std::uint64_t{1} << (i % 64);
    bits_[cell(centres[i] - radii[i]) * words_ + i / 64] ^= bit;
    bits_[(cell(centres[i] + radii[i]) + 1) * words_ + i / 64] ^= bit;
  }
  for (std::size_t k = words_; k < bits_.size(); ++k) bits_[k] ^= bits_[k - words_];
}

}  // namespace lepski::inline field
