#include "summary/binning.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "base/simd.hpp"
#include "base/threads.hpp"
#include "lepski/execution.hpp"
#include "sample/scan.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

constexpr std::size_t block_size = CellSums::block_size;
constexpr std::size_t rows_per_task = 64 * block_size;

/// Keys are computed as doubles, which hold whole numbers up to here.
constexpr double most_keys = 0x1p52;

/// A grid is held in full up to this many sums, if there are rows enough to repay clearing it.
constexpr double most_dense_sums = 0x1p23;

/// Bounds the sums of all threads together.
constexpr double most_sums_in_all = 0x1p25;

using Column = std::array<double, block_size>;

/// Some rows on their way into cells. Each step is one vector loop over data in the first cache.
struct alignas(64) Block {
  std::array<Column, max_lattice_dimension> values, positions;
  Column keys;
  std::array<double, 8 * block_size> increments;
};

template <typename Value>
LEPSKI_INLINE void load_column(const Value* data, std::ptrdiff_t stride, double* column,
                               std::size_t count) {
  const auto rows = static_cast<std::ptrdiff_t>(count);
  // Constant strides become shuffles.
  if (stride == 1) {  // NOLINT(bugprone-branch-clone): it cannot see into the loops.
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < rows; ++i) column[i] = data[i];
  } else if (stride == 2) {
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < rows; ++i) column[i] = data[2 * i];
  } else {
    for (std::ptrdiff_t i = 0; i < rows; ++i) column[i] = data[i * stride];
  }
}

LEPSKI_CLONES void subtract_trend(Block& block, const Shear& shear, std::size_t axis,
                                  std::size_t count) {
  for (std::size_t k = 0; k < axis; ++k) {
    const double slope = shear.slopes[axis][k];
    const double centre = shear.centre[k];
    if (slope == 0.0) continue;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      block.values[axis][i] -= slope * (block.values[k][i] - centre);
    }
  }
}

constexpr std::size_t width_for(std::size_t dimension, bool weighted) {
  return std::bit_ceil(dimension + (weighted ? 2 : 1));
}

/// Each row's key, and its increments: w, w times its fraction across the cell on each axis, and
/// w^2 if there are weights. Returns whether any row has key 0.
template <std::size_t dimension, bool weighted>
LEPSKI_INLINE bool prepare(Block& block, const Coordinates& shape, const double* weights,
                           const double* squares, std::size_t count) {
  constexpr std::size_t width = width_for(dimension, weighted);
  const Coordinates sizes = shape;
  const bool squared = squares != weights;
  std::int64_t isolated = 0;
  // Not `omp simd`, which would turn the small arrays into one for each lane.
  LEPSKI_INDEPENDENT
  for (std::size_t i = 0; i < count; ++i) {
    double* increments = &block.increments[i * width];
    const double given = weighted ? weights[i] : 1.0;
    const double weight = given >= least_weight ? given : 0.0;
    double key = 0.0;
    bool inside = true;
    increments[0] = weight;
#pragma GCC unroll 3
    for (std::size_t j = 0; j < dimension; ++j) {
      const double position = block.positions[j][i];
      const double cell = std::floor(position);
      inside &= (position >= 0.0) & (position < sizes[j]);  // NOLINT: && would branch.
      key = key * sizes[j] + cell;
      increments[j + 1] = weight * (position - cell);
    }
    const double square = weighted ? squares[i] * (squared ? 1.0 : weight) : 0.0;
#pragma GCC unroll 4
    for (std::size_t k = dimension + 1; k < width; ++k) increments[k] = square;
    block.keys[i] = inside ? key + 1.0 : 0.0;
    isolated += inside ? 0 : 1;
  }
  return isolated > 0;
}

constexpr std::array<std::array<decltype(&prepare<1, false>), 2>, 3> preparers{
    {{cloned<prepare<1, false>>, cloned<prepare<1, true>>},
     {cloned<prepare<2, false>>, cloned<prepare<2, true>>},
     {cloned<prepare<3, false>>, cloned<prepare<3, true>>}}};

void locate(const Rows& rows, const Grid& grid, Block& block) {
  for (std::size_t j = 0; j < rows.dimension; ++j) {
    const auto load = [&]<typename Value>(const Value* data) {
      cloned<load_column<Value>>(data + static_cast<std::ptrdiff_t>(j) * rows.column_stride,
                                 rows.row_stride, block.values[j].data(), rows.count);
    };
    std::visit(load, rows.data);
  }
  // From the last axis, whose trend needs the others as they were.
  for (std::size_t j = rows.dimension; j-- > 0;) {
    if (j > 0) subtract_trend(block, grid.shear, j, rows.count);
    grid.axes[j].locate(block.values[j].data(), block.positions[j].data(), rows.count);
  }
}

/// The block of rows from `first`, or the last one before `end`.
CellSums::Upcoming upcoming(const Rows& rows, std::size_t first, std::size_t end) {
  const Rows block = slice(rows, std::min(first, end - std::min(end, block_size)), 0);
  const auto bytes = [&](const auto* data) {
    return CellSums::Upcoming{reinterpret_cast<const char*>(data),  // NOLINT: only prefetched.
                              rows.row_stride * static_cast<std::ptrdiff_t>(sizeof(*data))};
  };
  return std::visit(bytes, block.data);
}

void bin_rows(const Source& source, const Grid& grid, std::size_t begin, std::size_t end,
              CellSums& sums, std::vector<std::size_t>& isolated) {
  const bool weighted = !source.rows.weights.empty();
  Coordinates shape{};
  for (std::size_t j = 0; j < grid.axes.size(); ++j)
    shape[j] = static_cast<double>(grid.axes[j].size());
  Block block;  // NOLINT: each step fills what the next reads.
  for (std::size_t first = begin; first < end; first += block_size) {
    const Rows rows = slice(source.rows, first, std::min(block_size, end - first));
    const double* weights = rows.weights.data();
    const double* squares = source.data == nullptr ? weights : &source.data->squared_weights[first];
    locate(rows, grid, block);
    if (preparers[rows.dimension - 1][weighted ? 1 : 0](block, shape, weights, squares,
                                                        rows.count)) {
      for (std::size_t i = 0; i < rows.count; ++i) {
        if (block.keys[i] > 0.0) continue;
        if (!weighted || weights[i] >= least_weight) isolated.push_back(first + i);
      }
    }
    sums.add(block.keys.data(), block.increments.data(), rows.count,
             upcoming(source.rows, first + 2 * block_size, source.rows.count));
  }
}

/// A linear density keeps the centroid in the middle third of its cell. The rows are then taken to
/// fill the cell, since any gap between neighbours would be a comb. A centroid further out shows
/// an edge or a cluster, and its rows reach no further than the near side of the cell.
double extent_about(double centroid, double start, double end) {
  const double near = std::min(centroid - start, end - centroid);
  if (3.0 * near >= end - start) return std::max(end - start, 0.0);
  return near > 1e-6 * (end - start) ? 2.0 * near : 0.0;
}

/// Turns positions on one axis back into values, so that equal rows come back exactly equal.
class AxisValues {
 public:
  /// With `averaged` the values are centroids already, so a repeat of one is no sign of rounding.
  AxisValues(const AxisCells& cells, std::span<const double> probe, bool averaged)
      : cells_(cells), averaged_(averaged), anchors_(cells.size(), unknown), probed_(cells.size()) {
    std::vector<double> positions(probe.size());
    cells.locate(probe.data(), positions.data(), probe.size());
    for (std::size_t i = 0; i < probe.size(); ++i) {
      if (!(positions[i] >= 0.0 && positions[i] < static_cast<double>(cells.size()))) continue;
      anchors_[static_cast<std::size_t>(positions[i])] = probe[i];
      probed_[static_cast<std::size_t>(positions[i])] = 1;
    }
  }

  /// Also writes the width over which the cell's rows lie: 0 if they are one value of the probe.
  double value(std::size_t cell, double fraction, double& extent) {
    const double width = cells_.width(cell);
    const double centroid = cells_.start(cell) + fraction * width;
    double& anchor = anchors_[cell];
    if (anchor == unknown) anchor = centroid;
    // Covers the rounding of a sum of a billion equal fractions.
    const bool same = std::abs(centroid - anchor) <= 1e-6 * width + 0x1p-51 * std::abs(anchor);
    const bool probed = probed_[cell] != 0;
    const bool exact = width == 0.0 || (same && probed && !averaged_);
    extent = exact ? 0.0 : extent_about(centroid, cells_.start(cell), cells_.end(cell));
    if (probed && !exact) finest_ = std::min(finest_, width);
    return same ? anchor : centroid;
  }

  /// The width of the finest cell that was seen to average distinct values, or 0.
  [[nodiscard]] double finest() const { return finest_ == unknown ? 0.0 : finest_; }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  const AxisCells& cells_;
  bool averaged_;
  std::vector<double> anchors_;  ///< A value that each cell is known to hold.
  std::vector<std::uint8_t> probed_;
  double finest_ = unknown;
};

WeightedPoints centroids(std::span<const CellSums::Cell> cells, const Grid& grid,
                         const Probe& probe, const Source& source) {
  const std::size_t dimension = grid.axes.size();
  const bool weighted = !source.rows.weights.empty();
  std::vector<AxisValues> axes;
  for (std::size_t j = 0; j < dimension; ++j) {
    const bool averaged = source.merged() && source.data->cell[j] > 0.0;
    axes.emplace_back(grid.axes[j], probe.columns[j], averaged);
  }
  WeightedPoints data;
  data.dimension = dimension;
  data.points.resize(cells.size() * dimension);
  data.extents.resize(cells.size() * dimension);
  data.weights.resize(cells.size());
  data.squared_weights.resize(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double* sums = cells[i].sums;
    const double inverse = 1.0 / sums[0];
    Coordinates point{};
    double* extents = &data.extents[i * dimension];
    std::uint64_t rest = cells[i].key - 1;
    for (std::size_t j = dimension - 1; j > 0; rest /= grid.axes[j--].size()) {
      point[j] = axes[j].value(rest % grid.axes[j].size(), sums[j + 1] * inverse, extents[j]);
    }
    point[0] = axes[0].value(rest, sums[1] * inverse, extents[0]);
    for (std::size_t j = 0; j < dimension; ++j) {
      data.points[i * dimension + j] = point[j] += grid.shear.trend(point, j);
    }
    data.weights[i] = sums[0];
    data.squared_weights[i] = sums[weighted ? dimension + 1 : 0];
    // A lone row is exact.
    if (data.squared_weights[i] * inverse > 0.99 * sums[0]) std::fill_n(extents, dimension, 0.0);
  }
  for (std::size_t j = 0; j < dimension; ++j) {
    data.cell.push_back(axes[j].finest());
    // Rounded values stay exact.
    if (data.cell[j] > 0.0) continue;
    for (std::size_t i = j; i < data.extents.size(); i += dimension) data.extents[i] = 0.0;
  }
  return data;
}

}  // namespace

Binning::Binning(const Source& source, const Grid& grid, std::size_t most_occupied)
    : source_(source),
      grid_(grid),
      most_occupied_(most_occupied),
      width_(width_for(grid.axes.size(), !source.rows.weights.empty())) {
  for (const AxisCells& axis : grid.axes) cells_ *= static_cast<double>(axis.size());
  const auto rows = static_cast<double>(source.rows.count);
  const auto width = static_cast<double>(width_);
  hashed_ = cells_ * width > most_dense_sums || cells_ > std::max(0x1p17, 2.0 * rows);
  // A thread must bin enough rows to repay merging its sums.
  const double held = hashed_ ? static_cast<double>(most_occupied) : cells_ + 1.0;
  const double threads = std::min({static_cast<double>(thread_count()), rows / (2.0 * held),
                                   most_sums_in_all / (held * width)});
  sums_.resize(static_cast<std::size_t>(std::max(1.0, threads)));
}

bool Binning::gave_up() const {
  return cells_ > most_keys || std::ranges::any_of(sums_, [&](const auto& sums) {
           return sums && sums->hashed_cells() > most_occupied_ + 1;
         });
}

std::vector<std::size_t> Binning::add(const Source& part) {
  const std::size_t count = part.rows.count;
  const ScopedExecution execution(static_cast<int>(sums_.size()));
  std::vector<std::vector<std::size_t>> by_task(count / rows_per_task + 1);
  parallel_for(count, rows_per_task, [&](std::size_t begin, std::size_t end, int thread) {
    std::optional<CellSums>& sums = sums_[static_cast<std::size_t>(thread)];
    if (!sums) sums.emplace(static_cast<std::uint64_t>(cells_), width_, hashed_);
    if (sums->hashed_cells() > most_occupied_ + 1) return;
    bin_rows(part, grid_, begin, end, *sums, by_task[begin / rows_per_task]);
  });
  std::vector<std::size_t> isolated;
  for (const auto& some : by_task) isolated.insert(isolated.end(), some.begin(), some.end());
  return isolated;
}

std::optional<Binned> Binning::finish(const Probe& probe) {
  if (gave_up()) return std::nullopt;
  CellSums& total = *sums_.front();
  for (const auto& sums : std::span(sums_).subspan(1)) {
    if (sums) total.add(*sums);
  }
  const std::vector<CellSums::Cell> cells = total.occupied();
  if (cells.size() > most_occupied_) return std::nullopt;
  Binned binned{centroids(cells, grid_, probe, source_), {}};
  binned.peaks = hidden_peaks(cells, binned.centroids.squared_weights, grid_.axes);
  for (std::size_t j = 0; j < grid_.axes.size(); ++j) {
    std::vector<Interval>& peaks = binned.peaks[j];
    if (source_.data != nullptr) drop_blurred(peaks, *source_.data, j);
    // Rounded values fall unevenly into cells, and so pass for peaks.
    if (!peaks.empty() && repeated_share(probe.columns[j]) > tuning::most_repeats) peaks.clear();
  }
  return binned;
}

}  // namespace lepski::inline summary
