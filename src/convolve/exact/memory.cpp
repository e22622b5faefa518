// The memory that exact tiles take.
#include "convolve/exact/memory.hpp"

#include <algorithm>
#include "convolve/overlap_save/recipe.hpp"

namespace papilio::recipe {

ExactMemory::ExactMemory(const ExactTiles& convolution)
    : convolution(convolution),
      cells(convolution.tiling.cells()),
      parts(math::parts_of(convolution.job)),
      planes(math::exact::may_have_rest(convolution.job, math::Role::signal) ||
                     math::exact::may_have_rest(convolution.job, math::Role::filter)
                 ? 2
                 : parts),
      slots(cells / 8),
      // The signal is listed only where it has no more numbers than the filter, in all its parts.
      listed(convolution.asked == ConvolutionMethod::transform
                 ? 0
                 : std::min(cells, parts * static_cast<i64>(taps_of(convolution.job)))),
      retains(convolution.tiling.network.passes.size() == 1 || convolution.keeps_spectra ||
              convolution.tiling.count(convolution.job).tiles > 1),
      stats_blocks(std::clamp<i64>(cells / stats_block_cells, 1, 512)) {}

i64 ExactMemory::input_bytes() const {
  return (planes * (cells + 2 * margin) + 2 * parts * listed) * i64{sizeof(double)};
}

i64 ExactMemory::filter_rows() const {
  return static_cast<i64>(taps_of(convolution.job)) / axes_of(convolution.job).back().filter;
}

i64 ExactMemory::filter_bytes(int primes) const {
  const i64 fourier = may_estimate() ? convolution.fourier.bytes() : 0;
  const i64 modular = may_transform() ? convolution.tiling.bytes() : 0;
  const i64 row_bytes = (1 + (listed > 0 ? parts * filter_pitch() : 0)) * i64{sizeof(double)};
  return input_bytes() + filter_rows() * row_bytes + fourier +
         modular * (retains ? parts * (primes + std::min(primes, convolution.policy.cut_primes)) : 1);
}

i64 ExactMemory::tile_bytes(int primes) const {
  return input_bytes() + slots * i64{sizeof(i64)} +
         std::max(may_estimate() ? tile_memory(convolution.fourier) : 0,
                  may_transform() ? parts * primes * tile_memory(convolution.tiling) : 0);
}

i64 ExactMemory::thread_bytes() const {
  return may_transform() ? std::max(block_memory(convolution.tiling), block_memory(convolution.fourier)) : 0;
}

i64 ExactMemory::stage_bytes(int primes) const {
  return 2 * std::max({may_estimate() ? convolution.fourier.bytes() : 0, listed > 0 ? sums_bytes() : 0,
                       may_transform() ? primes_bytes(primes) : 0});
}

}  // namespace papilio::recipe
