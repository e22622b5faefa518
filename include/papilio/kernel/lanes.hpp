// The portable form of a packet and its mask: an array, worked on lane by lane.
#pragma once

#include "papilio/kernel/access.hpp"
#include "papilio/kernel/half.hpp"
#include "papilio/kernel/scalar.hpp"

namespace papilio::kernel {
namespace detail {

/// The type in which a lane adds and multiplies: integers wrap.
template <class T>
using Wrapping = Conditional<Signed<T>, Bits<T>, T>;

}  // namespace detail

inline namespace PAPILIO_TARGET {

/// What comparing two Packet<T, N> gives.
template <class T, int N>
struct Mask {
  bool lanes[N];

  template <class Lane>
  PAPILIO_KERNEL static Mask generate(Lane lane) {
    Mask result;
    detail::static_for<N>([&](int i) PAPILIO_INLINE { result.lanes[i] = lane(i); });
    return result;
  }
  PAPILIO_KERNEL bool any() const {
    bool found = false;
    detail::static_for<N>([&](int i) PAPILIO_INLINE { found |= lanes[i]; });
    return found;
  }
  PAPILIO_KERNEL friend Mask operator!(Mask a) {
    return generate([&](int i) PAPILIO_INLINE { return !a.lanes[i]; });
  }
  PAPILIO_KERNEL friend Mask operator&(Mask a, Mask b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] && b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Mask operator|(Mask a, Mask b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] || b.lanes[i]; });
  }
};

/// Element, size and the operators are public. Everything else is reached through packet.hpp's functions.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packet {
  static_assert(N > 0 && (N & (N - 1)) == 0, "a packet's lane count is a power of two");
  using Element = T;
  using Mask = kernel::Mask<T, N>;
  static constexpr int size = N;
  static constexpr bool in_one_register = false;
  T lanes[N];

  template <class Lane>
  PAPILIO_KERNEL static Packet generate(Lane lane) {
    Packet result;
    // Not a loop: GCC unrolls loops late, and until then a large kernel's lanes stay in memory, which makes
    // it take minutes to compile. The same holds for masks and stores.
    detail::static_for<N>([&](int i) PAPILIO_INLINE { result.lanes[i] = T(lane(i)); });
    return result;
  }
  PAPILIO_KERNEL T lane(int i) const { return lanes[i]; }
  PAPILIO_KERNEL static Packet broadcast(T value) {
    return generate([&](int) PAPILIO_INLINE { return value; });
  }

#if defined(PAPILIO_TARGET_CPU)
  PAPILIO_KERNEL static Packet load(const T* from) { return load_unaligned(from); }
  PAPILIO_KERNEL void store(T* to) const { store_unaligned(to); }
#else
  PAPILIO_KERNEL static Packet load(const T* from) {
    return detail::load_wide(reinterpret_cast<const Packet*>(from));
  }
  PAPILIO_KERNEL void store(T* to) const { detail::store_wide(reinterpret_cast<Packet*>(to), *this); }
#endif
  PAPILIO_KERNEL static Packet load_read_only(const T* from) {
#if defined(PAPILIO_TARGET_CUDA)
    if (__isGlobal(from)) return detail::load_wide_read_only(reinterpret_cast<const Packet*>(from));
#endif
    return load(from);
  }
  PAPILIO_KERNEL static Packet load_unaligned(const T* from) {
    return generate([&](int i) PAPILIO_INLINE { return from[i]; });
  }
  PAPILIO_KERNEL static Packet load_partial(const T* from, i64 count, T fill) {
    return generate([&](int i) PAPILIO_INLINE { return i < count ? from[i] : fill; });
  }
  PAPILIO_KERNEL void store_unaligned(T* to) const { store_partial(to, N); }
  PAPILIO_KERNEL void store_partial(T* to, i64 count) const {
    detail::static_for<N>([&](int i) PAPILIO_INLINE {
      if (i < count) to[i] = lanes[i];
    });
  }

  PAPILIO_KERNEL friend Packet operator-(Packet a) {
    return generate([&](int i) PAPILIO_INLINE { return -detail::Wrapping<T>(a.lanes[i]); });
  }
  PAPILIO_KERNEL friend Packet operator+(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return detail::Wrapping<T>(a.lanes[i]) + b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator-(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return detail::Wrapping<T>(a.lanes[i]) - b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator*(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return detail::Wrapping<T>(a.lanes[i]) * b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator/(Packet a, Packet b) {
    static_assert(!detail::Integer<T>, "packets of integers do not divide");
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] / b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator&(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] & b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator|(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] | b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Packet operator^(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return a.lanes[i] ^ b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Mask operator==(Packet a, Packet b) {
    return Mask::generate([&](int i) PAPILIO_INLINE { return a.lanes[i] == b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Mask operator!=(Packet a, Packet b) { return !(a == b); }
  PAPILIO_KERNEL friend Mask operator<(Packet a, Packet b) {
    return Mask::generate([&](int i) PAPILIO_INLINE { return a.lanes[i] < b.lanes[i]; });
  }
  PAPILIO_KERNEL friend Mask operator<=(Packet a, Packet b) {
    return Mask::generate([&](int i) PAPILIO_INLINE { return a.lanes[i] <= b.lanes[i]; });
  }

  PAPILIO_KERNEL static Packet blend(Mask mask, Packet yes, Packet no) {
    return generate([&](int i) PAPILIO_INLINE { return mask.lanes[i] ? yes.lanes[i] : no.lanes[i]; });
  }
  PAPILIO_KERNEL static Packet min(Packet a, Packet b) { return blend(b < a, b, a); }
  PAPILIO_KERNEL static Packet max(Packet a, Packet b) { return blend(a < b, b, a); }
  PAPILIO_KERNEL Packet abs() const {
    return generate([&](int i) PAPILIO_INLINE { return kernel::abs(lanes[i]); });
  }
  PAPILIO_KERNEL Packet sqrt() const {
    return generate([&](int i) PAPILIO_INLINE { return kernel::sqrt(lanes[i]); });
  }
  PAPILIO_KERNEL static Packet fma(Packet a, Packet b, Packet c) {
    return generate([&](int i) PAPILIO_INLINE { return kernel::fma(a.lanes[i], b.lanes[i], c.lanes[i]); });
  }
  PAPILIO_KERNEL static Packet mul_add(Packet a, Packet b, Packet c) {
    return generate([&](int i)
                        PAPILIO_INLINE { return kernel::mul_add(a.lanes[i], b.lanes[i], c.lanes[i]); });
  }
  PAPILIO_KERNEL static Packet neg_mul_add(Packet a, Packet b, Packet c) { return mul_add(-a, b, c); }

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
    return generate([&](int i) PAPILIO_INLINE { return i64(lanes[i]) >> Bits; });
  }
  PAPILIO_KERNEL static Packet multiply_low_halves(Packet a, Packet b) {
    return generate([&](int i) PAPILIO_INLINE { return u64{u32(a.lanes[i])} * u32(b.lanes[i]); });
  }
  template <int Half>
  PAPILIO_KERNEL static Packet zip(Packet even, Packet odd) {
    return generate([&](int i)
                        PAPILIO_INLINE { return (i % 2 == 0 ? even : odd).lanes[(Half * N + i) / 2]; });
  }
  template <class Index>
  PAPILIO_KERNEL static Packet pick(Packet low, Packet high, Index index) {
    return generate([&](int i) PAPILIO_INLINE { return (index(i) < N ? low : high).lanes[index(i) % N]; });
  }
  PAPILIO_KERNEL static Packet evens(Packet low, Packet high) {
    return generate([&](int i) PAPILIO_INLINE { return (2 * i < N ? low : high).lanes[2 * i % N]; });
  }
  PAPILIO_KERNEL static Packet odds(Packet low, Packet high) {
    return generate([&](int i) PAPILIO_INLINE { return (2 * i < N ? low : high).lanes[(2 * i + 1) % N]; });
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
