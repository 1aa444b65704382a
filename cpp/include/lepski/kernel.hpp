// One-dimensional kernels. In d dimensions the kernel is their product.
#pragma once

namespace lepski {

/// Plain data, so that a fit can be saved. The default has the transform exp(-|t|^power).
struct Kernel {
  double power = 6.0;

  /// F[K](t). It is real because kernels are symmetric.
  [[nodiscard]] double transform(double frequency) const;

  /// K(y).
  [[nodiscard]] double value(double position) const;
};

}  // namespace lepski
