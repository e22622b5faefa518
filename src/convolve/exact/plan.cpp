// Runs exact tiles: trims the inputs' zero margins, finds room for the primes, and marks non-finite cells.
#include "convolve/exact/plan.hpp"

#include <cmath>
#include <mutex>

#include "base/bytes.hpp"
#include "convolve/clip/plan.hpp"
#include "convolve/methods.hpp"
#include "convolve/planner.hpp"

namespace papilio {
namespace {

using math::Role;

/// Looking for margins waits for a GPU, which does not pay for a filter of fewer cells.
constexpr double min_block_taps = 2048;
/// A signal is trimmed if it has at most this many cells for each of the filter's. A larger one has many
/// tiles, and those that hold only zeros cost little.
constexpr double max_trimmed_ratio = 16;

/// Cuts an input down to its box. A convolved axis keeps two cells, and so stays one.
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

class ExactProgram final : public recipe::ConvolutionProgram {
 public:
  ExactProgram(const detail::Backend& backend, const recipe::Convolution& convolution)
      : backend_(backend), whole_(std::make_shared<Prepared>(backend, convolution)) {}

  [[nodiscard]] i64 own_table_bytes() const override {
    const std::scoped_lock lock(mutex_);
    i64 bytes = 0;
    for (const auto& each : {whole_, other_, marks_}) bytes += each ? each->program->table_bytes() : 0;
    return bytes;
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
        tiles_for(part, is_trimmed, primes, run.taken_bytes)->program->run(part, run);
      } while (outcome.wanted_primes > 0);
    }
    // A zero that was trimmed may meet an infinity that no tile has read.
    const bool has_read_all = !is_trimmed || (has_cells && reads_all(part));
    if (!job.has_integers && (outcome.non_finite || !has_read_all)) mark(job, run);
  }

 private:
  struct Prepared {
    Prepared(const detail::Backend& backend, recipe::Convolution convolution)
        : recipe(std::move(convolution)), program(backend.prepare(recipe)) {}
    recipe::Convolution recipe;
    std::unique_ptr<recipe::ConvolutionProgram> program;
  };

  /// Its cells may lie outside its full result.
  [[nodiscard]] math::Convolution trimmed(math::Convolution job, const Run& run) const {
    const double taps = recipe::taps_of(job);
    if (!backend_.is_host() && taps < min_block_taps) return job;
    if (!std::isfinite(job.fill.re) || !std::isfinite(job.fill.im)) return job;
    double signal = 1;
    for (const math::Axis& axis : recipe::axes_of(job))
      signal *= axis.is_convolved() ? static_cast<double>(axis.signal) : 1;
    crop(job, Role::filter, whole_->program->find_box(job, Role::filter, run.stream));
    if (job.boundary == math::Boundary::zero && signal <= max_trimmed_ratio * taps)
      crop(job, Role::signal, whole_->program->find_box(job, Role::signal, run.stream));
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

  /// One cell of any type, on the device.
  [[nodiscard]] const std::byte* zeros() const {
    const std::scoped_lock lock(mutex_);
    if (zeros_) return zeros_.get();
    constexpr std::array<std::byte, sizeof(std::complex<double>)> zeros{};
    std::shared_ptr<std::byte> made = detail::allocate_shared(backend_, zeros.size());
    backend_.transfer(zeros.data(), made.get(), zeros.size(), backend_.planning_stream());
    return (zeros_ = std::move(made)).get();
  }

  /// The last that were made are kept, since one filter is often run many times.
  [[nodiscard]] std::shared_ptr<const Prepared> tiles_for(const math::Convolution& job, bool is_trimmed,
                                                          int primes, i64 taken_bytes) const {
    const std::scoped_lock lock(mutex_);
    const auto serves = [&](const recipe::Convolution& recipe) {
      return recipe.exact.primes >= primes && recipe.workspace_bytes + taken_bytes <= recipe.memory_limit;
    };
    if (other_ && is_alike(other_->recipe.job, job) && serves(other_->recipe)) return other_;
    if (!is_trimmed && primes == 0) return whole_;
    return other_ = std::make_shared<Prepared>(
               backend_, convolve_planner::plan_again(whole_->recipe, job,
                                                      primes > 0 ? primes : whole_->recipe.exact.primes,
                                                      taken_bytes, backend_.machine()));
  }

  void mark(const math::Convolution& job, const Run& run) const {
    std::shared_ptr<const Prepared> marks;
    {
      const std::scoped_lock lock(mutex_);
      const i64 limit = whole_->recipe.memory_limit - run.taken_bytes;
      if (!marks_ || marks_->recipe.memory_limit > limit) {
        marks_ = std::make_shared<Prepared>(
            backend_, convolve_planner::plan_marks(whole_->recipe.job, limit, backend_.machine()));
      }
      marks = marks_;
    }
    const i64 bytes = marks->program->workspace_bytes();
    const detail::Borrowed memory(backend_, bytes, run.stream);
    marks->program->run(job, {run.stream, memory.data(), run.progress.part(1, 1, 0)});
    run.outcome->join({.bytes = bytes});
  }

  const detail::Backend& backend_;
  std::shared_ptr<const Prepared> whole_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Prepared> other_;
  mutable std::shared_ptr<const Prepared> marks_;
  mutable std::shared_ptr<std::byte> zeros_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> prepare_convolution(const detail::Backend& backend,
                                                                const recipe::Convolution& convolution) {
  if (convolution.block_sums) return prepare_clipped(backend, convolution);
  if (!convolution.job.exact || convolution.method != recipe::Convolution::Method::transform)
    return backend.prepare(convolution);
  return std::make_unique<ExactProgram>(backend, convolution);
}

}  // namespace papilio
