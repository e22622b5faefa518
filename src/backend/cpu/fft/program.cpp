// Runs a Fourier transform stage by stage: on tiles of neighbouring lines, or on one line at a time.
#include <algorithm>
#include <cstring>
#include <optional>

#include "backend/cpu/fft/line.hpp"
#include "backend/cpu/fft/staging.hpp"
#include "backend/cpu/programs.hpp"

namespace papilio::cpu {
namespace {

using recipe::FftArray;

/// Rough nanoseconds for one point of a line.
constexpr double point_time = 2;
/// Bytes of short lines in one task.
constexpr i64 task_bytes = 16 << 10;
/// Strided lines are copied together, so that this many bytes at a time are neighbours.
constexpr i64 run_bytes = 256;
/// Keeps the lines of a buffer out of each other's sets of the cache.
constexpr i64 gap_bytes = 64;

/// How a stage goes through arrays with given strides.
struct Route {
  WalkAxis points;
  /// A task takes neighbouring items. The other axes of the batch are loops around them.
  WalkAxis items;
  Walk others;
  /// Whether the routines can work on the array itself.
  bool reads_directly = false;
  bool writes_directly = false;
  i64 items_in_task = 1;
  i64 tasks_in_row = 1;
  Work work{};
  i64 buffer_bytes = 0;
};

class Stage {
 public:
  Stage(const Processor& processor, const recipe::Fft& fft, const recipe::FftStage& stage)
      : team_(processor.team),
        stage_(stage),
        routines_(processor.fft_routines(fft.ring, stage.lanes)),
        cache_bytes_(processor.machine.cache_bytes),
        point_bytes_(recipe::point_bytes(fft.ring)),
        complex_(fft.work.type()),
        real_(complex_ == Type::complex64 ? Type::float32 : Type::float64),
        sink_type_(fft.layout(stage.sink).type()),
        source_bytes_(static_cast<i64>(size_of(stage.source_type))),
        sink_bytes_(static_cast<i64>(size_of(sink_type_))),
        line_bytes_(round_up((stage.points() + 1) * point_bytes_, gap_bytes) | gap_bytes),
        shares_lines_(stage.passes.size() > 1 && line_bytes_ > cache_bytes_) {
    const FftContext context{routines_, processor.machine, fft.ring, fft.inverse};
    if (stage.across) {
      columns_.emplace(context, stage.passes[0], Steps::Use::columns, stage.scale);
    } else {
      line_ = line_of(context, stage);
    }
    stage_.chirp_spectrum.reset();
  }

  [[nodiscard]] const recipe::FftStage& recipe() const { return stage_; }
  [[nodiscard]] i64 table_bytes() const { return line_ ? line_->table_bytes() : columns_->table_bytes(); }

  [[nodiscard]] Route route(const Extents& from, const Extents& to) const {
    Walk batch(stage_.shape, from, to, stage_.axis);
    const WalkAxis items = batch.take(batch.densest(stage_.lanes));
    Route route{
        stage_.axis < 0 ? WalkAxis{1, 1, 1} : WalkAxis{stage_.length, from[stage_.axis], to[stage_.axis]},
        items, batch};
    const WalkAxis& dense = stage_.across ? items : route.points;
    const bool fits = stage_.halved || stage_.kind == FftKind::complex;
    const bool full = !stage_.across || items.extent >= stage_.lanes;
    route.reads_directly = fits && full && dense.from_stride == 1 &&
                           stage_.source_type == staged_type(true) &&
                           stage_.source_points() == stage_.used_points();
    route.writes_directly = fits && full && dense.to_stride == 1;
    const bool staged = !route.reads_directly || !route.writes_directly;
    if (stage_.across) {
      route.tasks_in_row = columns_->tiles(items.extent);
      route.work.nanoseconds_each = columns_->nanoseconds();
      route.buffer_bytes = staged ? columns_->tile_bytes(items.extent) : 0;
    } else {
      const i64 together = staged ? std::min(run_bytes / point_bytes_, 2 * cache_bytes_ / line_bytes_) : 1;
      route.items_in_task = std::clamp<i64>(std::max(together, task_bytes / line_bytes_), 1, items.extent);
      route.tasks_in_row = divide_up(items.extent, route.items_in_task);
      route.work.nanoseconds_each = point_time * static_cast<double>(route.items_in_task * stage_.points());
      route.buffer_bytes =
          staged ? round_up(route.items_in_task * line_bytes_, recipe::workspace_alignment) : 0;
    }
    route.work.tasks = batch.size() * route.tasks_in_row;
    return route;
  }

  [[nodiscard]] i64 workspace_bytes(const Route& route, bool in_place) const {
    return (shares_lines_ ? 1 : team_.workers_for(route.work)) * worker_bytes(route, in_place);
  }

  void run(const Route& route, const std::byte* from, std::byte* to, std::byte* workspace,
           const recipe::Progress& progress) const {
    if (route.work.tasks == 1) return run_task(route, from, to, 0, workspace, progress);
    const i64 each = worker_bytes(route, from == to);
    const auto serve = [&](i64 task, int worker, const recipe::Progress& part) {
      const auto [source, sink] = route.others.offsets(task / route.tasks_in_row);
      run_task(route, from + source * source_bytes_, to + sink * sink_bytes_, task % route.tasks_in_row,
               workspace + worker * each, part);
    };
    if (!shares_lines_)
      return team_.for_each(route.work, progress, [&](i64 task, int worker) { serve(task, worker, {}); });
    for (i64 task = 0; task < route.work.tasks; ++task) {
      if (task > 0) progress.report(task, route.work.tasks);
      serve(task, 0, progress.part(task, route.work.tasks));
    }
  }

 private:
  /// The type of a buffer's elements, before the transform or after it.
  [[nodiscard]] Type staged_type(bool before) const {
    return stage_.halved && before == (stage_.kind == FftKind::real_input) ? real_ : complex_;
  }
  [[nodiscard]] const Team& line_team() const { return shares_lines_ ? team_ : alone_; }

  [[nodiscard]] i64 worker_bytes(const Route& route, bool in_place) const {
    if (stage_.across) return route.buffer_bytes + columns_->tile_bytes(route.items.extent);
    const bool same = route.reads_directly == route.writes_directly && (in_place || !route.reads_directly);
    return route.buffer_bytes + line_->scratch_bytes(same, line_team());
  }

  void run_task(const Route& route, const std::byte* from, std::byte* to, i64 index, std::byte* buffer,
                const recipe::Progress& progress) const {
    const i64 first = stage_.across ? columns_->first_column(index) : index * route.items_in_task;
    const LineSet source{const_cast<std::byte*>(from) + first * route.items.from_stride * source_bytes_,
                         stage_.source_type, route.points.from_stride, route.items.from_stride};
    const LineSet sink{to + first * route.items.to_stride * sink_bytes_, sink_type_, route.points.to_stride,
                       route.items.to_stride};
    std::byte* const scratch = buffer + route.buffer_bytes;
    if (stage_.across)
      return run_tile(route, source, sink, columns_->tile(scratch, index, route.items.extent), buffer);

    const i64 lines = std::min(route.items_in_task, route.items.extent - first);
    const auto staged = [&](bool before) {
      const Type type = staged_type(before);
      return LineSet{buffer, type, 1, line_bytes_ / (type == real_ ? point_bytes_ / 2 : point_bytes_)};
    };
    if (!route.reads_directly) stage_in(routines_, stage_, source, staged(true), lines);
    for (i64 line = 0; line < lines; ++line) {
      std::byte* const kept = buffer + line * line_bytes_;
      line_->run(route.reads_directly ? source.data + line * source.line_stride * source_bytes_ : kept,
                 route.writes_directly ? sink.data + line * sink.line_stride * sink_bytes_ : kept,
                 {scratch, line_team(), shares_lines_ ? progress.part(line, lines) : recipe::Progress{}});
    }
    if (!route.writes_directly) copy_lines(routines_, staged(false), sink, stage_.sink_points(), lines);
  }

  void run_tile(const Route& route, const LineSet& source, const LineSet& sink, Tile tile,
                std::byte* buffer) const {
    const i64 lines = tile.width;
    tile.width = std::max<i64>(lines, stage_.lanes);
    const LineSet staged{buffer, complex_, tile.width, 1};
    if (lines < tile.width) std::memset(buffer, 0, stage_.length * tile.width * point_bytes_);
    if (!route.reads_directly) stage_in(routines_, stage_, source, staged, lines);
    const LineSet& from = route.reads_directly ? source : staged;
    const LineSet& to = route.writes_directly ? sink : staged;
    columns_->begin(from.data, from.point_stride, tile);
    columns_->finish(tile, {to.data, to.point_stride});
    if (!route.writes_directly) copy_lines(routines_, staged, sink, stage_.sink_points(), lines);
  }

  const Team& team_;
  Team alone_;
  recipe::FftStage stage_;
  const FftRoutines& routines_;
  i64 cache_bytes_;
  i64 point_bytes_;
  Type complex_;
  Type real_;
  Type sink_type_;
  i64 source_bytes_;
  i64 sink_bytes_;
  /// Of one line in a buffer.
  i64 line_bytes_;
  /// Threads take whole lines, unless these are long: then they share each one.
  bool shares_lines_;
  std::optional<Steps> columns_;
  std::unique_ptr<Line> line_;
};

class FftProgram final : public recipe::FftProgram {
 public:
  FftProgram(const Processor& processor, const recipe::Fft& fft)
      : work_strides_(fft.work.strides()),
        work_bytes_(round_up(fft.work.size() * recipe::point_bytes(fft.ring), recipe::workspace_alignment)) {
    stages_.reserve(fft.stages.size());
    for (const recipe::FftStage& stage : fft.stages) {
      planned_.push_back(stages_.emplace_back(processor, fft, stage)
                             .route(fft.layout(stage.source).strides(), fft.layout(stage.sink).strides()));
    }
  }

  [[nodiscard]] i64 workspace_bytes(const recipe::FftJob& job) const override {
    i64 bytes = 0;
    for (const Stage& stage : stages_) {
      const bool in_place = stage.recipe().source == stage.recipe().sink || job.in == job.out;
      bytes = std::max(bytes, stage.workspace_bytes(route(stage, job), in_place));
    }
    return work_bytes_ + bytes;
  }
  [[nodiscard]] i64 table_bytes() const override {
    i64 bytes = 0;
    for (const Stage& stage : stages_) bytes += i64{sizeof(Stage) + sizeof(Route)} + stage.table_bytes();
    return bytes;
  }

  void run(const recipe::FftJob& job, const recipe::Run& run) const override {
    const std::size_t count = stages_.size();
    for (std::size_t index = 0; index < count; ++index) {
      const Stage& stage = stages_[index];
      const auto go = [&](const Route& route) {
        stage.run(
            route, job.data(stage.recipe().source, run.workspace),
            job.data(stage.recipe().sink, run.workspace), run.workspace + work_bytes_,
            count == 1 ? run.progress : run.progress.part(static_cast<i64>(index), static_cast<i64>(count)));
      };
      if (job.as_planned) {
        go(planned_[index]);
      } else {
        go(route(stage, job));
      }
    }
  }

 private:
  [[nodiscard]] Route route(const Stage& stage, const recipe::FftJob& job) const {
    return stage.route(job.strides(stage.recipe().source, work_strides_),
                       job.strides(stage.recipe().sink, work_strides_));
  }

  Extents work_strides_;
  i64 work_bytes_;
  std::vector<Stage> stages_;
  std::vector<Route> planned_;
};

}  // namespace

std::unique_ptr<recipe::FftProgram> fft_program(const Processor& processor, const recipe::Fft& fft) {
  return std::make_unique<FftProgram>(processor, fft);
}

}  // namespace papilio::cpu
