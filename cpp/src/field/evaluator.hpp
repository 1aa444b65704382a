// Values of a field at points and on grids.
#pragma once

#include <span>
#include <vector>

#include "field/direct/prepared_sum.hpp"
#include "field/kernel_sum.hpp"
#include "field/student_sum.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline field {

/// A field made ready for queries. Points are row-major. A point with a NaN gives NaN, and the
/// field is zero at infinity.
class Evaluator {
 public:
  /// `field` must outlive this. Scattered points try the `shortcuts` first (see shortcuts.hpp).
  explicit Evaluator(const Field& field, std::vector<Patch> shortcuts = {});

  [[nodiscard]] std::vector<double> values(std::span<const double> points) const;

  /// For a non-negative field. Finite wherever a kernel reaches, however far away it is.
  [[nodiscard]] std::vector<double> log_values(std::span<const double> points) const;

  /// On the product of `axes`, row-major.
  [[nodiscard]] std::vector<double> grid(std::span<const std::vector<double>> axes) const;

 private:
  /// Runs `evaluate(points, results)` on blocks of the points that lie inside the bounds.
  template <typename Evaluate>
  std::vector<double> in_blocks(std::span<const double> points, double outside,
                                Evaluate evaluate) const;
  /// Into zeros, by the shortcuts from number `shortcut` on, and then by the pieces.
  void fill_values(std::span<const double> points, std::span<double> sums,
                   std::size_t shortcut = 0) const;
  [[nodiscard]] double log_value(std::span<const double> point) const;
  void add_inseparable(std::span<const std::vector<double>> axes, std::span<double> sums) const;

  const Field* field_;
  std::vector<Patch> shortcuts_;
  std::vector<KernelSum> kernel_sums_;
  std::vector<StudentSum> student_sums_;
  double neglected_ = 0.0;
  std::size_t block_ = 1;  ///< How many points to take at once.
};

/// Adds the direct sum at the points that lie inside the field's bounds.
void add_direct_values(const PreparedSum& direct, const Field& field,
                       std::span<const double> points, std::span<double> sums);

/// The points numbered `begin` to `end` in the row-major product of `axes`.
std::vector<double> grid_points(std::span<const std::vector<double>> axes, std::size_t begin,
                                std::size_t end);

}  // namespace lepski::inline field
