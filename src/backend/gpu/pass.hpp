// The one transform kernel: a block takes a tile through the phases of a pass, in registers and shared
// memory.
#pragma once

#include "backend/gpu/specialisation.hpp"
#include "backend/gpu/stages.hpp"
#include "math/butterfly.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

template <class Ring, class Specialisation>
struct Pass {
  using Value = typename Ring::Value;

  PassArguments arguments;
  Ring ring;
  Specialisation specialisation;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const PassShape& shape = specialisation.shape();
    specialisation.template for_each_phase<!Ring::exact>(
        [&](int index, auto action, auto bits) PAPILIO_INLINE {
          if (index > 0 && shape.phases[index].crosses_warps) {
            kernel::barrier(group);
          } else if (index > 0) {
            kernel::barrier(group.sub_group());
          }
          run_phase<decltype(action)::value, decltype(bits)::value>(group, shape, index);
        });
  }

 private:
  static constexpr int points = 1 << thread_bits;

  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    Specialisation::template repeat<Count>(body);
  }

  template <int What, int Bits, class Group>
  PAPILIO_KERNEL void run_phase(const Group& group, const PassShape& shape, int index) const {
    constexpr int radix = 1 << Bits;
    const Phase& phase = shape.phases[index];
    // The index in the tile of point i of butterfly `number`. With a radix under 16, a thread does several
    // butterflies, 32 apart, so that a warp still does neighbouring ones.
    const auto locate = [&](int number, int i) PAPILIO_INLINE {
      const int below = number & ((1 << phase.position) - 1);
      const int at = number >> phase.position << (phase.position + Bits) | i << phase.position | below;
      if (What != Action::move || phase.reversed_bits == 0) return at;
      return (at >> phase.reversed_bits << phase.reversed_bits) |
             int(kernel::detail::reverse_bits(at, phase.reversed_bits));
    };
    const auto offset = [&](int point, bool spectral) PAPILIO_INLINE {
      return locate(point / radix << warp_bits,
                    spectral ? math::place(radix, point % radix, shape.turn) : point % radix);
    };
    const auto offset_in = [&](int point) PAPILIO_INLINE { return offset(point, What == Action::merge); };
    const auto offset_out = [&](int point) PAPILIO_INLINE { return offset(point, What == Action::split); };
    const int thread =
        group.local_index() & ((1 << (shape.tile_bits - thread_bits)) - 1);  // Tells the compiler its range.
    const int lane = thread & ((1 << warp_bits) - 1);
    const int warp = thread >> warp_bits << warp_bits;
    const int base = locate(warp * (points / radix) | lane, 0);
    Value* const shared = group.template shared<Value>() + padded(base);
    const Place place{
        corner(shape, arguments,
               arguments.backwards ? u32(group.count() - 1 - group.index()) : u32(group.index())),
        spread(shape, arguments, base)};

    Value x[points];
    if (index == 0) {
      read_source(shape, place, offset_in, x);
    } else {
      repeat<points>([&](int i) PAPILIO_INLINE { x[i] = shared[padded(offset_in(i))]; });
    }

    const auto step = [&](auto merges) PAPILIO_INLINE {
      repeat<points / radix>([&](int butterfly) PAPILIO_INLINE {
        const auto twiddled = math::Twiddled(phase.twiddled);
        const int above = offset(butterfly * radix, false) >> phase.position << phase.position;
        Value w[radix] = {};
        if (twiddled != math::Twiddled::none) {
          read_twiddles(group, phase, arguments.twiddles[index],
                        place.flat() | spread(shape, arguments, above), w);
        }
        const auto twiddle = [&](int i) PAPILIO_INLINE { return w[i]; };
        const auto load = [&](int i) PAPILIO_INLINE { return x[butterfly * radix + i]; };
        const auto store = [&](int i, Value value) PAPILIO_INLINE { x[butterfly * radix + i] = value; };
        if constexpr (decltype(merges)::value) {
          math::merge<radix>(ring, twiddled, twiddle, load, store);
        } else {
          math::split<radix>(ring, twiddled, twiddle, load, store);
        }
      });
    };
    if constexpr (What != Action::move) step(Constant < What == Action::merge > {});
    if constexpr (What == Action::spectrum || What == Action::filter) {
      // A spectrum lies in the order in which warps read it.
      Value* const spectrum = static_cast<Value*>(arguments.spectrum) +
                              (place.corner & ((i64{1} << arguments.point_bits) - 1)) +
                              (warp * points | lane);
      if constexpr (What == Action::spectrum) {
        repeat<points>([&](int i) PAPILIO_INLINE { spectrum[i << warp_bits] = x[i]; });
        if (place.flat() == 0) *arguments.spoilt = 0;
        return;
      } else {
        // This keeps the compiler from holding the twiddles for the merge, which has no registers for them.
        kernel::barrier(group.sub_group());
        repeat<points>(
            [&](int i) PAPILIO_INLINE { x[i] = ring.mirror(ring.product(x[i], spectrum[i << warp_bits])); });
        step(Constant<1>{});
      }
    }

    if (index + 1 == shape.phase_count) {
      write_sink(shape, place, offset_out, x);
    } else {
      repeat<points>([&](int i) PAPILIO_INLINE { shared[padded(offset_out(i))] = x[i]; });
    }
  }

  template <class Offset>
  PAPILIO_KERNEL void read_source(const PassShape& shape, Place place, Offset offset,
                                  Value (&x)[points]) const {
    if constexpr (!Ring::exact) {
      if (shape.source.is_image) {
        const ImageCursor image(shape, arguments, arguments.signal, place);
        return repeat<points>([&](int i) PAPILIO_INLINE { image.read(offset(i), x[i]); });
      }
    }
    const LinesCursor lines(shape, arguments, arguments.in, place.flat(), false);
    repeat<points>([&](int i) PAPILIO_INLINE { lines.read(offset(i), x[i]); });
  }

  template <class Offset>
  PAPILIO_KERNEL void write_sink(const PassShape& shape, Place place, Offset offset,
                                 Value (&x)[points]) const {
    if constexpr (Ring::exact) {
      if (shape.canonical) repeat<points>([&](int i) PAPILIO_INLINE { x[i] = ring.canonical(x[i]); });
    } else if (shape.sink.is_image) {
      const ImageCursor image(shape, arguments, arguments.result, place);
      Value sum{0, 0};  // It is non-finite if any term is. A false alarm costs only time.
      repeat<points>([&](int i) PAPILIO_INLINE {
        image.write(offset(i), x[i]);
        sum = ring.add(sum, x[i]);
      });
      if (!math::is_finite(sum.re + sum.im)) *arguments.spoilt = 1;
      return;
    }
    const LinesCursor lines(shape, arguments, arguments.out, place.flat(),
                            shape.phases[shape.phase_count - 1].reversed_bits > 0);
    repeat<points>([&](int i) PAPILIO_INLINE { lines.write(offset(i), x[i]); });
  }

  template <int R, class Group>
  PAPILIO_KERNEL void read_twiddles(const Group& group, const Phase& phase, const Twiddles& tables, i64 flat,
                                    Value (&w)[R]) const {
    const u32 block = u32(flat >> tables.shift) & tables.mask;
    const u32 low_block = phase.table == Table::whole ? block : block & ((1U << tables.low_bits) - 1);
    const u32 lanes = phase.table_lanes;
    const Value* const low =
        static_cast<const Value*>(tables.low) + (low_block / lanes * lanes * R + low_block % lanes);
    if (phase.table == Table::whole && lanes == 1) {
      struct alignas(16) Pair {
        Value values[2];
      };
      return repeat<R / 2>([&](int i) PAPILIO_INLINE {
        const Pair pair = reinterpret_cast<const Pair*>(low)[i];
        w[2 * i] = pair.values[0];
        w[2 * i + 1] = pair.values[1];
      });
    }
    if (phase.table == Table::whole) return repeat<R>([&](int i) PAPILIO_INLINE { w[i] = low[i * lanes]; });

    const Value* const high = static_cast<const Value*>(tables.high) + (block >> tables.low_bits) * R;
    const auto product = [&](int i) PAPILIO_INLINE { return ring.product(low[i * lanes], high[i]); };
    if (phase.table == Table::shared_product) {
      const int lane = group.local_index() % (1 << warp_bits);
      const Value mine = product(lane % R);
      repeat<R>([&](int i)
                    PAPILIO_INLINE { w[i] = kernel::shuffle(group.sub_group(), mine, (lane & 16) | i); });
    } else {
      // Exact powers need no more loads. In floating point their errors would add up.
      repeat<R - 1>([&](int i) PAPILIO_INLINE {
        w[i + 1] = Ring::exact && i > 0 ? ring.product(w[i], w[1]) : product(i + 1);
      });
    }
  }
};

}  // namespace papilio::gpu
