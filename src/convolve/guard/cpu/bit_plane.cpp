// Dilates planes of bits, and finds the boxes that bound them.
#include "convolve/guard/cpu/bit_plane.hpp"

#include <bit>

#include "convolve/guard/noise.hpp"

namespace papilio::cpu {

BitPlane::BitPlane(const math::Convolution& job, bool with_halo, u64* words)
    : rank_(job.rank), words_(words) {
  for (int axis = 0; axis < rank_; ++axis) {
    box_.begin.on[axis] = 0;
    box_.end.on[axis] = job.axes[axis].length + (with_halo ? job.axes[axis].filter - 1 : 0);
  }
  row_words_ = divide_up(width(), 64);
  for (int axis = rank_ - 2; axis >= 0; rows_ *= box_.end.on[axis--]) strides_.on[axis] = rows_ * row_words_;
}

// The plane is shifted as one string of bits. What wraps from row to row lands on no cell of the result.
void BitPlane::dilate(const math::Convolution& job) const {
  u64* const words = words_;
  const auto widen = [words, count = this->words()](i64 shift) {
    const i64 end = count - shift / 64;
    const u64* const from = words + shift / 64;
    if (const auto bits = static_cast<int>(shift % 64); bits == 0) {
      for (i64 word = 0; word < end; ++word) words[word] |= from[word];
    } else {
      for (i64 word = 0; word + 1 < end; ++word)
        words[word] |= from[word] >> bits | from[word + 1] << (64 - bits);
      words[end - 1] |= from[end - 1] >> bits;
    }
  };
  for (int axis = 0; axis < rank_; ++axis)
    math::dilate<i64>(job.axes[axis].filter, axis + 1 == rank_ ? 1 : 64 * strides_.on[axis], widen);
}

i64 BitPlane::shrink(Box& box, i64 lanes) const {
  const int last = rank_ - 1;
  const i64 first_word = box.begin.on[last] / 64;
  const i64 words = (box.end.on[last] - 1) / 64 - first_word + 1;
  const u64 first_mask = ~u64{} << box.begin.on[last] % 64;
  const u64 last_mask = ~u64{} >> (63 - (box.end.on[last] - 1) % 64);
  Box found{box.end, box.begin};
  const auto take = [&](int axis, i64 first, i64 end) {
    found.begin.on[axis] = std::min(found.begin.on[axis], first);
    found.end.on[axis] = std::max(found.end.on[axis], end);
  };
  const int lane_bits = log2_down(lanes);
  i64 packets = 0;
  math::Index at = box.begin;
  do {
    const u64* const row = word_at(at);
    i64 count = 0;
    for (i64 index = 0; index < words; ++index) {
      const u64 word =
          row[index] & (index == 0 ? first_mask : ~u64{}) & (index + 1 == words ? last_mask : ~u64{});
      if (word == 0) continue;
      const int first = std::countr_zero(word);
      const int end = 64 - std::countl_zero(word);
      count += end - first;
      const i64 x = 64 * (first_word + index);
      take(last, x + first, x + end);
    }
    for (int axis = 0; axis < last && count > 0; ++axis) take(axis, at.on[axis], at.on[axis] + 1);
    packets += (count + lanes - 1) >> lane_bits;
  } while (box.next_row(rank_, at));
  if (packets > 0) box = found;
  return packets;
}

}  // namespace papilio::cpu
