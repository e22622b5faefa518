// The one list of rings. Planners, tables, the CPU's routines and the GPU's kernels all follow it.
#pragma once

#include "base/type_list.hpp"
#include "papilio/kernel/ring/goldilocks.hpp"
#include "papilio/kernel/ring/word_field.hpp"
#include "ring/complex.hpp"
#include "ring/float_field.hpp"
#include "ring/ifma_field.hpp"
#include "ring/wide_field.hpp"
#include "ring/wide_ifma.hpp"

namespace papilio::math {

inline namespace PAPILIO_TARGET {

struct GoldilocksEntry : RingEntry {
  using OnGpu = GoldilocksWords;
  static constexpr int point_bytes = 8;
  static constexpr u64 fixed_root = u64{1} << 192 / 16;

  static constexpr bool serves(const FieldNeeds& needs) { return needs.prime == goldilocks_prime; }
  static GoldilocksConstants constants(const auto& prime) { return {prime.word()}; }
};

struct GoldilocksIfmaEntry : GoldilocksEntry {
  using OnGpu = void;
  static constexpr bool needs_ifma = true;
};

/// The entry for primes p such that Room times p fits a Word.
template <class Word, int Room>
struct WordEntry : RingEntry {
  using OnGpu = WordField<Word, Room>;
  static constexpr int point_bytes = sizeof(Word);
  static constexpr int montgomery_bits = 8 * sizeof(Word);

  static constexpr bool serves(const FieldNeeds& needs) { return needs.prime <= Word(~Word{0}) / Room; }

  static WordConstants<Word> constants(const auto& prime) {
    Word roots[8];
    for (int k = 0; k < 8; ++k) roots[k] = Word(prime.roots[k].words[0]);
    WordConstants<Word> made = word_constants(Word(prime.word().value), roots);
    made.modulus = prime.word();
    return made;
  }
};

/// A field takes the first entry that has its element's size and serves it, so the faster come first.
using Rings = TypeList<ComplexEntry<float>, ComplexEntry<double>, GoldilocksIfmaEntry, GoldilocksEntry,
                       WordEntry<u32, 2>, IfmaEntry, FloatEntry, WordEntry<u64, 16>, WordEntry<u64, 4>,
                       WideWordsEntry, WideIfmaEntry, WideLimbsEntry>;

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
