// Directed rounding on AVX-512, whose instructions each carry a rounding mode.
#pragma once

#include <immintrin.h>

#include "papilio/kernel/residual.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

// The masked forms, with every lane on: GCC warns of the undefined source operand in the plain ones.
#define PAPILIO_DETAIL_EMBEDDED(Register, prefix, suffix, ...)                                              \
  template <Operator Code, int Mode>                                                                        \
  PAPILIO_KERNEL Register embedded(Register a, Register b, Register c) {                                    \
    if constexpr (Code == Operator::add) return prefix##_maskz_add_round_##suffix(-1, a, b, Mode);          \
    if constexpr (Code == Operator::multiply) return prefix##_maskz_mul_round_##suffix(-1, a, b, Mode);     \
    if constexpr (Code == Operator::fma) return prefix##_maskz_fmadd_round_##suffix(-1, a, b, c, Mode);     \
    if constexpr (Code == Operator::divide) return prefix##_maskz_div_round_##suffix(-1, a, b, Mode);       \
    if constexpr (Code == Operator::sqrt) return prefix##_maskz_sqrt_round_##suffix(-1, __VA_ARGS__, Mode); \
  }
PAPILIO_DETAIL_EMBEDDED(__m512, _mm512, ps, a)
PAPILIO_DETAIL_EMBEDDED(__m512d, _mm512, pd, a)
PAPILIO_DETAIL_EMBEDDED(__m128, _mm, ss, a, a)
PAPILIO_DETAIL_EMBEDDED(__m128d, _mm, sd, a, a)
#undef PAPILIO_DETAIL_EMBEDDED

template <Operator Code, Rounding Mode, class Value>
PAPILIO_KERNEL Value rounded_by_instruction(Value a, Value b, Value c) {
  constexpr int mode = _MM_FROUND_NO_EXC | (Mode == Rounding::up     ? _MM_FROUND_TO_POS_INF
                                            : Mode == Rounding::down ? _MM_FROUND_TO_NEG_INF
                                                                     : _MM_FROUND_TO_ZERO);
  // Narrower vectors have no such instructions.
  if constexpr (Mode == Rounding::nearest || (IsPacket<Value> && sizeof(Value) < 64)) {
    return rounded_by_residual<Code, Mode>(a, b, c);
  } else if constexpr (IsPacket<Value>) {
    return {{embedded<Code, mode>(a.lanes.raw, b.lanes.raw, c.lanes.raw)}};
  } else if constexpr (same<Value, float>) {
    return _mm_cvtss_f32(embedded<Code, mode>(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c)));
  } else {
    return _mm_cvtsd_f64(embedded<Code, mode>(_mm_set_sd(a), _mm_set_sd(b), _mm_set_sd(c)));
  }
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
