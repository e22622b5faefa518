// Finds out whether the work on a queue has ended.
#include "device/sycl/plugin/backlog.hpp"

#include <algorithm>
#include <functional>

namespace papilio::sycl_plugin {

bool Backlog::Entry::has_ended() {
  // The queue's own shortcut for a barrier first asks whether it is empty.
  if (!end) end = queue.submit([](sycl::handler& handler) { handler.ext_oneapi_barrier(); });
  return end->get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete;
}

void Backlog::add(const sycl::queue& queue) {
  const std::scoped_lock lock(mutex_);
  const Entry entry{queue, ++additions_, std::nullopt};
  if (const auto found = std::ranges::find(entries_, queue, &Entry::queue); found != entries_.end()) {
    *found = entry;
  } else {
    std::erase_if(entries_, std::mem_fn(&Entry::has_ended));
    entries_.push_back(entry);
  }
}

bool Backlog::has_ended(const sycl::queue& queue) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, queue, &Entry::queue);
  return found == entries_.end() || found->has_ended();
}

void Backlog::wait_for(sycl::queue& queue) {
  std::unique_lock lock(mutex_);
  const std::uint64_t before = additions_;
  lock.unlock();
  queue.wait();
  lock.lock();
  std::erase_if(entries_, [&](const Entry& entry) { return entry.queue == queue && entry.number <= before; });
}

void Backlog::wait_for_all() {
  std::unique_lock lock(mutex_);
  std::vector<Entry> entries = entries_;
  lock.unlock();
  for (Entry& entry : entries) wait_for(entry.queue);
}

}  // namespace papilio::sycl_plugin
