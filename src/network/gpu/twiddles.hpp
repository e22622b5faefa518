// How a thread of a pass gets its twiddles: from a full table, or as products from two short ones.
#pragma once

#include "network/gpu/shape.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// Calls `body(i)` for each i from `First` up to the radix. That is a Constant, or in the rolled form an int.
template <class Form, int First, class Radix, class Body>
PAPILIO_KERNEL void for_each_twiddle(Radix radix, Body body) {
  if constexpr (Form::is_rolled) {
    PAPILIO_DETAIL_ROLLED
    for (int i = First; i < radix; ++i) body(i);
  } else {
    Form::template repeat<Radix::value - First>([&](int i) PAPILIO_INLINE { body(First + i); });
  }
}

/// Calls `use(i, twiddle)` for the block of point `flat`. Twiddle 0 may be left out where it is 1. The tables
/// lie `offset` bytes further on than `tables` says.
template <class Form, class Radix, class Group, class Now, class Ring, class Use>
PAPILIO_KERNEL void read_twiddles(Radix radix, const Group& group, Now now, const Ring& ring,
                                  const Twiddles& tables, i64 offset, i64 flat, Use use) {
  using Value = typename Ring::Value;
  const auto entries = [&](const void* table) PAPILIO_INLINE {
    return reinterpret_cast<const Value*>(static_cast<const char*>(table) + offset);
  };
  const u32 block = u32(flat >> tables.shift) & tables.mask;
  const u32 low_block = now.phase.table == Table::full ? block : block & ((1U << tables.low_bits) - 1);
  const u32 lanes = now.phase.table_lanes;
  const Value* const low =
      entries(tables.low) + ((low_block & (0 - lanes)) * radix + (low_block & (lanes - 1)));
  if constexpr (Form::is_fixed || (!Form::is_rolled && sizeof(Value) < 16)) {
    if (now.phase.table == Table::full && now.phase.table_lanes == 1) {
      constexpr int count = math::min<int>(Radix::value, math::max<int>(1, 16 / sizeof(Value)));
      struct alignas(math::min<int>(16, count * sizeof(Value))) Several {
        Value values[count];
      };
      return Form::template repeat<Radix::value / count>([&](int i) PAPILIO_INLINE {
        const Several several = load_wide(reinterpret_cast<const Several*>(low) + i);
        math::static_for<count>([&](int j) PAPILIO_INLINE { use(count * i + j, several.values[j]); });
      });
    }
  }
  if (now.phase.table == Table::full)
    return for_each_twiddle<Form, 0>(radix,
                                     [&](int i) PAPILIO_INLINE { use(i, load_wide(low + i * lanes)); });

  const auto times = [&](const Value& a, const Value& b) PAPILIO_INLINE {
    if constexpr (Ring::is_field) {
      return ring.combine(a, b);
    } else {
      return ring.product(a, b);
    }
  };
  const Value* const high = entries(tables.high) + (block >> tables.low_bits) * radix;
  const auto product = [&](int i)
                           PAPILIO_INLINE { return times(load_wide(low + i * lanes), load_wide(high + i)); };
  if (now.phase.table == Table::shared_product) {
    const int lane = group.local_index() % (1 << warp_bits);
    const int first = lane >> now.phase.thread_bits << now.phase.thread_bits;
    const Value mine = product(lane & (radix - 1));
    return for_each_twiddle<Form, 1>(
        radix, [&](int i) PAPILIO_INLINE { use(i, kernel::shuffle(group.sub_group(), mine, first | i)); });
  }
  // In a field, powers of the first twiddle are exact and need no more loads. In floating point their errors
  // would add up.
  const Value first = product(1);
  Value power = first;
  for_each_twiddle<Form, 1>(radix, [&](int i) PAPILIO_INLINE {
    if (i > 1) power = Ring::is_field ? times(power, first) : product(i);
    use(i, power);
  });
}

}  // namespace papilio::gpu
