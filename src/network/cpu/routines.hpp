// The vector routines of a network's steps.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "ring/butterfly.hpp"

namespace papilio::cpu {

/// The radix of the last step in a field.
inline constexpr int field_leaf = 16;

/// What stays the same for all blocks of a step. The tables are those of network/twiddles.hpp.
struct StepTable {
  math::Twiddled twiddled;
  const void* low;
  const void* high;
  i64 low_blocks;
  i64 blocks;
  int places[16];
  /// For a field, or null: a row of `field_leaf` factors for each block, which repeats along its columns.
  const void* carried;
  /// For a field: the ring's; and whether the step reads the caller's words, and writes canonical ones.
  const void* constants;
  bool admits;
  bool finishes;
  /// For a convolution in a field, or null: the table of the step's merges.
  const StepTable* inverse = nullptr;

  [[nodiscard]] const StepTable& merging() const { return inverse != nullptr ? *inverse : *this; }
};

/// How a result's rows are written. A plain store must first read its line of the cache.
enum class Storing {
  plainly,
  /// Those lines are asked for ahead.
  fetching,
  /// Past the caches, with no read. The rows are whole lines.
  streaming
};

/// Runs of memory that later work needs. Steps ask for a little with each butterfly, so that fetching it
/// overlaps their arithmetic.
struct Prefetch {
  const char* at = nullptr;
  /// Bytes of this run, and in each.
  i64 left = 0;
  i64 run_bytes = 0;
  i64 stride = 0;
  /// After this one.
  i64 runs = 0;
  /// It follows when they have ended.
  const Prefetch* then = nullptr;
};

/// `count` adjacent blocks of radix x `stride` points, from block number `first`. Of each row of a block,
/// `width` points are worked on. A packet of complex points holds its real parts, then its imaginary parts.
struct Blocks {
  void* data;
  const void* spectrum;
  i64 stride;
  i64 width;
  i64 first;
  i64 count;
  /// For a field's strided steps, or null: the input, which lies as `data` does.
  const void* from = nullptr;
  /// For complex steps, or null.
  Prefetch* ahead = nullptr;
};

using StepRoutine = void (*)(const StepTable&, const Blocks&);

struct StepRoutines {
  StepRoutine split;
  StepRoutine merge;
};

}  // namespace papilio::cpu
