// Plans a convolution that clips: block by block, sums in a wider type, which are then rounded and saturated.
#include "base/bytes.hpp"
#include "convolve/block_search.hpp"

namespace papilio::recipe {

std::ostream& operator<<(std::ostream& stream, const Clipped& convolution) {
  return stream << "clipped to " << convolution.job.result.type << " in blocks of "
                << cells_of(convolution.block_sums->common().job) << " cells, each by "
                << *convolution.block_sums;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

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
  job.harmless_error = math::harmless_in_integers;
  job.result.type = takes_float32(job) ? Type::float32 : Type::float64;
  return job;
}

/// Makes the sums of a block dense, and gives their bytes. On an axis that is cut, a block may start
/// anywhere, so it is planned with its whole halo.
i64 lay_out(math::Convolution& block, const math::Convolution& whole) {
  for (int index = 0; index < block.rank; ++index) {
    if (block.axes[index].length != whole.axes[index].length) let_start_anywhere(block.axes[index]);
  }
  return make_dense(block, math::Role::result) + recipe::flag_bytes;
}

}  // namespace

double complete(recipe::Clipped& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const std::optional<BlockChoice> found =
      choose_blocks(convolution, machine, [&](const math::Convolution& block) {
        BlockSums sums{sums_of(block), 0};
        sums.bytes = lay_out(sums.job, job);
        return sums;
      });
  if (!found) return never;
  const auto cells = static_cast<double>(recipe::cells_of(job));
  const auto row = static_cast<double>(found->block.axes[job.rank - 1].length);
  const double clipping =
      machine.kind == Machine::Kind::vectors
          ? cells * (task_time::clipped_row / row + task_time::clipped_packet_cell)
          : 2 * machine.gpu_rates().launch + cells * gpu_sliding_rates.byte *
                                                 static_cast<double>(4 + bytes_of(job.result.type)) /
                                                 machine.processors;
  return clipping + found->time * cells / static_cast<double>(recipe::cells_of(found->block));
}

}  // namespace papilio::convolve_planner
