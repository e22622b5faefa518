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
          // With a radix under 16, a thread does several butterflies, and a warp still does neighbouring
          // ones.
          constexpr int count = 1 << (thread_bits - bits);
          const int lane = group.local_index() % (1 << warp_bits);
          Specialisation::template repeat<count>([&](int i) PAPILIO_INLINE {
            butterfly<decltype(action)::value, decltype(bits)::value>(
                group, shape, index, (group.local_index() - lane) * count + (i << warp_bits) + lane);
          });
        });
  }

 private:
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    Specialisation::template repeat<Count>(body);
  }

  template <int What, int Bits, class Group>
  PAPILIO_KERNEL void butterfly(const Group& group, const PassShape& shape, int index, int number) const {
    constexpr int radix = 1 << Bits;
    const Phase& phase = shape.phases[index];
    const auto reordered = [&](int at) PAPILIO_INLINE {
      if (What != Action::move || phase.reversed_bits == 0) return at;
      return (at >> phase.reversed_bits << phase.reversed_bits) |
             int(kernel::detail::reverse_bits(at, phase.reversed_bits));
    };
    const int below = number & ((1 << phase.position) - 1);
    const int base = reordered((number - below) << Bits | below);
    const auto offset = [&](int i, bool spectral) PAPILIO_INLINE {
      return reordered((spectral ? math::place(radix, i, shape.turn) : i) << phase.position);
    };
    const auto offset_in = [&](int i) PAPILIO_INLINE { return offset(i, What == Action::merge); };
    const auto offset_out = [&](int i) PAPILIO_INLINE { return offset(i, What == Action::split); };
    Value* const shared = group.template shared<Value>() + padded(base);
    const i64 first = corner(shape, arguments, group.index());
    const i64 flat = first | spread(shape, arguments, base);

    Value x[radix];
    if (index == 0) {
      read_source(shape, flat, offset_in, x);
    } else {
      repeat<radix>([&](int i) PAPILIO_INLINE { x[i] = shared[padded(offset_in(i))]; });
    }

    if constexpr (What != Action::move) {
      Value w[radix] = {};
      if (math::Twiddled(phase.twiddled) != math::Twiddled::none)
        read_twiddles(group, phase, arguments.twiddles[index], flat, w);
      const auto twiddled = math::Twiddled(phase.twiddled);
      const auto twiddle = [&](int i) PAPILIO_INLINE { return w[i]; };
      const auto load = [&](int i) PAPILIO_INLINE { return x[i]; };
      const auto store = [&](int i, Value value) PAPILIO_INLINE { x[i] = value; };
      // A spectrum lies in the order in which warps read it.
      const int lane = number % (1 << warp_bits);
      Value* const spectrum =
          static_cast<Value*>(arguments.spectrum) +
          ((first & ((i64{1} << arguments.point_bits) - 1)) + ((number - lane) << Bits) + lane);
      if constexpr (What == Action::merge) {
        math::merge<radix>(ring, twiddled, twiddle, load, store);
      } else if constexpr (What == Action::filter) {
        math::filter<radix>(
            ring, twiddled, twiddle, [&](int slot) PAPILIO_INLINE { return spectrum[slot << warp_bits]; },
            load, store);
      } else {
        math::split<radix>(ring, twiddled, twiddle, load, store);
      }
      if constexpr (What == Action::spectrum) {
        repeat<radix>([&](int slot) PAPILIO_INLINE { spectrum[slot << warp_bits] = x[slot]; });
        if (flat == 0) *arguments.spoilt = 0;
        return;
      }
    }

    if (index + 1 == shape.phase_count) {
      write_sink(shape, flat, offset_out, x);
    } else {
      repeat<radix>([&](int i) PAPILIO_INLINE { shared[padded(offset_out(i))] = x[i]; });
    }
  }

  template <int R, class Offset>
  PAPILIO_KERNEL void read_source(const PassShape& shape, i64 flat, Offset offset, Value (&x)[R]) const {
    if constexpr (!Ring::exact) {
      if (shape.source.is_image) {
        const ImageCursor image(shape, arguments, arguments.signal, flat);
        return repeat<R>([&](int i) PAPILIO_INLINE { image.read(offset(i), x[i]); });
      }
    }
    const LinesCursor lines(shape, arguments, arguments.in, flat);
    repeat<R>([&](int i) PAPILIO_INLINE { lines.read(offset(i), x[i]); });
  }

  template <int R, class Offset>
  PAPILIO_KERNEL void write_sink(const PassShape& shape, i64 flat, Offset offset, Value (&x)[R]) const {
    if constexpr (Ring::exact) {
      if (shape.canonical) repeat<R>([&](int i) PAPILIO_INLINE { x[i] = ring.canonical(x[i]); });
    } else if (shape.sink.is_image) {
      const ImageCursor image(shape, arguments, arguments.result, flat);
      Value sum{0, 0};  // It is non-finite if any term is. A false alarm costs only time.
      repeat<R>([&](int i) PAPILIO_INLINE {
        image.write(offset(i), x[i]);
        sum = ring.add(sum, x[i]);
      });
      if (!math::is_finite(sum.re + sum.im)) *arguments.spoilt = 1;
      return;
    }
    const LinesCursor lines(shape, arguments, arguments.out, flat);
    repeat<R>([&](int i) PAPILIO_INLINE { lines.write(offset(i), x[i]); });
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
