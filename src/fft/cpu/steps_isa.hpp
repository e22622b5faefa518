// The DIT steps of Fourier transforms, in Cooley-Tukey butterflies. F is a ComplexFormat, and a radix R of 0
// stands for any prime above 16.
#pragma once

#include <initializer_list>

#include "fft/cpu/routines.hpp"
#include "network/cpu/complex_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

using math::static_for;

/// math::odd_transform for a radix that is known only at run time. It keeps eight sums at a time, which keeps
/// the multipliers busy.
template <class F, class Ring>
[[gnu::noinline]] void looped_transform(const Radix& radix, const typename Ring::Lazy* x,
                                        typename Ring::Lazy* y) {
  using Value = typename Ring::Lazy;
  constexpr int together = 4 * sizeof(typename F::Lane) / sizeof(Value);
  const Ring ring;
  const int size = radix.size;
  const auto* roots = static_cast<const typename F::Scalar*>(radix.roots);
  Value sums[max_radix / 2 + 1];
  Value differences[max_radix / 2 + 1];
  Value total = ring.zero();
  for (int j = 1; j <= size / 2; ++j) {
    sums[j] = ring.add(x[j], x[size - j]);
    differences[j] = ring.subtract(x[size - j], x[j]);
    total = ring.add(total, sums[j]);
  }
  y[0] = ring.add(total, x[0]);
  for (int k = 1; k <= size / 2; k += together, roots += together * (size / 2)) {
    Value even[together];
    Value odd[together];
    static_for<together>([&](int i) PAPILIO_INLINE {
      even[i] = x[0];
      odd[i] = ring.zero();
    });
    for (int j = 0; j < size / 2; ++j) {
      static_for<together>([&](int i) PAPILIO_INLINE {
        const typename F::Value root = F::splat(roots[i * (size / 2) + j]);
        even[i] = ring.add_scaled(even[i], sums[j + 1], root.re);
        odd[i] = ring.add_scaled(odd[i], differences[j + 1], root.im);
      });
    }
    static_for<together>([&](int i) PAPILIO_INLINE {
      if (k + i > size / 2) return;
      ring.template butterfly<4, 1>(even[i], odd[i]);
      y[k + i] = even[i];
      y[size - k - i] = odd[i];
    });
  }
}

template <class F, int R, class Ring = typename F::Ring, class Input, class Output>
PAPILIO_KERNEL void transform(const Radix& radix, Input input, Output output) {
  if constexpr (R == 0) {
    typename Ring::Lazy x[max_radix];
    typename Ring::Lazy y[max_radix];
    for (int i = 0; i < radix.size; ++i) x[i] = input(i);
    looped_transform<F, Ring>(radix, x, y);
    for (int k = 0; k < radix.size; ++k) output(k, y[k]);
  } else {
    math::transform<R>(Ring{}, input, output);
  }
}

/// Returns `choose(Constant<radix>{})` for a radix from 1 to 13, or 16. A larger prime gives the constant 0.
template <int R = 16, class Choose>
auto with_fft_radix(int radix, Choose choose) {
  if constexpr (R > 0) {
    if (radix != R) return with_fft_radix<(R == 16 ? 13 : R - 1)>(radix, choose);
  }
  return choose(math::Constant<R>{});
}

template <class F, int R>
struct FftSteps {
  using Real = typename F::Real;
  using Value = typename F::Value;
  static constexpr int lanes = F::lanes;
  /// The real numbers in a packet.
  static constexpr int packet = 2 * lanes;

  static void begin_columns(const Leaves& leaves, const void* from, const Tile& tile_in) {
    const Leaves step = leaves;
    const Tile tile = tile_in;
    const auto* row = static_cast<const Real*>(from);
    for (i64 j = 0; j < step.count; ++j, row += 2 * step.stride) {
      Real* to = static_cast<Real*>(tile.data) + i64{step.blocks[j]} * size(step.radix) * packet;
      for (i64 column = 0; column < tile.width; column += lanes, to += tile.pitch * packet) {
        const Real* const at = row + 2 * math::min(column, tile.width - lanes);
        if (tile.fetches_ahead) {
          const Real* const later =
              j + 1 < step.count ? at + 2 * step.stride : at - 2 * j * step.stride + 2 * tile.width;
          for (int i = 0; i < size(step.radix); ++i) prefetch(later + 2 * i * step.count * step.stride, 1);
        }
        leaf(step, at, [&](int k, const Value& value) PAPILIO_INLINE { F::store(to + k * packet, value); });
      }
    }
  }

  /// Each lane does a butterfly of its own. A transpose then makes each butterfly's outputs contiguous.
  static void begin_line(const Leaves& leaves, const void* from, const Tile& tile) {
    const Leaves step = leaves;
    auto* const data = static_cast<Real*>(tile.data);
    for (i64 column = 0; column < step.count; column += lanes) {
      const i64 first = math::min(column, step.count - lanes);
      math::i32 blocks[lanes];
      static_for<lanes>([&](auto i) PAPILIO_INLINE { blocks[i] = step.blocks[first + point(i)]; });
      Value y[R];
      leaf(step, static_cast<const Real*>(from) + 2 * first,
           [&](int k, const Value& value) PAPILIO_INLINE { y[k] = value; });
      static_for<2 * R / lanes>([&](auto half) PAPILIO_INLINE {
        typename F::Lane square[lanes];
        static_for<lanes>([&](auto i) PAPILIO_INLINE {
          const Value& value = y[half / 2 * lanes + point(i)];
          square[i] = half % 2 == 0 ? value.re : value.im;
        });
        kernel::transpose(square);
        static_for<lanes>([&](auto i) PAPILIO_INLINE {
          F::store_lane(data + i64{blocks[i]} * 2 * R + half * lanes, square[i]);
        });
      });
    }
  }

  template <bool Line>
  static void combine(const Combination& combination, void* data, i64 blocks) {
    const Combination step = combination;
    const i64 stride = step.span * packet;
    for (auto* block = static_cast<Real*>(data); blocks > 0; --blocks, block += size(step.radix) * stride) {
      const auto* twiddles = static_cast<const Real*>(step.twiddles);
      for (Real* at = block; at != block + stride; at += packet, twiddles += row_of_twiddles<Line>(step)) {
        transform<F, R>(
            step.radix,
            [&](int i) PAPILIO_INLINE {
              return i == 0 ? F::load(at) : twiddled<Line>(at + i * stride, twiddles, i);
            },
            [&](int k, const Value& value) PAPILIO_INLINE { F::store(at + k * stride, value); });
      }
    }
  }

  template <bool Line>
  static void finish(const Combination& combination, const Tile& tile_in, const Matrix& to) {
    const Combination step = combination;
    const Tile tile = Line ? Tile{tile_in.data, lanes, 0} : tile_in;
    const i64 stride = step.span * packet;
    const i64 row_stride = Line ? packet : 2 * to.stride;
    const Storing storing = Line ? Storing::plainly : to.storing;
    const auto scale = math::splat<typename F::Lane>(step.scale);
    const auto* twiddles = static_cast<const Real*>(step.twiddles);
    auto* row = static_cast<Real*>(to.data);
    for (i64 place = 0; place < step.span;
         ++place, row += row_stride, twiddles += row_of_twiddles<Line>(step)) {
      const Real* at = static_cast<const Real*>(tile.data) + place * packet;
      for (i64 column = 0; column < tile.width; column += lanes, at += tile.pitch * packet) {
        Real* const first = row + 2 * math::min(column, tile.width - lanes);
        if constexpr (Line) {
          for (const void* const next : {to.next_in, to.next_out}) {
            if (next != nullptr)
              prefetch(static_cast<const Real*>(next) + place * size(step.radix) * packet, size(step.radix));
          }
        } else if (storing == Storing::fetching && place + 1 < step.span) {
          for (int k = 0; k < size(step.radix); ++k) prefetch(first + (k * step.span + 1) * row_stride, 1);
        }
        transform<F, R>(
            step.radix,
            [&](int i) PAPILIO_INLINE {
              if (i > 0) return twiddled<Line>(at + i * stride, twiddles, i);
              const Value value = F::load(at);
              return Value{value.re * scale, value.im * scale};
            },
            [&](int k, const Value& value)
                PAPILIO_INLINE { F::store_mixed(first + k * step.span * row_stride, value, storing); });
      }
    }
    F::end_stores(storing);
  }

 private:
  PAPILIO_KERNEL static int size(const Radix& radix) { return R == 0 ? radix.size : R; }
  PAPILIO_KERNEL static constexpr int point(int lane) { return point_of_lane(lane, lanes, sizeof(Real)); }

  PAPILIO_KERNEL static void prefetch(const Real* at, int packets) {
    for (int i = 0; i < packets * packet; i += 64 / sizeof(Real)) __builtin_prefetch(at + i, 0, 2);
  }

  template <bool Line>
  PAPILIO_KERNEL static int row_of_twiddles(const Combination& step) {
    return (size(step.radix) - 1) * (Line ? packet : 2);
  }

  template <bool Line>
  PAPILIO_KERNEL static Value twiddled(const Real* at, const Real* twiddles, int i) {
    const Value twiddle =
        Line ? F::load(twiddles + (i - 1) * packet) : F::splat({twiddles[2 * i - 2], twiddles[2 * i - 1]});
    return typename F::Ring{}.product(F::load(at), twiddle);
  }

  template <class Output>
  PAPILIO_KERNEL static void leaf(const Leaves& step, const Real* at, Output output) {
    const Real* const second = at + 2 * step.first;
    transform<F, R>(
        step.radix,
        [&](int i) PAPILIO_INLINE { return F::load_mixed(i == 0 ? at : second + (i - 1) * 2 * step.step); },
        output);
  }
};

template <class F, bool Line>
FftRoutines::Steps find_fft_steps(int radix) {
  return with_fft_radix(radix, []<int R>(math::Constant<R> /*radix*/) {
    using Steps = FftSteps<F, R>;
    FftRoutines::Steps steps{nullptr, Steps::template combine<Line>, Steps::template finish<Line>};
    if constexpr (!Line) {
      steps.begin = Steps::begin_columns;
    } else if constexpr (R > 0 && R % F::lanes == 0) {
      steps.begin = Steps::begin_line;
    }
    return steps;
  });
}

}  // namespace papilio::cpu::PAPILIO_TARGET
