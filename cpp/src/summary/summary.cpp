#include "lepski/summary.hpp"

#include <algorithm>
#include <utility>

#include "base/messages.hpp"
#include "lepski/lattice.hpp"
#include "sample/scan.hpp"
#include "sample/weighted_points.hpp"
#include "summary/constants.hpp"
#include "summary/counts.hpp"
#include "summary/priority_sample.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

/// Whether it pays to merge the points into cells, when the last merging left `settled`.
bool overgrown(const WeightedPoints& data, std::size_t settled) {
  const auto& gathered = summary::tuning::gathered_points;
  if (data.dimension > gathered.size()) return data.size() > 2 * sampled_rows(data.dimension);
  return data.size() > std::max(gathered[data.dimension - 1], 2 * settled);
}

WeightedPoints settle(const WeightedPoints& data) {
  return data.dimension > max_lattice_dimension ? highest_priorities(data)
                                                : compacted(data, Columns::keep);
}

}  // namespace

Summary::Summary(WeightedPoints data) : data_(std::move(data)) { check_points(data_); }

void Summary::add(const Rows& rows, std::span<const std::string> names) {
  if (rows.count == 0) return;
  if (rows.dimension == 0 || rows.dimension > max_dimension) {
    refuse("data has ", rows.dimension, " columns, but needs from 1 to the limit of ",
           max_dimension, ", with a point in each row");
  }
  // Chunks share one scale of weights, so none can be rescaled by itself.
  if (const double largest = largest_weight(rows); largest > largest_value) {
    refuse("weights reach ", largest, ", past the limit of ", largest_value, ": scale them down");
  }
  check_counts(rows);
  absorb(summarise_chunk(rows, names));
}

void Summary::merge(const Summary& other) {
  // A copy, as `other` may be this. Its points are merged first, or merges of merges would grow.
  absorb(overgrown(other.data_, 0) ? settle(other.data_) : other.data_);
}

void Summary::absorb(const WeightedPoints& more) {
  if (data_.size() > 0 && more.size() > 0 && more.dimension != data_.dimension) {
    refuse("the chunk has ", more.dimension, " column(s), but earlier ones had ", data_.dimension);
  }
  if (more.rows > UINT64_MAX - data_.rows) refuse("a summary counts at most 2^64 - 1 rows");
  // Merging comes first, so that an interrupt leaves the summary without any of the new rows.
  if (overgrown(data_, settled_)) {
    data_ = settle(data_);
    settled_ = data_.size();
  }
  for (WeightedPoints& column : data_.columns) {
    if (column.size() > summary::tuning::gathered_column_points) column = compacted(column);
  }
  append(data_, more);
}

}  // namespace lepski
