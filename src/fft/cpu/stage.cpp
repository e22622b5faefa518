// Runs one stage of a Fourier transform.
#include "fft/cpu/stage.hpp"

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"

namespace papilio::cpu {
namespace {

/// A task takes short lines until it has this many bytes.
constexpr i64 task_bytes = 16 << 10;
/// Strided lines are copied several at a time, so that each access covers this many contiguous bytes.
constexpr i64 run_bytes = 256;
/// The lines of a buffer lie an odd multiple of this apart, so that they fall into different cache sets.
constexpr i64 gap_bytes = 64;
/// Arrays of more than this many times L2 are prefetched. For smaller ones that costs more than it saves.
constexpr i64 cache_multiple = 4;

/// A short transform may take the narrower vectors of an earlier instruction set.
const FftRoutines& routines_on(Isa widest, RingId ring, int lanes) {
  for (Isa isa = Isa::baseline; isa <= widest; isa = Isa{static_cast<int>(isa) + 1}) {
    const FftChoices& choices = ring == rings::complex64 ? PAPILIO_ROUTINES(isa, fft_routines<float>())
                                                         : PAPILIO_ROUTINES(isa, fft_routines<double>());
    if (choices.native.lanes == lanes) return choices.native;
    if (choices.narrow.lanes == lanes) return choices.narrow;
  }
  fail(ErrorCode::device, "the CPU has no routines on ", lanes, " lanes");
}

}  // namespace

Stage::Stage(const Processor& processor, const recipe::Fft& fft, const recipe::FftStage& stage)
    : stage_(stage),
      routines_(routines_on(processor.isa, fft.ring, stage.lanes)),
      cache_bytes_(processor.machine.cache_bytes),
      point_bytes_(point_bytes_of(fft.ring)),
      complex_(fft.work.type()),
      real_(complex_ == Type::complex64 ? Type::float32 : Type::float64),
      sink_type_(fft.layout(stage.sink).type()),
      source_bytes_(bytes_of(stage.source_type)),
      sink_bytes_(bytes_of(sink_type_)),
      line_bytes_(round_up((stage.points() + 1) * point_bytes_, gap_bytes) | gap_bytes),
      shares_lines_(stage.passes.size() > 1 && line_bytes_ > cache_bytes_),
      prefetches_(stage.lines() * line_bytes_ > cache_bytes_ * cache_multiple) {
  const FftContext context{routines_, processor.machine, fft.ring, fft.inverse, prefetches_};
  if (stage.across) {
    columns_.emplace(context, stage.passes[0], Steps::Use::columns, stage.scale);
  } else {
    line_ = line_of(context, stage);
  }
  stage_.chirp.reset();
}

Route Stage::route(const Extents& shape, const Extents& from, const Extents& to) const {
  Walk batch(shape, from, to, stage_.axis);
  const WalkAxis items = batch.take(batch.densest(stage_.lanes));
  Route route{
      stage_.axis < 0 ? WalkAxis{1, 1, 1} : WalkAxis{stage_.length, from[stage_.axis], to[stage_.axis]},
      items, batch};
  const WalkAxis& dense = stage_.across ? items : route.points;
  const bool fits = stage_.halved || stage_.kind == FftKind::complex;
  const bool full = !stage_.across || items.extent >= stage_.lanes;
  route.reads_directly = fits && full && dense.from_stride == 1 && stage_.source_type == staged_type(true) &&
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
    route.work.nanoseconds_each =
        task_time::fft_point * static_cast<double>(route.items_in_task * stage_.points());
    route.buffer_bytes = staged ? round_up(route.items_in_task * line_bytes_, workspace_alignment) : 0;
  }
  route.work.tasks = batch.size() * route.tasks_in_row;
  return route;
}

i64 Stage::workspace_bytes(const Route& route, bool in_place, const Threads& threads) const {
  if (shares_lines_) return worker_bytes(route, in_place, threads);
  return threads.workers_for(route.work) * worker_bytes(route, in_place, Threads());
}

void Stage::run(const Route& route, const std::byte* from, std::byte* to, const LineRun& run) const {
  const auto serve = [&](i64 task, const LineRun& part) {
    const auto [source, sink] = route.others.offsets(task / route.tasks_in_row);
    run_task(route, from + source * source_bytes_, to + sink * sink_bytes_, task % route.tasks_in_row, part);
  };
  if (shares_lines_) {
    for (i64 task = 0; task < route.work.tasks; ++task) {
      if (task > 0) run.progress.report(task, route.work.tasks);
      serve(task, {run.scratch, run.threads, run.progress.part(task, route.work.tasks)});
    }
    return;
  }
  const Threads alone;
  const i64 each = worker_bytes(route, from == to, alone);
  run.threads.for_each(route.work, run.progress, [&](i64 task, int worker, const Progress& inner) {
    serve(task, {run.scratch + worker * each, alone, inner});
  });
}

const Line* Stage::only_line(const Route& route) const {
  return stage_.lines() == 1 && route.reads_directly && route.writes_directly && !shares_lines_ ? line_.get()
                                                                                                : nullptr;
}

Type Stage::staged_type(bool before) const {
  return stage_.halved && before == (stage_.kind == FftKind::real_input) ? real_ : complex_;
}

i64 Stage::worker_bytes(const Route& route, bool in_place, const Threads& threads) const {
  if (stage_.across) return route.buffer_bytes + columns_->tile_bytes(route.items.extent);
  const bool same = route.reads_directly == route.writes_directly && (in_place || !route.reads_directly);
  return route.buffer_bytes + line_->scratch_bytes(same, threads);
}

void Stage::run_task(const Route& route, const std::byte* from, std::byte* to, i64 index,
                     const LineRun& run) const {
  const i64 first = stage_.across ? columns_->first_column(index) : index * route.items_in_task;
  const LineSet source{const_cast<std::byte*>(from) + first * route.items.from_stride * source_bytes_,
                       stage_.source_type, route.points.from_stride, route.items.from_stride};
  const LineSet sink{to + first * route.items.to_stride * sink_bytes_, sink_type_, route.points.to_stride,
                     route.items.to_stride};
  std::byte* const buffer = run.scratch;
  std::byte* const scratch = buffer + route.buffer_bytes;
  if (stage_.across)
    return run_tile(route, source, sink, columns_->tile(scratch, index, route.items.extent), buffer);

  const i64 lines = std::min(route.items_in_task, route.items.extent - first);
  const auto staged = [&](bool before) {
    const Type type = staged_type(before);
    return LineSet{buffer, type, 1, line_bytes_ / (type == real_ ? point_bytes_ / 2 : point_bytes_)};
  };
  if (!route.reads_directly) stage_in(routines_, stage_, source, staged(true), lines);
  const i64 in_step = route.reads_directly ? source.line_stride * source_bytes_ : line_bytes_;
  const i64 out_step = route.writes_directly ? sink.line_stride * sink_bytes_ : line_bytes_;
  const std::byte* in = route.reads_directly ? source.data : buffer;
  std::byte* out = route.writes_directly ? sink.data : buffer;
  for (i64 line = 0; line < lines; ++line, in += in_step, out += out_step) {
    const bool fetches = prefetches_ && first + line + 1 < route.items.extent;
    line_->run(in, out,
               {scratch, run.threads, shares_lines_ ? run.progress.part(line, lines) : run.progress,
                fetches && route.reads_directly ? in + in_step : nullptr,
                fetches && route.writes_directly && in != out ? out + out_step : nullptr});
  }
  if (!route.writes_directly) copy_lines(routines_, staged(false), sink, stage_.sink_points(), lines);
}

void Stage::run_tile(const Route& route, const LineSet& source, const LineSet& sink, Tile tile,
                     std::byte* buffer) const {
  const i64 lines = tile.width;
  tile.width = std::max<i64>(lines, stage_.lanes);
  const LineSet staged{buffer, complex_, tile.width, 1};
  if (lines < tile.width) std::memset(buffer, 0, stage_.length * tile.width * point_bytes_);
  if (!route.reads_directly) stage_in(routines_, stage_, source, staged, lines);
  const LineSet& from = route.reads_directly ? source : staged;
  const LineSet& to = route.writes_directly ? sink : staged;
  columns_->begin(from.data, from.point_stride, tile);
  columns_->finish(tile, to.data, to.point_stride);
  if (!route.writes_directly) copy_lines(routines_, staged, sink, stage_.sink_points(), lines);
}

}  // namespace papilio::cpu
