// Kernels in which a thread does whole cells: direct sums, residues, and copies.
#pragma once

#include "backend/gpu/shape.hpp"
#include "math/cellwise.hpp"
#include "math/exact/long_sum.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

inline constexpr int cell_threads = 256;

/// For kernels that seldom need it. As a call, it takes none of their registers.
__attribute__((noinline)) inline void redo_cell(const math::Convolution& job, const math::Index& at) {
  math::write_float_cell(job, at);
}

/// Cells [begin, end) of a convolution's result, in row-major order.
template <bool Exact>
struct CellSums {
  math::Convolution job;
  i64 begin;
  i64 end;
  /// Set where an integer does not fit.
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

/// Strides count words of `word_bytes`: 1, 2, 4 or 8.
struct Copy {
  static constexpr int most_axes = 34;
  const void* from;
  void* to;
  int word_bytes;
  int rank;
  i64 words;
  i64 extents[most_axes];
  i64 from_strides[most_axes];
  i64 to_strides[most_axes];

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    for (i64 word = group.global_index(); word < words; word += group.count() * cell_threads) {
      i64 source = 0;
      i64 target = 0;
      i64 rest = word;
      for (int axis = rank - 1; axis >= 0; rest /= extents[axis--]) {
        source += rest % extents[axis] * from_strides[axis];
        target += rest % extents[axis] * to_strides[axis];
      }
      switch (word_bytes) {
        case 1: move<unsigned char>(source, target); break;
        case 2: move<unsigned short>(source, target); break;
        case 4: move<u32>(source, target); break;
        default: move<u64>(source, target);
      }
    }
  }

 private:
  template <class Word>
  PAPILIO_KERNEL void move(i64 source, i64 target) const {
    static_cast<Word*>(to)[target] = static_cast<const Word*>(from)[source];
  }
};

}  // namespace papilio::gpu
