// Processors other than x86-64 have the baseline alone, which on Arm is NEON.
#include "backend/cpu/instruction_sets.hpp"

namespace papilio::cpu {

std::vector<Routines> usable_routines() { return {baseline_target::routines()}; }

}  // namespace papilio::cpu
