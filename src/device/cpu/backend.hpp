// The CPU back end.
#pragma once

#include <memory>

#include "runtime/backend.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {

/// Opens the CPU with the widest instruction set that the processor has and PAPILIO_ISA allows.
std::shared_ptr<detail::Backend> open(const CpuOptions& options);

}  // namespace papilio::cpu
