// How a thread of a pass gets its twiddles: from a full table, or as products from two short ones.
#pragma once

#include "network/gpu/shape.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

/// Calls `use(i, twiddle)` for the block of point `flat`. Twiddle 0 may be left out where it is 1. The tables
/// lie `offset` bytes further on than `tables` says.
template <class Form, int R, class Group, class Now, class Ring, class Use>
PAPILIO_KERNEL void read_twiddles(const Group& group, Now now, const Ring& ring, const Twiddles& tables,
                                  i64 offset, i64 flat, Use use) {
  using Value = typename Ring::Value;
  const auto entries = [&](const void* table) PAPILIO_INLINE {
    return reinterpret_cast<const Value*>(static_cast<const char*>(table) + offset);
  };
  const u32 block = u32(flat >> tables.shift) & tables.mask;
  const u32 low_block = now.phase.table == Table::full ? block : block & ((1U << tables.low_bits) - 1);
  const u32 lanes = now.phase.table_lanes;
  const Value* const low = entries(tables.low) + (low_block / lanes * lanes * R + low_block % lanes);
  if (now.phase.table == Table::full && now.phase.table_lanes == 1) {
    constexpr int count = math::min<int>(R, math::max<int>(1, 16 / sizeof(Value)));
    struct alignas(math::min<int>(16, count * sizeof(Value))) Several {
      Value values[count];
    };
    return Form::template repeat<R / count>([&](int i) PAPILIO_INLINE {
      const Several several = reinterpret_cast<const Several*>(low)[i];
      math::static_for<count>([&](int j) PAPILIO_INLINE { use(count * i + j, several.values[j]); });
    });
  }
  if (now.phase.table == Table::full)
    return Form::template repeat<R>([&](int i) PAPILIO_INLINE { use(i, low[i * lanes]); });

  const auto times = [&](const Value& a, const Value& b) PAPILIO_INLINE {
    if constexpr (Ring::is_field) {
      return ring.combine(a, b);
    } else {
      return ring.product(a, b);
    }
  };
  const Value* const high = entries(tables.high) + (block >> tables.low_bits) * R;
  const auto product = [&](int i) PAPILIO_INLINE { return times(low[i * lanes], high[i]); };
  if (now.phase.table == Table::shared_product) {
    const int lane = group.local_index() % (1 << warp_bits);
    const int first = lane >> now.phase.thread_bits << now.phase.thread_bits;
    const Value mine = product(lane % R);
    return Form::template repeat<R - 1>(
        [&](int i) PAPILIO_INLINE { use(i + 1, kernel::shuffle(group.sub_group(), mine, first | (i + 1))); });
  }
  // In a field, powers of the first twiddle are exact and need no more loads. In floating point their errors
  // would add up.
  const Value first = product(1);
  Value power = first;
  Form::template repeat<R - 1>([&](int i) PAPILIO_INLINE {
    if (i > 0) power = Ring::is_field ? times(power, first) : product(i + 1);
    use(i + 1, power);
  });
}

}  // namespace papilio::gpu
