// A stage of complex transforms whose first and last steps read and write neighbouring columns of the arrays.
#include <algorithm>
#include <cstring>

#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

class ColumnStage final : public Stage {
 public:
  ColumnStage(const Processor& processor, RingId ring, bool inverse, const recipe::FftStage& stage)
      : Stage(processor, ring, inverse, stage),
        steps(context, stage.passes[0], Steps::Use::columns, stage.scale) {}

  [[nodiscard]] i64 table_bytes() const override { return steps.table_bytes(); }
  [[nodiscard]] std::unique_ptr<Route> route(const Extents& shape, const Extents& from,
                                             const Extents& to) const override;

  const Steps steps;
};

class ColumnRoute final : public Route {
 public:
  ColumnRoute(const ColumnStage& stage, const Extents& shape, const Extents& from, const Extents& to)
      : Route(stage.recipe), stage_(stage) {
    const recipe::FftStage& recipe = stage.recipe;
    Walk batch(shape, from, to, recipe.axis);
    items_ = batch.take(batch.densest(recipe.lanes));
    points_ = {recipe.length, from[recipe.axis], to[recipe.axis]};
    const bool full = items_.extent >= recipe.lanes;
    reads_directly_ = full && items_.from_stride == 1 && recipe.source_type == recipe.sink_type &&
                      recipe.source_points() == recipe.length;
    writes_directly_ = full && items_.to_stride == 1;
    buffer_bytes_ = reads_directly_ && writes_directly_ ? 0 : stage.steps.tile_bytes(items_.extent);
    tiles_ = stage.steps.tiles(items_.extent);
    stack_ = batch.take(batch.densest(1));
    height_ = tiles_ > 1
                  ? 1
                  : std::clamp<i64>(min_task_bytes / stage.steps.tile_bytes(items_.extent), 1, stack_.extent);
    set_tasks(batch, tiles_ * divide_up(stack_.extent, height_),
              stage.steps.nanoseconds() * static_cast<double>(height_));
  }

 private:
  [[nodiscard]] i64 task_bytes(bool /*in_place*/, const Threads& /*threads*/) const override {
    return buffer_bytes_ + stage_.steps.tile_bytes(items_.extent);
  }

  void run_task(const std::byte* from, std::byte* to, i64 index, const LineRun& run) const override {
    const i64 bottom = index / tiles_ * height_;
    const i64 tile = index % tiles_;
    for (i64 level = bottom; level < std::min(bottom + height_, stack_.extent); ++level)
      run_tile(from + level * stack_.from_stride * source_bytes, to + level * stack_.to_stride * sink_bytes,
               tile, run);
  }

  void run_tile(const std::byte* from, std::byte* to, i64 index, const LineRun& run) const {
    const recipe::FftStage& recipe = stage_.recipe;
    const Steps& steps = stage_.steps;
    const i64 first = steps.first_column(index);
    const LineSet source{const_cast<std::byte*>(from) + first * items_.from_stride * source_bytes,
                         recipe.source_type, points_.from_stride, items_.from_stride};
    const LineSet sink{to + first * items_.to_stride * sink_bytes, recipe.sink_type, points_.to_stride,
                       items_.to_stride};
    Tile tile = steps.tile(run.scratch + buffer_bytes_, index, items_.extent);
    const i64 lines = tile.width;
    tile.width = std::max<i64>(lines, recipe.lanes);
    const LineSet staged{run.scratch, recipe.sink_type, tile.width, 1};
    if (lines < tile.width) std::memset(staged.data, 0, recipe.length * tile.width * sink_bytes);
    if (!reads_directly_) stage_.stager.fill(recipe, source, staged, lines);
    const LineSet& in = reads_directly_ ? source : staged;
    const LineSet& out = writes_directly_ ? sink : staged;
    steps.begin(in.data, in.point_stride, tile);
    steps.finish(tile, out.data, out.point_stride);
    if (!writes_directly_) stage_.stager.copy(staged, sink, recipe.length, lines);
  }

  const ColumnStage& stage_;
  /// The axis that is transformed, and the one along which a tile takes its columns.
  WalkAxis points_;
  WalkAxis items_;
  /// If one small tile holds all `items_`, a task takes `height_` of them along this axis.
  WalkAxis stack_;
  i64 tiles_;
  i64 height_;
  /// Whether the steps read the source itself, and write the sink itself. If not, a buffer stands between.
  bool reads_directly_;
  bool writes_directly_;
  i64 buffer_bytes_;
};

std::unique_ptr<Route> ColumnStage::route(const Extents& shape, const Extents& from,
                                          const Extents& to) const {
  return std::make_unique<ColumnRoute>(*this, shape, from, to);
}

}  // namespace

std::unique_ptr<Stage> column_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage) {
  return std::make_unique<ColumnStage>(processor, ring, inverse, stage);
}

}  // namespace papilio::cpu
