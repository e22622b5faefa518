// One axis of a tile whose sides are powers of two, so that a point's number splits by shifts.
#pragma once

#include "convolve/job.hpp"

namespace papilio::gpu {

/// log2 of the tile's cells on this axis, read from the exponent of a double.
PAPILIO_KERNEL int bits_of(const math::Cut& cut) { return int(math::bits_of(double(cut.tile)) >> 52) - 1023; }

/// A block keeps the sides of the array that it is working on in shared memory.
struct TileSide : math::Side {
  int bits;
};

}  // namespace papilio::gpu
