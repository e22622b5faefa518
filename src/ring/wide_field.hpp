// The field of a prime from 2^62 to 2^255. Twiddle tables are in Montgomery's form.
#pragma once

#include "base/wide_modulus.hpp"
#include "ring/entry.hpp"

namespace papilio::math {

struct WideWordConstants {
  WideModulus modulus;
  /// The powers of the root of order 16, in Montgomery's form.
  WideWord roots[8];
};

inline constexpr int limb_bits = 29;
inline constexpr int limb_count = 9;

/// P is p, or for p under 2^248 its multiple p 2^k in [2^248, 2^249). So the top limb of P is at least 2^16,
/// and is precise enough to estimate a quotient by.
struct WideLimbConstants {
  using Number = u64[limb_count];
  Number prime;
  /// -1 / p, modulo 2^29.
  u64 inverse;
  /// 2^261 - p and 2^261 - P.
  Number negated;
  Number negated_multiple;
  /// 2^44 / (1 + the top limb of P), rounded down.
  u64 reciprocal;
  /// Whether P is p.
  bool is_own_multiple;
  /// A multiple of p from 9 to 10 times 2^256, with about 2^34 in each limb but the top one.
  Number offset;
  /// In Montgomery's form: 2^261, and the powers of the root of order 16.
  Number square;
  Number roots[8];
};

inline namespace PAPILIO_TARGET {

/// A wide field for machines with carry chains, in eight 32-bit words. A product costs so much more than a
/// sum that lazy sums would not pay, so every value is canonical.
class WideWords {
 public:
  using Constants = WideWordConstants;
  using Value = WideWord;
  using Lazy = WideWord;
  using Twiddle = WideWord;
  static constexpr bool is_field = true;

  PAPILIO_KERNEL explicit WideWords(const Constants& constants) : constants_(constants) {}

  template <int R>
  PAPILIO_KERNEL void admit(Value (&x)[R]) const {
    reduce_all(constants_.modulus, x);
  }
  PAPILIO_KERNEL Value canonical(const Value& x) const { return x; }
  PAPILIO_KERNEL Lazy lift(const Value& x) const { return x; }
  PAPILIO_KERNEL Lazy lead(const Lazy& x) const { return x; }
  PAPILIO_KERNEL Value reduce(const Lazy& x) const { return x; }

  PAPILIO_KERNEL Value product(const Value& x, const Twiddle& w) const {
    return montgomery_product(constants_.modulus, x, w);
  }
  PAPILIO_KERNEL Lazy multiply(const Value& x, const Twiddle& w) const { return product(x, w); }
  PAPILIO_KERNEL Twiddle combine(const Twiddle& a, const Twiddle& b) const { return product(a, b); }
  PAPILIO_KERNEL Twiddle twiddle_of(const Value& x) const { return product(x, constants_.modulus.square); }
  PAPILIO_KERNEL Twiddle as_twiddle(const Value& x) const { return x; }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    rotate_and_mix(a, b, 16 / N * K);
  }

 private:
  PAPILIO_DETAIL_LONG void rotate_and_mix(Lazy& a, Lazy& b, int power) const {
    const Lazy rotated = power == 0 ? b : product(b, constants_.roots[power]);
    b = subtract(constants_.modulus, a, rotated);
    a = add(constants_.modulus, a, rotated);
  }

  const Constants& constants_;
};

/// A wide field for vectors, which have no carries: nine limbs of 29 bits, each in a 64-bit lane. Ranges
/// count multiples of 2^256, so p < 1 / 2 and Montgomery's radix 2^261 is 32. A value is any number in
/// [0, 1), and a twiddle is below 2 p. Their limbs are carried: all but the top one are in [0, 2^29). The
/// limbs of a lazy value are not carried, and are signed.
///
/// In a radix, output 0 of a transform of length n is in [0, n), and output n / 2 in (-n / 2, n / 2). Any
/// other is an output k > 0 of length n / 2, plus or minus a product, so by induction it is in
/// (-n / 2, n / 2) too.
template <class Lane>
class WideLimbs {
 public:
  using Constants = WideLimbConstants;
  struct Value {
    Lane limbs[limb_count];
  };
  using Lazy = Value;
  using Twiddle = Value;
  static constexpr bool is_field = true;

  PAPILIO_KERNEL explicit WideLimbs(const Constants& constants) : constants_(constants) {}

  /// These two convert between values and their four 64-bit words.
  PAPILIO_KERNEL static Value unpack(const Lane (&words)[4]) {
    Value x;
    static_for<limb_count>([&](auto i) PAPILIO_INLINE {
      constexpr int word = limb_bits * i / 64;
      constexpr int bit = limb_bits * i % 64;
      Lane limb = kernel::shift_right<bit>(words[word]);
      if constexpr (bit + limb_bits > 64 && word < 3)
        limb = limb | kernel::shift_left<64 - bit>(words[word + 1]);
      x.limbs[i] = low(limb);
    });
    return x;
  }
  PAPILIO_KERNEL static void pack(const Value& x, Lane (&words)[4]) {
    words[0] = splat<Lane>(0);
    static_for<limb_count>([&](auto i) PAPILIO_INLINE {
      constexpr int word = limb_bits * i / 64;
      constexpr int bit = limb_bits * i % 64;
      words[word] = words[word] | kernel::shift_left<bit>(x.limbs[i]);
      if constexpr (bit + limb_bits > 64 && word < 3)
        words[word + 1] = kernel::shift_right<64 - bit>(x.limbs[i]);
    });
  }

  template <int R>
  PAPILIO_KERNEL void admit(Value (& /*x*/)[R]) const {}

  /// For an output of `reduce` or `product`, which is below 2 P. Where P is not p, a product with 1 first
  /// takes it below 2 p. Then adding 2^261 - p carries out of the top limb just where x >= p.
  PAPILIO_DETAIL_LONG Value canonical(const Value& x) const {
    const Value small = constants_.is_own_multiple ? x : product(x, spread(constants_.roots[0]));
    const Value less = carried(plus(small, constants_.negated));
    const Lane keep = high(less.limbs[limb_count - 1]) - splat<Lane>(1);
    Value result;
    static_for<limb_count>([&](int i) PAPILIO_INLINE {
      result.limbs[i] = low(less.limbs[i] ^ ((less.limbs[i] ^ small.limbs[i]) & keep));
    });
    return result;
  }

  PAPILIO_KERNEL Lazy lift(const Value& x) const { return x; }
  /// The outputs of a radix of 16 lie in (-8, 16), and their lower limbs are below 2^33 in magnitude. The
  /// offset puts them in (1, 26), with every limb positive.
  PAPILIO_KERNEL Lazy lead(const Lazy& x) const { return plus(x, constants_.offset); }

  /// x - count P, which is in [0, 2 P), by Barrett's estimate from the top limbs t < 2^29 of x and T >= 2^16
  /// of P. The count is at most t / (T + 1) <= x / P. The lower limbs of x are below 2^35, so
  /// x / P < (t + 65) / T, which exceeds t / (T + 1) by under t / T^2 + 65 / T < 0.13. Rounding the
  /// reciprocal loses under 2^-15 more, and rounding the count under 1. The multiples of 2^261 that adding
  /// 2^261 - P brings in are masked off.
  PAPILIO_DETAIL_LONG Value reduce(const Lazy& x) const {
    const Lane count =
        kernel::shift_right<44>(times(x.limbs[limb_count - 1], splat<Lane>(constants_.reciprocal)));
    Value rest;
    static_for<limb_count>([&](int i) PAPILIO_INLINE {
      rest.limbs[i] = x.limbs[i] + times(count, splat<Lane>(constants_.negated_multiple[i]));
    });
    rest = carried(rest);
    rest.limbs[limb_count - 1] = low(rest.limbs[limb_count - 1]);
    return rest;
  }

  /// Montgomery's product (x w + m p) / 2^261, where m < 2^261 makes the division exact. For carried x below
  /// 16 and w below 2 p, it is below 16 * 2 p / 32 + p = 2 p. A lane sums at most 18 products of 58 bits,
  /// which is below 2^63.
  PAPILIO_DETAIL_LONG Value product(const Value& x, const Twiddle& w) const {
    Value sum;
    static_for<limb_count>([&](int j) PAPILIO_INLINE { sum.limbs[j] = splat<Lane>(0); });
    const Value prime = spread(constants_.prime);
    for (const Lane& part : w.limbs) {
      const Lane lowest = sum.limbs[0] + times(x.limbs[0], part);
      const Lane count = low(times(lowest, splat<Lane>(constants_.inverse)));
      static_for<limb_count, 1>([&](int j) PAPILIO_INLINE {
        const Lane products = times(x.limbs[j], part) + times(prime.limbs[j], count);
        sum.limbs[j - 1] = j + 1 < limb_count ? sum.limbs[j] + products : products;
      });
      sum.limbs[0] = sum.limbs[0] + high(lowest + times(prime.limbs[0], count));
    }
    return carried(sum);
  }
  PAPILIO_KERNEL Lazy multiply(const Value& x, const Twiddle& w) const { return product(x, w); }
  PAPILIO_KERNEL Twiddle combine(const Twiddle& a, const Twiddle& b) const { return product(a, b); }
  PAPILIO_KERNEL Twiddle twiddle_of(const Value& x) const { return product(x, spread(constants_.square)); }
  PAPILIO_KERNEL Twiddle as_twiddle(const Value& x) const { return canonical(reduce(x)); }

  template <int N, int K>
  PAPILIO_KERNEL void butterfly(Lazy& a, Lazy& b) const {
    rotate_and_mix(a, b, 16 / N * K);
  }
  /// The butterfly that takes this power of the root of order 16.
  PAPILIO_DETAIL_LONG void rotate_and_mix(Lazy& a, Lazy& b, int power) const {
    // What is multiplied is an output k > 0 of a length up to 8, and so in (-4, 4). The offset takes it to
    // (5, 14), which `product` accepts.
    const Lazy rotated = power == 0 ? b : product(carried(lead(b)), spread(constants_.roots[power]));
    static_for<limb_count>([&](int i) PAPILIO_INLINE {
      b.limbs[i] = a.limbs[i] - rotated.limbs[i];
      a.limbs[i] = a.limbs[i] + rotated.limbs[i];
    });
  }

 private:
  PAPILIO_KERNEL static Lane times(Lane a, Lane b) { return kernel::detail::multiply_low_halves(a, b); }
  PAPILIO_KERNEL static Lane low(Lane x) { return x & splat<Lane>((1 << limb_bits) - 1); }
  PAPILIO_KERNEL static Lane high(Lane x) { return kernel::shift_right<limb_bits>(x); }

  PAPILIO_KERNEL static Value spread(const Constants::Number& number) {
    Value x;
    static_for<limb_count>([&](int i) PAPILIO_INLINE { x.limbs[i] = splat<Lane>(number[i]); });
    return x;
  }
  PAPILIO_KERNEL static Lazy plus(Lazy x, const Constants::Number& number) {
    static_for<limb_count>([&](int i) PAPILIO_INLINE { x.limbs[i] = x.limbs[i] + splat<Lane>(number[i]); });
    return x;
  }
  /// Propagates the carries of limbs that are not negative. The top limb keeps its excess.
  PAPILIO_KERNEL static Value carried(Lazy x) {
    static_for<limb_count - 1>([&](int i) PAPILIO_INLINE {
      x.limbs[i + 1] = x.limbs[i + 1] + high(x.limbs[i]);
      x.limbs[i] = low(x.limbs[i]);
    });
    return x;
  }

  const Constants& constants_;
};

struct WideWordsEntry : RingEntry {
  using OnGpu = WideWords;
  static constexpr bool has_cpu_routines = false;
  static constexpr int point_bytes = 32;
  static constexpr int montgomery_bits = 256;

  static constexpr bool serves(const FieldNeeds& needs) { return !needs.is_cpu; }

  static WideWordConstants constants(const auto& prime) {
    WideWordConstants made{prime.wide(), {}};
    const auto one = prime.power_of_two(montgomery_bits);
    for (int k = 0; k < 8; ++k) made.roots[k] = to_wide(prime.multiply(prime.roots[k], one));
    return made;
  }
};

struct WideLimbsEntry : RingEntry {
  static constexpr int point_bytes = 32;
  static constexpr int montgomery_bits = limb_bits * limb_count;

  static constexpr bool serves(const FieldNeeds& needs) { return needs.is_cpu; }

  static WideLimbConstants constants(const auto& prime) {
    constexpr int top = limb_count - 1;
    constexpr u64 mask = (u64{1} << limb_bits) - 1;
    // Sets the limbs to x + above 2^256.
    const auto set = [](WideLimbConstants::Number& limbs, const auto& x, u64 above = 0) {
      for (int i = 0; i <= top; ++i) limbs[i] = (x >> limb_bits * i).words[0] & mask;
      limbs[top] += above << (256 - top * limb_bits);
    };
    const auto& p = prime.modulus();
    const auto multiple = p << max(0, 249 - bit_width(p));
    const auto one = prime.power_of_two(montgomery_bits);

    WideLimbConstants made{};
    set(made.prime, p);
    made.inverse = prime.negated_inverse() & mask;
    set(made.negated, 0 - p, 31);
    set(made.negated_multiple, 0 - multiple, 31);
    made.reciprocal = (u64{1} << 44) / (1 + (multiple >> top * limb_bits).words[0]);
    made.is_own_multiple = multiple == p;
    set(made.offset, prime.negate(prime.multiply(9, prime.power_of_two(256))), 9);
    // Borrowing 2^34 for each limb from the next one leaves the number as it is.
    for (int i = 0; i < top; ++i) {
      made.offset[i] += u64{1} << 34;
      made.offset[i + 1] -= u64{1} << (34 - limb_bits);
    }
    set(made.square, prime.multiply(one, one));
    for (int k = 0; k < 8; ++k) set(made.roots[k], prime.multiply(prime.roots[k], one));
    return made;
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
