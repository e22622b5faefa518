// The kernel of the bit reversal of dense arrays.
#pragma once

#include "device/gpu/threads.hpp"
#include "papilio/kernel/group.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::gpu {

/// Point (high, middle, low) of a line comes from (reverse low, reverse middle, reverse high). A block takes
/// the square of one middle through shared memory, so that it reads and writes runs of adjacent points. Where
/// the lines are no longer than a square, it takes several whole ones.
struct BitReversal {
  /// The most bytes of a square, and those with its padding.
  static constexpr int square_bytes = 16 << 10;
  static constexpr int shared_bytes = square_bytes + square_bytes / 16;
  static constexpr int resident_threads = 1024;

  const void* from;
  void* to;
  /// The points of all lines; log2 of those of one line, and of a square's side.
  i64 points;
  int line_bits;
  int side_bits;
  /// A point has this many words of 4, 8 or 16 bytes.
  u32 point_words;
  int word_bytes;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    struct alignas(16) Pair {
      u64 words[2];
    };
    if (point_words == 1 && word_bytes == 4) return move<u32>(group, 1);
    if (point_words == 1 && word_bytes == 8) return move<u64>(group, 1);
    if (word_bytes == 4) return move<u32>(group, point_words);
    if (word_bytes == 8) return move<u64>(group, point_words);
    move<Pair>(group, point_words);
  }

 private:
  /// `width` is `point_words`, as a constant where that saves its divisions.
  template <class Word, class Group>
  PAPILIO_KERNEL void move(const Group& group, u32 width) const {
    constexpr int thread_words = square_bytes / sizeof(Word) / cell_threads;
    const int middle_bits = math::max(0, line_bits - 2 * side_bits);
    const i64 middle = group.index() & ((i64{1} << middle_bits) - 1);
    const i64 first = (group.index() - middle) << 2 * side_bits;
    const u32 words = u32(math::min(points - first, i64{1} << 2 * side_bits)) * width;
    const u32 low_mask = (1U << side_bits) - 1;
    Word* const square = group.template shared<Word>();
    // Calls `visit(i, point in the square, word of the point, offset in the array)` for a thread's words.
    const auto for_each_word = [&](i64 own_middle, auto visit) PAPILIO_INLINE {
      const i64 corner = (first + (own_middle << side_bits)) * width;
      const i64 pitch = i64{width} << (side_bits + middle_bits);
      PAPILIO_UNROLL
      for (int i = 0; i < thread_words; ++i) {
        const u32 index = group.local_index() + i * cell_threads;
        const u32 point = index / width;
        const u32 word = index - point * width;
        if (index < words)
          visit(i, point, word, corner + (point >> side_bits) * pitch + ((point & low_mask) * width + word));
      }
    };
    // The gaps avoid bank conflicts.
    const auto place = [&](u32 point, u32 word)
                           PAPILIO_INLINE { return point * width + word + (point >> 5) + (point >> 10); };

    Word x[thread_words] = {};
    for_each_word(kernel::detail::reverse_index(middle, middle_bits),
                  [&](int i, u32 /*point*/, u32 /*word*/, i64 offset)
                      PAPILIO_INLINE { x[i] = load_wide(static_cast<const Word*>(from) + offset); });
    for_each_word(0, [&](int i, u32 point, u32 word, i64 /*offset*/)
                         PAPILIO_INLINE { store_wide(square + place(point, word), x[i]); });
    kernel::barrier(group);
    const int bits = math::min(line_bits, 2 * side_bits);
    for_each_word(middle, [&](int /*i*/, u32 point, u32 word, i64 offset) PAPILIO_INLINE {
      const u32 source = point >> bits << bits | u32(kernel::detail::reverse_bits(point, bits));
      store_wide(static_cast<Word*>(to) + offset, load_wide(square + place(source, word)));
    });
  }
};

}  // namespace papilio::gpu
