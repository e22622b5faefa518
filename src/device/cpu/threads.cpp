// The one parallel loop.
#include "device/cpu/threads.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "base/first_failure.hpp"
#include "base/float_state.hpp"
#include "device/cpu/cores.hpp"
#include "device/cpu/pool.hpp"

namespace papilio::cpu {
namespace {

// In nanoseconds: the work that pays for waking a thread, the work that a thread claims at a time, and each
// thread's work between two reports of progress.
constexpr double work_for_a_thread = 40e3;
constexpr double work_for_a_grain = 20e3;
constexpr double work_for_a_report = 2e6;

i64 tasks_in(double nanoseconds, const Work& work) {
  return static_cast<i64>(nanoseconds / std::max(work.nanoseconds_each, 1.0)) + 1;
}

/// Carries a failure or a cancellation between the threads of one loop.
class Supervisor : public FirstFailure {
 public:
  explicit Supervisor(const Progress& progress) : progress_(progress) {}

  void report(i64 done, i64 count) {
    done_ = done;
    count_ = count;
    progress_.report(done, count);
  }

  /// Any thread may ask this. Only the calling thread passes it on to the callback, once in `report_interval`
  /// at most.
  [[nodiscard]] bool goes_on() {
    if (has_failed()) return false;
    if (!progress_.wanted() || std::this_thread::get_id() != caller_) return true;
    if (const Clock::time_point now = Clock::now(); now >= next_report_) {
      next_report_ = now + report_interval;
      progress_.report(done_, count_);
    }
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds report_interval{2};

  const Progress& progress_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_report_;
  i64 done_ = 0;
  i64 count_ = 1;
};

}  // namespace

Threads::Threads(const CpuOptions& options)
    : count_(options.threads > 0 ? options.threads : detail::default_threads()),
      follows_limit_(options.threads == 0 && !options.executor),
      executor_(options.executor),
      pool_(&Pool::instance()) {
  if (options.threads < 0) {
    fail(ErrorCode::invalid_value, "threads is ", options.threads,
         "; give a positive count, or 0 for all cores");
  }
}

int Threads::workers_for(const Work& work) const {
  return static_cast<int>(std::clamp<i64>(work.tasks / tasks_in(work_for_a_thread, work), 1, count_));
}

void Threads::run(const Work& work, const Progress& progress,
                  const std::function<void(i64, int, const Progress&)>& body) const {
  int workers = workers_for(work);
  if (workers > 1 && follows_limit_) workers = std::min(workers, present_thread_limit());
  Supervisor supervisor(progress);
  const std::function<bool(double)> goes_on = [&](double /*fraction*/) { return supervisor.goes_on(); };
  const Progress inner{progress.wanted() ? &goes_on : nullptr};

  const i64 grain = tasks_in(work_for_a_grain, work);
  const i64 round = progress.wanted() ? workers * tasks_in(work_for_a_report, work) : work.tasks;
  for (i64 begin = 0; begin < work.tasks; begin += round) {
    if (begin > 0) supervisor.report(begin, work.tasks);
    const i64 end = std::min(work.tasks, begin + round);
    if (workers == 1) {
      for (i64 task = begin; task < end; ++task) body(task, 0, inner);
      continue;
    }
    alignas(64) std::atomic<i64> next = begin;
    const auto take_grains = [&](int worker, Helpers* helpers) {
      const DefaultFloatState state;
      supervisor.guard([&] {
        for (i64 first = 0; !supervisor.has_failed() && (first = next.fetch_add(grain)) < end;) {
          for (i64 task = first; task < std::min(end, first + grain); ++task) body(task, worker, inner);
          if (helpers != nullptr) helpers->recruit();
        }
      });
    };
    const std::function<void(int)> serve = [&](int worker) { take_grains(worker, nullptr); };
    if (executor_) {
      executor_(workers, serve);
    } else {
      Helpers helpers(*pool_, workers - 1, serve);
      take_grains(0, &helpers);
      helpers.finish([&] { supervisor.guard([&] { inner.report(0, 1); }); });
      if (helpers.are_lost())
        fail(ErrorCode::cancelled, "the process forked during this call, which goes on only in the parent");
    }
    supervisor.rethrow();
  }
}

}  // namespace papilio::cpu
