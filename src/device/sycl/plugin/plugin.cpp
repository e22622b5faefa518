// The SYCL plug-in's C interface: finds the devices, and keeps exceptions from crossing.
#include "device/sycl/plugin.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <string>

#include "device/sycl/plugin/kernels.hpp"
#include "kernel_digest.hpp"

namespace papilio::sycl_plugin {
namespace {

namespace oneapi = sycl::ext::oneapi::experimental;

Family family_of(const sycl::device& device) {
  if (device.get_backend() == sycl::backend::ext_oneapi_cuda) return Family::nvidia;
  if (device.get_backend() == sycl::backend::ext_oneapi_hip) return Family::amd;
  const bool stands_in = !is_cpu_compiled_ahead && std::getenv("PAPILIO_TEST_SYCL_AS_GPU") != nullptr;
  return device.is_cpu() && !stands_in ? Family::cpu : Family::intel;
}

/// Why a device cannot run our kernels, or nothing if it can.
std::string misfit(const sycl::device& device) {
  const Family family = family_of(device);
  const auto sizes = device.get_info<sycl::info::device::sub_group_sizes>();
  if (!is_built(family)) return "is not among the plug-in's SYCL_TARGETS";
  if (!device.has(sycl::aspect::usm_device_allocations)) return "has no unified shared memory";
  if (family != Family::amd && std::ranges::find(sizes, 32) == sizes.end()) return "has no sub-groups of 32";
  return {};
}

/// Whether doubles run at a quarter or more of the rate of floats, as on the GPUs that are made for them.
bool has_fast_doubles(sycl::device device) {
  using enum oneapi::architecture;
  const auto is_any = [&](auto... each) { return (device.ext_oneapi_architecture_is(each) || ...); };
  return device.is_gpu() && is_any(nvidia_gpu_sm_70, nvidia_gpu_sm_80, nvidia_gpu_sm_90, amd_gpu_gfx906,
                                   amd_gpu_gfx908, amd_gpu_gfx90a, amd_gpu_gfx942, intel_gpu_pvc);
}

/// Whether tensor cores multiply matrices of bytes. The CPU device, which is there for tests, counts too.
bool has_matrix_products(sycl::device device) {
  using enum oneapi::architecture;
  const auto is_any = [&](auto... each) { return (device.ext_oneapi_architecture_is(each) || ...); };
  return !device.is_gpu() ||
         is_any(nvidia_gpu_sm_80, nvidia_gpu_sm_86, nvidia_gpu_sm_87, nvidia_gpu_sm_89, nvidia_gpu_sm_90);
}

/// GPUs come first. Devices are never destroyed: at exit, the runtime may be gone before the last array.
std::deque<Device>& devices() {
  static auto& all = *[] {
    std::vector<sycl::device> found = sycl::device::get_devices();
    std::ranges::stable_partition(found, &sycl::device::is_gpu);
    auto usable = std::make_unique<std::deque<Device>>();
    for (const sycl::device& device : found) {
      if (misfit(device).empty()) usable->emplace_back(device, family_of(device));
    }
    return usable.release();
  }();
  return all;
}

template <class Action>
const char* guarded(const Action& action) {
  thread_local char message[1024];
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    std::snprintf(message, sizeof(message), "%s", error.what());
    return message;
  }
}

/// Calls `action(the device, the queue)`.
template <class Action>
const char* on_queue(int index, void* queue, const Action& action) {
  return guarded([&] { action(devices()[index], devices()[index].queue_at(queue)); });
}

const char* count(int* count) {
  return guarded([&] {
    *count = static_cast<int>(devices().size());
    if (*count > 0) return;
    for (const sycl::device& device : sycl::device::get_devices())
      throw std::runtime_error(device.get_info<sycl::info::device::name>() + ' ' + misfit(device));
  });
}

const char* describe(int index, papilio_sycl_device* description) {
  return guarded([&] {
    namespace info = sycl::info::device;
    const sycl::device& device = devices()[index].device;
    std::snprintf(description->name, sizeof(description->name), "%s", device.get_info<info::name>().c_str());
    description->shared_bytes = device.get_info<info::local_mem_size>();
    description->cache_bytes = device.get_info<info::global_mem_cache_size>();
    description->memory_bytes = device.get_info<info::global_mem_size>();
    description->block_threads = std::min<std::size_t>(device.get_info<info::max_work_group_size>(), 1024);
    description->processors = device.get_info<info::max_compute_units>();
    description->has_fast_doubles = has_fast_doubles(device);
    description->has_matrix_products = has_matrix_products(device);
  });
}

const char* allocate(int index, std::size_t bytes, void** data) {
  return guarded([&] { *data = devices()[index].allocate(bytes); });
}

const char* allocate_pinned(int index, std::size_t bytes, void** data) {
  return guarded([&] { *data = devices()[index].allocate_pinned(bytes); });
}

const char* release(int index, void* data) {
  return guarded([&] { devices()[index].release(data); });
}

const char* borrow(int index, void* pointer, std::size_t bytes, void** data) {
  return on_queue(index, pointer,
                  [&](Device& device, sycl::queue& queue) { *data = device.borrow(queue, bytes); });
}

const char* give_back(int index, void* data) {
  return guarded([&] { devices()[index].give_back(data); });
}

const char* is_pageable(int index, const void* data, bool* answer) {
  return guarded([&] { *answer = devices()[index].is_pageable(data); });
}

const char* borrow_queue(int index, void** queue) {
  return guarded([&] { *queue = devices()[index].borrow_queue(); });
}

const char* give_back_queue(int index, void* queue) {
  return guarded([&] { devices()[index].give_back_queue(static_cast<sycl::queue*>(queue)); });
}

const char* synchronize(int index, void* pointer) {
  return on_queue(index, pointer, [](Device& device, sycl::queue& queue) {
    device.backlog.wait_for(queue);
    queue.throw_asynchronous();
    device.trim();
  });
}

const char* is_idle(int index, void* pointer, bool* answer) {
  return on_queue(index, pointer,
                  [&](Device& device, sycl::queue& queue) { *answer = device.backlog.has_ended(queue); });
}

const char* transfer(int index, void* pointer, const void* from, void* to, std::size_t bytes) {
  return on_queue(index, pointer,
                  [&](Device& /*device*/, sycl::queue& queue) { oneapi::memcpy(queue, to, from, bytes); });
}

const char* clear(int index, void* pointer, void* data, std::size_t bytes) {
  return on_queue(index, pointer, [&](Device& device, sycl::queue& queue) {
    oneapi::memset(queue, data, 0, bytes);
    device.backlog.add(queue);
  });
}

const char* load(int index, int kind) {
  return guarded([&] { sycl_plugin::load(devices()[index], kind); });
}

const char* launch(int index, void* pointer, int kind, const void* functor, std::int64_t blocks, int threads,
                   int shared_bytes) {
  return on_queue(index, pointer, [&](Device& device, sycl::queue& queue) {
    enqueue(device, queue, {kind, functor, blocks, threads, shared_bytes});
  });
}

constexpr papilio_sycl_plugin plugin{
    count,        describe,        allocate,    allocate_pinned, release,  borrow, give_back, is_pageable,
    borrow_queue, give_back_queue, synchronize, is_idle,         transfer, clear,  load,      launch};

}  // namespace
}  // namespace papilio::sycl_plugin

const papilio_sycl_plugin* papilio_sycl_open(const char* digest) {
  return std::strcmp(digest, papilio::kernel_digest) == 0 ? &papilio::sycl_plugin::plugin : nullptr;
}
