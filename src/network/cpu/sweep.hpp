// Runs the steps of a pass over one tile, depth first, so that each block is finished while it is in cache.
#pragma once

#include <cstddef>
#include <vector>

#include "network/cpu/routines.hpp"
#include "network/network.hpp"
#include "runtime/machine.hpp"

namespace papilio::cpu {

/// The twiddles of all steps of a network, laid out for the routines.
class Tables {
 public:
  /// The last step's table interleaves `leaf_lanes` blocks. In a field, the tables are for one of its primes.
  Tables(const recipe::Network& network, int leaf_lanes, const Machine& machine,
         const recipe::Prime* prime = nullptr);

  const StepTable& operator[](std::size_t step) const { return steps_[step]; }
  StepTable& operator[](std::size_t step) { return steps_[step]; }
  [[nodiscard]] i64 bytes() const { return std::ssize(lines_) * i64{sizeof(Line)}; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
  std::vector<StepTable> steps_;
};

/// A step within a tile. `down` runs before the levels inside it, and `up` after them; either may be null.
struct Level {
  const StepTable* table;
  StepRoutine down;
  StepRoutine up;
  int radix;
  i64 stride;
};

struct Sweep {
  std::vector<Level> levels;
  i64 point_bytes = 0;
  /// Blocks of at most this many points fit L1, and go through their levels breadth first.
  i64 resident_points = 0;

  /// Runs `level` and those inside it, on block number `block` of that level. A spectrum lies as `data` does.
  void run(std::size_t level, i64 block, std::byte* data, const std::byte* spectrum = nullptr,
           Prefetch* ahead = nullptr) const;
};

/// Sweep::resident_points for points of this size, where the last step takes `leaf_points` at once.
i64 resident_points(const Machine& machine, i64 point_bytes, i64 leaf_points);

}  // namespace papilio::cpu
