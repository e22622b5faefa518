// Which queues still hold work of ours.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <sycl/sycl.hpp>
#include <vector>

namespace papilio::sycl_plugin {

/// It asks events, and not `ext_oneapi_empty`: under OpenCL, that reads an event which another thread's
/// submission may free meanwhile. An event costs as much as a launch, so one is made only when asked for.
class Backlog {
 public:
  /// Records the work that has just gone into this queue.
  void add(const sycl::queue& queue);
  /// It does not wait, so the first answer after new work may be no, even if that work has ended.
  [[nodiscard]] bool has_ended(const sycl::queue& queue);
  /// Waits for all that is in the queue.
  void wait_for(sycl::queue& queue);
  void wait_for_all();

 private:
  struct Entry {
    sycl::queue queue;
    /// The value of `additions_` after its last work.
    std::uint64_t number;
    /// A barrier behind that work.
    std::optional<sycl::event> end;

    bool has_ended();
  };

  std::mutex mutex_;
  std::uint64_t additions_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace papilio::sycl_plugin
