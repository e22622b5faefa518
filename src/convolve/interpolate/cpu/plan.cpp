// Splits and divides the blocks of an interpolation on a CPU.
#include <atomic>
#include <bit>

#include "convolve/cpu/window.hpp"
#include "convolve/interpolate/cpu/routines.hpp"
#include "convolve/interpolate/recipe.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// The most points in one task, which stay in L1.
constexpr i64 task_points = 2048;

/// One of a block's arrays as a real tile, whose points are its cells and the padding of its rows.
class BlockTile {
 public:
  BlockTile(const math::Convolution& job, Role role)
      : role_(role), cuts_(cuts_of(job, role)), tile_(job, cuts_.data(), 0, 0) {}
  BlockTile(const BlockTile&) = delete;
  BlockTile& operator=(const BlockTile&) = delete;

  [[nodiscard]] Window window(const TileFormat& format) const { return {format, tile_, role_}; }
  [[nodiscard]] i64 pitch() const { return cuts_[tile_.job.rank - 1].tile; }

  /// Calls `visit(item, point, count, progress)` for runs of points that lie in one item.
  template <class Visit>
  void for_each_run(const Threads& threads, const Progress& progress, const Visit& visit) const {
    const i64 items = math::items_of(tile_.job);
    const i64 points = math::rows_of(tile_.job, role_) / items * pitch();
    const i64 tasks = divide_up(points, task_points);
    const double time = task_time::interpolated_cell * static_cast<double>(std::min(points, task_points));
    threads.for_each({items * tasks, time}, progress, [&](i64 task, int /*worker*/, const Progress& inner) {
      const i64 first = task % tasks * task_points;
      visit(task / tasks, task / tasks * points + first, std::min(task_points, points - first), inner);
    });
  }

  /// Calls `visit(row, x, point)` for each cell among some points.
  template <class Visit>
  void for_each_cell(const math::Interpolation& block, i64 first, i64 count, const Visit& visit) const {
    const i64 width = math::block_extent(tile_.job.axes[tile_.job.rank - 1], role_);
    for (i64 start = first / pitch() * pitch(); start < first + count; start += pitch()) {
      const math::BlockRow row = math::row_of(block, role_, start / pitch());
      for (i64 x = std::max<i64>(first - start, 0); x < std::min(width, first + count - start); ++x)
        visit(row, x, start + x);
    }
  }

 private:
  static std::array<math::Cut, math::max_axes> cuts_of(const math::Convolution& job, Role role) {
    std::array<math::Cut, math::max_axes> cuts;
    for (int axis = 0; axis < job.rank; ++axis) {
      const i64 extent = math::block_extent(job.axes[axis], role);
      cuts[axis] = {axis + 1 == job.rank ? math::pitch_of(job, role) : extent, job.axes[axis].length,
                    extent - job.axes[axis].length, job.axes[axis].filter};
    }
    return cuts;
  }

  Role role_;
  std::array<math::Cut, math::max_axes> cuts_;
  math::Tile tile_;
};

class Steps final : public recipe::NormalisationPlan {
 public:
  Steps(const Processor& processor, Type working)
      : threads_(processor.threads),
        format_(processor, working == Type::float32 ? rings::complex64 : rings::complex128,
                TileFormat::Kind::real),
        routines_(working == Type::float32
                      ? PAPILIO_ROUTINES(processor.isa, interpolation_routines<float>())
                      : PAPILIO_ROUTINES(processor.isa, interpolation_routines<double>())) {}

  bool split(const math::Interpolation& block, const Run& run) const override {
    const math::Convolution& job = block.job;
    const bool shares_filter = std::ranges::none_of(recipe::axes_of(job), &math::Axis::is_per_item);
    const std::span items(block.items, math::items_of(job));
    for (i64 item = 0; item < std::ssize(items); ++item)
      items[item] = item > 0 && shares_filter
                        ? items[0]
                        : math::division_of(job, format_.type, math::weigh(job, item, {0, 1, 0, 1}));

    const BlockTile tile(job, Role::signal);
    const Window signal = tile.window(format_);
    tile.for_each_run(threads_, run.progress, [&](i64 item, i64 point, i64 count, const Progress& /*inner*/) {
      unsigned seen = 0;
      if (math::is_complex(block.value_type)) {
        tile.for_each_cell(block, point, count, [&](const math::BlockRow& row, i64 x, i64 /*point*/) {
          seen |= math::split_cell(block, row, x);
        });
      } else {
        auto* const values = reinterpret_cast<std::byte*>(block.values) + point * format_.real_bytes;
        signal.fill(values, point, count, count);
        seen = routines_.split(values, values + block.presence_offset, count);
      }
      if ((seen & math::Seen::missing) != 0)
        std::atomic_ref(items[item].has_missing).store(1, std::memory_order_relaxed);
      if ((seen & math::Seen::tiny) != 0)
        std::atomic_ref(items[item].has_tiny).store(1, std::memory_order_relaxed);
    });
    return std::ranges::any_of(items, &math::Division::has_missing);
  }

  void divide(const math::Interpolation& block, const Run& run) const override {
    const math::Convolution& job = block.job;
    const BlockTile tile(job, Role::result);
    const Window result = tile.window(format_);
    tile.for_each_run(threads_, run.progress, [&](i64 item, i64 first, i64 count, const Progress& inner) {
      const math::Division& division = block.items[item];
      const auto redo = [&](i64 point) {
        math::sum_present_terms(job, result.index_of(point, 0), division.whole);
        inner.report(0, 1);
      };
      if (math::is_complex(block.sum_type)) {
        return tile.for_each_cell(block, first, count, [&](const math::BlockRow& row, i64 x, i64 point) {
          if (!math::divide_cell(block, division, row, x)) redo(point);
        });
      }
      auto* const sums = reinterpret_cast<std::byte*>(block.sums) + first * format_.real_bytes;
      std::array<u64, task_points / 64> unsure{};
      routines_.divide(division, sums, sums + block.weight_offset, count, unsure.data());
      result.drain(sums, first, count, count);
      for (i64 word = 0; word < std::ssize(unsure); ++word) {
        for (u64 bits = unsure[word]; bits != 0; bits &= bits - 1) {
          const i64 point = first + 64 * word + std::countr_zero(bits);
          if (point % tile.pitch() < job.axes[job.rank - 1].length) redo(point);
        }
      }
    });
  }

 private:
  const Threads& threads_;
  TileFormat format_;
  const InterpolationRoutines& routines_;
};

}  // namespace

std::unique_ptr<recipe::NormalisationPlan> make_plan(const Processor& processor,
                                                     recipe::Normalisation steps) {
  return std::make_unique<Steps>(processor, steps.working);
}

}  // namespace papilio::cpu
