// Reviews the tiles that a CPU has transformed.
#include "convolve/overlap_save/cpu/guarded_tiles.hpp"

#include "convolve/blocks.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// The job that gives one item's part of a tile, from its first cell on. It has only the convolved axes.
math::Convolution item_of(const math::Tile& tile, const math::Index& at) {
  math::Convolution item = tile.job;
  item.rank = 0;
  for (int axis = 0; axis < tile.job.rank; ++axis) {
    const math::Axis& along = item.axes[item.rank] = tile.job.axes[axis];
    convolve_planner::crop_result(item, item.rank, at.on[axis],
                                  std::min(tile.cuts[axis].step, along.length - at.on[axis]));
    if (along.is_convolved()) ++item.rank;
  }
  return item;
}

}  // namespace

GuardedTiles::GuardedTiles(const detail::Backend& backend, const Processor& processor,
                           const recipe::OverlapSave& convolution)
    : recipe_(convolution),
      tiling_(recipe_.tiling),
      format_(processor, tiling_.network.ring,
              tiling_.right_angle ? TileFormat::Kind::right_angle : TileFormat::Kind::complex),
      transform_(processor, tiling_),
      model_(recipe::noise_model(recipe_.job, tiling_)),
      tools_(processor, tiling_.network.ring),
      ladder_(backend, recipe_) {}

void GuardedTiles::review(const math::Tile& tile, const RoundTrip::TileWorkers& workers,
                          const Findings& found, StrongestTap& strongest, Ladder::Parts& deferred,
                          i64 spare_bytes) const {
  const math::Convolution& job = tile.job;
  const int last = job.rank - 1;
  const Survey& survey = found.survey;
  const i64 items = std::min(tiling_.items(), job.axes[last].length - tile.at.on[last]);
  for (i64 item = 0; item < items; ++item) {
    const double spectrum =
        found.spectrum_peaks != nullptr ? found.spectrum_peaks[item] : survey.peak(Role::filter, item);
    const auto [peak, has_nan] = found.signal != nullptr ? *found.signal
                                                         : SignalPeak{survey.peak(Role::signal, item),
                                                                      survey.has_nan(Role::signal, item)};
    const math::Doubt doubt = math::doubt_of(job, model_, {peak, spectrum, survey.peak(Role::result, item)});
    const bool has_doubts = doubt.floor >= 0 && found.least * math::modulus_per_size <= doubt.floor;
    if (!doubt.is_spoilt && !has_nan && !has_doubts) continue;
    math::Index at = tile.at;
    at.on[last] += item;
    const math::Convolution part = item_of(tile, at);
    Review review(tools_, part,
                  {workers.threads,
                   {workers.tile, static_cast<std::size_t>(tiling_.bytes() + spare_bytes)},
                   workers.progress.part(1, 1, 0)});
    if (doubt.is_spoilt || (has_nan && !review.settle_nans())) {
      ladder_.defer(job, at, Ladder::exact, deferred);
    } else if (has_doubts && !review.settle_doubts(doubt, strongest, recipe_.redo_time)) {
      ladder_.defer(job, at, review.needs_exact(doubt, strongest) ? Ladder::exact : Ladder::doubles,
                    deferred);
    }
  }
}

}  // namespace papilio::cpu
