// Runs a Fourier transform on a CPU: stage by stage, or a chain of stages slab by slab. A slab is a few
// indices of the axes that lie outside all that the chain transforms.
#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

using recipe::FftArray;

/// A slab takes indices until it has L2's size over this, and a multiple of the widest vector if it has so
/// many.
constexpr i64 slab_share_of_cache = 8;
constexpr i64 slab_multiple = 16;
/// With fewer slabs than this for each thread, the threads would wait for each other.
constexpr i64 slabs_for_a_thread = 4;

/// How one stage, or a chain of them, goes through arrays with given strides.
struct Leg {
  std::size_t first = 0;
  /// A route for each stage. A chain has other ones for the slab that ends its `run`, if that is shorter.
  std::vector<std::unique_ptr<Route>> routes{};
  std::vector<std::unique_ptr<Route>> last_routes{};
  /// A slab takes `together` indices of `run`, and `outer` are the loops round that.
  WalkAxis run{};
  i64 together = 0;
  Walk outer{};
  /// If the chain has all stages of a real output, each thread has a work array of these bytes for its slab.
  i64 own_work_bytes = 0;
  Work work{};
};

class Stages final : public recipe::FftStages {
 public:
  Stages(const Processor& processor, const recipe::Fft& fft)
      : threads_(processor.threads), cache_bytes_(processor.machine.cache_bytes), work_(fft.work) {
    stages_.reserve(fft.stages.size());
    for (const recipe::FftStage& stage : fft.stages)
      stages_.push_back(make_stage(processor, fft.ring, fft.inverse, stage));
    planned_ = legs_of({nullptr, nullptr, &fft.input.strides(), &fft.output.strides()});
    if (fft.input != fft.output && fft.input.type() == fft.output.type() &&
        fft.input.shape() == fft.output.shape()) {
      in_place_strides_ = fft.input.strides();
      in_place_ = legs_of({nullptr, nullptr, &in_place_strides_, &in_place_strides_});
    }
    if (stages_.size() == 1) only_line_ = planned_[0].routes[0]->only_line();
  }

  [[nodiscard]] i64 workspace_bytes_for(const recipe::FftJob& job) const override {
    std::vector<Leg> own;
    return workspace_bytes_of(job, legs_for(job, own));
  }
  [[nodiscard]] i64 own_table_bytes() const override {
    // A stage and its routes hold several shapes and walks.
    constexpr i64 fixed_bytes = sizeof(Stage) + sizeof(Leg) + 2 * sizeof(Route);
    i64 bytes = 0;
    for (const auto& stage : stages_) bytes += fixed_bytes + stage->table_bytes();
    return bytes;
  }

  void run(const recipe::FftJob& job, const Run& run) const override {
    if (only_line_ == nullptr || !job.as_planned) return run_job(job, run);
    only_line_->run(static_cast<const std::byte*>(job.in), static_cast<std::byte*>(job.out),
                    {run.workspace, alone_, run.progress});
  }

 private:
  [[nodiscard]] const recipe::FftStage& stage(std::size_t index) const { return stages_[index]->recipe; }
  [[nodiscard]] const Extents& strides(const recipe::FftJob& job, FftArray array) const {
    return job.strides(array, &work_.strides());
  }

  /// The legs that were planned for the job's strides, or else new ones, which `own` keeps.
  const std::vector<Leg>& legs_for(const recipe::FftJob& job, std::vector<Leg>& own) const {
    if (job.as_planned) return planned_;
    if (!in_place_.empty() && *job.in_strides == in_place_strides_ && *job.out_strides == in_place_strides_)
      return in_place_;
    return own = legs_of(job);
  }

  [[nodiscard]] std::vector<Leg> legs_of(const recipe::FftJob& job) const {
    std::vector<Leg> legs;
    legs.reserve(stages_.size());
    for (std::size_t index = 0; index < stages_.size(); index += legs.back().routes.size()) {
      Leg& leg = legs.emplace_back(Leg{index});
      if (stage(index).chained && make_chain(job, leg)) continue;
      const recipe::FftStage& only = stage(index);
      leg.routes.push_back(stages_[index]->route(only.shape, only.own_strides(strides(job, only.source)),
                                                 only.own_strides(strides(job, only.sink))));
    }
    return legs;
  }

  /// Returns false if these strides or threads make a chain slower than its stages.
  bool make_chain(const recipe::FftJob& job, Leg& leg) const {
    std::size_t last = leg.first;
    int inner = stage(last).axis;
    while (stage(last).chained) inner = std::min(inner, stage(++last).axis);
    const FftArray source = stage(leg.first).source;
    const FftArray sink = stage(last).sink;
    const Extents& shape = stage(leg.first).shape;
    leg.outer = Walk(Extents(std::span(shape.begin(), inner)), strides(job, source), strides(job, sink));
    leg.run = leg.outer.take(leg.outer.rank - 1);

    const i64 slab_bytes = stage(last).lines() / leg.outer.size() / leg.run.extent *
                           stage(last).sink_points() * bytes_of(stage(last).sink_type);
    i64 together = std::clamp<i64>(cache_bytes_ / slab_share_of_cache / slab_bytes, 1, leg.run.extent);
    if (together > slab_multiple) together -= together % slab_multiple;
    const i64 slabs = leg.outer.size() * divide_up(leg.run.extent, together);
    const auto is_outermost = [&](FftArray array, i64 stride) {
      return std::abs(stride) >= std::abs(strides(job, array)[inner]);
    };
    if ((threads_.count() > 1 && slabs < slabs_for_a_thread * threads_.count()) ||
        !is_outermost(source, leg.run.from_stride) || !is_outermost(sink, leg.run.to_stride))
      return false;

    leg.together = together;
    const i64 work_stride = work_.size() > 0 ? work_.strides()[inner - 1] : 0;
    if (source == FftArray::input && stage(leg.first).sink != sink)
      leg.own_work_bytes = round_up(together * work_stride * bytes_of(work_.type()), workspace_alignment);
    // The last of the outer axes stands for the run.
    const auto route = [&](std::size_t index, i64 count) {
      const recipe::FftStage& part = stage(index);
      Extents slab = part.shape;
      for (int axis = 0; axis < inner; ++axis) slab[axis] = axis + 1 == inner ? count : 1;
      const auto slab_strides = [&](FftArray array) {
        Extents all = strides(job, array);
        all[inner - 1] = array == source ? leg.run.from_stride
                         : array == sink ? leg.run.to_stride
                                         : work_stride;
        return part.own_strides(all);
      };
      return stages_[index]->route(slab, slab_strides(part.source), slab_strides(part.sink));
    };
    leg.work.tasks = slabs;
    for (std::size_t index = leg.first; index <= last; ++index) {
      leg.work.nanoseconds_each += leg.routes.emplace_back(route(index, together))->nanoseconds();
      if (const i64 rest = leg.run.extent % together; rest > 0) leg.last_routes.push_back(route(index, rest));
    }
    return true;
  }

  [[nodiscard]] i64 route_bytes(const recipe::FftJob& job, const Leg& leg, const Threads& threads) const {
    i64 bytes = 0;
    for (const auto* const routes : {&leg.routes, &leg.last_routes}) {
      for (std::size_t index = leg.first; const auto& route : *routes) {
        const recipe::FftStage& part = stage(index++);
        bytes =
            std::max(bytes, route->workspace_bytes(part.source == part.sink || job.in == job.out, threads));
      }
    }
    return leg.own_work_bytes + bytes;
  }

  /// The bytes of the work array, which comes first in the workspace.
  [[nodiscard]] i64 work_bytes(const recipe::FftJob& job, const std::vector<Leg>& legs) const {
    if (legs.empty() || job.works_in_input || legs[0].own_work_bytes > 0) return 0;
    return round_up(bytes_of(work_), workspace_alignment);
  }

  [[nodiscard]] i64 workspace_bytes_of(const recipe::FftJob& job, const std::vector<Leg>& legs) const {
    i64 bytes = 0;
    for (const Leg& leg : legs) {
      bytes =
          std::max(bytes, leg.together > 0 ? threads_.workers_for(leg.work) * route_bytes(job, leg, alone_)
                                           : route_bytes(job, leg, threads_));
    }
    return work_bytes(job, legs) + bytes;
  }

  [[gnu::noinline]] void run_job(const recipe::FftJob& job, const Run& run) const {
    std::vector<Leg> own;
    const std::vector<Leg>& legs = legs_for(job, own);
    std::byte* const scratch = run.workspace + work_bytes(job, legs);
    for (const Leg& leg : legs) {
      const recipe::FftStage& first = stage(leg.first);
      std::byte* const from = job.data(first.source, run.workspace);
      std::byte* const to = job.data(stage(leg.first + leg.routes.size() - 1).sink, run.workspace);
      const LineRun part{
          scratch, threads_,
          run.progress.part(static_cast<i64>(leg.first), std::ssize(stages_), std::ssize(leg.routes))};
      leg.together > 0 ? run_chain(job, leg, from, to, part) : leg.routes[0]->run(from, to, part);
    }
  }

  void run_chain(const recipe::FftJob& job, const Leg& leg, std::byte* from, std::byte* to,
                 const LineRun& run) const {
    const recipe::FftStage& first = stage(leg.first);
    const recipe::FftStage& last = stage(leg.first + leg.routes.size() - 1);
    const i64 from_bytes = bytes_of(first.source_type) * (first.on_parts ? 2 : 1);
    const i64 to_bytes = bytes_of(last.sink_type) * (last.on_parts ? 2 : 1);
    const i64 each = route_bytes(job, leg, alone_);
    const i64 in_run = divide_up(leg.run.extent, leg.together);
    threads_.for_each(leg.work, run.progress, [&](i64 number, int worker, const Progress& inner) {
      const auto [source, sink] = leg.outer.offsets(number / in_run);
      const i64 start = number % in_run * leg.together;
      std::byte* const work = run.scratch + worker * each;
      const auto slab = [&](FftArray array) {
        return array == first.source ? from + (source + start * leg.run.from_stride) * from_bytes
               : array == last.sink  ? to + (sink + start * leg.run.to_stride) * to_bytes
                                     : work;
      };
      for (std::size_t index = leg.first;
           const auto& route : start + leg.together > leg.run.extent ? leg.last_routes : leg.routes) {
        const recipe::FftStage& part = stage(index++);
        route->run(slab(part.source), slab(part.sink), {work + leg.own_work_bytes, alone_, inner});
      }
    });
  }

  /// Set if the transform is one dense line, which then runs with no routing at all.
  const Line* only_line_ = nullptr;
  const Threads& threads_;
  Threads alone_;
  i64 cache_bytes_;
  Layout work_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Leg> planned_;
  /// Those for a run in place on the input's strides, if the output's differ.
  Extents in_place_strides_;
  std::vector<Leg> in_place_;
};

}  // namespace

std::unique_ptr<recipe::FftStages> make_plan(const Processor& processor, const recipe::Fft& fft) {
  return std::make_unique<Stages>(processor, fft);
}

}  // namespace papilio::cpu
