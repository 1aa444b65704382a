// Lepski's global rule on one lattice, for a given set of candidates (Lepski 2016, Section 3.4):
// minimise max_eta [||f_{h,eta} - f_eta||_p^2 - threshold(h, eta)]_+ + penalty(h) over h.
#pragma once

#include "estimators/rules/constants.hpp"
#include "grid/smoother.hpp"
#include "lepski/options.hpp"
#include "lepski/selection.hpp"
#include "select/candidates.hpp"

namespace lepski::inline rules {

/// By Parseval, with no inverse transform.
Selection select_in_l2(const Smoother& smoother, const Target& target, const Candidates& candidates,
                       Family family, const ParsevalConstants& constants);

/// The distance is the squared L_p norm. The penalty is s_h^2, where s_h is the L_p norm of a
/// normal field with the estimate's own variance at each point. The threshold is that of the L2
/// rule times s_eta^2 / (V_eta / n), so the two rules agree at p = 2. The smoother must have
/// counted its squares.
Selection select_in_lp(const Smoother& smoother, const Candidates& candidates, Family family,
                       double p, const tuning::RuleConstants& constants);

}  // namespace lepski::inline rules
