// The packet type of the instruction set that is being compiled.
#pragma once

#include "base/element.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class T>
using Native = kernel::Packet<T, kernel::native_lanes<T>>;

using math::for_type;

}  // namespace papilio::cpu::PAPILIO_TARGET
