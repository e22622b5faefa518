// Runs a Fourier transform on a CPU: stage by stage, or two chained stages slab by slab. A slab is the plane
// of their two axes.
#include <algorithm>

#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

/// How one stage, or two that are chained, go through arrays with given strides.
struct Leg {
  Route first;
  /// Only a chain has these. Its second stage works in place, on each slab as the first leaves it.
  std::optional<Route> second{};
  Walk slabs{};

  [[nodiscard]] Work work() const {
    const auto time = [](const Route& route) {
      return route.work.nanoseconds_each * static_cast<double>(route.work.tasks);
    };
    return {slabs.size(), time(first) + time(*second)};
  }
};

class Stages final : public recipe::FftStages {
 public:
  Stages(const Processor& processor, const recipe::Fft& fft)
      : threads_(processor.threads),
        point_bytes_(point_bytes_of(fft.ring)),
        work_strides_(fft.work.strides()),
        work_bytes_(round_up(fft.work.size() * point_bytes_, workspace_alignment)) {
    stages_.reserve(fft.stages.size());
    for (const recipe::FftStage& stage : fft.stages) stages_.emplace_back(processor, fft, stage);
    for (std::size_t index = 0; index < stages_.size(); index += planned_.back().second ? 2 : 1) {
      planned_.push_back(leg(index, {nullptr, nullptr, &fft.input.strides(), &fft.output.strides()}));
    }
    if (stages_.size() == 1) only_line_ = stages_[0].only_line(planned_[0].first);
  }

  [[nodiscard]] i64 workspace_bytes_for(const recipe::FftJob& job) const override {
    i64 bytes = 0;
    for_each_leg(job, [&](std::size_t index, const Leg& leg) {
      const Stage& stage = stages_[index];
      const bool in_place = stage.recipe().source == stage.recipe().sink || job.in == job.out;
      bytes = std::max(bytes, leg.second ? threads_.workers_for(leg.work()) * slab_bytes(index, leg, in_place)
                                         : stage.workspace_bytes(leg.first, in_place, threads_));
    });
    return work_bytes_ + bytes;
  }
  [[nodiscard]] i64 own_table_bytes() const override {
    i64 bytes = 0;
    for (const Stage& stage : stages_) bytes += i64{sizeof(Stage) + sizeof(Leg)} + stage.table_bytes();
    return bytes;
  }

  void run(const recipe::FftJob& job, const Run& run) const override {
    if (only_line_ == nullptr || !job.as_planned) return run_legs(job, run);
    only_line_->run(static_cast<const std::byte*>(job.in), static_cast<std::byte*>(job.out),
                    {run.workspace, alone_, run.progress});
  }

 private:
  [[nodiscard]] Leg leg(std::size_t index, const recipe::FftJob& job) const {
    const recipe::FftStage& stage = stages_[index].recipe();
    const Extents& from = job.strides(stage.source, &work_strides_);
    const Extents& to = job.strides(stage.sink, &work_strides_);
    if (!stage.passes.back().chained) return {stages_[index].route(stage.shape, from, to)};

    const recipe::FftStage& next = stages_[index + 1].recipe();
    Extents slabs = stage.shape;
    Extents first = stage.shape;
    Extents second = next.shape;
    for (int axis = 0; axis < std::ssize(slabs); ++axis) {
      if (axis == stage.axis || axis == next.axis) {
        slabs[axis] = 1;
      } else {
        first[axis] = second[axis] = 1;
      }
    }
    return {stages_[index].route(first, from, to), stages_[index + 1].route(second, to, to),
            Walk(slabs, from, to)};
  }

  /// Calls `visit(index, leg)` for each leg, where `index` is that of its first stage.
  template <class Visit>
  void for_each_leg(const recipe::FftJob& job, Visit visit) const {
    std::size_t index = 0;
    for (const Leg& planned : planned_) {
      if (job.as_planned) {
        visit(index, planned);
      } else {
        visit(index, leg(index, job));
      }
      index += planned.second ? 2 : 1;
    }
  }

  [[nodiscard]] i64 slab_bytes(std::size_t index, const Leg& leg, bool in_place) const {
    return std::max(stages_[index].workspace_bytes(leg.first, in_place, alone_),
                    stages_[index + 1].workspace_bytes(*leg.second, true, alone_));
  }

  [[gnu::noinline]] void run_legs(const recipe::FftJob& job, const Run& run) const {
    std::byte* const scratch = run.workspace + work_bytes_;
    for_each_leg(job, [&](std::size_t index, const Leg& leg) {
      const Stage& stage = stages_[index];
      const std::byte* const from = job.data(stage.recipe().source, run.workspace);
      std::byte* const to = job.data(stage.recipe().sink, run.workspace);
      const Progress progress =
          run.progress.part(static_cast<i64>(index), std::ssize(stages_), leg.second ? 2 : 1);
      if (!leg.second) return stage.run(leg.first, from, to, {scratch, threads_, progress});

      const i64 each = slab_bytes(index, leg, from == to);
      threads_.for_each(leg.work(), progress, [&](i64 number, int worker) {
        const auto [source, sink] = leg.slabs.offsets(number);
        std::byte* const slab = to + sink * point_bytes_;
        stage.run(leg.first, from + source * stage.source_bytes(), slab,
                  {scratch + worker * each, alone_, {}});
        stages_[index + 1].run(*leg.second, slab, slab, {scratch + worker * each, alone_, {}});
      });
    });
  }

  /// Set if the transform is one dense line, which then runs with no routing at all.
  const Line* only_line_ = nullptr;
  const Threads& threads_;
  Threads alone_;
  i64 point_bytes_;
  Extents work_strides_;
  i64 work_bytes_;
  std::vector<Stage> stages_;
  std::vector<Leg> planned_;
};

}  // namespace

std::unique_ptr<recipe::FftStages> make_plan(const Processor& processor, const recipe::Fft& fft) {
  return std::make_unique<Stages>(processor, fft);
}

}  // namespace papilio::cpu
