// Sums of canonical residues, and sums of products that are reduced only once.
#include "device/cpu/native_isa.hpp"
#include "ntt/cpu/wide_format_isa.hpp"
#include "ntt/elementwise/cpu/routines.hpp"
#include "papilio/kernel/integers.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;
using math::static_for;
using math::u32;

/// A number in each lane, as its words from the least significant on.
template <class Lane, int Count>
struct Numbers {
  Lane words[Count];

  /// Subtracts modulo the words' range. Gives the lanes that borrow.
  PAPILIO_KERNEL auto subtract(const Numbers& other) {
    auto borrows = words[0] < other.words[0];
    words[0] = words[0] - other.words[0];
    static_for<Count, 1>([&](int i) PAPILIO_INLINE {
      const Lane difference = words[i] - other.words[i];
      const auto next = (words[i] < other.words[i]) | (borrows & (words[i] == other.words[i]));
      words[i] = kernel::blend(borrows, difference - splat<Lane>(1), difference);
      borrows = next;
    });
    return borrows;
  }
};

/// a + b is a - (m - b), which needs no carry out of the top word, however large m is.
template <class Word, int Count, bool Subtracts>
i64 sum_words(const Word* modulus, const DenseRuns runs) {
  using Lane = Native<Word>;
  using Number = Numbers<Lane, Count>;
  Number m;
  Number negated{};
  static_for<Count>([&](int i) PAPILIO_INLINE { m.words[i] = splat<Lane>(modulus[i]); });
  negated.subtract(m);
  if (Count > 1 && modulus[Count - 1] == 0) return 0;
  const Lane max_top = splat<Lane>(Word(modulus[Count - 1] - 1));

  const auto do_packet = [&](i64 first, i64 count) PAPILIO_INLINE {
    const auto load = [&](const void* run) PAPILIO_INLINE {
      const Word* const at = static_cast<const Word*>(run) + first * Count;
      Number x;
      if constexpr (Count == 1) {
        x.words[0] = kernel::load_partial<Lane>(at, count);
      } else {
        load_words(at, x.words);
      }
      return x;
    };
    Number a = load(runs.a);
    Number b = load(runs.b);
    if (kernel::any(max_top < kernel::max(a.words[Count - 1], b.words[Count - 1]))) return false;
    if constexpr (!Subtracts) {
      const Number given = b;
      (b = m).subtract(given);
    }
    const auto borrows = a.subtract(b);
    Number raised = a;
    raised.subtract(negated);
    static_for<Count>(
        [&](int i) PAPILIO_INLINE { a.words[i] = kernel::blend(borrows, raised.words[i], a.words[i]); });
    Word* const at = static_cast<Word*>(runs.out) + first * Count;
    if constexpr (Count == 1) {
      kernel::store_partial(at, a.words[0], count);
    } else {
      store_words(at, a.words);
    }
    return true;
  };
  i64 first = 0;
  for (; first + Lane::size <= runs.count; first += Lane::size) {
    if (!do_packet(first, Lane::size)) return first;
  }
  return Count == 1 && first < runs.count && do_packet(first, runs.count - first) ? runs.count : first;
}

template <bool Subtracts>
i64 sum_elements(i64 bytes, const void* modulus, const DenseRuns& runs) {
  if (bytes == 4) return sum_words<u32, 1, Subtracts>(static_cast<const u32*>(modulus), runs);
  return (bytes == 8 ? sum_words<u64, 1, Subtracts>
                     : sum_words<u64, 4, Subtracts>)(static_cast<const u64*>(modulus), runs);
}

i64 sum(bool subtracts, i64 element_bytes, const void* modulus, const DenseRuns& runs) {
  return (subtracts ? sum_elements<true> : sum_elements<false>)(element_bytes, modulus, runs);
}

/// The products are summed modulo 2^64, and their high halves apart, which together give the exact sum.
u64 dot(const math::WordModulus& modulus, const DenseRuns& runs) {
  using Words = Native<u32>;
  using Pairs = Native<u64>;
  // So few products keep the sum of their halves within a word.
  constexpr i64 max_terms = i64{1} << 31;
  const auto* const a = static_cast<const u32*>(runs.a);
  const auto* const b = static_cast<const u32*>(runs.b);
  u64 total = 0;
  for (i64 first = 0; first < runs.count;) {
    Pairs wholes = splat<Pairs>(0);
    Pairs highs = wholes;
    const auto add = [&](i64 count) PAPILIO_INLINE {
      const auto x = kernel::detail::bit_cast<Pairs>(kernel::load_partial<Words>(a + first, count));
      const auto y = kernel::detail::bit_cast<Pairs>(kernel::load_partial<Words>(b + first, count));
      const Pairs even = Pairs::multiply_low_halves(x, y);
      const Pairs odd = Pairs::multiply_low_halves(kernel::shift_right<32>(x), kernel::shift_right<32>(y));
      wholes = wholes + (even + odd);
      highs = highs + (kernel::shift_right<32>(even) + kernel::shift_right<32>(odd));
      first += count;
    };
    const i64 end = math::min(runs.count, first + max_terms);
    while (first + Words::size <= end) add(Words::size);
    add(end - first);
    const u64 high = kernel::reduce(highs, kernel::add);
    const u64 low = kernel::reduce(wholes, kernel::add) - (high << 32);
    const u64 raised = math::residue(modulus, math::residue(modulus, high) << 32);
    total = math::add(modulus, total, math::add(modulus, raised, math::residue(modulus, low)));
  }
  return total;
}

}  // namespace

ResidueRoutines residue_routines() { return {sum, dot}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
