// The kernel of cheap arithmetic on arrays of one word size, which runs at the speed of memory.
#pragma once

#include "device/gpu/threads.hpp"
#include "ntt/elementwise/cells.hpp"

namespace papilio::gpu {

/// Takes a job of rank 3 with an operation up to `power`, by one exponent. Its first axis numbers planes,
/// which have a modulus each. A block takes a run of a plane's cells, and each thread loads all of its own at
/// once.
template <class Word>
struct DenseCells {
  static constexpr bool is_wide = sizeof(Word) > 8;
  static constexpr int thread_cells = is_wide ? 1 : 32 / sizeof(Word);
  static constexpr int resident_threads = is_wide ? 512 : 1024;
  using M = kernel::detail::Conditional<is_wide, math::WideModulus, math::WordModulus>;

  math::CellJob job;
  /// If a plane has several rows, it has fewer than 2^31 cells.
  u32 plane_blocks;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const u32 plane = u32(group.index()) / plane_blocks;
    const M& m = static_cast<const math::CellConstants<M>*>(
                     job.constants)[job.first_modulus + (job.modulus_axis == 0 ? plane : 0)]
                     .modulus;
    const i64 first =
        i64{u32(group.index()) - plane * plane_blocks} * thread_cells * cell_threads + group.local_index();
    const int left =
        int(math::min<i64>(job.extents[1] * job.extents[2] - first, thread_cells * cell_threads));
    u32 rows[thread_cells] = {};
    if (job.extents[1] > 1)
      each([&](int i) PAPILIO_INLINE { rows[i] = u32(first + i * cell_threads) / u32(job.extents[2]); });

    // Calls `visit(i, address)` for each of the thread's cells.
    const auto for_each_cell = [&](const Array& array, auto visit) PAPILIO_INLINE {
      Word* const origin = static_cast<Word*>(array.data) + plane * array.strides[0];
      if (job.extents[1] == 1 && array.strides[2] == 1) {
        return each([&](int i) PAPILIO_INLINE {
          if (i * cell_threads < left) visit(i, origin + first + i * cell_threads);
        });
      }
      const i64 row_step = array.strides[1] - job.extents[2] * array.strides[2];
      each([&](int i) PAPILIO_INLINE {
        if (i * cell_threads < left)
          visit(i, origin + ((first + i * cell_threads) * array.strides[2] + rows[i] * row_step));
      });
    };
    Word x[3][thread_cells] = {};
    const auto for_each_input = [&](auto body) PAPILIO_INLINE {
      body(job.a, x[0]);
      if (job.b.data != nullptr) body(job.b, x[1]);
      if (job.c.data != nullptr) body(job.c, x[2]);
    };
    for_each_input([&](const Array& array, Cells& own) PAPILIO_INLINE {
      for_each_cell(array, [&](int i, const Word* address) PAPILIO_INLINE { own[i] = load_wide(address); });
    });
    for_each_input([&](const Array& array, Cells& own) PAPILIO_INLINE { reduce(m, array, own); });
    operate(m, x[0], x[1], x[2]);
    for_each_cell(job.out, [&](int i, Word* address) PAPILIO_INLINE { store_wide(address, x[0][i]); });
  }

 private:
  using Array = math::CellJob::Array;
  using Cells = Word[thread_cells];

  template <class Body>
  PAPILIO_KERNEL static void each(Body body) {
    math::static_for<thread_cells>([&](int i) PAPILIO_INLINE { body(i); });
  }

  PAPILIO_KERNEL static void reduce(const M& m, const Array& array, Cells& x) {
    if constexpr (is_wide) {
      x[0] = math::residue(m, x[0]);
    } else {
      // A negative word is the larger as an unsigned one.
      Word largest = 0;
      each([&](int i) PAPILIO_INLINE { largest = math::max(largest, x[i]); });
      const bool is_signed = math::is_signed(array.type);
      if (largest <= m.value - 1 && !(is_signed && has_sign(largest))) return;
      each([&](int i) PAPILIO_INLINE { x[i] = residue_of(m, x[i], is_signed && has_sign(x[i])); });
    }
  }
  PAPILIO_KERNEL static bool has_sign(Word word) { return word >> (8 * sizeof(Word) - 1) != 0; }
  PAPILIO_DETAIL_CALLED static Word residue_of(const M& m, Word word, bool is_negative) {
    const u64 rest = math::residue(m, is_negative ? Word(0 - word) : word);
    return Word(is_negative ? math::subtract(m, 0, rest) : rest);
  }

  /// Leaves the results in a.
  PAPILIO_KERNEL void operate(const M& shared, Cells& a, Cells& b, const Cells& c) const {
    using math::CellOperation;
    kernel::detail::Conditional<is_wide, const M&, const M> m = shared;
    const auto multiply = [&](const Cells& by) PAPILIO_INLINE {
      each([&](int i) PAPILIO_INLINE {
        if constexpr (sizeof(Word) == 4) {
          a[i] = math::multiply_small(m, a[i], by[i]);
        } else {
          a[i] = math::multiply(m, a[i], by[i]);
        }
      });
    };
    const CellOperation operation = job.operation;
    if (operation == CellOperation::power) {  // As math::power does, but on all cells together.
      const int bits = math::bit_length(job.exponent);
      each([&](int i) PAPILIO_INLINE {
        b[i] = a[i];
        if (bits == 0) a[i] = Word{1};
      });
      PAPILIO_DETAIL_ROLLED
      for (int bit = bits - 2; bit >= 0; --bit) {
        multiply(a);
        if (math::has_bit(job.exponent, bit)) multiply(b);
      }
      return;
    }
    if (operation >= CellOperation::multiply) multiply(b);
    if (operation == CellOperation::multiply_add) each([&](int i) PAPILIO_INLINE { b[i] = c[i]; });
    if (operation == CellOperation::subtract) {
      each([&](int i) PAPILIO_INLINE { a[i] = Word(math::subtract(m, a[i], b[i])); });
    } else if (operation == CellOperation::add || operation == CellOperation::multiply_add) {
      each([&](int i) PAPILIO_INLINE { a[i] = Word(math::add(m, a[i], b[i])); });
    }
  }
};

}  // namespace papilio::gpu
