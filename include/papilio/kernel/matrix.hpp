// A sub-group's product of matrices of bytes, which tensor cores take in one instruction.
#pragma once

#include "papilio/kernel/group.hpp"

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

/// Adds the product of a (16 x 32) and b (32 x 8) to the sums (16 x 8), modulo 2^32. Each word of a and b
/// holds four bytes, the first in its lowest bits. With g = lane / 4 and q = lane % 4, a thread holds:
///
///     a[i]     row g + 8 (i % 2),  columns 4 q + 16 (i / 2) and the next three
///     b[i]     column g,           rows 4 q + 16 i and the next three
///     sums[i]  row g + 8 (i / 2),  column 2 q + i % 2
template <bool SignedA, bool SignedB, class SubGroup>
PAPILIO_KERNEL void matrix_multiply_add([[maybe_unused]] const SubGroup& group, const u32 (&a)[4],
                                        const u32 (&b)[2], i32 (&sums)[4]) {
#if defined(PAPILIO_DETAIL_PTX) && (__CUDA_ARCH__ >= 800 || __SYCL_CUDA_ARCH__ >= 800)
#define PAPILIO_DETAIL_MMA(types)                                           \
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32." types               \
               ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (SignedA && SignedB) PAPILIO_DETAIL_MMA("s8.s8");
  if constexpr (SignedA && !SignedB) PAPILIO_DETAIL_MMA("s8.u8");
  if constexpr (!SignedA && SignedB) PAPILIO_DETAIL_MMA("u8.s8");
  if constexpr (!SignedA && !SignedB) PAPILIO_DETAIL_MMA("u8.u8");
#undef PAPILIO_DETAIL_MMA
#else
  const auto byte = [](u32 word, int index, bool is_signed) PAPILIO_INLINE {
    const u32 raised = word << (24 - 8 * index);
    return is_signed ? u32(i32(raised) >> 24) : raised >> 24;
  };
  const int g = group.local_index() / 4;
  const int q = group.local_index() % 4;
  PAPILIO_DETAIL_ROLLED
  for (int word = 0; word < 8; ++word) {
    const bool is_late = word >= 4;
    u32 rows[2];
    u32 columns[2];
    detail::static_for<2>([&](int i) PAPILIO_INLINE {
      rows[i] = shuffle(group, is_late ? a[2 + i] : a[i], 4 * g + word % 4);
      columns[i] = shuffle(group, is_late ? b[1] : b[0], 4 * (2 * q + i) + word % 4);
    });
    detail::static_for<16>([&](int k) PAPILIO_INLINE {
      const int i = k / 4;
      sums[i] = i32(u32(sums[i]) + byte(rows[i / 2], k % 4, SignedA) * byte(columns[i % 2], k % 4, SignedB));
    });
  }
#endif
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
