// Keeps track of a device's queues, and lends memory in their order.
#include "device/sycl/plugin/device.hpp"

#include <algorithm>
#include <stdexcept>

namespace papilio::sycl_plugin {

Device::Device(const sycl::device& device, Family family)
    : device(device), family(family), own_(make_queue()) {}

sycl::queue Device::make_queue() const {
  const auto rethrow = [](const sycl::exception_list& errors) {
    if (errors.size() > 0) std::rethrow_exception(*errors.begin());
  };
  return sycl::queue(device, rethrow, sycl::property::queue::in_order());
}

sycl::queue* Device::borrow_queue() {
  const std::scoped_lock lock(mutex_);
  if (idle_queues_.empty()) return &queues_.emplace_back(make_queue());
  sycl::queue* const queue = idle_queues_.back();
  idle_queues_.pop_back();
  return queue;
}

void Device::give_back_queue(sycl::queue* queue) {
  const std::scoped_lock lock(mutex_);
  idle_queues_.push_back(queue);
}

sycl::queue& Device::queue_at(void* pointer) {
  if (pointer == nullptr) return own_;
  sycl::queue& queue = *static_cast<sycl::queue*>(pointer);
  if (!queue.is_in_order()) throw std::invalid_argument("the queue must have the property in_order");
  if (queue.get_device() != device) throw std::invalid_argument("the queue belongs to another device");
  if (queue.get_context() != own_.get_context())
    throw std::invalid_argument("the queue has a context of its own; make it from the device alone");
  return queue;
}

void* Device::allocate(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  const auto attempt = [&] {
    return sycl::aligned_alloc_device(alignment, std::max(bytes, alignment), own_);
  };
  if (void* const data = attempt()) return data;
  backlog.wait_for_all();
  trim(0);
  return attempt();
}

void* Device::allocate_pinned(std::size_t bytes) const {
  return sycl::malloc_host(std::max<std::size_t>(bytes, 1), own_);
}

void Device::release(void* data) {
  backlog.wait_for_all();
  sycl::free(data, own_);
  trim();
}

bool Device::is_pageable(const void* data) const {
  return sycl::get_pointer_type(data, own_.get_context()) == sycl::usm::alloc::unknown;
}

void* Device::borrow(const sycl::queue& queue, std::size_t bytes) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(blocks_, [&](const Block& block) {
    return !block.is_lent && block.bytes >= bytes && block.bytes <= 2 * bytes &&
           (block.queue == queue || backlog.has_ended(block.queue));
  });
  if (found != blocks_.end()) {
    *found = {found->data, found->bytes, queue, true};
    std::rotate(found, found + 1, blocks_.end());
    return blocks_.back().data;
  }
  lock.unlock();
  trim();
  void* const data = allocate(bytes);
  lock.lock();
  if (data != nullptr) blocks_.push_back({data, bytes, queue, true});
  return data;
}

void Device::give_back(void* data) {
  const std::scoped_lock lock(mutex_);
  std::ranges::find(blocks_, data, &Block::data)->is_lent = false;
}

void Device::trim(std::size_t max_bytes) {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const Block& block : blocks_) bytes += block.is_lent ? 0 : block.bytes;
  std::erase_if(blocks_, [&](const Block& block) {
    if (bytes <= max_bytes || block.is_lent || !backlog.has_ended(block.queue)) return false;
    sycl::free(block.data, own_);
    bytes -= block.bytes;
    return true;
  });
}

}  // namespace papilio::sycl_plugin
