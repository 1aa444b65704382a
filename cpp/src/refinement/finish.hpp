// From masses on a canvas to a spline.
#pragma once

#include <span>
#include <vector>

#include "lepski/field.hpp"
#include "refinement/canvas.hpp"

namespace lepski {

/// Spline coefficients that sum to 1: the canvas's blur and the spline's own are taken out, and the
/// masses fade to nothing before an open end of the lattice.
std::vector<double> sharpened(std::vector<double> masses, const Canvas& canvas);

/// The patch with this mass, differentiated along the data's axes if `order` is not empty.
Patch to_patch(std::vector<double> coefficients, const Canvas& canvas, double mass,
               std::span<const int> order);

}  // namespace lepski
