// The instruction sets, and how code that is compiled once reaches the routines that are compiled for each.
//
// A file whose name ends in _isa.cpp is compiled once for each set, in that set's namespace, and offers a
// function that returns pointers to its routines. Only plain data crosses this border: an inline function
// that both sides compile could reach the baseline with wider instructions in it.
//
// Only fields gain from IFMA. A file whose name ends in _ifma.cpp is compiled for that set alone, in the
// namespace ifma_target, and all other work there runs the routines of AVX-512.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

/// Declares such a function in the namespace of each set.
#define PAPILIO_FOR_EACH_ISA(...) \
  namespace baseline_target {     \
  __VA_ARGS__;                    \
  }                               \
  namespace avx2_target {         \
  __VA_ARGS__;                    \
  }                               \
  namespace avx512_target {       \
  __VA_ARGS__;                    \
  }

#if PAPILIO_ISA_COUNT == 1
#define PAPILIO_ISA_FUNCTIONS(...) [] { return baseline_target::__VA_ARGS__; }
#elif PAPILIO_ISA_COUNT == 2
#define PAPILIO_ISA_FUNCTIONS(...) \
  [] { return baseline_target::__VA_ARGS__; }, [] { return avx2_target::__VA_ARGS__; }
#else
#define PAPILIO_ISA_FUNCTIONS(...)                                                      \
  [] { return baseline_target::__VA_ARGS__; }, [] { return avx2_target::__VA_ARGS__; }, \
      [] { return avx512_target::__VA_ARGS__; }
#endif

/// What a call of such a function gives in a usable set. The result is kept for the life of the process.
#define PAPILIO_ROUTINES(isa, ...) routines_in(isa, PAPILIO_ISA_FUNCTIONS(__VA_ARGS__))

namespace papilio::cpu {

using math::i64;
using math::u64;

/// The bytes in a line of the caches.
inline constexpr i64 line_bytes = 64;

/// Each set includes those before it. On Arm the baseline is NEON, and there is no other.
enum class Isa : int { baseline, avx2, avx512, ifma };

/// The widest set that this build has and this processor runs.
Isa widest_usable_isa();

/// Calls the function whose place in the list is `isa`, or else the last one, once, and keeps its result.
template <class First, class... Others>
const auto& routines_in(Isa isa, First first, Others... others) {
  if constexpr (sizeof...(Others) > 0) {
    if (isa != Isa::baseline) return routines_in(Isa{static_cast<int>(isa) - 1}, others...);
  }
  static const auto routines = first();
  return routines;
}

struct Vectors {
  int bytes;
  /// Whether a packet is a vector register, and not a plain array.
  bool are_registers;
};

PAPILIO_FOR_EACH_ISA(Vectors vectors())

}  // namespace papilio::cpu
