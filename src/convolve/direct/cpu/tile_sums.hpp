// Sums the cells of a tile directly, on a CPU.
#pragma once

#include "convolve/cpu/window.hpp"
#include "convolve/direct/cpu/routines.hpp"
#include "convolve/direct/recipe.hpp"

namespace papilio::cpu {

class TileSums {
 public:
  /// The ring tells the precision.
  TileSums(const Processor& processor, RingId ring);

  [[nodiscard]] const TileFormat& format() const { return format_; }
  /// Writes a tile's cells to the result. It takes recipe::sum_memory.
  void sum(const math::Tile& tile, std::byte* memory, const Progress& progress) const;

  /// Writes all cells of a job that has one filter, in small tiles on this thread's stack.
  void sum_all(const math::Convolution& job, const Progress& progress) const;
  /// The nanoseconds that `sum_all` should take.
  [[nodiscard]] double time_of(const math::Convolution& job, const CpuRates& rates) const;

 private:
  template <class Real>
  class Tile;

  TileFormat format_;
  const SumRoutines& routines_;
};

}  // namespace papilio::cpu
