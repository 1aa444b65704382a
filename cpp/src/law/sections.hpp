// Laws of fewer dimensions. Each function fills only the members of an Estimate that make its law.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "field/section.hpp"
#include "law/law.hpp"

namespace lepski::inline law {

Estimate marginal_of(const FittedLaw& law, std::span<const std::size_t> axes);

/// Every axis is kept or fixed. Nothing where the law is zero at the fixed values.
std::optional<Estimate> conditional_of(const FittedLaw& law, const Section& section);

}  // namespace lepski::inline law
