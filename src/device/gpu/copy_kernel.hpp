// The kernel that copies a strided array.
#pragma once

#include "device/gpu/threads.hpp"

namespace papilio::gpu {

/// Copies `words` words of `word_bytes` each: 1, 2, 4 or 8. Strides count words.
struct Copy {
  static constexpr int max_axes = 34;
  const void* from;
  void* to;
  int word_bytes;
  int rank;
  i64 words;
  i64 extents[max_axes];
  i64 from_strides[max_axes];
  i64 to_strides[max_axes];

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    for (i64 word = group.global_index(); word < words; word += group.count() * cell_threads) {
      i64 source = 0;
      i64 target = 0;
      i64 rest = word;
      for (int axis = rank - 1; axis >= 0; --axis) {
        const i64 above = axis > 0 ? rest / extents[axis] : 0;
        source += (rest - above * extents[axis]) * from_strides[axis];
        target += (rest - above * extents[axis]) * to_strides[axis];
        rest = above;
      }
      switch (word_bytes) {
        case 1: move<unsigned char>(source, target); break;
        case 2: move<unsigned short>(source, target); break;
        case 4: move<u32>(source, target); break;
        default: move<u64>(source, target);
      }
    }
  }

 private:
  template <class Word>
  PAPILIO_KERNEL void move(i64 source, i64 target) const {
    static_cast<Word*>(to)[target] = static_cast<const Word*>(from)[source];
  }
};

}  // namespace papilio::gpu
