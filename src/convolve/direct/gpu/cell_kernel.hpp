// Direct sums in which each thread does whole cells of the result.
#pragma once

#include "convolve/exact/kulisch.hpp"
#include "device/gpu/threads.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

/// Sums one cell by itself, for kernels that seldom need to. As a call, it takes none of their registers.
__attribute__((noinline)) inline void redo_cell(const math::Convolution& job, const math::Index& at) {
  math::write_float_cell(job, at);
}

/// Cells [begin, end) of a convolution's result, in row-major order.
template <bool Exact>
struct CellSums {
  static constexpr int resident_threads = 2 * cell_threads;
  math::Convolution job;
  i64 begin;
  i64 end;
  /// The flag that is set if an exact integer does not fit its cell.
  u32* overflowed;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    for (i64 cell = begin + group.global_index(); cell < end; cell += group.count() * cell_threads) {
      math::Index at;
      math::find_index(job, cell, at);
      if constexpr (!Exact) {
        math::write_float_cell(job, at);
      } else if (!math::exact::write_cell(job, at)) {
        kernel::atomic_store<kernel::MemoryOrder::relaxed>(overflowed, 1);
      }
    }
  }
};

}  // namespace papilio::gpu
