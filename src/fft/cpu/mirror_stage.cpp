// The stage that completes the spectrum of a real input from its first half: term -k is the conjugate of term
// k.
#include <algorithm>
#include <cstdlib>

#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

class MirrorStage final : public Stage {
 public:
  using Stage::Stage;

  [[nodiscard]] i64 table_bytes() const override { return 0; }
  [[nodiscard]] std::unique_ptr<Route> route(const Extents& shape, const Extents& from,
                                             const Extents& to) const override;
};

class MirrorRoute final : public Route {
 public:
  MirrorRoute(const MirrorStage& stage, const Extents& shape, const Extents& strides)
      : Route(stage.recipe), context_(stage.context) {
    const recipe::FftStage& recipe = stage.recipe;
    i64 points = 1;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const bool is_halved = axis == recipe.axis;
      const i64 extent = is_halved ? recipe.length : shape[axis];
      if (extent == 1) continue;
      axes_.push_back(
          {is_halved ? shape[axis] : 0, extent, strides[axis], (recipe.mirrored_axes >> axis & 1) != 0});
      points *= extent - axes_.back().first;
    }
    std::ranges::sort(axes_, {}, [](const Axis& axis) { return -std::abs(axis.stride); });
    // Tasks divide the outermost axis that is long enough for all of them, or else the longest.
    const i64 wanted = divide_up(points, task_points);
    const auto merit = [&](const Axis& axis) { return std::min(axis.end - axis.first, wanted); };
    divided_ = &*std::ranges::max_element(axes_, {}, merit);
    share_ = divide_up(divided_->end - divided_->first, merit(*divided_));
    const i64 tasks = divide_up(divided_->end - divided_->first, share_);
    set_tasks({}, tasks,
              task_time::fft_mirrored_point * static_cast<double>(points) / static_cast<double>(tasks));
  }

 private:
  static constexpr i64 task_points = 1 << 14;

  /// The indices from `first` on are written.
  struct Axis {
    i64 first;
    i64 end;
    i64 stride;
    bool is_mirrored;
  };

  [[nodiscard]] i64 task_bytes(bool /*in_place*/, const Threads& /*threads*/) const override { return 0; }

  void run_task(const std::byte* /*from*/, std::byte* to, i64 index, const LineRun& /*run*/) const override {
    if (context_.ring == rings::complex64)
      return fill(axes_.data(), index, reinterpret_cast<float*>(to), reinterpret_cast<float*>(to));
    fill(axes_.data(), index, reinterpret_cast<double*>(to), reinterpret_cast<double*>(to));
  }

  template <class Real>
  void fill(const Axis* axis, i64 task, const Real* from, Real* to) const {
    const i64 first = axis->first + (axis == divided_ ? task * share_ : 0);
    const i64 end = axis == divided_ ? std::min(axis->end, first + share_) : axis->end;
    const auto source = [&](i64 k) {
      return from + 2 * axis->stride * (axis->is_mirrored && k > 0 ? axis->end - k : k);
    };
    if (axis != &axes_.back()) {
      for (i64 k = first; k < end; ++k) fill(axis + 1, task, source(k), to + 2 * axis->stride * k);
    } else if (axis->stride == 1 && end - first >= context_.routines.lanes &&
               (first > 0 || !axis->is_mirrored)) {
      const i64 step = axis->is_mirrored ? -2 : 2;
      context_.routines.zip_runs({source(first), step, 1}, {source(first) + 1, step, -1}, end - first,
                                 to + 2 * first);
    } else {
      for (i64 k = first; k < end; ++k) {
        to[2 * axis->stride * k] = source(k)[0];
        to[2 * axis->stride * k + 1] = -source(k)[1];
      }
    }
  }

  const FftContext& context_;
  /// By descending stride.
  std::vector<Axis> axes_;
  /// Each task takes `share_` indices of this axis.
  const Axis* divided_;
  i64 share_;
};

std::unique_ptr<Route> MirrorStage::route(const Extents& shape, const Extents& /*from*/,
                                          const Extents& to) const {
  return std::make_unique<MirrorRoute>(*this, shape, to);
}

}  // namespace

std::unique_ptr<Stage> mirror_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage) {
  return std::make_unique<MirrorStage>(processor, ring, inverse, stage);
}

}  // namespace papilio::cpu
