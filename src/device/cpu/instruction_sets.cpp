// The instruction sets of this processor. The checks follow the flags in cmake/CompilerOptions.cmake.
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

Isa widest_usable_isa() {
#if PAPILIO_ISA_COUNT > 1
  // Under LD_PRELOAD, another library's constructor can plan before this library's have run.
  __builtin_cpu_init();
  // F16C came before AVX2 in every family.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512cd");
    if (PAPILIO_ISA_COUNT == 2 || !has_avx512) return Isa::avx2;
    return __builtin_cpu_supports("avx512ifma") ? Isa::ifma : Isa::avx512;
  }
#endif
  return Isa::baseline;
}

}  // namespace papilio::cpu
