// A build with the baseline alone, as for every processor but x86-64. On Arm that is NEON.
#include "backend/cpu/instruction_sets.hpp"

namespace papilio::cpu {

std::vector<Routines> usable_routines() { return {baseline_target::routines()}; }

}  // namespace papilio::cpu
