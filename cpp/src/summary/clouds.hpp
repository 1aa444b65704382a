// Joining clouds, and checking one that comes from outside.
#pragma once

#include "lepski/cloud.hpp"

namespace lepski {

/// Adds the points of `more`, and leaves the range and the count of rows alone.
void append_points(Cloud& cloud, const Cloud& more);

/// Adds the points of `more`, and widens the range.
void append(Cloud& cloud, const Cloud& more);

/// Refuses a cloud whose arrays disagree, or hold what no rows could have given.
void check_cloud(const Cloud& cloud);

}  // namespace lepski
