// An array of bits in the caller's memory, with a bit for each cell of a box, in row-major order.
#pragma once

#include "convolve/recipe.hpp"

namespace papilio::cpu {

/// The cells in [begin, end) on each axis.
struct Box {
  math::Index begin;
  math::Index end;

  [[nodiscard]] i64 extent(int axis) const { return end.on[axis] - begin.on[axis]; }
  /// Moves an index on to the next row. After the last, it goes back to the first and returns false.
  bool next_row(int rank, math::Index& at) const {
    for (int axis = rank - 2; axis >= 0; --axis) {
      if (++at.on[axis] < end.on[axis]) return true;
      at.on[axis] = begin.on[axis];
    }
    return false;
  }
};

/// Each row starts a word.
class BitPlane {
 public:
  /// The plane has a bit for each cell of a job's result, or `with_halo` for each cell of the signal that the
  /// result reads. Then cell i of the result reads the cells from i to i + filter - 1.
  BitPlane(const math::Convolution& job, bool with_halo, u64* words);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] i64 width() const { return box_.end.on[rank_ - 1]; }
  [[nodiscard]] i64 rows() const { return rows_; }
  [[nodiscard]] i64 words() const { return rows_ * row_words_; }
  [[nodiscard]] u64* data() const { return words_; }
  /// The word that holds this cell's bit.
  [[nodiscard]] u64* word_at(const math::Index& at) const {
    i64 word = at.on[rank_ - 1] / 64;
    for (int axis = 0; axis + 1 < rank_; ++axis) word += at.on[axis] * strides_.on[axis];
    return words_ + word;
  }

  /// The index of a word's first cell.
  [[nodiscard]] math::Index index_of(i64 word) const {
    math::Index at;
    for (int axis = 0; axis + 1 < rank_; word %= strides_.on[axis++]) at.on[axis] = word / strides_.on[axis];
    at.on[rank_ - 1] = 64 * word;
    return at;
  }

  /// Sets the bit of each cell of the result that reads a cell of the signal whose bit is set.
  void dilate(const math::Convolution& job) const;
  /// Shrinks a box to the bits in it that are set. Returns roughly how many packets of `lanes` cells those
  /// would fill, if each row had its own.
  i64 shrink(Box& box, i64 lanes) const;

 private:
  int rank_;
  Box box_;
  /// In words.
  math::Index strides_;
  i64 row_words_;
  i64 rows_ = 1;
  u64* words_;
};

}  // namespace papilio::cpu
