// Chooses which lines of a batch share a bundle, by what it costs to bring them into the lanes of vectors.
#pragma once

#include "base/walk.hpp"
#include "fft/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::fft_planner {

/// How the lines of a bundle lie in an array.
enum class LaneAccess {
  /// They are neighbouring columns, so a vector holds one element of each.
  columns,
  /// Each is dense, so they are transposed.
  rows,
  /// Each is dense together with its fellows along the stack, as the channels of a signal are.
  interleaved,
  /// In any other way, or in another type. They are copied number by number.
  singly,
};

struct BundleAxes {
  /// The lanes run along `items`. A task takes several bundles along that axis and along `stack`, and the
  /// `others` are loops around it.
  WalkAxis items;
  WalkAxis stack;
  Walk others;
  LaneAccess from = LaneAccess::singly;
  LaneAccess to = LaneAccess::singly;
  /// Cycles for each line.
  double cost = 0;
};

/// The size of one bundle's tile, and the cycles that its arithmetic takes.
struct BundleWork {
  int lanes;
  i64 tile_bytes;
  double cycles;
};

/// `shape` is the stage's, or that of a slab of it.
BundleAxes bundle_axes(const recipe::FftStage& stage, const Extents& shape, const Extents& from,
                       const Extents& to, const BundleWork& work, const Machine& machine);

}  // namespace papilio::fft_planner
