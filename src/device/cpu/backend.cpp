// The CPU back end: its memory, and its choice of instruction set and program.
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

std::vector<Routines> allowed_routines() {
  std::vector<Routines> usable = usable_routines();
  const char* const cap = std::getenv("PAPILIO_ISA");
  if (cap == nullptr || *cap == '\0') return usable;
  constexpr std::array<std::string_view, 4> names{"baseline", "avx2", "avx512", "avx512-ifma"};
  const auto level = static_cast<std::size_t>(std::ranges::find(names, cap) - names.begin());
  if (level == names.size()) {
    fail(ErrorCode::invalid_value, "PAPILIO_ISA is '", cap, "'; use baseline, avx2, avx512 or avx512-ifma");
  }
  usable.resize(std::min(level + 1, usable.size()));
  return usable;
}

Machine machine_of(const std::vector<Routines>& sets) {
  // Asking costs microseconds under a hypervisor. A system that does not know answers 0.
  static const i64 near_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  static const i64 cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  Machine machine{.vector_bytes = sets.back().vector_bytes,
                  .has_fft_vectors = sets.back().fft64.native.lanes > 0,
                  .has_fma = sets.back().float50.lanes > 0};
  machine.has_fast_doubles = machine.has_fma;
  if (near_bytes > 0) machine.near_bytes = near_bytes;
  if (cache_bytes > 0) machine.cache_bytes = std::min(cache_bytes, huge_page_bytes);
  return machine;
}

class Backend final : public HostBackend {
 public:
  Backend(const std::vector<Routines>& sets, const CpuOptions& options)
      : processor_{sets.back(), machine_of(sets), Threads(options), sets} {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override {
    const int count = processor_.threads.count();
    return concat(processor_.routines.name, ", ", count, count == 1 ? " thread" : " threads");
  }
  [[nodiscard]] Machine machine() const override { return processor_.machine; }
  [[nodiscard]] bool is_host() const override { return true; }
  [[nodiscard]] const Threads& threads() const override { return processor_.threads; }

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

  [[nodiscard]] std::unique_ptr<recipe::NttProgram> prepare(const recipe::Ntt& ntt) const override {
    return ntt_program(processor_, ntt);
  }
  [[nodiscard]] std::unique_ptr<recipe::CellProgram> prepare(const recipe::Cellwise& cells) const override {
    return cell_program(processor_, cells);
  }
  [[nodiscard]] std::unique_ptr<recipe::ConvolutionProgram> prepare(
      const recipe::Convolution& convolution) const override {
    using Method = recipe::Convolution::Method;
    if (convolution.method == Method::marks) return mark_program(processor_, convolution);
    if (convolution.method == Method::transform)
      return (convolution.job.exact ? exact_tile_program : tile_program)(processor_, convolution);
    return convolution.job.exact ? kulisch_program(processor_) : sum_program(processor_, convolution);
  }
  [[nodiscard]] std::unique_ptr<recipe::FftProgram> prepare(const recipe::Fft& fft) const override {
    return fft_program(processor_, fft);
  }
  [[nodiscard]] recipe::ClipProgram prepare_clip() const override { return clip_program(processor_); }

 private:
  Processor processor_;
};

}  // namespace

const FftRoutines& Processor::fft_routines(recipe::Ring ring, int lanes) const {
  const auto choices = ring == recipe::Ring::complex64 ? &Routines::fft64 : &Routines::fft128;
  for (const Routines& set : narrower) {
    if ((set.*choices).native.lanes == lanes) return (set.*choices).native;
    if ((set.*choices).narrow.lanes == lanes) return (set.*choices).narrow;
  }
  fail(ErrorCode::device, "the CPU has no routines on ", lanes, " lanes");
}

const FieldRoutines& Processor::field_routines(recipe::Ring ring) const {
  switch (ring) {
    case recipe::Ring::goldilocks: return routines.goldilocks;
    case recipe::Ring::word31: return routines.word31;
    case recipe::Ring::word60: return routines.word60;
    case recipe::Ring::word62: return routines.word62;
    case recipe::Ring::float50: return routines.float50;
    default: return routines.wide;
  }
}

std::shared_ptr<detail::Backend> open(const CpuOptions& options) {
  return std::make_shared<Backend>(allowed_routines(), options);
}

}  // namespace papilio::cpu
