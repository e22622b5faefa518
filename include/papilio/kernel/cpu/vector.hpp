// The compiler's own vectors, which may have lanes of 8 and 16 bits, with loads and stores that convert them.
// GCC 12 would take most of those conversions lane by lane, so where there is Highway, it does them.
#pragma once

#include "papilio/kernel/half.hpp"
#include "papilio/kernel/packet.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

template <class T, int N = native_lanes<T>>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * N)));  // NOLINT(modernize-use-using)
};
template <class T, int N = native_lanes<T>>
using Vector = typename VectorOf<T, N>::Type;

template <class V>
PAPILIO_KERNEL V load_vector(const void* from) {
  V lanes;
  copy_bytes<sizeof lanes>(&lanes, from);
  return lanes;
}
template <class V>
PAPILIO_KERNEL void store_vector(void* to, V lanes) {
  copy_bytes<sizeof lanes>(to, &lanes);
}

/// Converts N numbers. An integer that narrows must be unsigned, and keeps its low bits. Integers of 8 and 16
/// bits widen to at most 32, and a double narrows only to a float.
template <class To, int N, class From>
PAPILIO_KERNEL Vector<To, N> converted(Vector<From, N> x) {
#if defined(__AVX2__) || defined(__aarch64__)
  constexpr bool widens = sizeof(To) > sizeof(From) && (Real<To> ? !same<From, u32> : !Real<From>);
  if constexpr (widens || sizeof(To) < sizeof(From)) {
    const hn::FixedTag<To, N> tag;
    const auto given = hn::LoadU(hn::FixedTag<From, N>{}, reinterpret_cast<const From*>(&x));
    To lanes[N];
    if constexpr (widens) {
      hn::StoreU(hn::PromoteTo(tag, given), tag, lanes);
    } else if constexpr (Real<To>) {
      hn::StoreU(hn::DemoteTo(tag, given), tag, lanes);
    } else {
      hn::StoreU(hn::TruncateTo(tag, given), tag, lanes);
    }
    return load_vector<Vector<To, N>>(lanes);
  } else
#endif
    return __builtin_convertvector(x, Vector<To, N>);
}

/// The vector that starts this many bytes, a multiple of 4, into two that follow each other.
template <int Bytes, class V>
PAPILIO_KERNEL V shifted(V low, V high) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64)
    return V(_mm512_maskz_alignr_epi32(0xffff, __m512i(high), __m512i(low), Bytes / 4));
#endif
  const V both[2]{low, high};
  return load_vector<V>(reinterpret_cast<const char*>(both) + Bytes);
}

/// The same for lanes of 16 bits, by a number of them that need not be a constant.
class ShortShift {
  using V = Vector<unsigned short>;

 public:
#if defined(__AVX512BW__)
  PAPILIO_KERNEL explicit ShortShift(int lanes)
      : places_(V(hn::Iota(hn::ScalableTag<unsigned short>{}, 0).raw) + static_cast<unsigned short>(lanes)) {}
  PAPILIO_KERNEL V operator()(V low, V high) const {
    return V(_mm512_permutex2var_epi16(__m512i(low), __m512i(places_), __m512i(high)));
  }

 private:
  V places_;
#else
  PAPILIO_KERNEL explicit ShortShift(int lanes) : lanes_(lanes) {}
  PAPILIO_KERNEL V operator()(V low, V high) const {
    const V both[2]{low, high};
    return load_vector<V>(reinterpret_cast<const unsigned short*>(both) + lanes_);
  }

 private:
  int lanes_;
#endif
};

/// Keeps the compiler from loading x again for each of its uses.
template <class V>
PAPILIO_KERNEL void keep_in_register([[maybe_unused]] V& x) {
#if defined(__x86_64__)
  asm("" : "+v"(x));
#endif
}

/// a b + c, in whichever way is faster.
template <class T>
PAPILIO_KERNEL Vector<T> multiply_add(Vector<T> a, Vector<T> b, Vector<T> c) {
  if constexpr (Real<T>) {
    using P = Packet<T, native_lanes<T>>;
    if constexpr (P::in_one_register)
      return bit_cast<Vector<T>>(P::mul_add(bit_cast<P>(a), bit_cast<P>(b), bit_cast<P>(c)));
  }
  return a * b + c;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
