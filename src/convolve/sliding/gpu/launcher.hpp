// Launches a kernel that has a block for each tile of a frame.
#pragma once

#include "convolve/sliding/frame.hpp"
#include "device/gpu/time_slices.hpp"

namespace papilio::launch {

/// The tiles have `tile_rows` rows of `step` pixels.
inline gpu::FramedImages framed(const math::Convolution& job, const recipe::Frame& frame, i64 tile_rows,
                                i64 step) {
  gpu::FramedImages images{job,
                           frame.rows(),
                           frame.order[frame.rows()] >= 0 ? 1 : 0,
                           frame.axis(job, frame.rows()),
                           frame.axis(job, frame.columns()),
                           frame.axis(job, frame.channels()),
                           static_cast<int>(step),
                           {},
                           0,
                           nullptr};
  images.job.rank = 0;
  for (const int axis : frame.order) {
    if (axis >= 0) images.job.axes[images.job.rank++] = job.axes[axis];
  }
  images.tiles[0] = static_cast<gpu::u32>(divide_up(images.rows.length, tile_rows));
  images.tiles[1] = static_cast<gpu::u32>(divide_up(images.columns.length, step));
  return images;
}

/// `images` is the start of the kernel's functor. If cells may saturate, it counts them at `flags`, waits,
/// and throws unless the job clips them.
inline void launch_tiles(const Driver& driver, const Kernel& kernel, gpu::FramedImages& images,
                         double cell_terms, std::byte* flags, const Run& run) {
  i64 tiles = i64{images.tiles[0]} * images.tiles[1];
  for (int axis = 0; axis < images.outer_axes; ++axis) tiles *= images.job.axes[axis].length;
  const double tile_terms =
      cell_terms * static_cast<double>(recipe::cells_of(images.job)) / static_cast<double>(tiles);
  const double tiles_for_a_report = std::clamp(TimeSlices::usual_terms / tile_terms, 8.0, 2000.0);
  images.misfits = reinterpret_cast<gpu::Misfits*>(flags);
  if (flags != nullptr)
    driver.clear(reinterpret_cast<gpu::u32*>(flags), sizeof(gpu::Misfits) / sizeof(gpu::u32), run.stream);
  TimeSlices(driver, run.stream)
      .run(tiles, tiles_for_a_report * driver.machine().processors, 1, run.progress,
           [&](i64 first, i64 count) {
             images.first_block = first;
             driver.launch(kernel, count, &images, run.stream);
           });
  if (flags == nullptr) return;
  gpu::Misfits misfits{};
  driver.transfer(flags, &misfits, sizeof misfits, run.stream);
  if (misfits.has_nan != 0) recipe::fail_clipped_nan(images.job.result.type);
  if (misfits.saturated > 0 && !images.job.clips) recipe::fail_overflow(images.job);
  run.outcome->saturated += static_cast<i64>(misfits.saturated);
}

}  // namespace papilio::launch
