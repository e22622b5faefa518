// Rounds and saturates a row of sums, on packets.
#include "convolve/clip/saturate.hpp"

#include "convolve/clip/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;

/// Cells that are rounded together, on the stack, and then converted together.
constexpr i64 run_cells = 256;

template <class Cell, class Real>
PAPILIO_KERNEL void convert(const Real* whole, i64 count, char* __restrict cells, i64 stride) {
  if (stride == sizeof(Cell)) {
    for (i64 x = 0; x < count; ++x) math::write_low_bits<Cell>(cells + x * i64{sizeof(Cell)}, whole[x]);
  } else {
    for (i64 x = 0; x < count; ++x) math::write_low_bits<Cell>(cells + x * stride, whole[x]);
  }
}

template <class Real>
i64 clip(const ClipRow row) {
  using Lane = Native<Real>;
  i64 saturated = 0;
  alignas(Lane) Real whole[run_cells];
  for (i64 first = 0; first < row.count; first += run_cells) {
    const Real* const sums = reinterpret_cast<const Real*>(row.sums) + first;
    const i64 count = math::min(run_cells, row.count - first);
    Lane moved = splat<Lane>(0);
    auto are_numbers = splat<Lane>(0) < splat<Lane>(1);
    const auto round = [&](i64 x, Lane sum) PAPILIO_INLINE {
      const Lane near = math::round_to_integer<Real>(sum, row.rounding);
      const Lane inside = math::saturated(near, row.type);
      are_numbers = are_numbers & (kernel::abs(sum) <= splat<Lane>(math::infinity()));
      moved = kernel::blend(inside == near, moved, moved + splat<Lane>(1));
      kernel::store(whole + x, inside);
    };
    i64 x = 0;
    for (; x + Lane::size <= count; x += Lane::size) round(x, kernel::load_unaligned<Lane>(sums + x));
    if (x < count) round(x, kernel::load_partial<Lane>(sums + x, count - x));
    if (!kernel::all(are_numbers)) return -1;
    saturated += i64(kernel::reduce(moved, kernel::add));

    char* const cells = row.cells + first * row.stride;
    math::with_cell_of(row.type, [&](auto cell) PAPILIO_INLINE {
      convert<decltype(cell)>(whole, count, cells, row.stride);
    });
  }
  return saturated;
}

i64 clip_row(const ClipRow& row) {
  return row.sum_type == Type::float32 ? clip<float>(row) : clip<double>(row);
}

}  // namespace

ClipRoutine clip_routine() { return clip_row; }

}  // namespace papilio::cpu::PAPILIO_TARGET
