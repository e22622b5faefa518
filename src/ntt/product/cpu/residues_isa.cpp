// Schoolbook sums and the explicit CRT in packets, modulo any number up to 2^64.
#include "base/modulus.hpp"
#include "device/cpu/native_isa.hpp"
#include "ntt/product/cpu/routines.hpp"
#include "papilio/kernel/integers.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::bits_of;
using math::splat;
using math::static_for;
using Real = Native<double>;
using Words = Native<u64>;
constexpr int lanes = Words::size;

/// Integers below 2^52 are the mantissas of the doubles from 2^52 on.
PAPILIO_KERNEL Real real_of(Words x) {
  return math::from_bits<Real>(x | bits_of(splat<Real>(0x1p52))) - splat<Real>(0x1p52);
}
PAPILIO_KERNEL Words words_of(Real x) {
  return bits_of(x + splat<Real>(0x1p52)) ^ bits_of(splat<Real>(0x1p52));
}

/// A sum x of digits times weights, modulo m. It is followed twice: x modulo 2^64, and x / m as an integer
/// modulo 2^64 and a fraction, whose error stays under 2^-48. The integer q that is nearest to x / m leaves x
/// - q m within about m / 2 of zero.
class WeightedSum {
 public:
  PAPILIO_KERNEL void add(Real digit, Words word, const Weights::Weight& weight) {
    const Real high = splat<Real>(weight.high);
    const Real rounded = kernel::fma(digit, high, splat<Real>(0x1p52));
    const Real rest = kernel::fma(digit, high, splat<Real>(0x1p52) - rounded);
    fraction_ = fraction_ + kernel::fma(digit, splat<Real>(weight.low), rest);
    quotient_ = quotient_ + (bits_of(rounded) - bits_of(splat<Real>(0x1p52)));
    low_ = low_ + word * splat<Words>(weight.value);
  }

  [[nodiscard]] PAPILIO_KERNEL Words residue(u64 modulus) const {
    const Real rounder = splat<Real>(0x1.8p52);
    const Real rounded = fraction_ + rounder;
    const Real left = fraction_ - (rounded - rounder);
    const Words rest = low_ - (quotient_ + bits_of(rounded) - bits_of(rounder)) * splat<Words>(modulus);
    // Near zero the word's own sign is right. Near m / 2 that may overflow, but the fraction's sign is sure.
    const Real sign = kernel::blend(splat<Real>(0.25) < kernel::abs(left), left, math::from_bits<Real>(rest));
    return rest + (splat<Words>(modulus) & kernel::detail::shift_right_signed<63>(bits_of(sign)));
  }

 private:
  Words low_ = splat<Words>(0);
  Words quotient_ = splat<Words>(0);
  Real fraction_ = splat<Real>(0);
};

PAPILIO_KERNEL void store_one(const CoefficientRun& out, i64 index, u64 word) {
  if (out.are_short) {
    static_cast<math::u32*>(out.data)[index * out.stride] = math::u32(word);
  } else {
    static_cast<u64*>(out.data)[index * out.stride] = word;
  }
}

/// Stores those of two packets from coefficient `first` on that the result has.
PAPILIO_KERNEL void store(const CoefficientRun& out, i64 first, Words low, Words high) {
  const i64 count = out.count - first;
  if (out.stride != 1) {
    for (int i = 0; i < 2 * lanes && i < count; ++i)
      store_one(out, first + i, i < lanes ? low.lane(i) : high.lane(i - lanes));
  } else if (out.are_short) {
    kernel::store_partial(static_cast<math::u32*>(out.data) + first, kernel::truncate(low, high), count);
  } else {
    kernel::store_partial(static_cast<u64*>(out.data) + first, low, count);
    if (count > lanes)
      kernel::store_partial(static_cast<u64*>(out.data) + first + lanes, high, count - lanes);
  }
}

void reduce(u64* words, i64 count, const math::WordModulus& modulus) {
  u64 largest = 0;
  for (i64 i = 0; i < count; ++i) largest = math::max(largest, words[i]);
  for (i64 i = 0; i < count && largest > modulus.value - 1; ++i) words[i] = math::residue(modulus, words[i]);
}

template <int Planes>
void join_packets(const Crt crt, const u64* digits, i64 apart, const CoefficientRun out) {
  const auto joined = [&](i64 first) PAPILIO_INLINE {
    WeightedSum sum;
    Real wraps = splat<Real>(crt.bias - 0.5);
    static_for<Planes>([&](int plane) PAPILIO_INLINE {
      const auto word = kernel::load_unaligned<Words>(digits + plane * apart + first);
      wraps = kernel::fma(real_of(word), splat<Real>(crt.reciprocals[plane]), wraps);
      sum.add(real_of(word), word, crt.weights.of[plane]);
    });
    // With one plane, only a negative coefficient wraps.
    if (Planes > 1 || crt.bias >= 0.5) {
      wraps = wraps + splat<Real>(0x1.8p52) - splat<Real>(0x1.8p52);
      sum.add(wraps, words_of(wraps), crt.weights.of[Planes]);
    }
    return sum.residue(crt.weights.modulus.value);
  };
  for (i64 first = 0; first < out.count; first += 2 * lanes)
    store(out, first, joined(first), joined(first + lanes < out.count ? first + lanes : first));
}

/// Without a fused multiply-add the digits have 60 bits, and sum to under 2^64, as `remainder` needs.
[[maybe_unused]] void join_words(const Crt& crt, const u64* digits, i64 apart, const CoefficientRun& out) {
  for (i64 index = 0; index < out.count; ++index) {
    double wraps = crt.bias;
    kernel::detail::Wide sum{};
    for (int plane = 0; plane <= crt.planes; ++plane) {
      const u64 digit = plane < crt.planes ? digits[plane * apart + index] : u64(i64(wraps));
      wraps += double(i64(digit)) * crt.reciprocals[plane];
      const auto term = kernel::detail::multiply_wide(digit, crt.weights.of[plane].value);
      sum.low += term.low;
      sum.high += term.high + u64{sum.low < term.low};
    }
    store_one(out, index, math::remainder(crt.weights.modulus, sum.high, sum.low));
  }
}

void join(const Crt& crt, const u64* digits, i64 apart, const CoefficientRun& out) {
  if constexpr (!Real::in_one_register) return join_words(crt, digits, apart, out);
  static_for<Weights::max_digits, 1>([&](auto planes) {
    if (crt.planes == planes) join_packets<planes>(crt, digits, apart, out);
  });
}

/// Digit d sums the products of limbs s and d - s.
template <int Limbs>
void sum_limbs(const SchoolbookRun job, const CoefficientRun out) {
  constexpr int packets = Limbs == 1 ? 4 : 2;
  constexpr int digits = 2 * Limbs - 1;
  constexpr i64 room = SchoolbookRun::max_count + SchoolbookRun::max_terms + 2 * packets * lanes;
  alignas(Real) double a[Limbs][room];
  alignas(Real) double b[Limbs][SchoolbookRun::max_terms];
  const Words mask = splat<Words>((u64{1} << job.limb_bits) - 1);
  const auto cut = [&](Words word, auto& limbs, i64 at) PAPILIO_INLINE {
    static_for<Limbs>([&](int limb) PAPILIO_INLINE {
      kernel::store(limbs[limb] + at,
                    real_of(kernel::detail::shift_right_by(word, limb * job.limb_bits) & mask));
    });
  };
  for (i64 at = 0; at < job.terms; at += lanes) cut(kernel::load_unaligned<Words>(job.b + at), b, at);
  for (i64 at = 0; at < out.count + job.terms + packets * lanes; at += lanes) {
    const auto is_present = kernel::iota<Words>(at - job.begin) < splat<Words>(job.end - job.begin);
    const bool has_some = at < job.end && at + lanes > job.begin;
    cut(has_some ? kernel::blend(is_present, kernel::load_unaligned<Words>(job.a + at), splat<Words>(0))
                 : splat<Words>(0),
        a, at);
  }

  for (i64 first = 0; first < out.count; first += packets * lanes) {
    Real sums[packets][digits];
    static_for<packets * digits>([&](int i)
                                     PAPILIO_INLINE { sums[i / digits][i % digits] = splat<Real>(0); });
    const i64 last = first + job.terms - 1;
    const i64 end = math::min(job.terms, last + packets * lanes - job.begin);
    for (i64 j = math::max<i64>(0, last + 1 - job.end); j < end; ++j) {
      static_for<Limbs * packets>([&](int i) PAPILIO_INLINE {
        const auto x = kernel::load_unaligned<Real>(a[i / packets] + last - j + i % packets * lanes);
        static_for<Limbs>([&](int limb) PAPILIO_INLINE {
          Real& sum = sums[i % packets][i / packets + limb];
          sum = kernel::fma(x, splat<Real>(b[limb][j]), sum);
        });
      });
    }
    const auto residue = [&](int packet) PAPILIO_INLINE {
      WeightedSum sum;
      static_for<digits>([&](int d) PAPILIO_INLINE {
        sum.add(sums[packet][d], words_of(sums[packet][d]), job.weights->of[d]);
      });
      return sum.residue(job.weights->modulus.value);
    };
    static_for<packets / 2>([&](int pair) PAPILIO_INLINE {
      if (first + 2 * pair * lanes < out.count)
        store(out, first + 2 * pair * lanes, residue(2 * pair), residue(2 * pair + 1));
    });
  }
}

void sum(const SchoolbookRun& job, const CoefficientRun& out) {
  (job.limbs == 1 ? sum_limbs<1> : job.limbs == 2 ? sum_limbs<2> : sum_limbs<3>)(job, out);
}

}  // namespace

ProductRoutines product_routines() { return {reduce, join, Real::in_one_register ? sum : nullptr}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
