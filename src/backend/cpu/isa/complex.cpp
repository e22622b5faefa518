// Routines for convolution tiles: complex steps, and the stages that fill and drain a tile.
#include "backend/cpu/isa/complex_format.hpp"
#include "backend/cpu/isa/steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

template <class Real>
struct Format : ComplexFormat<Native<Real>> {
  static constexpr int leaf = math::most(Native<Real>::size, 8);
};

/// All lanes share their twiddles.
template <class F, int R, bool Merges, bool Twiddles>
struct ComplexStep {
  static void run(const StepTable& table, const Blocks& blocks) {
    using Scalar = typename F::Scalar;
    constexpr Twiddled twiddled = Twiddles ? Twiddled::rest : Twiddled::none;
    const typename F::Ring ring;
    const i64 stride = blocks.stride;
    const i64 width = blocks.width;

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
        const auto spectral = [&](int slot) PAPILIO_INLINE { return at + math::place(R, slot, 1) * stride; };
        if constexpr (Merges) {
          math::merge<R>(
              ring, twiddled, twiddle, [&](auto slot) PAPILIO_INLINE { return F::load(spectral(slot)); },
              [&](auto i, const auto& value) PAPILIO_INLINE { F::store(at + i * stride, value); });
        } else {
          math::split<R>(
              ring, twiddled, twiddle, [&](auto i) PAPILIO_INLINE { return F::load(at + i * stride); },
              [&](auto slot, const auto& value) PAPILIO_INLINE { F::store(spectral(slot), value); });
        }
      }
    }
  }
};

template <class F>
void spectrum(const StepTable& table, const Blocks& blocks) {
  for_each_leaf<F, F::leaf>(table, blocks, [&](auto& x, auto twiddle, i64 offset) PAPILIO_INLINE {
    auto* const to = static_cast<typename F::Scalar*>(blocks.data) + offset;
    math::split<F::leaf>(
        typename F::Ring{}, Twiddled::rest, twiddle, [&](auto i) PAPILIO_INLINE { return x[i]; },
        [&](auto slot, const auto& value) PAPILIO_INLINE { F::store(to + slot * F::lanes, value); });
    return false;
  });
}

template <class F>
void filter(const StepTable& table, const Blocks& blocks) {
  for_each_leaf<F, F::leaf>(table, blocks, [&](auto& x, auto twiddle, i64 offset) PAPILIO_INLINE {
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

template <class Real, Type From>
constexpr bool is_same_type = From == (sizeof(Real) == 4 ? Type::float32 : Type::float64);

template <class Real, Type From>
void fill(const Row& row_in, void* part, i64 count) {
  using Lane = Native<Real>;
  constexpr int lanes = Lane::size;
  const Row row = row_in;
  auto* to = static_cast<Real*>(part);
  for (i64 x = 0; x < count; x += lanes, to += 2 * lanes) {
    if (x >= row.begin && x + lanes <= row.end && row.stride == 1) {
      if constexpr (is_same_type<Real, From>) {
        const Real* const from = static_cast<const Real*>(row.data) + (row.offset + x);
        __builtin_prefetch(reinterpret_cast<const char*>(from) + row.ahead, 0, 2);
        kernel::store(to, kernel::load_unaligned<Lane>(from));
      } else {
        alignas(Lane) Real converted[lanes];
        for (int i = 0; i < lanes; ++i)
          converted[i] = math::read_as<Real>(row.data, From, row.offset + x + i);
        kernel::store(to, kernel::load<Lane>(converted));
      }
      continue;
    }
    kernel::store(to, math::splat<Lane>(0));
    for (i64 i = math::most(x, row.begin); i < math::least(x + lanes, row.end); ++i) {
      to[i - x] = math::read_as<Real>(row.data, From, row.offset + i * row.stride);
    }
  }
}

template <class Real, Type To>
bool drain(const Row& row_in, const void* part, i64 count, double scale) {
  using Lane = Native<Real>;
  constexpr int lanes = Lane::size;
  const Row row = row_in;
  const Lane factor = math::splat<Lane>(scale);
  const Lane zero = math::splat<Lane>(0);
  Lane poison = zero;  // Times zero, a finite value leaves it zero, and any other makes it NaN.
  alignas(Lane) Real cells[lanes];
  for (i64 x = math::most<i64>(row.begin, 0) / lanes * lanes; x < math::least(count, row.end); x += lanes) {
    const Lane value = kernel::load<Lane>(static_cast<const Real*>(part) + 2 * x) * factor;
    poison = poison + value * zero;
    if (is_same_type<Real, To> && x >= row.begin && x + lanes <= row.end && row.stride == 1) {
      Real* const to = static_cast<Real*>(row.data) + (row.offset + x);
      __builtin_prefetch(reinterpret_cast<const char*>(to) + row.ahead, 0, 2);
      kernel::store_unaligned(to, value);
      continue;
    }
    kernel::store(cells, value);
    for (i64 i = math::most(x, row.begin); i < math::least(x + lanes, row.end); ++i) {
      math::write_real(row.data, To, row.offset + i * row.stride, cells[i - x]);
    }
  }
  kernel::store(cells, poison);
  int spoilt = 0;
  for (const Real cell : cells) spoilt |= int{cell != 0};
  return spoilt == 0;
}

template <class Real>
ComplexRoutines complex_routines() {
  using F = Format<Real>;
  return {
      .step = find_step<ComplexStep, F, 2, 3, 4, 5, 8>,
      .spectrum = spectrum<F>,
      .filter = filter<F>,
      .fill =
          [](Type type) {
            return for_type(type,
                            [](auto from) -> ComplexRoutines::Fill { return fill<Real, Type(from.value)>; });
          },
      .drain =
          [](Type type) {
            return type == Type::float32 ? drain<Real, Type::float32> : drain<Real, Type::float64>;
          },
  };
}

}  // namespace

ComplexRoutines complex64_routines() { return complex_routines<float>(); }
ComplexRoutines complex128_routines() { return complex_routines<double>(); }

}  // namespace papilio::cpu::PAPILIO_TARGET
