// Takes host arrays through a GPU, chunk by chunk.
#include "convolve/streaming/plan.hpp"

#include "base/bytes.hpp"
#include "base/float_state.hpp"
#include "base/workers.hpp"
#include "convolve/exact/plan.hpp"
#include "convolve/methods.hpp"
#include "runtime/host_memory.hpp"

namespace papilio {

class Streamer::CopyWorker {
 public:
  CopyWorker(const Streamer& streamer, const math::Convolution& job, const Places& on_host)
      : backend_(streamer.backend_),
        plan_(streamer.plan_),
        program_(*streamer.program_),
        job_(job),
        on_host_(on_host),
        stream_(backend_.new_stream()),
        host_(backend_.host_memory(std::max({plan_.signal_bytes, plan_.filter_bytes, plan_.result_bytes}))),
        device_(detail::allocate_shared(backend_, plan_.chunk_bytes() + program_.workspace_bytes())) {}

  Outcome outcome;

  void run_chunk(i64 number, const Progress& progress) {
    math::Convolution chunk = plan_.recipe.job;
    const bool leaves_margins =
        job_.boundary == math::Boundary::zero || job_.boundary == math::Boundary::constant;
    std::array<Part, 3> parts{};
    auto& [signal, filter, result] = parts;
    for (int index = job_.rank - 1; index >= 0; --index) {
      const math::Axis& whole = job_.axes[index];
      math::Axis& axis = chunk.axes[index];
      const i64 chunks = divide_up(whole.length, axis.length);
      const i64 at = number % chunks * axis.length;
      number /= chunks;
      axis.length = std::min(axis.length, whole.length - at);
      const i64 start = whole.start + at;
      const i64 begin = leaves_margins ? std::max<i64>(0, start - axis.start) : start - axis.start;
      axis.signal =
          (leaves_margins ? std::min(whole.signal, start + axis.length) : start + axis.length) - begin;
      axis.start = start - begin;
      signal[index] = {begin, axis.signal, whole.signal, whole.signal_stride, axis.signal_stride};
      filter[index] = axis.is_per_item()
                          ? Range{at, axis.length, whole.length, whole.filter_stride, axis.filter_stride}
                          : Range{0, axis.filter, axis.filter, whole.filter_stride, axis.filter_stride};
      result[index] = {at, axis.length, whole.length, whole.result_stride, axis.result_stride};
    }
    auto* const memory = reinterpret_cast<char*>(device_.get());
    chunk.signal.data = memory;
    chunk.filter.data = memory + plan_.signal_bytes;
    chunk.result.data = chunk.filter.data + plan_.filter_bytes;

    fetch(job_.signal, signal, on_host_.signal, chunk.signal.data, plan_.signal_bytes);
    const bool varies = std::ranges::any_of(recipe::axes_of(job_), &math::Axis::is_per_item);
    if (!std::exchange(has_filter_, !varies))
      fetch(job_.filter, filter, on_host_.filter, chunk.filter.data, plan_.filter_bytes);
    program_.run(chunk, {stream_.get(), device_.get() + plan_.chunk_bytes(), progress, &outcome, 0, true});
    if (on_host_.result) backend_.transfer(chunk.result.data, host_.get(), plan_.result_bytes, stream_.get());
    for (int limb = 0; limb < std::max(job_.limbs, 1); ++limb) {
      copy({job_.result.type, result, on_host_.result, false}, job_.result.data + limb * job_.limb_stride,
           (on_host_.result ? host() : chunk.result.data) + limb * chunk.limb_stride, {});
    }
    backend_.synchronize(stream_.get());
  }

 private:
  /// `count` cells of an axis of the caller's array, from `first` on, which may lie outside it.
  struct Range {
    i64 first;
    i64 count;
    i64 extent;
    i64 stride;
    i64 chunk_stride;
  };
  using Part = std::array<Range, math::max_axes>;
  struct Copy {
    Type type;
    const Part& part;
    bool on_host;
    bool to_chunk;
  };

  [[nodiscard]] char* host() const { return reinterpret_cast<char*>(host_.get()); }

  void fetch(const math::Operand& input, const Part& part, bool on_host, char* to, i64 bytes) const {
    copy({input.type, part, on_host, true}, input.data, on_host ? host() : to, {});
    if (on_host) backend_.transfer(host(), to, bytes, stream_.get());
  }

  /// Cuts the axes from `index` on into runs, and adds them to the walk.
  void copy(const Copy& what, char* array, char* chunk, Walk walk, int index = 0) const {
    const auto bytes = bytes_of(what.type);
    if (index == job_.rank) {
      const char* const from = what.to_chunk ? array : chunk;
      char* const to = what.to_chunk ? chunk : array;
      return what.on_host ? cpu::copy(from, to, bytes, walk)
                          : backend_.copy(from, to, bytes, walk, stream_.get());
    }
    const Range& range = what.part[index];
    const std::size_t rank = walk.rank;
    for (i64 x = 0; x < range.count;) {
      const math::Stretch run =
          math::stretch_from(job_.boundary, range.first + x, range.extent, range.count - x);
      WalkAxis axis{run.count, run.step * range.stride / bytes, range.chunk_stride / bytes};
      if (!what.to_chunk) std::swap(axis.from_stride, axis.to_stride);
      walk.rank = rank;
      if (run.count > 1) walk.axes[walk.rank++] = axis;
      copy(what, array + run.cell * range.stride, chunk + x * range.chunk_stride, walk, index + 1);
      x += run.count;
    }
  }

  const detail::Backend& backend_;
  const convolve_planner::Streaming& plan_;
  const recipe::ConvolutionProgram& program_;
  const math::Convolution& job_;
  Places on_host_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<std::byte[]> host_;
  std::shared_ptr<std::byte> device_;
  bool has_filter_ = false;
};

Streamer::Streamer(const detail::Backend& backend, convolve_planner::Streaming plan)
    : backend_(backend), plan_(std::move(plan)), program_(prepare_convolution(backend, plan_.recipe)) {}

void Streamer::run(const math::Convolution& job, const Places& on_host, const Run& run) const {
  backend_.synchronize(run.stream);
  // Giving memory back waits for the whole device, so all lanes keep theirs to the end.
  std::vector<CopyWorker> workers;
  workers.reserve(plan_.workers);
  for (int worker = 0; worker < plan_.workers; ++worker) workers.emplace_back(*this, job, on_host);

  const auto serve = [&](int worker, const FirstFailure& failure) {
    const DefaultFloatState float_state;
    // The first lane speaks for all. Each gives up at its next report once another has failed.

    const std::function<bool(double)> callback = [&](double fraction) {
      if (failure.has_failed()) return false;
      return worker > 0 || !run.progress.wanted() || (*run.progress.callback)(fraction);
    };
    const Progress progress{&callback, run.progress.begin, run.progress.share};
    for (i64 number = worker; number < plan_.chunks; number += plan_.workers) {
      progress.report(number, plan_.chunks);
      workers[worker].run_chunk(
          number, progress.part(number, plan_.chunks, std::min<i64>(plan_.workers, plan_.chunks - number)));
    }
  };
  run_workers(plan_.workers, serve, [&] { run.progress.report(1, 1); });
  for (const CopyWorker& worker : workers) run.outcome->join(worker.outcome);
  run.outcome->bytes *= plan_.workers;
}

}  // namespace papilio
