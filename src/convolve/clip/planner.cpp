// Plans a convolution that clips: block by block, sums in a wider type, which are then rounded and saturated.
#include "convolve/blocks.hpp"
#include "convolve/methods.hpp"

namespace papilio::recipe {

std::ostream& operator<<(std::ostream& stream, const Clipped& convolution) {
  return stream << "clipped to " << convolution.job.result.type << " in blocks of "
                << cells_of(convolution.block_sums->common().job) << " cells, each by "
                << *convolution.block_sums;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

/// The usual bytes of a block's sums. On a CPU they stay in the last cache. On a GPU they are enough to pay
/// for the wait that follows each block.
constexpr i64 vector_block_bytes = 8 << 20;
constexpr i64 gpu_block_bytes = 256 << 20;
/// Without a limit, a block is this many times as long as its halo, so that little work is done twice.
constexpr i64 usual_halos = 16;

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
  const i64 limit = convolution.memory_limit + workspace_alignment;
  recipe::Request request = static_cast<const recipe::Request&>(convolution);
  math::Convolution& block = request.job = sums_of(job);
  const i64 usual_bytes = machine.kind == Machine::Kind::vectors ? vector_block_bytes : gpu_block_bytes;
  while (lay_out(block, job) > usual_bytes && halve_result(block, usual_halos)) {
  }
  // The block takes at most half of a limit if it can, and leaves the rest to the method that sums it.
  while (lay_out(block, job) > limit / 2 && halve_result(block, 1)) {
  }
  do {
    request.outer_bytes = lay_out(block, job);
    if (request.outer_bytes >= limit) continue;
    request.memory_limit = convolution.memory_limit - request.outer_bytes;
    request.keeps_spectra = convolution.keeps_spectra && has_all_filters(block, job);
    std::optional<Candidate> sums = choose(request, machine);
    if (!sums) continue;
    convolution.block_sums = std::make_shared<const recipe::Convolution>(std::move(sums->recipe));
    const recipe::Method& inner = convolution.block_sums->common();
    convolution.keeps_spectra = inner.keeps_spectra;
    convolution.kept_bytes = inner.kept_bytes;
    convolution.workspace_bytes = inner.workspace_bytes + inner.outer_bytes;
    return sums->time *
           (static_cast<double>(recipe::cells_of(job)) / static_cast<double>(recipe::cells_of(block)));
  } while (halve_result(block, 1));
  return never;
}

}  // namespace papilio::convolve_planner
