// Names every member of the plain data that a saved fit holds.
//
// To save a new member, add it to its list. A file that lacks a member leaves it at its default, so
// older files still load; one that has an unknown member is refused as too new. Noise saves itself,
// through Noise::packed. Whatever could make a query unsafe is checked in validation.cpp.
#pragma once

#include "lepski/dependence.hpp"
#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Members<Type>::each(value, visit) calls visit(name, member) for each member.
template <typename Type>
struct Members;

#define SAVE_AS(key, name) visit(key, value.name)
#define SAVE(name) SAVE_AS(#name, name)
#define LEPSKI_MEMBERS(Type, ...)                                \
  template <>                                                    \
  struct Members<Type> {                                         \
    static void each(auto& value, auto visit) { (__VA_ARGS__); } \
  }

LEPSKI_MEMBERS(Bounds, SAVE(lower), SAVE(upper), SAVE(periodic));
LEPSKI_MEMBERS(Matrix, SAVE(size), SAVE(values));
LEPSKI_MEMBERS(Lattice, SAVE(dimension), SAVE(shape), SAVE(origin), SAVE(steps));
LEPSKI_MEMBERS(Kernel, SAVE(power), SAVE(base), SAVE(order), SAVE(table), SAVE(step));
LEPSKI_MEMBERS(Options, SAVE(rule), SAVE(p), SAVE(constants), SAVE(bandwidth), SAVE(kernel),
               SAVE(candidates), SAVE(isotropic), SAVE(family), SAVE(majorant_scale), SAVE(bounds),
               SAVE(names), SAVE(threads), SAVE(atoms));
LEPSKI_MEMBERS(WeightedPoints, SAVE(dimension), SAVE(points), SAVE(weights), SAVE(squared_weights),
               SAVE(lower), SAVE(upper), SAVE(rows), SAVE(cell), SAVE(extents), SAVE(columns));
LEPSKI_MEMBERS(Group, SAVE_AS("cloud", data), SAVE(noise));
LEPSKI_MEMBERS(Sample, SAVE(groups));
LEPSKI_MEMBERS(Batches, SAVE(kind), SAVE(samples));
LEPSKI_MEMBERS(Patch, SAVE(lattice), SAVE(coefficients), SAVE(limits));
LEPSKI_MEMBERS(NormalKernels, SAVE(factor), SAVE(centres), SAVE(weights), SAVE(scales),
               SAVE(floor));
LEPSKI_MEMBERS(StudentMixture, SAVE(degrees), SAVE(weights), SAVE(centres), SAVE(factors));
LEPSKI_MEMBERS(Field, SAVE(dimension), SAVE(patches), SAVE_AS("blobs", kernels), SAVE(bounds),
               SAVE(mixtures));
LEPSKI_MEMBERS(Transform, SAVE(knots), SAVE(values), SAVE(slopes));
LEPSKI_MEMBERS(TransformedField, SAVE(transforms), SAVE(latent));
LEPSKI_MEMBERS(ColumnAtoms, SAVE(values), SAVE(width), SAVE(discrete));
LEPSKI_MEMBERS(LocalRule, SAVE(candidates), SAVE(isotropic), SAVE(constants), SAVE(p),
               SAVE(majorant_scale), SAVE(kernel_bound), SAVE(decay));
LEPSKI_MEMBERS(DirectSum, SAVE(sample), SAVE(total_weight), SAVE(kernel), SAVE(bandwidth),
               SAVE(order), SAVE(rotation), SAVE(bounds), SAVE(local));
LEPSKI_MEMBERS(Surface, SAVE(field), SAVE(direct));
LEPSKI_MEMBERS(Atom, SAVE(point), SAVE(share));
LEPSKI_MEMBERS(BandwidthMap, SAVE(lattice), SAVE(bandwidths));
LEPSKI_MEMBERS(Notice, SAVE(flag), SAVE(message));
LEPSKI_MEMBERS(Selection, SAVE(candidates), SAVE(comparison), SAVE(penalty), SAVE(criterion),
               SAVE(chosen));
LEPSKI_MEMBERS(Estimate, SAVE_AS("raw", surface), SAVE(density), SAVE(transformed), SAVE(atoms),
               SAVE(columns), SAVE(bandwidth), SAVE(rotation), SAVE(local_bandwidths),
               SAVE(selection), SAVE(rounding), SAVE(edges), SAVE(notices));

#undef LEPSKI_MEMBERS
#undef SAVE
#undef SAVE_AS

}  // namespace lepski
