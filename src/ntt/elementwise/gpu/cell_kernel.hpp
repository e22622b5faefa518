// The kernel of element-wise arithmetic.
#pragma once

#include "device/gpu/threads.hpp"
#include "ntt/elementwise/cells.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

/// Each row is dealt out to `hands` threads, like cards, so that neighbours touch neighbouring cells.
template <class M>
struct FieldCells {
  math::CellJob job;
  i64 rows;
  i64 hands;
  /// Set where a zero was to be inverted.
  u32* impossible;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    for (i64 hand = group.global_index(); hand < rows * hands; hand += group.count() * cell_threads) {
      if (!math::run_cells<M>(job, {hand / hands, hand % hands, job.extents[job.rank - 1], hands}))
        kernel::atomic_store<kernel::MemoryOrder::relaxed>(impossible, 1);
    }
  }
};

}  // namespace papilio::gpu
