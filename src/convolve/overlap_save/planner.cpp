// Plans overlap-save convolution with its repair, and measures and prints its recipe.
#include "base/bytes.hpp"
#include "convolve/overlap_save/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {

i64 tile_memory(const Tiling& tiling) {
  if (tiling.network.passes.size() == 1) return tiling.bytes();
  return tiling.block_points() / tiling.network.passes[0].width * tiling.strip_bytes();
}

i64 block_memory(const Tiling& tiling) {
  return tiling.network.passes.size() == 1 ? 0
                                           : 2 * tiling.block_points() * point_bytes_of(tiling.network.ring);
}

i64 filter_memory(const OverlapSave& convolution) {
  const Tiling& tiling = convolution.tiling;
  if (!convolution.pairs) return convolution.keeps_spectra ? 0 : tiling.bytes();
  const math::Tile tile(convolution.job, tiling.cuts.data(), 0, 0);
  const auto strips_of = [&](math::Role input) {
    std::vector<i64> extents(convolution.job.rank);
    for (int axis = 0; axis < convolution.job.rank; ++axis) extents[axis] = tile.side(input, axis).end;
    i64 strips = 0;
    for (i64 point = 0; point < tiling.block_points(); point += tiling.network.passes[0].width)
      strips += tiling.is_beyond(extents, point) ? 0 : 1;
    return strips * tiling.strip_bytes();
  };
  const i64 own = strips_of(math::Role::filter);
  return own + strips_of(math::Role::signal) <= tile_memory(tiling) ? 0 : own;
}

std::ostream& operator<<(std::ostream& stream, const OverlapSave& convolution) {
  const Tiling& tiling = convolution.tiling;
  const i64 tiles = tiling.count(convolution.job).all();
  stream << (tiles == 1 ? "one transform" : concat("overlap-save, ", tiles, " tiles")) << " of "
         << tiling.shape(&math::Cut::tile) << " in ";
  if (!tiling.right_angle) stream << "complex ";
  stream << tiling.real_type();
  if (const i64 items = tiling.network.steps.back().stride; items > 1)
    stream << ", " << items << " items side by side";
  if (convolution.pairs) stream << ", paired with the kernel's";
  if (convolution.keeps_spectra) stream << ", with the kernel's spectrum kept";
  return stream << '\n' << tiling.network;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double choose_tiles(recipe::OverlapSave& convolution, const Machine& machine) {
  convolution.tiling.network.ring = ring_for(convolution.job);
  convolution.tiling.right_angle = !math::is_complex(convolution.job.result.type);
  return (machine.kind == Machine::Kind::vectors ? tile_for_vectors : tile_for_blocks)(convolution, machine);
}

double complete(recipe::OverlapSave& convolution, const Machine& machine) {
  // Under interpolation, the repair does most tiles again.
  constexpr double interpolation_factor = 4;
  const math::Convolution& job = convolution.job;
  const double time = choose_tiles(convolution, machine);
  if (time == never) return never;
  // The repair of two large inputs gets 2.25 times their result, so that all stays under 2.5 times.
  const i64 result_bytes = recipe::cells_of(job) * bytes_of(job.result.type);
  const i64 large_bytes = std::min(convolution.tiling.bytes(), result_bytes) / 8 * 18;
  convolution.repair = plan_repair(job, convolution.memory_limit - convolution.kept_bytes,
                                   std::max(convolution.workspace_bytes, large_bytes), machine);
  convolution.repair.may_spread = !convolution.pairs;
  convolution.workspace_bytes = std::max(convolution.workspace_bytes, convolution.repair.workspace_bytes);
  return time * (job.interpolates ? interpolation_factor : 1);
}

}  // namespace papilio::convolve_planner
