// The CPU back end.
#pragma once

#include <memory>

#include "recipe/backend.hpp"

namespace papilio::cpu {

class Team;

/// What `open` gives. The library for MPI packs its messages on the same threads.
class HostBackend : public detail::Backend {
 public:
  [[nodiscard]] virtual const Team& team() const = 0;
};

/// On the best instruction set that the processor has and PAPILIO_ISA allows.
std::shared_ptr<detail::Backend> open(const CpuOptions& options);

/// Host memory needs no back end.
void* allocate(i64 bytes);
void release(void* data) noexcept;
void copy(const void* from, void* to, i64 element_bytes, Walk walk);

}  // namespace papilio::cpu
