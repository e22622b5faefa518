// The field of a prime from 2^62 to 2^255, on the 52-bit multiplier of AVX-512 IFMA.
#pragma once

#include "papilio/kernel/ifma.hpp"
#include "ring/entry.hpp"

namespace papilio::math {

/// P is p, or for p under 2^248 its multiple p 2^k in [2^248, 2^249). So the top limb T of P is at least
/// 2^40.
struct WideIfmaConstants {
  static constexpr int limbs = 5;
  using Number = u64[limbs];
  Number prime;
  /// -1 / p, modulo 2^52.
  u64 inverse;
  /// 2^260 - p and 2^260 - P.
  Number negated;
  Number negated_multiple;
  /// 2^88 / (T + 1), less one part in 2^30.
  u64 reciprocal;
  /// Whether p is above 2^252.
  bool is_large;
  /// A multiple of p from 10.5 to 11 times 2^256.
  Number offset;
  /// In Montgomery's form: 1, and 2^260.
  Number one;
  Number square;
  /// The powers of the root of order 16, each as a WideIfma::Factor.
  Number roots[8][limbs];
};

inline namespace PAPILIO_TARGET {

/// Five limbs of 52 bits. Ranges count multiples of 2^256, so p < 1 / 2 and Montgomery's radix 2^260 is 16. A
/// value, and a twiddle too, is any number in [0, 1) whose limbs are carried. The limbs of a lazy value are
/// signed, and below 2^60 in magnitude.
///
/// The inputs of a radix are in [0, 2.6), and its own products in [0, 3). So outputs k > 0 of the transforms
/// of length 2, 4, 8 and 16 are within 2.6, 5.6, 10.4 and 20.8 of zero, and output 0 is below 41.6.
template <class Lane>
class WideIfma {
 public:
  using Constants = WideIfmaConstants;
  static constexpr int limbs = Constants::limbs;
  struct Value {
    Lane limbs[Constants::limbs];
  };
  using Lazy = Value;
  using Twiddle = Value;
  static constexpr bool is_field = true;

  /// A twiddle w as the five numbers w 2^(52 (i + 1)), one for each limb i of what it multiplies. The product
  /// then needs one of Montgomery's steps in place of five: 60 multiplications, and not 105.
  struct Factor {
    Value rows[limbs];
  };
  /// One lane of a Factor, for all lanes. Its limbs lie `Step` words apart.
  template <int Step>
  struct SharedFactor {
    const u64* words;
  };

  PAPILIO_KERNEL explicit WideIfma(const Constants& constants) : constants_(constants) {}

  /// These two convert between values and their four 64-bit words.
  PAPILIO_KERNEL static Value unpack(const Lane (&words)[4]) {
    Value x{{low(words[0]), {}, {}, {}, kernel::shift_right<16>(words[3])}};
    static_for<4, 1>([&](auto i) PAPILIO_INLINE {
      x.limbs[i] = low(kernel::shift_right<64 - 12 * i>(words[i - 1]) | kernel::shift_left<12 * i>(words[i]));
    });
    return x;
  }
  PAPILIO_KERNEL static void pack(const Value& x, Lane (&words)[4]) {
    static_for<4>([&](auto i) PAPILIO_INLINE {
      words[i] = kernel::shift_right<12 * i>(x.limbs[i]) | kernel::shift_left<52 - 12 * i>(x.limbs[i + 1]);
    });
  }

  template <int R>
  PAPILIO_KERNEL void admit(Value (& /*x*/)[R]) const {}

  /// For an output of `reduce` or `product`, which is below 2 p if p is large. Else a product with 1 first
  /// makes it so. Then adding 2^260 - p carries out of the top limb just where x >= p.
  PAPILIO_KERNEL Value canonical(const Value& x) const {
    const Value small = constants_.is_large ? x : product(x, spread(constants_.one));
    const Value less = carried(plus(small, spread(constants_.negated)));
    const auto keeps = less.limbs[limbs - 1] < splat<Lane>(u64{1} << 52);
    Value result;
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      result.limbs[i] = kernel::blend(keeps, small.limbs[i], low(less.limbs[i]));
    });
    return result;
  }

  PAPILIO_KERNEL Lazy lift(const Value& x) const { return x; }
  /// Puts the outputs of a radix in (0.2, 64).
  PAPILIO_KERNEL Lazy lead(const Lazy& x) const {
    return plus(plus(x, spread(constants_.offset)), spread(constants_.offset));
  }

  /// x - count P, which is in [0, 1.001 P), by Barrett's estimate from the top limbs. The lower limbs of x
  /// move its top one by under 2^9. They are not negative, or else x > 0.2, and that is under one part in
  /// 2^36, which the reciprocal allows for. The multiples of 2^260 that adding 2^260 - P brings in are masked
  /// off.
  PAPILIO_KERNEL Value reduce(Lazy x) const {
    const Lane count = kernel::shift_right<32>(add_high(
        splat<Lane>(0), kernel::shift_right<4>(x.limbs[limbs - 1]), splat<Lane>(constants_.reciprocal)));
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      const Lane part = splat<Lane>(constants_.negated_multiple[i]);
      x.limbs[i] = add_low(x.limbs[i], count, part);
      if (i + 1 < limbs) x.limbs[(i + 1) % limbs] = add_high(x.limbs[(i + 1) % limbs], count, part);
    });
    return masked(carried(x));
  }

  /// Montgomery's product (x w + m p) / 2^260, which is below 1 / 16 + p.
  PAPILIO_KERNEL Lazy multiply(const Value& x, const Twiddle& w) const {
    Value sum = spread({});
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      Row row = start_of(sum);
      add_row(row, x.limbs[i], [&](int j) PAPILIO_INLINE { return w.limbs[j]; });
      sum = montgomery_step(row);
    });
    return sum;
  }
  template <class Rows>
  PAPILIO_KERNEL Lazy multiply(const Value& x, const Rows& w) const {
    return by_rows(x, w);
  }
  PAPILIO_KERNEL Value product(const Value& x, const Twiddle& w) const {
    return masked(carried(multiply(x, w)));
  }
  template <class Rows>
  PAPILIO_KERNEL Value product(const Value& x, const Rows& w) const {
    return reduce(by_rows(x, w));
  }

  /// The sum of up to `max_terms` of Montgomery's products, with one reduction for all. It is below 1 + p.
  /// `factor(i, side)` gives the two factors of term i.
  static constexpr int max_terms = 16;
  template <class Factors>
  PAPILIO_KERNEL Lazy dot(int terms, Factors factor) const {
    Lane columns[2 * limbs];
    static_for<2 * limbs>([&](int i) PAPILIO_INLINE { columns[i] = splat<Lane>(0); });
    for (int term = 0; term < terms; ++term) {
      const Value x = factor(term, 0);
      const Value y = factor(term, 1);
      static_for<limbs * limbs>([&](int k) PAPILIO_INLINE {
        const int i = k / limbs;
        const int j = k % limbs;
        columns[i + j] = add_low(columns[i + j], x.limbs[i], y.limbs[j]);
        columns[i + j + 1] = add_high(columns[i + j + 1], x.limbs[i], y.limbs[j]);
      });
    }
    Lazy sum{{columns[0], columns[1], columns[2], columns[3], columns[4]}};
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      Row row = start_of(sum);
      row.limbs[limbs] = columns[limbs + i];
      sum = montgomery_step(row);
    });
    return sum;
  }

  PAPILIO_KERNEL Twiddle as_twiddle(const Value& x) const { return x; }
  PAPILIO_KERNEL Twiddle combine(const Twiddle& a, const Twiddle& b) const { return product(a, b); }
  PAPILIO_KERNEL Twiddle twiddle_of(const Value& x) const { return product(x, spread(constants_.square)); }

  /// The entry is the last row, and each of Montgomery's steps gives the one before, below p + 2^-52.
  PAPILIO_KERNEL Factor factor_of(const Twiddle& entry) const {
    Factor w;
    w.rows[limbs - 1] = entry;
    for (int i = limbs - 1; i > 0; --i) w.rows[i - 1] = carried(montgomery_step(start_of(masked(w.rows[i]))));
    return w;
  }
  PAPILIO_KERNEL static SharedFactor<Lane::size> share(const Factor& w, int lane) {
    return {reinterpret_cast<const u64*>(&w) + lane};
  }

  template <int N, int K>
  PAPILIO_DETAIL_LONG void butterfly(Lazy& a, Lazy& b) const {
    rotate_and_mix(a, b, 16 / N * K);
  }
  /// The butterfly that takes this power of the root of order 16.
  PAPILIO_KERNEL void rotate_and_mix(Lazy& a, Lazy& b, int power) const {
    Lazy term = b;
    if (power > 0) {
      // The offset takes b into [0, 11.1) wherever its top limb is too small to show that it is not negative.
      const auto is_low = splat<Lane>(u64{1} << 62) < b.limbs[limbs - 1] - splat<Lane>(1 << 9);
      const Lazy raised = plus(b, spread(constants_.offset));
      static_for<limbs>(
          [&](int i) PAPILIO_INLINE { term.limbs[i] = kernel::blend(is_low, raised.limbs[i], b.limbs[i]); });
      term = by_rows(carried(term), SharedFactor<1>{constants_.roots[power][0]});
    }
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      const Lane first = a.limbs[i];
      b.limbs[i] = first - term.limbs[i];
      a.limbs[i] = first + term.limbs[i];
    });
  }

 private:
  /// A sum of products by one limb, in which limb 0 holds 2^52 - 1 too much. That makes its carry a shift.
  struct Row {
    Lane limbs[Constants::limbs + 1];
  };

  PAPILIO_KERNEL static Row start_of(const Lazy& x) {
    return {{x.limbs[0] + splat<Lane>(kernel::detail::mask52), x.limbs[1], x.limbs[2], x.limbs[3], x.limbs[4],
             splat<Lane>(0)}};
  }
  template <class Limbs>
  PAPILIO_KERNEL static void add_row(Row& sum, Lane part, Limbs limb) {
    static_for<limbs>([&](int j) PAPILIO_INLINE { sum.limbs[j] = add_low(sum.limbs[j], part, limb(j)); });
    static_for<limbs>([&](int j)
                          PAPILIO_INLINE { sum.limbs[j + 1] = add_high(sum.limbs[j + 1], part, limb(j)); });
  }

  /// (sum + m p) / 2^52, where m < 2^52 makes the division exact.
  PAPILIO_KERNEL Lazy montgomery_step(Row sum) const {
    const Lane inverse = splat<Lane>(constants_.inverse);
    const Lane count = add_low(inverse, sum.limbs[0], inverse);
    sum.limbs[1] = sum.limbs[1] + kernel::shift_right<52>(sum.limbs[0]);
    add_row(sum, count, [&](int j) PAPILIO_INLINE { return splat<Lane>(constants_.prime[j]); });
    return {{sum.limbs[1], sum.limbs[2], sum.limbs[3], sum.limbs[4], sum.limbs[5]}};
  }

  PAPILIO_KERNEL static Lane limb_of(const Factor& w, int i, int j) { return w.rows[i].limbs[j]; }
  template <int Step>
  PAPILIO_KERNEL static Lane limb_of(SharedFactor<Step> w, int i, int j) {
    return splat<Lane>(w.words[(i * limbs + j) * Step]);
  }

  /// Each limb of x adds less than its row, and the step less than p. For a value, whose top limb has 48
  /// bits, that is under 5 p + 1 / 16. For x below 16 and canonical rows, it is under 6 p.
  template <class Rows>
  PAPILIO_KERNEL Lazy by_rows(const Value& x, const Rows& w) const {
    // The high parts have sums of their own, since six chains would not keep the multipliers busy.
    Row sum = start_of(spread({}));
    Value high = spread({});
    static_for<limbs>([&](int i) PAPILIO_INLINE {
      static_for<limbs>([&](int j) PAPILIO_INLINE {
        sum.limbs[j] = add_low(sum.limbs[j], x.limbs[i], limb_of(w, i, j));
        high.limbs[j] = add_high(high.limbs[j], x.limbs[i], limb_of(w, i, j));
      });
    });
    static_for<limbs>([&](int j) PAPILIO_INLINE { sum.limbs[j + 1] = sum.limbs[j + 1] + high.limbs[j]; });
    return montgomery_step(sum);
  }

  PAPILIO_KERNEL static Lane add_low(Lane sum, Lane a, Lane b) {
    return kernel::detail::add_low52(sum, a, b);
  }
  PAPILIO_KERNEL static Lane add_high(Lane sum, Lane a, Lane b) {
    return kernel::detail::add_high52(sum, a, b);
  }
  PAPILIO_KERNEL static Lane low(Lane x) { return x & splat<Lane>(kernel::detail::mask52); }

  PAPILIO_KERNEL static Value spread(const Constants::Number& number) {
    Value x;
    static_for<limbs>([&](int i) PAPILIO_INLINE { x.limbs[i] = splat<Lane>(number[i]); });
    return x;
  }
  PAPILIO_KERNEL static Lazy plus(Lazy x, const Lazy& y) {
    static_for<limbs>([&](int i) PAPILIO_INLINE { x.limbs[i] = x.limbs[i] + y.limbs[i]; });
    return x;
  }
  /// Adds each carry to the next limb, and leaves it in its own too, where the multiplier does not read it.
  PAPILIO_KERNEL static Lazy carried(Lazy x) {
    static_for<limbs - 1>([&](int i) PAPILIO_INLINE {
      x.limbs[i + 1] = x.limbs[i + 1] + kernel::detail::shift_right_signed<52>(x.limbs[i]);
    });
    return x;
  }
  PAPILIO_KERNEL static Value masked(Lazy x) {
    static_for<limbs>([&](int i) PAPILIO_INLINE { x.limbs[i] = low(x.limbs[i]); });
    return x;
  }

  const Constants& constants_;
};

struct WideIfmaEntry : RingEntry {
  static constexpr int point_bytes = 32;
  static constexpr int montgomery_bits = 260;
  static constexpr bool needs_ifma = true;

  static constexpr bool serves(const FieldNeeds& /*needs*/) { return true; }

  static WideIfmaConstants constants(const auto& prime) {
    constexpr int top = WideIfmaConstants::limbs - 1;
    // Sets the limbs to x + halves 2^255.
    const auto set = [](WideIfmaConstants::Number& limbs, const auto& x, u64 halves = 0) {
      for (int i = 0; i <= top; ++i) limbs[i] = (x >> 52 * i).words[0] & kernel::detail::mask52;
      limbs[top] += halves << 47;
    };
    const auto& p = prime.modulus();
    const auto multiple = p << max(0, 249 - bit_width(p));
    const auto limb = prime.reduce(u64{1} << 52);
    const auto one = prime.power(limb, 5);

    WideIfmaConstants made{};
    set(made.prime, p);
    made.inverse = prime.negated_inverse();
    set(made.negated, 0 - p, 30);
    set(made.negated_multiple, 0 - multiple, 30);
    made.reciprocal = u64(0x1p88 / double(1 + (multiple >> 52 * top).words[0]) * (1 - 0x1p-30));
    made.is_large = bit_width(p) > 252;
    set(made.offset, prime.negate(prime.multiply(21, prime.power_of_two(255))), 21);
    set(made.one, one);
    set(made.square, prime.multiply(one, one));
    for (int k = 0; k < 8; ++k) {
      auto row = prime.roots[k];
      for (auto& limbs : made.roots[k]) set(limbs, row = prime.multiply(row, limb));
    }
    return made;
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
