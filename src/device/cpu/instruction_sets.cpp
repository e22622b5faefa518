// The instruction sets of this processor. The checks follow the flags in cmake/CompilerOptions.cmake.
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

std::vector<Routines> usable_routines() {
  std::vector<Routines> usable{baseline_target::routines()};
#if PAPILIO_ISA_COUNT > 1
  // F16C came before AVX2 in every family.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2")) {
    return usable;
  }
  usable.push_back(avx2_target::routines());
  if constexpr (PAPILIO_ISA_COUNT > 2) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd")) {
      usable.push_back(avx512_target::routines());
    }
  }
#endif
  return usable;
}

}  // namespace papilio::cpu
