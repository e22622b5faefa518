// The kernel of element-wise arithmetic.
#pragma once

#include "device/gpu/threads.hpp"
#include "ntt/elementwise/cells.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

/// Each row has `row_threads` threads. Thread t takes columns t, t + row_threads, ..., so that accesses
/// coalesce.
template <class M>
struct FieldCells {
  math::CellJob job;
  i64 rows;
  i64 row_threads;
  /// A flag that is set if a zero was to be inverted.
  u32* impossible;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    for (i64 thread = group.global_index(); thread < rows * row_threads;
         thread += group.count() * cell_threads) {
      if (!math::run_cells<M>(
              job, {thread / row_threads, thread % row_threads, job.extents[job.rank - 1], row_threads}))
        kernel::atomic_store<kernel::MemoryOrder::relaxed>(impossible, 1);
    }
  }
};

}  // namespace papilio::gpu
