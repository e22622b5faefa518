// The one list of rings. Planners, tables, the CPU's routines and the GPU's kernels all follow it.
#pragma once

#include "base/type_list.hpp"
#include "ring/complex.hpp"
#include "ring/float_field.hpp"
#include "ring/goldilocks.hpp"
#include "ring/wide_field.hpp"
#include "ring/word_field.hpp"

namespace papilio::math {

inline namespace PAPILIO_TARGET {

/// A field takes the first entry that has its element's size and serves it, so the faster come first.
using Rings = TypeList<ComplexEntry<float>, ComplexEntry<double>, GoldilocksEntry, WordEntry<u32, 2>,
                       FloatEntry, WordEntry<u64, 16>, WordEntry<u64, 4>, WideWordsEntry, WideLimbsEntry>;

template <class Entry>
inline constexpr RingId id_of{IndexOf<Entry, Rings>::value};

/// Calls `visit(Entry{})` with the entry of this ring.
template <class Visit>
PAPILIO_KERNEL void with_ring(RingId ring, Visit visit) {
  static_for<Rings::size>([&](auto index) {
    if (int(ring) == index) visit(typename TypeAt<index, Rings>::Type{});
  });
}

}  // namespace PAPILIO_TARGET

}  // namespace papilio::math
