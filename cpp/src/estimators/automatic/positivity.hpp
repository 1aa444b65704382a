// A change to a mass that keeps it positive.
#pragma once

#include "estimators/automatic/constants.hpp"

namespace lepski::inline automatic {

/// mass + change. Once most of the mass is gone it falls along a hyperbola instead, with
/// the same slope, and so never reaches zero.
inline double changed_positively(double mass, double change) {
  using tuning::knee;
  const double room = (1.0 - knee) * mass;
  return change >= -knee * mass ? mass + change : room * room / (room - change - knee * mass);
}

}  // namespace lepski::inline automatic
