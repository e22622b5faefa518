// All that a planner knows of a back end.
#pragma once

#include <algorithm>

#include "base/numbers.hpp"
#include "runtime/rates.hpp"

namespace papilio {

/// Workspaces start at a multiple of this.
inline constexpr i64 workspace_alignment = 256;

struct Machine {
  enum class Kind {
    vectors,  ///< A few cores with vector registers and caches.
    blocks,   ///< Many blocks of threads, each with shared memory.
  };
  Kind kind = Kind::vectors;

  int vector_bytes = 16;
  /// Whether Fourier transforms have these vectors and narrower ones down to 4 lanes, beside single numbers.
  bool has_fft_vectors = false;
  /// Whether the vectors have a fused multiply-add.
  bool has_fma = false;
  /// Whether they multiply integers of 52 bits, as AVX-512 IFMA does.
  bool has_ifma = false;
  /// Whether doubles have a fused multiply-add, and are not much slower than floats.
  bool has_fast_doubles = false;
  /// Whether kernel::matrix_multiply_add is worth its while.
  bool has_matrix_products = false;
  /// The first-level cache of one core, or the shared memory of one block.
  i64 near_bytes = i64{32} << 10;
  /// The second-level cache: of one core, or of a whole GPU.
  i64 cache_bytes = i64{512} << 10;
  /// All the memory of a GPU, or 0.
  i64 memory_bytes = 0;

  int block_threads = 0;
  /// How many multiprocessors run blocks. The number of cores is left out, so that it changes no bit.
  int processors = 1;
  /// Whether a block that has started keeps running while others wait for it.
  bool blocks_progress = false;
  /// Of a block's butterflies. Kernels that are compiled ahead hold every radix at once, and so have fewer.
  int largest_prime_radix = 13;

  /// If set, they take the place of the tables for this kind of machine.
  const CpuRates* own_cpu_rates = nullptr;
  const GpuRates* own_gpu_rates = nullptr;

  [[nodiscard]] const CpuRates& cpu_rates() const {
    return own_cpu_rates != nullptr ? *own_cpu_rates
           : has_fast_doubles       ? vector_cpu_rates
                                    : baseline_cpu_rates;
  }
  [[nodiscard]] const GpuRates& gpu_rates() const {
    return own_gpu_rates != nullptr ? *own_gpu_rates
           : has_fast_doubles       ? fast_double_gpu_rates
                                    : slow_double_gpu_rates;
  }
  [[nodiscard]] const ExactRates& exact_rates() const {
    return kind == Kind::vectors ? cpu_rates().exact : gpu_rates().exact;
  }

  /// A thread of a block holds 2^4 points, or 2^3 wide ones.
  static constexpr int thread_bits = 4;
  static constexpr int thread_bits_for(i64 point_bytes) { return point_bytes > 16 ? 3 : thread_bits; }

  /// log2 of the most points of this size that one block can hold. Padding adds a fifteenth.
  [[nodiscard]] int block_bits(i64 point_bytes) const {
    const i64 threads = point_bytes > 8 ? block_threads / 2 : block_threads;  // For their registers.
    return log2_down(std::min(near_bytes * 15 / 16 / point_bytes, threads << thread_bits_for(point_bytes)));
  }
};

}  // namespace papilio
