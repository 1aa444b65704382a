// A Student mixture's density on some axes, integrated across intervals on the others.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "field/student_tail.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// A measure on one axis: length inside `span`, and a point mass `edge` at its upper end.
struct Side {
  Bounds span;
  double edge = 0.0;
};

/// Each component gives its marginal density on the held axes, times its conditional probability of
/// the sides. That is exact for one side. More are taken in turn, the least likely first, and what
/// is left after each is replaced by the Student law with its mean and covariance, as Mendell and
/// Elston (1974) do for the normal law.
class StudentAcross {
 public:
  /// The `crossed` axes ascend, and there is at least one. The last `kept` axes stay free, and
  /// the others are held.
  StudentAcross(const StudentMixture& mixture, std::size_t dimension,
                std::span<const std::size_t> crossed, std::size_t kept = 0);

  /// log(exp(log_start) + the integral), at finite values of the held axes. Components are skipped
  /// if together they cannot matter beside that sum. An empty `slice` gets the others' laws on the
  /// kept axes, with the logarithms of their weights.
  [[nodiscard]] double log_added(double log_start, std::span<const double> held,
                                 std::span<const Side> sides,
                                 StudentMixture* slice = nullptr) const;

 private:
  std::size_t size_, held_, crossed_, free_;  ///< The free axes are those crossed and kept.
  double degrees_;                            ///< Given the held axes.
  std::vector<StudentTail> tails_;
  std::vector<double> peaks_;  ///< Of the densities of `tails_`.
  /// For each block of components, with the held axes first. `rows_` has the held columns of the
  /// factor of nu times the scale matrix, with the diagonal inverted. `scales_` has the packed
  /// Schur complement on the free axes, and `units_` its diagonal to the power -1/2.
  std::vector<Lanes> log_peaks_, centres_, rows_, scales_, units_;

  struct Given;
  struct Batch;
};

}  // namespace lepski::inline field
