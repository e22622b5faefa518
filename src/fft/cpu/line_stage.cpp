// A stage that transforms one line at a time, with vectors along it.
#include <algorithm>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

Type complex_of(RingId ring) { return ring == rings::complex64 ? Type::complex64 : Type::complex128; }

class LineStage final : public Stage {
 public:
  LineStage(const Processor& processor, RingId ring, bool inverse, const recipe::FftStage& stage)
      : Stage(processor, ring, inverse, stage),
        line(line_of(context, processor, stage)),
        line_type(stage.trig.type > 0 || stage.kind == FftKind::real_input ? math::part_of(complex_of(ring))
                                                                           : complex_of(ring)),
        line_bytes(round_up(std::max(stage.used_points() * bytes_of(line_type),
                                     stage.sink_points() * bytes_of(stage.sink_type)),
                            gap_bytes) |
                   gap_bytes) {}

  [[nodiscard]] i64 table_bytes() const override { return line->table_bytes(); }
  [[nodiscard]] std::unique_ptr<Route> route(const Extents& shape, const Extents& from,
                                             const Extents& to) const override;

  const std::unique_ptr<Line> line;
  /// The type that the line reads.
  const Type line_type;
  /// The bytes from one line to the next in a buffer.
  const i64 line_bytes;

 private:
  /// The lines of a buffer lie an odd multiple of this apart, so that they fall into different cache sets.
  static constexpr i64 gap_bytes = 64;
};

class LineRoute final : public Route {
 public:
  LineRoute(const LineStage& stage, const Extents& shape, const Extents& from, const Extents& to)
      : Route(stage.recipe), stage_(stage) {
    const recipe::FftStage& recipe = stage.recipe;
    const i64 cache_bytes = stage.context.machine.cache_bytes;
    Walk batch(shape, from, to, recipe.axis);
    items_ = batch.take(batch.densest(2));
    if (recipe.axis >= 0) points_ = {recipe.length, from[recipe.axis], to[recipe.axis]};
    reads_directly_ = points_.from_stride == 1 && recipe.source_type == stage.line_type &&
                      recipe.source_points() == recipe.used_points();
    writes_directly_ = points_.to_stride == 1;
    const bool staged = !reads_directly_ || !writes_directly_;
    const i64 together =
        staged ? std::min(run_bytes / stage.context.point_bytes(), 2 * cache_bytes / stage.line_bytes) : 1;
    items_in_task_ = std::clamp<i64>(std::max(together, min_task_bytes / stage.line_bytes), 1, items_.extent);
    buffer_bytes_ = staged ? round_up(items_in_task_ * stage.line_bytes, workspace_alignment) : 0;
    shares_lines_ = recipe.passes.size() != 1 && recipe.points() * stage.context.point_bytes() >= cache_bytes;
    is_one_line_ = batch.size() * items_.extent == 1;
    set_tasks(batch, divide_up(items_.extent, items_in_task_),
              task_time::fft_point * static_cast<double>(items_in_task_ * recipe.points()), shares_lines_);
  }

  [[nodiscard]] const Line* only_line() const override {
    return is_one_line_ && buffer_bytes_ == 0 && !shares_lines_ ? stage_.line.get() : nullptr;
  }

 private:
  /// Strided lines are copied several at a time, so that each access covers this many contiguous bytes.
  static constexpr i64 run_bytes = 256;

  [[nodiscard]] i64 task_bytes(bool in_place, const Threads& threads) const override {
    const bool same = reads_directly_ == writes_directly_ && (in_place || !reads_directly_);
    return buffer_bytes_ + stage_.line->scratch_bytes(same, threads);
  }

  void run_task(const std::byte* from, std::byte* to, i64 index, const LineRun& run) const override {
    const recipe::FftStage& recipe = stage_.recipe;
    const i64 first = index * items_in_task_;
    const i64 lines = std::min(items_in_task_, items_.extent - first);
    const LineSet source{const_cast<std::byte*>(from) + first * items_.from_stride * source_bytes,
                         recipe.source_type, points_.from_stride, items_.from_stride};
    const LineSet sink{to + first * items_.to_stride * sink_bytes, recipe.sink_type, points_.to_stride,
                       items_.to_stride};
    std::byte* const buffer = run.scratch;
    const auto staged = [&](Type type) {
      return LineSet{buffer, type, 1, stage_.line_bytes / bytes_of(type)};
    };

    if (!reads_directly_) stage_.stager.fill(recipe, source, staged(stage_.line_type), lines);
    const i64 in_step = reads_directly_ ? source.line_stride * source_bytes : stage_.line_bytes;
    const i64 out_step = writes_directly_ ? sink.line_stride * sink_bytes : stage_.line_bytes;
    const std::byte* in = reads_directly_ ? source.data : buffer;
    std::byte* out = writes_directly_ ? sink.data : buffer;
    for (i64 line = 0; line < lines; ++line, in += in_step, out += out_step) {
      const bool fetches = stage_.context.fetches_ahead && first + line + 1 < items_.extent;
      stage_.line->run(
          in, out,
          {buffer + buffer_bytes_, run.threads, shares_lines_ ? run.progress.part(line, lines) : run.progress,
           fetches && reads_directly_ ? in + in_step : nullptr,
           fetches && writes_directly_ && in != out ? out + out_step : nullptr});
    }
    if (!writes_directly_) stage_.stager.copy(staged(recipe.sink_type), sink, recipe.sink_points(), lines);
  }

  const LineStage& stage_;
  /// The axis that is transformed, and the one along which a task takes neighbouring lines.
  WalkAxis points_{1, 1, 1};
  WalkAxis items_;
  /// Whether the line reads the source itself, and writes the sink itself. If not, a buffer stands between.
  bool reads_directly_;
  bool writes_directly_;
  /// Whether all threads work on each line together, as for lines beyond L2.
  bool shares_lines_;
  bool is_one_line_;
  i64 items_in_task_;
  i64 buffer_bytes_;
};

std::unique_ptr<Route> LineStage::route(const Extents& shape, const Extents& from, const Extents& to) const {
  return std::make_unique<LineRoute>(*this, shape, from, to);
}

}  // namespace

std::unique_ptr<Stage> line_stage(const Processor& processor, RingId ring, bool inverse,
                                  const recipe::FftStage& stage) {
  return std::make_unique<LineStage>(processor, ring, inverse, stage);
}

}  // namespace papilio::cpu
