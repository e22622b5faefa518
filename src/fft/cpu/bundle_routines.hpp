// The vector routines of bundles, which bundle_routines_isa.cpp compiles for each instruction set.
//
// A bundle is as many lines as a vector has lanes. Its tile is an array of slots, each a vector with one real
// number of each line. Slots 2 p and 2 p + 1 are packet p, a complex point.
#pragma once

#include "fft/cpu/routines.hpp"

namespace papilio::cpu {

/// For each real number of a line in an array: its slot, and the weight by which it is multiplied on its way.
struct Taps {
  const math::i32* slots;
  const void* weights;
  i64 count;
};

/// Lines of an array. Strides count real numbers.
struct Lanes {
  void* data;
  i64 lines;
  /// From one line to the next if they are rows, and from one point to the next if they are columns.
  i64 stride;
  /// The real numbers in an element: 1 or 2.
  int parts;
  /// If it is not 0, the memory this far ahead is prefetched.
  i64 ahead;
};

/// A list of small maps: the places that each reads and writes, and its real factors.
struct Wiring {
  const math::i32* places;
  const void* factors;
  i64 count;
};

struct BundleRoutines {
  /// Copies between lines and the tiles of their bundles, which lie `pitch` slots apart. If the lines fill no
  /// whole number of bundles, the last overlaps the one before it, or else has idle lanes.
  using Copy = void (*)(const Lanes& lines, const Taps& taps, void* tiles, i64 pitch);
  using Map = void (*)(const Wiring& wiring, void* tile);

  /// It is 0 if there are no routines.
  int lanes = 0;
  /// Rows must have at least 16 bytes.
  Copy read_rows = nullptr;
  Copy write_rows = nullptr;
  Copy read_columns = nullptr;
  Copy write_columns = nullptr;

  /// The first DIT step, in place, on packets that are in digit-reversed order.
  FftRoutines::Combine (*leaves)(int radix) = nullptr;
  /// A DIT step of an odd radix on real data. Spans count slots, and a spectrum of n points is in halfcomplex
  /// order: the real part of term k in slot k, and its imaginary part in slot n - k.
  FftRoutines::Combine (*halfcomplex)(int radix) = nullptr;

  /// Sets each slot to zero.
  Map clear = nullptr;
  /// Packets (from, to), and a complex factor.
  Map multiply = nullptr;
  /// Slots (x, y, u, v), and the matrix (a, b, c, d): u = a x + b y, and v = c x + d y.
  Map mix = nullptr;
  /// Packets (x, y, u, v), and complex (a, b, c, d): u = a x + b conj(y), and v = c y + d conj(x).
  Map mix_conjugates = nullptr;
};

PAPILIO_FOR_EACH_ISA(template <class Real> BundleRoutines bundle_routines())

}  // namespace papilio::cpu
