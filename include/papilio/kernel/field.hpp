// Prime fields of one word and their short transforms, for users' kernels and packets. The arithmetic is that
// of the library's own transforms, in ring/.
#pragma once

#include "papilio/kernel/ring/butterfly.hpp"
#include "papilio/kernel/ring/goldilocks.hpp"
#include "papilio/kernel/ring/lane_transform.hpp"
#include "papilio/kernel/ring/word_field.hpp"

#if !defined(__CUDACC_RTC__)
#include "papilio/error.hpp"
#endif

namespace papilio::kernel {
namespace detail {

/// In a constant expression, a failure is an error of the compiler's.
constexpr void require_of_field(bool holds, [[maybe_unused]] const char* message) {
#if defined(__CUDACC_RTC__)
  if (!holds) __trap();
#else
  if (!holds) throw Error(ErrorCode::invalid_value, message);
#endif
}

/// a b modulo p, for constants. It doubles and adds, so that it needs no wider type.
constexpr u64 constant_product(u64 a, u64 b, u64 p) {
  if (p >> 32 == 0) return a * b % p;
  const auto sum = [p](u64 x, u64 y) { return x >= p - y ? x - (p - y) : x + y; };
  u64 product = 0;
  for (; b != 0; b >>= 1, a = sum(a, a)) product = (b & 1) != 0 ? sum(product, a) : product;
  return product;
}

constexpr u64 constant_power(u64 x, u64 exponent, u64 p) {
  u64 power = 1;
  for (; exponent != 0; exponent >>= 1, x = constant_product(x, x, p))
    power = (exponent & 1) != 0 ? constant_product(power, x, p) : power;
  return power;
}

inline namespace PAPILIO_TARGET {

/// What PrimeField and GoldilocksField are. A Value is a Word below the prime, or a packet of them.
template <class Element, int MaxPoints, bool IsGoldilocks>
class Field {
  static_assert(same<Element, u32> || same<Element, u64>, "a field's word is u32 or u64");
  static_assert(MaxPoints > 0 && MaxPoints <= 512 && (MaxPoints & (MaxPoints - 1)) == 0,
                "a field's longest transform has a power of two points, up to 512");

 public:
  using Word = Element;
  static constexpr int max_points = MaxPoints;

  constexpr Field(Word prime, Word generator)
    requires(!IsGoldilocks)
      : prime_(prime), generator_(generator) {
    require_of_field(prime > 2 && prime % 2 == 1 && prime <= Word(~Word{0}) / room,
                     "a PrimeField's prime must be odd, and under 2^31 in a u32 or 2^62 in a u64");
    require_of_field(generator < prime && constant_power(generator, prime / 2, prime) == prime - 1U,
                     "a PrimeField needs a prime, and a generator of its multiplicative group");
    set_roots();
    Word roots[8] = {1};
    constexpr int order = MaxPoints < 16 ? MaxPoints : 16;
    const u64 step = constant_power(root_, MaxPoints / order, prime);
    for (int k = 16 / order; k < 8; k += 16 / order)
      roots[k] = Word(constant_product(roots[k - 16 / order], step, prime));
    constants_ = math::word_constants(prime, roots);
  }
  constexpr Field()
    requires(IsGoldilocks)
      : prime_(math::goldilocks_prime), generator_(7) {
    set_roots();
  }

  [[nodiscard]] PAPILIO_DETAIL_ANYWHERE constexpr Word prime() const { return prime_; }
  /// The root of this order, for the host and for constant expressions.
  [[nodiscard]] constexpr Word root(u64 order) const {
    require_of_field(order > 0 && (order & (order - 1)) == 0 && (prime_ - 1) % order == 0,
                     "the order of a field's root must be a power of two that divides p - 1");
    return Word(constant_power(generator_, (prime_ - 1) / order, prime_));
  }

  /// The residue of any word.
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value reduce(Value x) const {
    Value words[1] = {x};
    ring<Value>().admit(words);
    return ring<Value>().canonical(words[0]);
  }

  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value add(Value a, Value b) const {
    if constexpr (IsGoldilocks) {
      return subtract(a, splat<Value>(math::goldilocks_prime) - b);
    } else {
      return math::subtract_unless_less<Value>(a + b, splat<Value>(prime_));
    }
  }
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value subtract(Value a, Value b) const {
    if constexpr (IsGoldilocks) {
      return blend(a < b, a - b + splat<Value>(math::goldilocks_prime), a - b);
    } else {
      return add<Value>(a, splat<Value>(prime_) - b);
    }
  }

  /// Prepares w for several products, each of which then takes half the time, except in Goldilocks.
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Factor<Value> factor(Value w) const {
    return {ring<Value>().twiddle_of(w)};
  }
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value multiply(Value a, Factor<Value> w) const {
    return ring<Value>().canonical(ring<Value>().product(a, w.entry));
  }
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value multiply(Value a, Value b) const {
    return multiply(a, factor(b));
  }

  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value power(Value x, u64 exponent) const {
    Value result = splat<Value>(1);
    for (Factor<Value> square = factor(x); exponent != 0; exponent >>= 1) {
      if ((exponent & 1) != 0) result = multiply(result, square);
      square.entry = ring<Value>().combine(square.entry, square.entry);
    }
    return result;
  }
  /// That of 0 is 0.
  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL Value inverse(Value x) const {
    return power(x, prime_ - 2);
  }

  // The rest is for the transforms.

  /// The root of order N, or its inverse.
  template <int N, bool Inverse>
  [[nodiscard]] PAPILIO_KERNEL Word papilio_root() const {
    static_assert(N <= MaxPoints && (N & (N - 1)) == 0,
                  "a transform's length is a power of two, up to the field's max_points");
    return power(Inverse ? inverse_root_ : root_, MaxPoints / N);
  }
  /// 1 / N, which is p - (p - 1) / N.
  template <int N>
  [[nodiscard]] PAPILIO_KERNEL Word papilio_reciprocal() const {
    return prime_ - (prime_ - 1) / N;
  }

  /// Takes x to its transform in natural order, with the inverse root if `Inverse`.
  template <bool Inverse, class Value, int N>
  PAPILIO_KERNEL void papilio_transform(Value (&x)[N]) const {
    static_assert(N <= 16 && N <= MaxPoints && (N & (N - 1)) == 0,
                  "a transform in registers has 1, 2, 4, 8 or 16 points, and at most the field's max_points");
    const auto arithmetic = ring<Value>();
    // Goldilocks' butterflies have the root 2^12 of order 16 built in, which is power 5 of the field's.
    constexpr int exponent = (IsGoldilocks ? 5 : 1) * (Inverse ? 15 : 1);
    math::split<N>(
        arithmetic, math::Twiddled::none, [&](int i) PAPILIO_INLINE { return x[i]; },
        [&](int i) PAPILIO_INLINE { return x[i]; },
        [&](int slot, Value value) PAPILIO_INLINE { x[slot * exponent % N] = arithmetic.canonical(value); });
  }

 private:
  static constexpr int room = sizeof(Word) == 4 ? 2 : 4;

  constexpr void set_roots() {
    require_of_field((prime_ - 1) % MaxPoints == 0,
                     "a PrimeField's max_points must divide p - 1; give it a smaller one");
    root_ = root(MaxPoints);
    inverse_root_ = Word(constant_power(root_, MaxPoints - 1, prime_));
  }

  template <class Value>
  [[nodiscard]] PAPILIO_KERNEL auto ring() const {
    static_assert(same<Lane<Value>, Word>, "a field takes its own Word, or packets of it");
    if constexpr (!IsGoldilocks) {
      return math::WordField<Value, room>(constants_);
    } else if constexpr (IsPacket<Value>) {
      return math::GoldilocksLimbs<Value>(constants_);
    } else {
      return math::GoldilocksWords(constants_);
    }
  }

  Word prime_;
  Word generator_;
  /// Of order MaxPoints.
  Word root_ = 0;
  Word inverse_root_ = 0;
  Conditional<IsGoldilocks, math::GoldilocksConstants, math::WordConstants<Word>> constants_{};
};

}  // namespace PAPILIO_TARGET
}  // namespace detail

inline namespace PAPILIO_TARGET {

template <class Word, int MaxPoints = 512>
using PrimeField = detail::Field<Word, MaxPoints, false>;
using GoldilocksField = detail::Field<u64, 512, true>;

PAPILIO_DETAIL_CONSTANT PrimeField<u32> babybear{2013265921, 31};
PAPILIO_DETAIL_CONSTANT PrimeField<u32> koalabear{2130706433, 3};
PAPILIO_DETAIL_CONSTANT GoldilocksField goldilocks{};

/// The transform of up to 16 words or packets, in natural order; and its inverse, with the factor 1 / N.
template <class Field, class Value, int N>
PAPILIO_KERNEL void ntt(const Field& field, Value (&x)[N]) {
  field.template papilio_transform<false>(x);
}
template <class Field, class Value, int N>
PAPILIO_KERNEL void intt(const Field& field, Value (&x)[N]) {
  field.template papilio_transform<true>(x);
  const auto scale = field.factor(detail::splat<Value>(field.template papilio_reciprocal<N>()));
  detail::static_for<N>([&](int i) PAPILIO_INLINE { x[i] = field.multiply(x[i], scale); });
}

/// A transform across the L members of a group, from natural to bit-reversed order, and its inverse. It holds
/// their twiddles, and is called with N points in each member. Point j of member t has place t + L j.
template <int N, class Field, detail::AnyGroup Group>
PAPILIO_KERNEL auto lane_ntt(const Field& field, const Group& group) {
  return detail::LaneTransform<N, false, Field, detail::GroupLanes<typename Field::Word, Group>>(field,
                                                                                                 {group});
}
template <int N, class Field, detail::AnyGroup Group>
PAPILIO_KERNEL auto lane_intt(const Field& field, const Group& group) {
  return detail::LaneTransform<N, true, Field, detail::GroupLanes<typename Field::Word, Group>>(field,
                                                                                                {group});
}

/// The same across the lanes of N packets of type P.
template <int N, class P, class Field>
PAPILIO_KERNEL auto lane_ntt(const Field& field) {
  return detail::LaneTransform<N, false, Field, detail::PacketLanes<P>>(field, {});
}
template <int N, class P, class Field>
PAPILIO_KERNEL auto lane_intt(const Field& field) {
  return detail::LaneTransform<N, true, Field, detail::PacketLanes<P>>(field, {});
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
