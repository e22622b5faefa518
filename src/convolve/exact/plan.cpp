// Runs exact tiles on any device. It trims the zeros round the inputs, plans again where the values need more
// primes, and repairs the cells that non-finite numbers reach.
#include <cmath>
#include <mutex>

#include "base/bytes.hpp"
#include "convolve/exact/recipe.hpp"
#include "convolve/repair/recipe.hpp"

namespace papilio {
namespace {

using math::Role;

/// The search for zeros to trim waits for a GPU, which does not pay for a filter of fewer taps than this.
constexpr double min_block_taps = 2048;
/// A signal is trimmed if it has at most this many cells for each of the filter's. A larger one has many
/// tiles, and those that hold only zeros cost little.
constexpr double max_trimmed_ratio = 16;

/// Cuts an input down to its box. A convolved axis keeps at least two cells, and so keeps its role.
void crop(math::Convolution& job, Role role, const math::exact::Box& box) {
  for (int index = 0; index < job.rank; ++index) {
    math::Axis& axis = job.axes[index];
    if (!axis.is_convolved()) continue;
    i64& extent = role == Role::signal ? axis.signal : axis.filter;
    const i64 first = std::max<i64>(0, extent - std::max<i64>(2, static_cast<i64>(box.back[index])));
    extent = std::min(extent - first, std::max<i64>(2, static_cast<i64>(box.end[index]) - first));
    (role == Role::signal ? job.signal : job.filter).data +=
        first * (role == Role::signal ? axis.signal_stride : axis.filter_stride);
    axis.start -= first;
  }
}

bool is_alike(const math::Convolution& a, const math::Convolution& b) {
  const auto shape = [](const math::Axis& axis) {
    return std::tie(axis.signal, axis.filter, axis.start, axis.length);
  };
  return std::ranges::equal(recipe::axes_of(a), recipe::axes_of(b), {}, shape, shape);
}

/// Whether the sums of a job read every cell of its signal.
bool reads_all(const math::Convolution& job) {
  return std::ranges::all_of(recipe::axes_of(job), [](const math::Axis& axis) {
    return axis.start < axis.filter && axis.start + axis.length >= axis.signal;
  });
}

class AdaptivePlan final : public MethodPlan {
 public:
  AdaptivePlan(const detail::Backend& backend, const recipe::ExactTiles& convolution)
      : backend_(backend), whole_(std::make_shared<Prepared>(backend, convolution)) {}

  [[nodiscard]] i64 own_table_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return whole_->plan->table_bytes() + (other_ ? other_->plan->table_bytes() : 0) +
           (repair_ ? repair_->table_bytes() : 0);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    Outcome& outcome = *run.outcome;
    outcome.non_finite = false;
    math::Convolution part = trimmed(job, run);
    const bool is_trimmed = !is_alike(part, job);
    const bool has_cells = !is_trimmed || part.boundary != math::Boundary::zero || clear_outside(part, run);
    if (has_cells) {
      do {
        const int primes = std::exchange(outcome.wanted_primes, 0);
        tiles_for(part, is_trimmed, primes, run.taken_bytes)->plan->run(part, run);
      } while (outcome.wanted_primes > 0);
    }
    // A zero that was trimmed may meet an infinity that no tile has read.
    const bool has_read_all = !is_trimmed || (has_cells && reads_all(part));
    if (!job.has_integers && (outcome.non_finite || !has_read_all)) repair(job, run);
  }

 private:
  struct Prepared {
    Prepared(const detail::Backend& backend, recipe::ExactTiles convolution)
        : recipe(std::move(convolution)), plan(backend.prepare(recipe)) {}
    recipe::ExactTiles recipe;
    std::unique_ptr<recipe::ExactTilePlan> plan;
  };

  /// The job without the zeros round its inputs. Some of its result may then lie outside the full
  /// convolution.
  [[nodiscard]] math::Convolution trimmed(math::Convolution job, const Run& run) const {
    const double taps = recipe::taps_of(job);
    if (!backend_.is_host() && taps < min_block_taps) return job;
    if (!std::isfinite(job.fill.re) || !std::isfinite(job.fill.im)) return job;
    crop(job, Role::filter, whole_->plan->find_box(job, Role::filter, run.stream));
    if (job.boundary == math::Boundary::zero && recipe::signal_cells_of(job) <= max_trimmed_ratio * taps)
      crop(job, Role::signal, whole_->plan->find_box(job, Role::signal, run.stream));
    return job;
  }

  /// Sets the cells outside the full result to zero, and leaves them out. Returns whether any are left.
  bool clear_outside(math::Convolution& job, const Run& run) const {
    const auto bytes = bytes_of(job.result.type);
    const auto clear = [&](int along, i64 first, i64 count) {
      Walk walk;
      for (int index = 0; index < job.rank && count > 0; ++index) {
        const i64 extent = index == along ? count : job.axes[index].length;
        if (extent > 1) walk.axes[walk.rank++] = {extent, 0, job.axes[index].result_stride / bytes};
      }
      for (int limb = 0; limb < std::max(job.limbs, 1) && count > 0; ++limb) {
        backend_.copy(zeros(),
                      job.result.data + first * job.axes[along].result_stride + limb * job.limb_stride, bytes,
                      walk, run.stream);
      }
    };
    for (int index = 0; index < job.rank; ++index) {
      math::Axis& axis = job.axes[index];
      if (!axis.is_convolved()) continue;
      const i64 begin = std::clamp<i64>(-axis.start, 0, axis.length);
      const i64 end = std::clamp(axis.signal + axis.filter - 1 - axis.start, begin, axis.length);
      clear(index, 0, begin);
      clear(index, end, axis.length - end);
      if (begin == end) return false;
      job.result.data += begin * axis.result_stride;
      axis.start += begin;
      axis.length = end - begin;
    }
    return true;
  }

  /// One zero cell of any type, on the device.
  [[nodiscard]] const std::byte* zeros() const {
    const std::scoped_lock lock(mutex_);
    if (zeros_) return zeros_.get();
    constexpr std::array<std::byte, sizeof(std::complex<double>)> zeros{};
    std::shared_ptr<std::byte> made = detail::allocate_shared(backend_, zeros.size());
    backend_.transfer(zeros.data(), made.get(), zeros.size(), backend_.planning_stream());
    return (zeros_ = std::move(made)).get();
  }

  /// A plan with room for this many primes. The last one that was made is kept, since one filter is often run
  /// many times.
  [[nodiscard]] std::shared_ptr<const Prepared> tiles_for(const math::Convolution& job, bool is_trimmed,
                                                          int primes, i64 taken_bytes) const {
    const std::scoped_lock lock(mutex_);
    const auto serves = [&](const recipe::ExactTiles& recipe) {
      return recipe.primes >= primes && recipe.workspace_bytes + taken_bytes <= recipe.memory_limit;
    };
    if (other_ && is_alike(other_->recipe.job, job) && serves(other_->recipe)) return other_;
    if (!is_trimmed && primes == 0) return whole_;
    return other_ = std::make_shared<Prepared>(
               backend_,
               convolve_planner::plan_again(whole_->recipe, job, primes > 0 ? primes : whole_->recipe.primes,
                                            taken_bytes, backend_.machine()));
  }

  /// Tiles take non-finite numbers as zeros. This overwrites the cells that such numbers reach.
  void repair(const math::Convolution& job, const Run& run) const {
    std::shared_ptr<const Plan<math::Convolution>> plan;
    {
      const std::scoped_lock lock(mutex_);
      const i64 limit = whole_->recipe.memory_limit - run.taken_bytes;
      if (!repair_ || repair_limit_ > limit) {
        repair_ =
            backend_.prepare(convolve_planner::plan_repair(whole_->recipe.job, limit, 0, backend_.machine()));
        repair_limit_ = limit;
      }
      plan = repair_;
    }
    const i64 bytes = plan->workspace_bytes();
    const detail::Borrowed memory(backend_, bytes, run.stream);
    plan->run(job,
              {.stream = run.stream, .workspace = memory.data(), .progress = run.progress.part(1, 1, 0)});
    backend_.synchronize(run.stream);  // The plan's tables may be given back next.
    run.outcome->join({.bytes = bytes});
  }

  const detail::Backend& backend_;
  std::shared_ptr<const Prepared> whole_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Prepared> other_;
  mutable std::shared_ptr<const Plan<math::Convolution>> repair_;
  mutable i64 repair_limit_ = 0;
  mutable std::shared_ptr<std::byte> zeros_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const ExactTiles& convolution) {
  return std::make_unique<AdaptivePlan>(backend, convolution);
}

}  // namespace papilio
