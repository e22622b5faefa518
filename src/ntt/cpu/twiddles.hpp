// The twiddles of a network modulo one prime, for a CPU's routines.
//
// A step with few blocks keeps them all, ready to use. Any other keeps two tables of about the square root of
// its blocks, and multiplies them out as it runs. So the tables are small, and the ring's own vector products
// make them in a fraction of a run.
#pragma once

#include <memory>
#include <vector>

#include "ntt/cpu/routines.hpp"
#include "ntt/recipe.hpp"

namespace papilio::cpu {

using recipe::Leaves;

class Twiddles {
 public:
  /// The most blocks, or groups of leaves, that one call of `rows` gives.
  static constexpr i64 max_rows = 16;

  Twiddles(const recipe::Network& network, RingId ring, const recipe::Prime& prime, Isa isa, Leaves leaves);

  [[nodiscard]] const FieldRoutines& routines() const { return routines_; }
  [[nodiscard]] const void* constants() const { return constants_.data(); }
  [[nodiscard]] i64 bytes() const { return bytes_ + std::ssize(constants_); }

  /// The bytes of one block's twiddles, or of one group's where a step has leaves by lanes.
  [[nodiscard]] i64 row_bytes(std::size_t step) const { return steps_[step].row_bytes; }
  /// The bytes that `rows` and `carried` may write.
  [[nodiscard]] i64 buffer_bytes() const { return buffer_bytes_; }

  /// The twiddles of `count` blocks or groups from number `first` on, which is a multiple of that power of
  /// two.
  [[nodiscard]] const void* rows(std::size_t step, i64 first, i64 count, std::byte* buffer) const;
  /// Those of one block of the step that carries: a row by lanes for each packet of a leaf.
  [[nodiscard]] const void* carried(i64 block, std::byte* buffer) const;

 private:
  /// The twiddles of block j are row j % 2^`low_bits` of `low`, times row j / 2^`low_bits` of `high`. Where
  /// they are `ready`, that table has 2^`ready_bits` blocks or groups, and repeats.
  struct Step {
    TwiddleForm form;
    i64 row_bytes;
    int low_bits;
    int ready_bits;
    std::byte* low;
    std::byte* high;
    std::byte* ready;
  };

  void multiply(const TwiddleProducts& products) const { routines_.multiply_twiddles(constants(), products); }
  void expand(const Step& step, i64 first, i64 count, TwiddleForm form, std::byte* out) const;

  const FieldRoutines& routines_;
  std::vector<std::byte> constants_;
  /// The bytes of a row of entries.
  i64 entry_row_;
  std::vector<Step> steps_;
  i64 bytes_ = 0;
  i64 buffer_bytes_ = 0;
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace papilio::cpu
