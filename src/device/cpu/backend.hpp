// The CPU back end.
#pragma once

#include <memory>

#include "runtime/backend.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {

class Threads;

/// What `open` gives. The library for MPI packs its messages on the same threads.
class HostBackend : public detail::Backend {
 public:
  [[nodiscard]] virtual const Threads& threads() const = 0;
};

/// On the best instruction set that the processor has and PAPILIO_ISA allows.
std::shared_ptr<detail::Backend> open(const CpuOptions& options);

}  // namespace papilio::cpu
