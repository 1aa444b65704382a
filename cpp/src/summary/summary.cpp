#include "lepski/summary.hpp"

#include <utility>

#include "spectrum/statistics.hpp"
#include "summary/summarise.hpp"
namespace lepski {
Summary::Summary(Cloud cloud) : cloud_(std::move(cloud)) { check_cloud(cloud_); }
void Summary::add(const Rows& rows, std::span<const std::string> names) {
  absorb(summarise(rows, names));
}
void Summary::merge(const Summary& other) { absorb(other.cloud_); }
void Summary::absorb(const Cloud& more) {
  cloud_ = cloud_.size() == 0 ? more : pooled({{{cloud_, {}}, {more, {}}}});
}
}  // namespace lepski
