// What a call from Python comes down to once its arguments are read, and how that runs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "gil.hpp"
#include "papilio/array.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::python {

using detail::PlanCache;
using detail::PlanKey;

/// CPU calls on fewer elements keep the GIL. They take microseconds, and winning the GIL back from a
/// busy thread takes 5 ms.
inline constexpr std::int64_t min_elements_to_release_gil = 512;

/// With one input, `last` is `first`. Only work on three inputs reads `middle`.
struct Arrays {
  const View<const void>& first;
  const View<const void>& last;
  const View<void>& out;
  const View<const void>* middle = nullptr;
};

struct Task {
  /// It gets the plan that has the task's key, or null. It gives the bytes of the plan's tables if those may
  /// grow as it runs, and else 0.
  using Work = std::function<std::size_t(const void* plan, const Arrays& arrays, const RunOptions& options)>;

  Work work;
  /// The task holds no plan, so that the cache's bound holds.
  std::optional<PlanKey> key{};
  bool is_on_cpu = false;
  /// False if the work holds one of the caller's arrays itself, which a later call must not reach.
  bool is_repeatable = true;
  /// The elements of an input that the work holds itself.
  std::int64_t own_elements = 0;
  /// What the cache was last told of the plan's tables.
  std::size_t counted_bytes = 0;
};

/// What the thread's innermost entry point needs to know of the tasks that have run under it.
struct Trace {
  struct Array {
    const void* data;
    Layout layout;
    Device device;
  };
  struct Run {
    std::shared_ptr<Task> task;
    std::array<Array, 3> arrays;
  };

  /// How many entry points are listening, and how many tasks have run.
  int listeners = 0;
  std::uint64_t runs = 0;
  std::unique_ptr<Run> last;

  static Trace& of_thread() {
    thread_local Trace trace;
    return trace;
  }
};

inline void run_task(const std::shared_ptr<Task>& task, const void* plan, const Arrays& arrays,
                     Stream stream) {
  const std::int64_t elements = std::max({task->own_elements, arrays.first.layout().size(),
                                          arrays.last.layout().size(), arrays.out.layout().size()});
  std::size_t table_bytes = 0;
  if (task->is_on_cpu && elements < min_elements_to_release_gil && arrays.out.device().is_cpu()) {
    table_bytes = task->work(plan, arrays, {.stream = stream});
  } else {
    interruptibly({.stream = stream},
                  [&](const RunOptions& options) { table_bytes = task->work(plan, arrays, options); });
  }
  if (task->key && std::exchange(task->counted_bytes, table_bytes) != table_bytes) {
    PlanCache::Evicted evicted = PlanCache::shared().recount(task->key->bytes(), table_bytes);
    if (!evicted.empty()) without_gil([&] { PlanCache::free(std::move(evicted)); });
  }

  Trace& trace = Trace::of_thread();
  if (trace.listeners == 0) return;
  const auto noted = [](const auto& view) { return Trace::Array{view.data(), view.layout(), view.device()}; };
  ++trace.runs;
  trace.last = std::make_unique<Trace::Run>(
      Trace::Run{task, {noted(arrays.first), noted(arrays.last), noted(arrays.out)}});
}

}  // namespace papilio::python
