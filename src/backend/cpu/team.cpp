// The one parallel loop.
#include "backend/cpu/team.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "base/float_state.hpp"

namespace papilio::cpu {
namespace {

// Nanoseconds of work: that pay for waking a thread, that one takes at a time, and between reports.
constexpr double work_for_a_thread = 40e3;
constexpr double work_for_a_turn = 20e3;
constexpr double work_for_a_report = 2e6;

i64 tasks_in(double nanoseconds, const Work& work) {
  return static_cast<i64>(nanoseconds / std::max(work.nanoseconds_each, 1.0)) + 1;
}

}  // namespace

Team::Team(const CpuOptions& options)
    : threads_(options.threads > 0 ? options.threads : omp_get_max_threads()), executor_(options.executor) {
  if (options.threads < 0) {
    fail(ErrorCode::invalid_value, "threads is ", options.threads,
         "; give a positive count, or 0 for all cores");
  }
  // A child of fork has none of OpenMP's threads, and would wait for them for ever.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

int Team::workers_for(const Work& work) const {
  return static_cast<int>(std::clamp<i64>(work.tasks / tasks_in(work_for_a_thread, work), 1, threads_));
}

void Team::run(const Work& work, const recipe::Progress& progress,
               const std::function<void(i64, int)>& body) const {
  const int workers = workers_for(work);
  const i64 turn = tasks_in(work_for_a_turn, work);
  const i64 round = progress.wanted() ? workers * tasks_in(work_for_a_report, work) : work.tasks;
  for (i64 begin = 0; begin < work.tasks; begin += round) {
    if (begin > 0) progress.report(begin, work.tasks);
    const i64 end = std::min(work.tasks, begin + round);
    if (workers == 1) {
      for (i64 task = begin; task < end; ++task) body(task, 0);
      continue;
    }
    std::atomic<i64> next = begin;
    const auto serve = [&](int worker) {
      const DefaultFloatState state;
      for (i64 first = next.fetch_add(turn); first < end; first = next.fetch_add(turn)) {
        for (i64 task = first; task < std::min(end, first + turn); ++task) body(task, worker);
      }
    };
    if (executor_) {
      executor_(workers, std::cref(serve));
    } else {
#pragma omp parallel num_threads(workers)
      serve(omp_get_thread_num());
    }
  }
}

}  // namespace papilio::cpu
