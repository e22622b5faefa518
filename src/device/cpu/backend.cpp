// The CPU back end: its memory, and its choice of instruction set.
#include "device/cpu/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "device/cpu/instruction_sets.hpp"
#include "device/cpu/processor.hpp"

namespace papilio::cpu {
namespace {

constexpr std::array<std::string_view, 4> isa_names{"baseline", "avx2", "avx512", "avx512-ifma"};

Isa allowed_isa() {
  const Isa usable = widest_usable_isa();
  const char* const cap = std::getenv("PAPILIO_ISA");
  if (cap == nullptr || *cap == '\0') return usable;

  const auto level = static_cast<std::size_t>(std::ranges::find(isa_names, cap) - isa_names.begin());
  if (level == isa_names.size()) {
    fail(ErrorCode::invalid_value, "PAPILIO_ISA is '", cap, "'; use baseline, avx2, avx512 or avx512-ifma");
  }
  return std::min(static_cast<Isa>(level), usable);
}

Machine machine_of(Isa isa) {
  // Asking costs microseconds under a hypervisor. A system that does not know answers 0.
  static const i64 near_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  static const i64 cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  // Every instruction set whose packets are registers has a fused multiply-add.
  const auto [vector_bytes, in_registers] = PAPILIO_ROUTINES(isa, vectors());
  Machine machine{.vector_bytes = vector_bytes,
                  .has_fft_vectors = in_registers,
                  .has_fma = in_registers,
                  .has_ifma = isa == Isa::ifma,
                  .has_fast_doubles = in_registers};
  if (near_bytes > 0) machine.near_bytes = near_bytes;
  if (cache_bytes > 0) machine.cache_bytes = std::min(cache_bytes, huge_page_bytes);
  return machine;
}

class Backend final : public detail::Backend {
 public:
  explicit Backend(const CpuOptions& options, Isa isa = allowed_isa())
      : processor_{isa, machine_of(isa), Threads(options)} {
    // With an executor the identity stays empty, so no plan is cached: it would keep the executor alive.
    if (!options.executor)
      identity_ = std::string(isa_names[static_cast<int>(isa)]) + (options.threads == 0 ? "<=" : "=");
  }

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override {
    const int count = processor_.threads.count();
    return concat(isa_names[static_cast<int>(processor_.isa)], ", ", count,
                  count == 1 ? " thread" : " threads");
  }
  [[nodiscard]] std::string identity() const override {
    return identity_.empty() ? "" : identity_ + std::to_string(processor_.threads.count());
  }
  [[nodiscard]] Machine machine() const override { return processor_.machine; }
  [[nodiscard]] bool is_host() const override { return true; }
  [[nodiscard]] const Processor* processor() const override { return &processor_; }

  [[nodiscard]] void* allocate(i64 bytes) const override { return cpu::allocate(bytes); }
  void release(void* data) const noexcept override { cpu::release(data); }
  void transfer(const void* from, void* to, i64 bytes, Stream /*stream*/) const override {
    std::memcpy(to, from, bytes);
  }
  void copy(const void* from, void* to, i64 element_bytes, const Walk& walk,
            Stream /*stream*/) const override {
    cpu::copy(from, to, element_bytes, walk);
  }
  void synchronize(Stream /*stream*/) const override {}

 private:
  Processor processor_;
  std::string identity_;
};

}  // namespace

std::shared_ptr<detail::Backend> open(const CpuOptions& options) {
  return std::make_shared<Backend>(options);
}

}  // namespace papilio::cpu
