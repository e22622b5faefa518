// One stage of a Fourier transform: on tiles of neighbouring lines, or on one line at a time.
#pragma once

#include <optional>

#include "device/cpu/processor.hpp"
#include "fft/cpu/line.hpp"
#include "fft/cpu/staging.hpp"

namespace papilio::cpu {

/// How a stage goes through arrays with given strides.
struct Route {
  /// The axis that is transformed.
  WalkAxis points;
  /// The axis of the batch along which a task takes neighbouring lines. The `others` are loops around it.
  WalkAxis items;
  Walk others;
  /// Whether the routines read the source itself, and write the sink itself. If not, a buffer stands between.
  bool reads_directly = false;
  bool writes_directly = false;
  i64 items_in_task = 1;
  i64 tasks_in_row = 1;
  Work work{};
  i64 buffer_bytes = 0;
};

class Stage {
 public:
  Stage(const Processor& processor, const recipe::Fft& fft, const recipe::FftStage& stage);

  [[nodiscard]] const recipe::FftStage& recipe() const { return stage_; }
  [[nodiscard]] i64 table_bytes() const { return line_ ? line_->table_bytes() : columns_->table_bytes(); }
  [[nodiscard]] i64 source_bytes() const { return source_bytes_; }

  /// `shape` is the recipe's, or that of a slab of it.
  [[nodiscard]] Route route(const Extents& shape, const Extents& from, const Extents& to) const;
  [[nodiscard]] i64 workspace_bytes(const Route& route, bool in_place, const Threads& threads) const;
  void run(const Route& route, const std::byte* from, std::byte* to, const LineRun& run) const;

  /// The stage's Line, if the route is a single line that needs no buffer and no threads. Otherwise null.
  [[nodiscard]] const Line* only_line(const Route& route) const;

 private:
  /// The type of a buffer's elements, before the transform or after it.
  [[nodiscard]] Type staged_type(bool before) const;
  [[nodiscard]] i64 worker_bytes(const Route& route, bool in_place, const Threads& threads) const;
  void run_task(const Route& route, const std::byte* from, std::byte* to, i64 index,
                const LineRun& run) const;
  void run_tile(const Route& route, const LineSet& source, const LineSet& sink, Tile tile,
                std::byte* buffer) const;

  recipe::FftStage stage_;
  const FftRoutines& routines_;
  i64 cache_bytes_;
  i64 point_bytes_;
  Type complex_;
  Type real_;
  Type sink_type_;
  i64 source_bytes_;
  i64 sink_bytes_;
  /// The bytes from one line to the next in a buffer.
  i64 line_bytes_;
  /// Whether all threads work on each line together, as for lines beyond L2. Otherwise each takes its own
  /// lines.
  bool shares_lines_;
  bool prefetches_;
  /// A stage that runs across the batch has the first of these, and any other the second.
  std::optional<Steps> columns_;
  std::unique_ptr<Line> line_;
};

}  // namespace papilio::cpu
