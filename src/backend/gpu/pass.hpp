// The one transform kernel: a block takes a tile through the phases of a pass, in registers and shared
// memory.
#pragma once

#include "backend/gpu/specialisation.hpp"
#include "backend/gpu/stages.hpp"
#include "math/butterfly.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// Form is Fixed or Variable.
template <class Ring, class Form>
struct Pass {
  using Value = typename Ring::Value;

  PassArguments arguments;
  Ring ring;
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    run_tile(group, u32(group.index()));
  }

  template <class Group>
  PAPILIO_KERNEL void run_tile(const Group& group, u32 number) const {
    const i64 first =
        corner(form, arguments, arguments.last_tile > 0 ? arguments.last_tile - number : number);
    form.for_each_phase([&](auto now) PAPILIO_INLINE { run_phase(group, now, first); });
  }

 private:
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    Form::template repeat<Count>(body);
  }

  template <class Group, class Now>
  PAPILIO_KERNEL void run_phase(const Group& group, Now now, i64 first) const {
    // The mask tells the compiler the range.
    const int thread = group.local_index() & ((1 << (form.shape.tile_bits - thread_bits)) - 1);
    const int base = base_in_tile(now.phase, thread);
    const Place place{first, spread(form, arguments, base)};
    Value* const shared = group.template shared<Value>() + padded(base);

    Value x[thread_points] = {};
    if constexpr (Now::may.load) {
      if (now.does.load) load_stage(form, now, arguments, place, x);
    }
    if (now.index > 0) {
      if (now.phase.crosses_warps) {
        kernel::barrier(group);
      } else {
        kernel::barrier(group.sub_group());
      }
      repeat<thread_points>([&](int i)
                                PAPILIO_INLINE { x[i] = shared[padded(offset_in_tile(now.phase, i))]; });
    }

    if constexpr (Now::may.split) {
      if (now.does.split) step<false>(group, now, place, x);
    }
    if constexpr (!Ring::exact) {
      // A spectrum lies in the order in which warps read it.
      Value* const spectrum =
          static_cast<Value*>(arguments.spectrum) + (place.corner & ((i64{1} << arguments.point_bits) - 1)) +
          (thread >> warp_bits << (warp_bits + thread_bits) | (thread & ((1 << warp_bits) - 1)));
      if (now.phase.action == Action::spectrum) {
        repeat<thread_points>([&](int i) PAPILIO_INLINE { spectrum[i << warp_bits] = x[i]; });
        if (place.flat() == 0) *arguments.spoilt = 0;
      } else if (now.phase.action == Action::filter) {
        // This keeps the compiler from holding the twiddles for the merge, which has no registers for them.
        kernel::barrier(group.sub_group());
        repeat<thread_points>(
            [&](int i) PAPILIO_INLINE { x[i] = ring.mirror(ring.product(x[i], spectrum[i << warp_bits])); });
      }
    }
    if constexpr (Now::may.merge) {
      if (now.does.merge) step<true>(group, now, place, x);
    }

    if (now.index + 1 < form.shape.phase_count) {
      repeat<thread_points>([&](int i)
                                PAPILIO_INLINE { shared[padded(offset_in_tile(now.phase, i))] = x[i]; });
    }
    if constexpr (Now::may.store) {
      if (now.does.store) store_stage(form, now, arguments, place, x);
    }
  }

  template <bool Merges, class Group, class Now>
  PAPILIO_KERNEL void step(const Group& group, Now now, Place place, Value (&points)[thread_points]) const {
    now.with_bits([&](auto bits) PAPILIO_INLINE {
      constexpr int radix = 1 << bits;
      repeat<thread_points / radix>([&](int butterfly) PAPILIO_INLINE {
        const int above = offset_in_tile(now.phase, butterfly * radix) >> now.phase.position
                                                                              << now.phase.position;
        Value w[radix] = {};
        if (math::Twiddled(now.phase.twiddled) != math::Twiddled::none) {
          read_twiddles(group, now, place.flat() | spread(form, arguments, above), w);
        }
        transform<Merges>(math::Twiddled(now.phase.twiddled), w, points + butterfly * radix);
      });
    });
  }

  template <bool Merges, int R>
  PAPILIO_KERNEL void transform(math::Twiddled twiddled, const Value (&w)[R], Value* x) const {
    const auto twiddle = [&](int i) PAPILIO_INLINE { return w[i]; };
    if constexpr (Merges) {
      math::merge<R>(
          ring, twiddled, twiddle,
          [&](int slot) PAPILIO_INLINE { return x[math::place(R, slot, form.shape.turn)]; },
          [&](int i, Value value) PAPILIO_INLINE { x[i] = value; });
    } else {
      math::split<R>(
          ring, twiddled, twiddle, [&](int i) PAPILIO_INLINE { return x[i]; },
          [&](int slot, Value value) PAPILIO_INLINE { x[math::place(R, slot, form.shape.turn)] = value; });
    }
  }

  template <int R, class Group, class Now>
  PAPILIO_KERNEL void read_twiddles(const Group& group, Now now, i64 flat, Value (&w)[R]) const {
    const Twiddles& tables = arguments.twiddles[now.index];
    const u32 block = u32(flat >> tables.shift) & tables.mask;
    const u32 low_block = now.phase.table == Table::whole ? block : block & ((1U << tables.low_bits) - 1);
    const u32 lanes = now.phase.table_lanes;
    const Value* const low =
        static_cast<const Value*>(tables.low) + (low_block / lanes * lanes * R + low_block % lanes);
    if (now.phase.table == Table::whole && now.phase.table_lanes == 1) {
      struct alignas(16) Pair {
        Value values[2];
      };
      return repeat<R / 2>([&](int i) PAPILIO_INLINE {
        const Pair pair = reinterpret_cast<const Pair*>(low)[i];
        w[2 * i] = pair.values[0];
        w[2 * i + 1] = pair.values[1];
      });
    }
    if (now.phase.table == Table::whole)
      return repeat<R>([&](int i) PAPILIO_INLINE { w[i] = low[i * lanes]; });

    const Value* const high = static_cast<const Value*>(tables.high) + (block >> tables.low_bits) * R;
    const auto product = [&](int i) PAPILIO_INLINE { return ring.product(low[i * lanes], high[i]); };
    if (now.phase.table == Table::shared_product) {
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
