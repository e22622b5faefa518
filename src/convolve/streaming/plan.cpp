// Takes host arrays through a GPU, chunk by chunk.
#include "convolve/streaming/plan.hpp"

#include "base/float_state.hpp"
#include "base/workers.hpp"
#include "convolve/blocks.hpp"
#include "runtime/host_memory.hpp"

namespace papilio {

class Streamer::CopyWorker {
 public:
  CopyWorker(const Streamer& streamer, const math::Convolution& job, const Places& on_host)
      : backend_(streamer.backend_),
        streaming_(streamer.streaming_),
        plan_(*streamer.plan_),
        job_(job),
        on_host_(on_host),
        stream_(backend_.new_stream()),
        host_(backend_.host_memory(
            std::max({streaming_.signal_bytes, streaming_.filter_bytes, streaming_.result_bytes}))),
        device_(detail::allocate_shared(backend_, streaming_.chunk_bytes() + plan_.workspace_bytes())) {}

  Outcome outcome;

  void run_chunk(i64 number, const Progress& progress) {
    const math::Convolution& planned = streaming_.recipe.common().job;
    const math::Convolution block = convolve_planner::block_of(job_, planned, number);
    math::Convolution chunk = planned;
    // The kernels supply a constant beyond the signal's ends. Any other boundary is copied into the halo.
    const bool is_constant =
        job_.boundary == math::Boundary::zero || job_.boundary == math::Boundary::constant;
    for (int index = 0; index < job_.rank; ++index) {
      const math::Axis& part = block.axes[index];
      math::Axis& axis = chunk.axes[index];
      axis.length = part.length;
      if (is_constant) axis.start = std::min(axis.start, part.start);
      axis.signal =
          axis.start + (is_constant ? std::min(part.length, part.signal - part.start) : part.length);
    }
    auto* const memory = reinterpret_cast<char*>(device_.get());
    chunk.signal.data = memory;
    chunk.filter.data = memory + streaming_.signal_bytes;
    chunk.result.data = chunk.filter.data + streaming_.filter_bytes;

    fetch({block, chunk, math::Role::signal, on_host_.signal}, streaming_.signal_bytes);
    const bool is_per_item = std::ranges::any_of(recipe::axes_of(job_), &math::Axis::is_per_item);
    if (!std::exchange(has_filter_, !is_per_item))
      fetch({block, chunk, math::Role::filter, on_host_.filter}, streaming_.filter_bytes);
    plan_.run(chunk, {.stream = stream_.get(),
                      .workspace = device_.get() + streaming_.chunk_bytes(),
                      .progress = progress,
                      .outcome = &outcome,
                      .is_awaited = true});
    if (on_host_.result)
      backend_.transfer(chunk.result.data, host_.get(), streaming_.result_bytes, stream_.get());
    for (int limb = 0; limb < std::max(job_.limbs, 1); ++limb) {
      copy({block, chunk, math::Role::result, on_host_.result}, block.result.data + limb * job_.limb_stride,
           (on_host_.result ? host() : chunk.result.data) + limb * chunk.limb_stride, {});
    }
    backend_.synchronize(stream_.get());
  }

 private:
  /// One array's move between a block of the caller's arrays and the dense chunk that stands for it.
  struct Copy {
    const math::Convolution& block;
    const math::Convolution& chunk;
    math::Role role;
    bool on_host;
  };

  [[nodiscard]] char* host() const { return reinterpret_cast<char*>(host_.get()); }

  void fetch(const Copy& what, i64 bytes) const {
    char* const to = math::operand_of(what.chunk, what.role).data;
    copy(what, math::operand_of(what.block, what.role).data, what.on_host ? host() : to, {});
    if (what.on_host) backend_.transfer(host(), to, bytes, stream_.get());
  }

  /// Cuts the axes from `index` on into stretches that the boundary leaves evenly spaced, and copies each box
  /// of them.
  void copy(const Copy& what, char* array, char* chunk, Walk walk, int index = 0) const {
    const auto bytes = bytes_of(math::operand_of(job_, what.role).type);
    const bool to_chunk = what.role != math::Role::result;
    if (index == job_.rank) {
      const char* const from = to_chunk ? array : chunk;
      char* const to = to_chunk ? chunk : array;
      return what.on_host ? cpu::copy(from, to, bytes, walk)
                          : backend_.copy(from, to, bytes, walk, stream_.get());
    }
    const math::Axis& outer = what.block.axes[index];
    const math::Axis& inner = what.chunk.axes[index];
    const i64 first = what.role == math::Role::signal ? outer.start - inner.start : 0;
    const i64 count = convolve_planner::cells_on(inner, what.role);
    const i64 stride = outer.*convolve_planner::stride_of(what.role);
    const i64 chunk_stride = inner.*convolve_planner::stride_of(what.role);
    const std::size_t rank = walk.rank;
    for (i64 x = 0; x < count;) {
      const math::Stretch run = math::stretch_from(job_.boundary, first + x,
                                                   convolve_planner::cells_on(outer, what.role), count - x);
      WalkAxis axis{run.count, run.step * stride / bytes, chunk_stride / bytes};
      if (!to_chunk) std::swap(axis.from_stride, axis.to_stride);
      walk.rank = rank;
      if (run.count > 1) walk.axes[walk.rank++] = axis;
      copy(what, array + run.cell * stride, chunk + x * chunk_stride, walk, index + 1);
      x += run.count;
    }
  }

  const detail::Backend& backend_;
  const convolve_planner::Streaming& streaming_;
  const MethodPlan& plan_;
  const math::Convolution& job_;
  Places on_host_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<std::byte[]> host_;
  std::shared_ptr<std::byte> device_;
  bool has_filter_ = false;
};

Streamer::Streamer(const detail::Backend& backend, convolve_planner::Streaming streaming)
    : backend_(backend),
      streaming_(std::move(streaming)),
      plan_(prepare_method(backend, streaming_.recipe)) {}

void Streamer::run(const math::Convolution& job, const Places& on_host, const Run& run) const {
  backend_.synchronize(run.stream);
  // Giving memory back waits for the whole device, so all workers keep theirs to the end.
  std::vector<CopyWorker> workers;
  workers.reserve(streaming_.workers);
  for (int worker = 0; worker < streaming_.workers; ++worker) workers.emplace_back(*this, job, on_host);

  const auto serve = [&](int worker, const FirstFailure& failure) {
    const DefaultFloatState float_state;
    // The first worker reports progress for all. Each gives up at its next report once another has failed.
    const std::function<bool(double)> callback = [&](double fraction) {
      if (failure.has_failed()) return false;
      return worker > 0 || !run.progress.wanted() || (*run.progress.callback)(fraction);
    };
    const Progress progress{&callback, run.progress.begin, run.progress.share};
    for (i64 number = worker; number < streaming_.chunks; number += streaming_.workers) {
      progress.report(number, streaming_.chunks);
      workers[worker].run_chunk(number,
                                progress.part(number, streaming_.chunks,
                                              std::min<i64>(streaming_.workers, streaming_.chunks - number)));
    }
  };
  run_workers(streaming_.workers, serve, [&] { run.progress.report(1, 1); });
  for (const CopyWorker& worker : workers) run.outcome->join(worker.outcome);
  run.outcome->bytes *= streaming_.workers;
}

}  // namespace papilio
