#include "lepski/summary.hpp"

#include <algorithm>
#include <utility>

#include "base/messages.hpp"
#include "summary/clouds.hpp"
#include "summary/scan.hpp"
#include "summary/summarise.hpp"
#include "tuning/summary.hpp"

namespace lepski {

Summary::Summary(Cloud cloud) : cloud_(std::move(cloud)) { check_cloud(cloud_); }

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
  absorb(summarise_chunk(rows, names));
}

void Summary::merge(const Summary& other) {
  if (&other == this) {
    absorb(Cloud(cloud_));
  } else {
    absorb(other.cloud_);
  }
}

void Summary::absorb(const Cloud& more) {
  if (cloud_.size() > 0 && more.size() > 0 && more.dimension != cloud_.dimension) {
    refuse("the chunk has ", more.dimension, " column(s), but earlier ones had ", cloud_.dimension);
  }
  if (more.rows > UINT64_MAX - cloud_.rows) refuse("a summary counts at most 2^64 - 1 rows");
  // Merging comes first, so that an interrupt leaves the summary without any of the new rows.
  const std::size_t rank = cloud_.dimension - 1;
  if (rank < tuning::gathered_points.size() &&
      cloud_.size() > std::max(tuning::gathered_points[rank], 2 * settled_)) {
    cloud_ = compacted(cloud_);
    settled_ = cloud_.size();
  }
  append(cloud_, more);
}

}  // namespace lepski
