// A quick look at the cells in doubt, before the review.
//
// A layer has thousands of short tiles, each with a rim and a few cells that are small by cancellation. A
// block of the review would spend most of its time waiting between its many steps. Here one warp takes a part
// of a tile: it lists the small cells, clears them by their strongest terms, and sums those that have few
// terms.
#pragma once

#include "convolve/guard/gpu/cell_terms.hpp"
#include "convolve/guard/gpu/peaks.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

struct SieveSize {
  /// The most cells of a part, which has a word of 64 bits in each lane.
  static constexpr int cells = 2048;
  /// The most cells in doubt, and the most terms of a cell that is summed.
  static constexpr int doubts = 512;
  static constexpr int terms = 256;
};

template <class Real, class Form>
class Sieve {
 public:
  static constexpr int slots = axis_slots<Form>;
  using Terms = CellTerms<Real, Form>;

  /// The part has `cells` from `first` on, of which the first lies at `result`.
  PAPILIO_KERNEL Sieve(const Terms& terms, const i64 (&first)[slots], const u32 (&cells)[slots], char* result)
      : terms_(terms), first_(first), cells_(cells), result_(result) {}

  /// Returns whether no cell is left in doubt. All lanes call it, with shared memory for the list of doubts.
  template <class Warp>
  [[nodiscard]] PAPILIO_KERNEL bool settles(const Warp& warp, u32 lane, Real floor, u32 max_runs,
                                            u32* list) const {
    i64 strongest[slots];
    const u32 key = key_of(terms_.sample_tap(int(lane), 32, strongest)) & ~31U;
    u64 small = find_small(lane, floor);
    const u32 own = kernel::detail::ones_in(u32(small)) + kernel::detail::ones_in(u32(small >> 32));
    const u32 count = kernel::reduce(warp, own, kernel::add);
    if (count == 0 || count > SieveSize::doubts) return count == 0;
    u32* next = list + kernel::exclusive_scan(warp, own, kernel::add);
    PAPILIO_DETAIL_ROLLED
    for (; small != 0; small &= small - 1) {
      const u64 below = ~small & (small - 1);
      *next++ = 32 * (kernel::detail::ones_in(u32(below)) + kernel::detail::ones_in(u32(below >> 32))) + lane;
    }
    kernel::barrier(warp);
    terms_.sample_tap(int(kernel::reduce(warp, key | lane, kernel::maximum) & 31), 32, strongest);
    PAPILIO_DETAIL_ROLLED
    for (u32 first = 0; first < count; first += 32) {
      const bool stays = first + lane < count && !Form::apart([&]() PAPILIO_INLINE {
                           return settle(list[first + lane], strongest, floor, max_runs);
                         });
      if (kernel::any(warp, stays)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL Type type() const { return Type(terms_.form.shape.sink.type); }

  /// Finds the place in the part of the cell with this row-major number. The first axis has no end.
  PAPILIO_KERNEL void place(u32 number, u32 (&at)[slots]) const {
    terms_.backwards(
        [&](int axis) PAPILIO_INLINE { at[axis] = axis == 0 ? number : take_digit(number, cells_[axis]); });
  }

  [[nodiscard]] PAPILIO_KERNEL char* address_of(const u32 (&at)[slots]) const {
    char* cell = result_;
    terms_.backwards([&](int axis) PAPILIO_INLINE { cell += at[axis] * terms_.axis(axis).result_stride; });
    return cell;
  }

  /// Bit i of the result is set if cell 32 i + lane is in doubt.
  [[nodiscard]] PAPILIO_KERNEL u64 find_small(u32 lane, Real floor) const {
    constexpr int at_once = 16;
    u32 at[slots];
    u32 step[slots];
    place(lane, at);
    place(32, step);
    u64 small = 0;
    PAPILIO_DETAIL_ROLLED
    for (int first = 0; at[0] < cells_[0]; first += at_once) {
      math::Complex<Real> values[at_once];
      Form::template repeat<at_once>([&](int i) PAPILIO_INLINE {
        values[i] = at[0] < cells_[0] ? Terms::read(address_of(at), type())
                                      : math::Complex<Real>{Real(math::infinity()), 0};
        u32 carry = 0;
        terms_.backwards([&](int axis) PAPILIO_INLINE {
          at[axis] += step[axis] + carry;
          carry = axis > 0 && at[axis] >= cells_[axis] ? 1 : 0;
          at[axis] -= carry != 0 ? cells_[axis] : 0;
        });
      });
      u32 bits = 0;
      Form::template repeat<at_once>(
          [&](int i) PAPILIO_INLINE { bits |= u32{Terms::size_of(values[i], type()) <= floor} << i; });
      small |= u64{bits} << first;
    }
    return small;
  }

  [[nodiscard]] PAPILIO_KERNEL bool settle(u32 number, const i64 (&strongest)[slots], Real floor,
                                           u32 runs) const {
    u32 at[slots];
    i64 index[slots];
    place(number, at);
    terms_.backwards([&](int axis) PAPILIO_INLINE { index[axis] = first_[axis] + at[axis]; });
    const typename Terms::Cell cell = terms_.cell_at(index);
    if (terms_.exceeds(cell, strongest, floor, runs)) return true;
    if (terms_.count(cell) > SieveSize::terms) return false;
    terms_.write(address_of(at), terms_.lifted_sum(cell, 0, 1));
    return true;
  }

  const Terms& terms_;
  const i64 (&first_)[slots];
  const u32 (&cells_)[slots];
  char* result_;
};

}  // namespace papilio::gpu
