// The vector routine of the steps of template matching.
#pragma once

#include "convolve/match/steps.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Does cells [begin, end) of one row.
using MatchRoutine = void (*)(const math::MatchStep& step, i64 row, i64 begin, i64 end);

PAPILIO_FOR_EACH_ISA(MatchRoutine match_routine())

}  // namespace papilio::cpu
