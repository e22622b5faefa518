// Routines for convolution tiles: complex steps, and the product with a spectrum.
#include "network/cpu/steps_isa.hpp"
#include "convolve/overlap_save/cpu/routines.hpp"
#include "network/cpu/complex_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

template <class Real>
struct Format : ComplexFormat<Native<Real>> {
  static constexpr int leaf = math::max(Native<Real>::size, 8);
};

/// A step in which all lanes of a vector share their twiddles.
template <class F, int R, bool Merges, bool Twiddles>
struct ComplexStep {
  static void run(const StepTable& table, const Blocks& blocks) {
    using Scalar = typename F::Scalar;
    constexpr Twiddled twiddled = Twiddles ? Twiddled::rest : Twiddled::none;
    const typename F::Ring ring;
    const i64 stride = blocks.stride;
    const i64 width = blocks.width;
    Prefetch* const ahead = blocks.ahead;

    auto* data = static_cast<Scalar*>(blocks.data);
    BlockCounter block(table, Twiddles ? blocks.first : 0);
    for (i64 left = blocks.count; left > 0; --left, data += R * stride) {
      const Scalar* row = nullptr;
      Scalar products[R];
      if constexpr (Twiddles) {
        row = static_cast<const Scalar*>(table.low) + block.low * R;
        if (table.high != nullptr) {
          const Scalar* high = static_cast<const Scalar*>(table.high) + block.high * R;
          for (int i = 0; i < R; ++i)
            products[i] = math::ComplexRing<typename F::Lane::Element>{}.product(row[i], high[i]);
          row = products;
        }
        block.advance(table, 1);
      }
      const auto twiddle = [&](auto i) PAPILIO_INLINE { return F::splat(row[i]); };
      for (Scalar* at = data; at != data + width; at += F::lanes) {
        prefetch_some<R * F::lanes * sizeof(Scalar)>(ahead);
        run_in_place<F, R, Merges>(ring, twiddled, twiddle, at, stride);
      }
    }
  }
};

template <class F>
void spectrum(const StepTable& table, const Blocks& blocks) {
  LeafTwiddles<F, F::leaf> twiddles(table, blocks);
  for_each_leaf<F, F::leaf>(blocks, [&](auto& x, i64 offset) PAPILIO_INLINE {
    prefetch_some<sizeof(x)>(blocks.ahead);
    const auto twiddle = twiddles.next(typename F::Ring{});
    auto* const to = static_cast<typename F::Scalar*>(blocks.data) + offset;
    math::split<F::leaf>(
        typename F::Ring{}, Twiddled::rest, twiddle, [&](auto i) PAPILIO_INLINE { return x[i]; },
        [&](auto slot, const auto& value) PAPILIO_INLINE { F::store(to + slot * F::lanes, value); });
    return false;
  });
}

template <class F>
void filter(const StepTable& table, const Blocks& blocks) {
  LeafTwiddles<F, F::leaf> twiddles(table, blocks);
  for_each_leaf<F, F::leaf>(blocks, [&](auto& x, i64 offset) PAPILIO_INLINE {
    prefetch_some<2 * sizeof(x)>(blocks.ahead);
    const auto twiddle = twiddles.next(typename F::Ring{});
    const auto* const from = static_cast<const typename F::Scalar*>(blocks.spectrum) + offset;
    const typename F::Ring ring;
    const auto load = [&](auto i) PAPILIO_INLINE { return x[i]; };
    math::split<F::leaf>(ring, Twiddled::rest, twiddle, load,
                         [&](auto slot, const auto& value) PAPILIO_INLINE {
                           x[slot] = ring.mirror(ring.product(value, F::load(from + slot * F::lanes)));
                         });
    math::merge<F::leaf>(ring, Twiddled::rest, twiddle, load,
                         [&](auto i, const auto& value) PAPILIO_INLINE { x[i] = value; });
    return true;
  });
}

template <class F>
void inverse(const StepTable& table, const Blocks& blocks) {
  LeafTwiddles<F, F::leaf> twiddles(table, blocks);
  for_each_leaf<F, F::leaf>(blocks, [&](auto& x, i64 offset) PAPILIO_INLINE {
    const auto* const from = static_cast<const typename F::Scalar*>(blocks.spectrum) + offset;
    const typename F::Ring ring;
    math::merge<F::leaf>(
        ring, Twiddled::rest, twiddles.next(ring),
        [&](auto slot) PAPILIO_INLINE { return ring.mirror(F::load(from + slot * F::lanes)); },
        [&](auto i, const auto& value) PAPILIO_INLINE { x[i] = value; });
    return true;
  });
}

template <class F>
void product(const StepTable& /*table*/, const Blocks& blocks) {
  auto* const data = static_cast<typename F::Scalar*>(blocks.data);
  const auto* const spectrum = static_cast<const typename F::Scalar*>(blocks.spectrum);
  const typename F::Ring ring;
  for (i64 at = 0, end = blocks.count * blocks.stride; at < end; at += F::lanes)
    F::store(data + at, ring.mirror(ring.product(F::load(data + at), F::load(spectrum + at))));
}

}  // namespace

template <class Real>
TileRoutines complex_routines() {
  using F = Format<Real>;
  return {F::lanes, find_step<ComplexStep, F, 2, 3, 4, 5, 8>, spectrum<F>, filter<F>, product<F>, inverse<F>};
}

template TileRoutines complex_routines<float>();
template TileRoutines complex_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
