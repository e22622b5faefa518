// One stage of a Fourier transform, and its way through arrays with given strides.
#pragma once

#include "device/cpu/processor.hpp"
#include "fft/cpu/line.hpp"
#include "fft/cpu/staging.hpp"

namespace papilio::cpu {

/// A list of tasks. The stage must outlive it.
class Route {
 public:
  explicit Route(const recipe::FftStage& stage);
  virtual ~Route() = default;

  /// A rough time for all tasks.
  [[nodiscard]] double nanoseconds() const {
    return work().nanoseconds_each * static_cast<double>(work().tasks);
  }
  [[nodiscard]] i64 workspace_bytes(bool in_place, const Threads& threads) const;
  void run(const std::byte* from, std::byte* to, const LineRun& run) const;

  /// The stage's Line, if the route is a single line that needs no buffer and no threads. Otherwise null.
  [[nodiscard]] virtual const Line* only_line() const { return nullptr; }

 protected:
  /// A task takes short lines or small tiles until it has this many bytes.
  static constexpr i64 min_task_bytes = 16 << 10;

  /// `outer` are the loops round the tasks, and each of their indices has `count` tasks. If they
  /// `share_threads`, all threads work on each task together.
  void set_tasks(const Walk& outer, i64 count, double nanoseconds_each, bool share_threads = false);

  [[nodiscard]] virtual i64 task_bytes(bool in_place, const Threads& threads) const = 0;
  /// The pointers are those of an index of the outer loops.
  virtual void run_task(const std::byte* from, std::byte* to, i64 index, const LineRun& run) const = 0;

  /// The bytes in an element.
  const i64 source_bytes;
  const i64 sink_bytes;

 private:
  [[nodiscard]] Work work() const { return {tasks_, nanoseconds_each_}; }

  Walk outer_;
  i64 inner_tasks_ = 1;
  i64 tasks_ = 1;
  double nanoseconds_each_ = 0;
  bool share_threads_ = false;
};

class Stage {
 public:
  Stage(const Processor& processor, RingId ring, bool inverse, const recipe::FftStage& stage);
  virtual ~Stage() = default;

  [[nodiscard]] virtual i64 table_bytes() const = 0;
  /// `shape` is the recipe's, or that of a slab of it.
  [[nodiscard]] virtual std::unique_ptr<Route> route(const Extents& shape, const Extents& from,
                                                     const Extents& to) const = 0;

  /// It has no chirp and no parts, whose tables the stage has copied.
  const recipe::FftStage recipe;
  const FftContext context;
  const Stager stager;
};

/// Makes the one of the following that the recipe asks for.
std::unique_ptr<Stage> make_stage(const Processor& processor, RingId ring, bool inverse,
                                  const recipe::FftStage& stage);
/// The stages that take one line at a time, tiles of columns, and bundles; and the one that mirrors a
/// spectrum.
std::unique_ptr<Stage> line_stage(const Processor& processor, RingId ring, bool inverse,
                                  const recipe::FftStage& stage);
std::unique_ptr<Stage> column_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage);
std::unique_ptr<Stage> bundle_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage);
std::unique_ptr<Stage> mirror_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage);

}  // namespace papilio::cpu
