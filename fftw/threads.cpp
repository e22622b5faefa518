// Keeps the settings of threads, and lends a program's parallel loop to Papilio.
#include "threads.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

namespace papilio::fftw {
namespace {

struct Callback {
  ParallelLoop loop = nullptr;
  void* data = nullptr;
};

// A program may plan from its own static constructors, which can run before this library's.
constinit std::atomic<int> thread_count = 1;
constinit std::mutex callback_mutex;
constinit Callback callback;

Callback current_callback() {
  const std::scoped_lock lock(callback_mutex);
  return callback;
}

struct Job {
  const std::function<void(int)>* task;
  int index;
};

void* run_job(char* bytes) {
  const Job& job = *reinterpret_cast<const Job*>(bytes);
  (*job.task)(job.index);
  return nullptr;
}

/// The loop is looked up at each run, so a plan never calls one that the program has withdrawn.
void run_on_callback(int count, const std::function<void(int)>& task) {
  const auto [loop, data] = current_callback();
  if (loop == nullptr) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  std::vector<Job> jobs(count);
  for (int index = 0; index < count; ++index) jobs[index] = {&task, index};
  loop(run_job, reinterpret_cast<char*>(jobs.data()), sizeof(Job), count, data);
}

}  // namespace

void set_planner_threads(int count) { thread_count = std::max(count, 1); }

int planner_threads() { return thread_count; }

void set_parallel_loop(ParallelLoop loop, void* data) {
  const std::scoped_lock lock(callback_mutex);
  callback = {loop, data};
}

Device device_with(int threads) {
  CpuOptions options{.threads = threads};
  if (threads > 1 && current_callback().loop != nullptr) options.executor = run_on_callback;
  return Device::cpu(options);
}

}  // namespace papilio::fftw
