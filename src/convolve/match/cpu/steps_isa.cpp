// The steps of template matching, on packets.
#include "convolve/match/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::MatchStep;
using Lane = Native<double>;

/// Calls `body(x, count, load)` for each packet of these cells.
template <class Body>
PAPILIO_KERNEL void for_each_packet(i64 begin, i64 end, Body body) {
  for (; begin + Lane::size <= end; begin += Lane::size)
    body(begin, Lane::size, [](const double* at) PAPILIO_INLINE { return kernel::load_unaligned<Lane>(at); });
  if (begin < end)
    body(begin, end - begin,
         [&](const double* at) PAPILIO_INLINE { return kernel::load_partial<Lane>(at, end - begin); });
}

void load(const MatchStep& step, i64 row, i64 begin, i64 end) {
  const math::Convolution& job = step.job;
  const math::MatchRow found = math::locate_match_row(job, row, false);
  const char* const cells = job.signal.data + found.offset;
  const i64 stride = job.axes[job.rank - 1].signal_stride;
  for_type(job.signal.type, [&](auto type) {
    for (i64 x = begin; x < end; ++x)
      math::load_match_cell(step, Type(type.value), cells + x * stride, found.place + x);
  });
}

void score(const MatchStep& step, i64 row, i64 begin, i64 end) {
  const math::Convolution& job = step.job;
  const math::Axis& along = job.axes[job.rank - 1];
  const math::MatchRow found = math::locate_match_row(job, row, true);
  const Type type = job.result.type;
  for_each_packet(begin, end, [&](i64 x, i64 count, auto load) PAPILIO_INLINE {
    Lane sum = math::splat<Lane>(0);
    for (i64 plane = 0; plane < step.count; ++plane)
      sum = sum + load(step.sums + plane * step.sum_cells + row * along.length + x);
    const Lane squares = load(step.from.squares + found.place + x);
    alignas(Lane) double scores[Lane::size];
    kernel::store(scores, math::score_of(sum, squares));
    for (u64 rest = lane_bits(math::is_extreme(squares)); rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctzl(rest);
      scores[lane] = math::bounded_score(math::score_window(step, found.place + x + lane));
    }
    char* const cells = job.result.data + found.offset + x * along.result_stride;
    const i64 stride = along.result_stride;
    for (i64 i = 0; i < count; ++i) math::write_real(cells + i * stride, type, scores[i]);
  });
}

/// No store can change a copy of the step, so its fields stay in registers.
void merge(const MatchStep step, i64 begin, i64 end) {  // NOLINT(performance-unnecessary-value-param)
  for_each_packet(begin, end, [&](i64 x, i64 count, auto load) PAPILIO_INLINE {
    Lane mean;
    Lane squares;
    math::merge_runs(step, load, x, mean, squares);
    kernel::store_partial(step.to.means + x, mean, count);
    kernel::store_partial(step.to.squares + x, squares, count);
  });
}

void run_step(const MatchStep& step, i64 row, i64 begin, i64 end) {
  if (step.kind == MatchStep::Kind::load) return load(step, row, begin, end);
  if (step.kind == MatchStep::Kind::score) return score(step, row, begin, end);
  if (step.kind == MatchStep::Kind::differ) {
    return for_each_packet(begin, end, [&](i64 x, i64 count, auto load) PAPILIO_INLINE {
      kernel::store_partial(step.to.means + x, math::difference_of(step, load, x, step.stride), count);
    });
  }
  merge(step, begin, end);
}

}  // namespace

MatchRoutine match_routine() { return run_step; }

}  // namespace papilio::cpu::PAPILIO_TARGET
