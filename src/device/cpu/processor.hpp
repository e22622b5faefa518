// The CPU, as its plans see it.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "device/cpu/threads.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {

/// A Processor must outlive the plans that are made for it.
struct Processor {
  Isa isa;
  Machine machine;
  Threads threads;
};

}  // namespace papilio::cpu
