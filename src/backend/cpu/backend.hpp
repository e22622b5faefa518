// The CPU back end.
#pragma once

#include <memory>

#include "recipe/backend.hpp"

namespace papilio::cpu {

/// On the best instruction set that the processor has and PAPILIO_ISA allows.
std::shared_ptr<detail::Backend> open(const CpuOptions& options);

/// Host memory needs no back end.
void* allocate(i64 bytes);
void release(void* data) noexcept;
void copy(const void* from, void* to, i64 element_bytes, Walk walk);

}  // namespace papilio::cpu
