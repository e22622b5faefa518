// The vector routines of a network's steps.
#pragma once

#include "device/cpu/instruction_sets.hpp"
#include "papilio/kernel/ring/butterfly.hpp"

namespace papilio::cpu {

/// What stays the same for all blocks of a step. The tables are those of network/twiddles.hpp.
struct StepTable {
  math::Twiddled twiddled;
  const void* low;
  const void* high;
  i64 low_blocks;
  i64 blocks;
  /// Where in its block a split leaves each output: see math::place.
  int places[16];
  /// In a field, the ring's Constants.
  const void* constants;
  /// The table of the step's merges in a convolution over a field. If null, merges use this table.
  const StepTable* inverse = nullptr;

  [[nodiscard]] const StepTable& merging() const { return inverse != nullptr ? *inverse : *this; }
};

/// How a result's rows are written. A plain store must first read its cache line.
enum class Storing {
  plainly,
  /// With plain stores, whose cache lines are prefetched.
  fetching,
  /// With non-temporal stores, which read nothing. The rows must fill entire cache lines.
  streaming
};

/// Runs of memory, `stride` bytes apart, that later work needs. Steps prefetch a little with each butterfly,
/// so that the fetching overlaps their arithmetic.
struct Prefetch {
  const char* at = nullptr;
  /// The bytes that are left of the current run, and the bytes of a full one.
  i64 left = 0;
  i64 run_bytes = 0;
  i64 stride = 0;
  /// How many runs follow the current one.
  i64 runs = 0;
  /// What to prefetch after the last run, or null.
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
  /// What the step prefetches between butterflies, or null.
  Prefetch* ahead = nullptr;
};

using StepRoutine = void (*)(const StepTable&, const Blocks&);

struct StepRoutines {
  StepRoutine split;
  StepRoutine merge;
};

}  // namespace papilio::cpu
