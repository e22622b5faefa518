// Plans a convolution that clips: block by block, sums in a wider type, which are then rounded and saturated.
#include <utility>

#include "base/bytes.hpp"
#include "convolve/choice.hpp"

namespace papilio::convolve_planner {
namespace {

/// The sums of a block stay in a CPU's last cache. On a GPU they pay for the wait that follows each block.
constexpr i64 vector_block_bytes = 8 << 20;
constexpr i64 gpu_block_bytes = 256 << 20;
/// Without a limit, a block is this many times as long as its margin, so that little work is done twice.
constexpr i64 usual_margins = 16;

/// The job that gives the sums, with no data yet.
math::Convolution sums_of(math::Convolution job) {
  job.clips = false;
  if (job.has_integers && size_of(job.result.type) == sizeof(u64)) {
    job.limbs = math::exact::max_limbs;
    job.limb_stride = sizeof(u64);
    job.result.type = Type::uint64;
    return job;
  }
  job.rounds_to_integer = job.exact;
  job.result.type = !job.exact && takes_float32(job) ? Type::float32 : Type::float64;
  return job;
}

/// Makes the sums of a block dense, and gives their bytes. On an axis that is cut, a block may start
/// anywhere, so it is planned with its whole margin.
i64 lay_out(math::Convolution& block, const math::Convolution& whole) {
  i64 bytes = bytes_of(block.result.type) * std::max(block.limbs, 1);
  for (int index = block.rank - 1; index >= 0; --index) {
    math::Axis& axis = block.axes[index];
    axis.result_stride = std::exchange(bytes, bytes * axis.length);
    if (axis.length == whole.axes[index].length) continue;
    axis.start = axis.filter - 1;
    axis.signal = !axis.is_convolved() ? axis.length : std::max(axis.signal, axis.start + axis.length);
  }
  return round_up(bytes, workspace_alignment) + recipe::flag_bytes;
}

bool has_all_filters(const math::Convolution& block, const math::Convolution& whole) {
  const auto filters = [](const math::Axis& axis) { return axis.is_per_item() ? axis.length : 1; };
  return std::ranges::equal(recipe::axes_of(block), recipe::axes_of(whole), {}, filters, filters);
}

}  // namespace

Choice choose_clipped(const math::Convolution& job, const Wish& wish, i64 limit, const Machine& machine) {
  math::Convolution block = sums_of(job);
  const i64 usual_bytes = machine.kind == Machine::Kind::vectors ? vector_block_bytes : gpu_block_bytes;
  while (lay_out(block, job) > usual_bytes && halve_result(block, usual_margins)) {
  }
  // Half of a limit is left to the sums' own work, or all that can be.
  while (lay_out(block, job) > limit / 2 && halve_result(block, 1)) {
  }
  do {
    const i64 bytes = lay_out(block, job);
    if (bytes >= limit) continue;
    Wish own = wish;
    own.keeps_spectra = wish.keeps_spectra && has_all_filters(block, job);
    Choice choice = choose(block, own, limit - bytes, machine);
    if (choice.time >= never) continue;
    choice.time *= static_cast<double>(recipe::cells_of(job)) / static_cast<double>(recipe::cells_of(block));
    recipe::Convolution& recipe = choice.recipe;
    recipe.block_bytes = bytes;
    recipe.block_sums = std::make_shared<const recipe::Convolution>(recipe);
    recipe.job = job;
    recipe.workspace_bytes += bytes;
    recipe.memory_limit += bytes;
    return choice;
  } while (halve_result(block, 1));
  return {};
}

}  // namespace papilio::convolve_planner
