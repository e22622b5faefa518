// Packet<T, N>: N lanes of T, worked on together.
#pragma once

#include "papilio/kernel/scalar.hpp"

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packet {
  using Element = T;
  static constexpr int size = N;
  T lanes[N];

  template <class Lane>
  PAPILIO_KERNEL static Packet generate(Lane lane) {
    Packet result;
    // Not a loop: GCC unrolls loops late, and until then a large kernel's lanes stay in memory, which makes
    // it take minutes to compile. The same holds for masks and stores.
    detail::static_for<N>([&](int i) PAPILIO_INLINE { result.lanes[i] = lane(i); });
    return result;
  }
  PAPILIO_KERNEL static Packet broadcast(T value) {
    return generate([&](int) { return value; });
  }
  PAPILIO_KERNEL static Packet load(const T* from) { return load_unaligned(from); }
  PAPILIO_KERNEL static Packet load_unaligned(const T* from) {
    return generate([&](int i) PAPILIO_INLINE { return from[i]; });
  }
  PAPILIO_KERNEL void store(T* to) const { store_unaligned(to); }
  PAPILIO_KERNEL void store_unaligned(T* to) const {
    detail::static_for<N>([&](int i) PAPILIO_INLINE { to[i] = lanes[i]; });
  }

  PAPILIO_KERNEL friend Packet operator+(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] + b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator-(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] - b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator*(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] * b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator&(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] & b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator<(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return T(a.lanes[i] < b.lanes[i]); });
  }
  PAPILIO_KERNEL static Packet blend(Packet mask, Packet yes, Packet no) {
    return generate([&](int i) PAPILIO_INLINE { return mask.lanes[i] != T{} ? yes.lanes[i] : no.lanes[i]; });
  }
  PAPILIO_KERNEL static Packet min(Packet a, Packet b) { return blend(b < a, b, a); }
  PAPILIO_KERNEL static Packet mul_add(Packet a, Packet b, Packet c) {
    return generate([&](int i) PAPILIO_INLINE { return kernel::mul_add(a.lanes[i], b.lanes[i], c.lanes[i]); });
  }
  PAPILIO_KERNEL static Packet neg_mul_add(Packet a, Packet b, Packet c) {
    return generate([&](int i) PAPILIO_INLINE { return kernel::neg_mul_add(a.lanes[i], b.lanes[i], c.lanes[i]); });
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_left() const {
    return generate([&](int i) PAPILIO_INLINE { return lanes[i] << Bits; });
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_right() const {
    return generate([&](int i) PAPILIO_INLINE { return lanes[i] >> Bits; });
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_right_signed() const {
    return generate([&](int i) PAPILIO_INLINE { return T(i64(lanes[i]) >> Bits); });
  }
  PAPILIO_KERNEL static Packet multiply_low_halves(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return u64{u32(a.lanes[i])} * u32(b.lanes[i]); });
  }
  PAPILIO_KERNEL static void transpose(Packet* rows) {
    PAPILIO_UNROLL
    for (int i = 0; i < N; ++i) {
      PAPILIO_UNROLL
      for (int j = 0; j < i; ++j) {
        const T upper = rows[j].lanes[i];
        rows[j].lanes[i] = rows[i].lanes[j];
        rows[i].lanes[j] = upper;
      }
    }
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel

#if defined(PAPILIO_TARGET_CPU) && (defined(__AVX2__) || defined(__aarch64__))
#include "papilio/kernel/cpu/packet.hpp"
#else
namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {
inline constexpr int vector_bytes = 16;
}
}  // namespace papilio::kernel::detail
#endif

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

template <class T>
inline constexpr int native_lanes = detail::vector_bytes / int{sizeof(T)};

template <class P>
PAPILIO_KERNEL P broadcast(typename P::Element value) {
  return P::broadcast(value);
}
template <class P>
PAPILIO_KERNEL P load(const typename P::Element* from) {
  return P::load(from);
}
template <class P>
PAPILIO_KERNEL P load_unaligned(const typename P::Element* from) {
  return P::load_unaligned(from);
}
template <class T, int N>
PAPILIO_KERNEL void store(T* to, Packet<T, N> value) {
  value.store(to);
}
template <class T, int N>
PAPILIO_KERNEL void store_unaligned(T* to, Packet<T, N> value) {
  value.store_unaligned(to);
}
template <class Mask, class T, int N>
PAPILIO_KERNEL Packet<T, N> blend(Mask mask, Packet<T, N> yes, Packet<T, N> no) {
  return Packet<T, N>::blend(mask, yes, no);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> min(Packet<T, N> a, Packet<T, N> b) {
  return Packet<T, N>::min(a, b);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> mul_add(Packet<T, N> a, Packet<T, N> b, Packet<T, N> c) {
  return Packet<T, N>::mul_add(a, b, c);
}
template <class T, int N>
PAPILIO_KERNEL Packet<T, N> neg_mul_add(Packet<T, N> a, Packet<T, N> b, Packet<T, N> c) {
  return Packet<T, N>::neg_mul_add(a, b, c);
}
template <int Bits, class T, int N>
PAPILIO_KERNEL Packet<T, N> shift_left(Packet<T, N> a) {
  return a.template shift_left<Bits>();
}
template <int Bits, class T, int N>
PAPILIO_KERNEL Packet<T, N> shift_right(Packet<T, N> a) {
  return a.template shift_right<Bits>();
}
/// Shifts in copies of the top bit.
template <int Bits, int N>
PAPILIO_KERNEL Packet<u64, N> shift_right_signed(Packet<u64, N> a) {
  return a.template shift_right_signed<Bits>();
}
/// The 64-bit products of the low 32 bits of each lane.
template <int N>
PAPILIO_KERNEL Packet<u64, N> multiply_low_halves(Packet<u64, N> a, Packet<u64, N> b) {
  return Packet<u64, N>::multiply_low_halves(a, b);
}
/// Transposes the square of N packets at `rows`.
template <class T, int N>
PAPILIO_KERNEL void transpose(Packet<T, N>* rows) {
  Packet<T, N>::transpose(rows);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
