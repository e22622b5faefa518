// The memory that exact tiles take, which grows with their primes.
#pragma once

#include "convolve/exact/recipe.hpp"
#include "convolve/overlap_save/recipe.hpp"

namespace papilio::recipe {

struct ExactMemory {
  explicit ExactMemory(const ExactTiles& convolution)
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

  /// On a CPU: direct sums take a run of cells at a time, and reach into a margin of zeros on either side of
  /// a plane.
  static constexpr i64 run_cells = 256;
  static constexpr i64 margin = run_cells + 16;
  /// On a GPU: the bytes for a round's flags or for one tile's state; the bytes of one block's statistics;
  /// and the cells that such a block reads.
  static constexpr i64 state_bytes = 512;
  static constexpr i64 stats_bytes = sizeof(math::exact::InputStats<double>);
  static constexpr i64 stats_block_cells = 1 << 14;

  const ExactTiles& convolution;
  i64 cells;
  int parts;
  /// The planes of doubles that hold an input of a tile.
  int planes;
  /// The most undecided cells of a tile that can be queued, and the most non-zero numbers of one part of an
  /// input that can be listed.
  i64 slots;
  i64 listed;
  /// On a CPU: the filter's spectra are kept from tile to tile, or from run to run.
  bool retains;
  /// On a GPU: how many blocks find the statistics of one tile.
  i64 stats_blocks;

  /// Whether tiles may be transformed at all, and whether they may be estimated by an inexact transform.
  [[nodiscard]] bool may_transform() const { return convolution.asked != ConvolutionMethod::direct; }
  [[nodiscard]] bool may_estimate() const { return convolution.asked == ConvolutionMethod::automatic; }

  /// On a CPU: the rows of a filter, and the length of each in whole packets.
  [[nodiscard]] i64 filter_rows() const {
    return static_cast<i64>(taps_of(convolution.job)) / axes_of(convolution.job).back().filter;
  }

  [[nodiscard]] i64 filter_pitch() const { return round_up(axes_of(convolution.job).back().filter, 8); }
  /// On a CPU: the memory of a filter. The next two give that of a tile, and of each thread.
  [[nodiscard]] i64 filter_bytes(int primes) const {
    const i64 fourier = may_estimate() ? convolution.fourier.bytes() : 0;
    const i64 modular = may_transform() ? convolution.tiling.bytes() : 0;
    const i64 row_bytes = (1 + (listed > 0 ? parts * filter_pitch() : 0)) * i64{sizeof(double)};
    return input_bytes() + filter_rows() * row_bytes + fourier +
           modular * (retains ? parts * (primes + std::min(primes, convolution.policy.cut_primes)) : 1);
  }

  [[nodiscard]] i64 tile_bytes(int primes) const {
    return input_bytes() + slots * i64{sizeof(i64)} +
           std::max(may_estimate() ? tile_memory(convolution.fourier) : 0,
                    may_transform() ? parts * primes * tile_memory(convolution.tiling) : 0);
  }

  [[nodiscard]] i64 thread_bytes() const {
    return may_transform() ? std::max(block_memory(convolution.tiling), block_memory(convolution.fourier))
                           : 0;
  }

  /// On a GPU: the memory that each tile holds throughout a round; that of a tile or a filter under direct
  /// sums, and modulo primes; and the most that one tile and its filter take under any strategy.
  [[nodiscard]] i64 round_bytes() const { return state_bytes + 2 * stats_blocks * stats_bytes + slots * 8; }
  [[nodiscard]] i64 sums_bytes() const { return parts * (cells + listed + 1) * 8; }
  [[nodiscard]] i64 primes_bytes(int primes) const { return parts * primes * convolution.tiling.bytes(); }
  [[nodiscard]] i64 stage_bytes(int primes) const {
    return 2 * std::max({may_estimate() ? convolution.fourier.bytes() : 0, listed > 0 ? sums_bytes() : 0,
                         may_transform() ? primes_bytes(primes) : 0});
  }

 private:
  [[nodiscard]] i64 input_bytes() const {
    return (planes * (cells + 2 * margin) + 2 * parts * listed) * i64{sizeof(double)};
  }
};

/// Roughly what exact tiles hold for each point, before there is a recipe. The tile and the filter each have
/// a word for the number and one for each prime. Ordinary integers take 2 primes, and ordinary floats 5.
inline double usual_point_bytes(Type result, bool has_integers) {
  return 2 * 8 * (1 + (has_integers ? 2 : 5)) * (math::is_complex(result) ? 2 : 1);
}

}  // namespace papilio::recipe
