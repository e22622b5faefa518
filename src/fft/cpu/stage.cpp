// What all stages of a Fourier transform share: their routines, and the loop over their tasks.
#include "fft/cpu/stage.hpp"

#include "base/bytes.hpp"

namespace papilio::cpu {
namespace {

/// Arrays of more than this many times L2 are prefetched. For smaller ones that costs more than it saves.
constexpr i64 cache_multiple = 4;

recipe::FftStage without_chirp(recipe::FftStage stage) {
  stage.chirp.reset();
  stage.parts.clear();
  return stage;
}

}  // namespace

Stage::Stage(const Processor& processor, RingId ring, bool inverse, const recipe::FftStage& stage)
    : recipe(without_chirp(stage)),
      context{routines_on(processor.isa, ring, stage.lanes), processor.machine, ring,
              inverse && stage.trig.type == 0,
              stage.lines() * stage.points() * point_bytes_of(ring) >
                  processor.machine.cache_bytes * cache_multiple},
      stager(processor.isa, ring) {}

std::unique_ptr<Stage> make_stage(const Processor& processor, RingId ring, bool inverse,
                                  const recipe::FftStage& stage) {
  const auto make = stage.mirrored_axes != 0 ? mirror_stage
                    : stage.bundled          ? bundle_stage
                    : stage.across           ? column_stage
                                             : line_stage;
  return make(processor, ring, inverse, stage);
}

Route::Route(const recipe::FftStage& stage)
    : source_bytes(bytes_of(stage.source_type)), sink_bytes(bytes_of(stage.sink_type)) {}

void Route::set_tasks(const Walk& outer, i64 count, double nanoseconds_each, bool share_threads) {
  outer_ = outer;
  inner_tasks_ = count;
  tasks_ = outer.size() * count;
  nanoseconds_each_ = nanoseconds_each;
  share_threads_ = share_threads;
}

i64 Route::workspace_bytes(bool in_place, const Threads& threads) const {
  if (share_threads_) return task_bytes(in_place, threads);
  return threads.workers_for(work()) * task_bytes(in_place, Threads());
}

void Route::run(const std::byte* from, std::byte* to, const LineRun& run) const {
  const auto serve = [&](i64 task, const LineRun& part) {
    if (outer_.rank == 0) return run_task(from, to, task, part);
    const auto [source, sink] = outer_.offsets(task / inner_tasks_);
    run_task(from + source * source_bytes, to + sink * sink_bytes, task % inner_tasks_, part);
  };
  if (share_threads_) {
    for (i64 task = 0; task < tasks_; ++task) {
      if (task > 0) run.progress.report(task, tasks_);
      serve(task, {run.scratch, run.threads, run.progress.part(task, tasks_)});
    }
    return;
  }
  const Threads alone;
  if (tasks_ == 1) return serve(0, {run.scratch, alone, run.progress});
  const i64 each = task_bytes(from == to, alone);
  run.threads.for_each(work(), run.progress, [&](i64 task, int worker, const Progress& inner) {
    serve(task, {run.scratch + worker * each, alone, inner});
  });
}

}  // namespace papilio::cpu
