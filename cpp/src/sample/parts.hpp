// Splits a sample into parts that each fit on one lattice.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// (1 + cos(pi progress)) / 2 from 0 to 1, with 1 before and 0 after.
double raised_cosine(double progress);

/// Two samples whose weights add up to this one's. The first has the points whose `progress` is
/// below 0, the second those above 1, and a smooth taper shares out the rest.
std::pair<Sample, Sample> tapered(const Sample& sample,
                                  const std::function<double(std::span<const double>)>& progress);

/// Whether the noise alone would throw this share of the rows out to where the phase of `frequency`
/// passes 1.
bool noise_throws(const Sample& sample, std::vector<double> frequency, double share);

/// The weights of the parts add up to the sample's, point by point, so the density is the sum of
/// the parts' densities, each times its share of the weight. Far clusters part at the gap between
/// them. A heavy tail is handed from a fine part to a coarser one through a smooth taper.
/// Ordinary data give one part. A part may have very few rows, or only one. Where the far rows
/// are due to heavy-tailed noise, a part keeps them but its `lower` and `upper` span only the core.
///
/// `resolution` is the finest scale that matters on each axis, or empty. Noise must be centred.
std::vector<Sample> split_into_parts(Sample sample, std::span<const Bounds> bounds,
                                     std::span<const double> resolution = {});

}  // namespace lepski::inline sample
