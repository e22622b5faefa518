// The arithmetic on the tiles of bundles. BundleRoutines describes each routine. F is a ComplexFormat.
#include "fft/cpu/bundle_copies_isa.hpp"
#include "fft/cpu/steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

/// With this as its ring, math::odd_transform takes real points, and gives their spectrum in halfcomplex
/// order.
template <class F>
struct HalfcomplexRing {
  using Lazy = typename F::Lane;

  PAPILIO_KERNEL static Lazy lead(Lazy x) { return x; }
  PAPILIO_KERNEL static Lazy zero() { return Lazy::broadcast(0); }
  PAPILIO_KERNEL static Lazy add(Lazy a, Lazy b) { return a + b; }
  PAPILIO_KERNEL static Lazy subtract(Lazy a, Lazy b) { return a - b; }
  PAPILIO_KERNEL static Lazy add_scaled(Lazy sum, Lazy x, Lazy factor) {
    return kernel::mul_add(factor, x, sum);
  }
  template <int N, int K>
  PAPILIO_KERNEL static Lazy add_cosine(Lazy sum, Lazy x) {
    return typename F::Ring{}.template add_cosine<N, K>({sum, sum}, {x, x}).re;
  }
  template <int N, int K>
  PAPILIO_KERNEL static Lazy add_sine(Lazy sum, Lazy x) {
    return typename F::Ring{}.template add_sine<N, K>({sum, sum}, {x, x}).re;
  }
  /// For N = 4, these become the parts of a - i b.
  template <int N, int K>
  PAPILIO_KERNEL static void butterfly(Lazy& a, Lazy& b) {
    const Lazy first = a;
    if constexpr (N == 2) a = first + b;
    b = N == 2 ? first - b : -b;
  }
};

/// R is a radix, or 0 for any prime above 16.
template <class F, int R>
struct BundleSteps {
  using Real = typename F::Real;
  using Value = typename F::Value;
  static constexpr int lanes = F::lanes;

  static void leaves(const Combination& step, void* data, i64 blocks) {
    const Radix radix = step.radix;
    for (auto* at = static_cast<Real*>(data); blocks > 0; --blocks, at += size(radix) * 2 * lanes) {
      transform<F, R>(
          radix, [&](int i) PAPILIO_INLINE { return F::load(at + i * 2 * lanes); },
          [&](int k, const Value& value) PAPILIO_INLINE { F::store(at + k * 2 * lanes, value); });
    }
  }

  /// Only the butterflies of terms 0 to span / 2 are needed, since the others give their conjugates. Each
  /// writes the slots that it has read.
  static void halfcomplex(const Combination& combination, void* data, i64 blocks) {
    const Combination step = combination;
    const int radix = size(step.radix);
    const i64 stride = step.span * lanes;
    for (auto* block = static_cast<Real*>(data); blocks > 0; --blocks, block += radix * stride) {
      transform<F, R, HalfcomplexRing<F>>(
          step.radix, [&](int i) PAPILIO_INLINE { return F::load_lane(block + i * stride); },
          [&](int k, typename F::Lane x) PAPILIO_INLINE { F::store_lane(block + k * stride, x); });
      const auto* twiddles = static_cast<const Real*>(step.twiddles);
      for (Real *re = block + lanes, *im = block + stride - lanes; re < im; re += lanes, im -= lanes) {
        twiddles += 2 * (radix - 1);
        transform<F, R>(
            step.radix,
            [&](int i) PAPILIO_INLINE {
              const Value x{F::load_lane(re + i * stride), F::load_lane(im + i * stride)};
              return i == 0 ? x
                            : typename F::Ring{}.product(
                                  x, F::splat({twiddles[2 * i - 2], twiddles[2 * i - 1]}));
            },
            [&](int k, const Value& value) PAPILIO_INLINE {
              F::store_lane(re + k * stride, 2 * k < radix ? value.re : -value.im);
              F::store_lane(im + (radix - 1 - k) * stride, 2 * k < radix ? value.im : value.re);
            });
      }
    }
  }

  PAPILIO_KERNEL static int size(const Radix& radix) { return R == 0 ? radix.size : R; }
};

template <class F>
FftRoutines::Combine find_leaves(int radix) {
  return with_fft_radix(radix,
                        [](auto known) -> FftRoutines::Combine { return BundleSteps<F, known>::leaves; });
}

template <class F>
FftRoutines::Combine find_halfcomplex(int radix) {
  return with_fft_radix(radix, [](auto known) -> FftRoutines::Combine {
    return BundleSteps < F, known % 2 == 0 ? 0 : known > ::halfcomplex;
  });
}

template <class F>
struct BundleMaps {
  using Real = typename F::Real;
  using Lane = typename F::Lane;
  using Value = typename F::Value;

  static void clear(const Wiring& wiring, void* tile) {
    for_each<1, 1, 0>(wiring, tile, [](auto at, auto /*factor*/) PAPILIO_INLINE {
      F::store_lane(at(0), Lane::broadcast(0));
    });
  }

  static void multiply(const Wiring& wiring, void* tile) {
    for_each<2, 2, 2>(wiring, tile, [](auto at, auto factor) PAPILIO_INLINE {
      F::store(at(1), typename F::Ring{}.product(F::load(at(0)), {factor(0), factor(1)}));
    });
  }

  static void mix(const Wiring& wiring, void* tile) {
    for_each<1, 4, 4>(wiring, tile, [](auto at, auto factor) PAPILIO_INLINE {
      const Lane x = F::load_lane(at(0));
      const Lane y = F::load_lane(at(1));
      F::store_lane(at(3), kernel::mul_add(factor(2), x, factor(3) * y));
      F::store_lane(at(2), kernel::mul_add(factor(0), x, factor(1) * y));
    });
  }

  static void mix_conjugates(const Wiring& wiring, void* tile) {
    for_each<2, 4, 8>(wiring, tile, [](auto at, auto factor) PAPILIO_INLINE {
      const Value both[2]{F::load(at(0)), F::load(at(1))};
      math::static_for<2>([&](int turn) PAPILIO_INLINE {
        const int i = 1 - turn;
        const Value& other = both[turn];
        const Value own = typename F::Ring{}.product(both[i], {factor(4 * i), factor(4 * i + 1)});
        const Value b{factor(4 * i + 2), factor(4 * i + 3)};
        F::store(at(2 + i), {kernel::mul_add(b.re, other.re, kernel::mul_add(b.im, other.im, own.re)),
                             kernel::mul_add(b.im, other.re, kernel::neg_mul_add(b.re, other.im, own.im))});
      });
    });
  }

 private:
  /// Each entry has `Places` places, which count units of `Slots` slots, and `Factors` factors.
  template <int Slots, int Places, int Factors, class Body>
  PAPILIO_KERNEL static void for_each(const Wiring wiring, void* tile, Body body) {
    const math::i32* places = wiring.places;
    const auto* factors = static_cast<const Real*>(wiring.factors);
    for (i64 left = wiring.count; left > 0; --left, places += Places, factors += Factors) {
      body([&](int i) PAPILIO_INLINE { return static_cast<Real*>(tile) + i64{places[i]} * Slots * F::lanes; },
           [&](int i) PAPILIO_INLINE { return Lane::broadcast(factors[i]); });
    }
  }
};

}  // namespace

template <class Real>
BundleRoutines bundle_routines() {
  if constexpr (Native<Real>::in_one_register) {
    using F = ComplexFormat<Native<Real>>;
    using Maps = BundleMaps<F>;
    return {F::lanes,
            BundleCopies<F, true>::rows,
            BundleCopies<F, false>::rows,
            BundleCopies<F, true>::columns,
            BundleCopies<F, false>::columns,
            find_leaves<F>,
            find_halfcomplex<F>,
            Maps::clear,
            Maps::multiply,
            Maps::mix,
            Maps::mix_conjugates};
  }
  return {};
}

template BundleRoutines bundle_routines<float>();
template BundleRoutines bundle_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
