// Which instruction sets this processor runs.
#pragma once

#include <vector>

#include "network/cpu/routines.hpp"

namespace papilio::cpu {

/// From the baseline up.
std::vector<Routines> usable_routines();

}  // namespace papilio::cpu
