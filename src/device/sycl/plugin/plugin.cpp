// The SYCL plug-in: one in-order queue for each device, and every kernel with its shape as data.
#include "device/sycl/plugin.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

#include "device/gpu/kernels.hpp"
#include "kernel_digest.hpp"

namespace {

namespace gpu = papilio::gpu;

bool runs_our_kernels(const sycl::device& device) {
  const auto sizes = device.get_info<sycl::info::device::sub_group_sizes>();
  return device.has(sycl::aspect::fp64) && device.has(sycl::aspect::usm_device_allocations) &&
         std::ranges::find(sizes, 32) != sizes.end();
}

/// The queues are never destroyed: at exit, the runtime may be gone before the last array.
std::vector<sycl::queue>& queues() {
  static auto& all = *[] {
    std::vector<sycl::queue> found;
    const auto rethrow = [](const sycl::exception_list& errors) {
      if (errors.size() > 0) std::rethrow_exception(*errors.begin());
    };
    for (const sycl::device& device : sycl::device::get_devices()) {
      if (runs_our_kernels(device)) found.emplace_back(device, rethrow, sycl::property::queue::in_order());
    }
    return new std::vector(std::move(found));
  }();
  return all;
}

/// Runs the action, and returns null or the message of its exception, which must not cross the C interface.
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

const char* count(int* count) {
  return guarded([&] { *count = static_cast<int>(queues().size()); });
}

const char* describe(int index, papilio_sycl_device* description) {
  return guarded([&] {
    namespace info = sycl::info::device;
    const sycl::device device = queues()[index].get_device();
    std::snprintf(description->name, sizeof(description->name), "%s", device.get_info<info::name>().c_str());
    description->shared_bytes = device.get_info<info::local_mem_size>();
    description->cache_bytes = device.get_info<info::global_mem_cache_size>();
    description->memory_bytes = device.get_info<info::global_mem_size>();
    description->block_threads = std::min<std::size_t>(device.get_info<info::max_work_group_size>(), 1024);
    description->processors = device.get_info<info::max_compute_units>();
  });
}

const char* allocate(int device, std::size_t bytes, void** data) {
  return guarded([&] { *data = sycl::aligned_alloc_device(128, bytes, queues()[device]); });
}

const char* synchronize(int device) {
  return guarded([&] { queues()[device].wait_and_throw(); });
}

const char* release(int device, void* data) {
  return guarded([&] {
    queues()[device].wait();
    sycl::free(data, queues()[device]);
  });
}

const char* transfer(int device, const void* from, void* to, std::size_t bytes) {
  return guarded([&] { queues()[device].memcpy(to, from, bytes).wait_and_throw(); });
}

const char* launch(int device, int kind, const void* functor, std::int64_t blocks, int threads,
                   int shared_bytes) {
  return guarded([&] {
    gpu::static_for<gpu::Kernels::size>([&](auto each) {
      if (kind != each) return;
      auto kernel = *static_cast<const gpu::KernelAt<each>*>(functor);
#ifdef PAPILIO_WHOLE_BARRIERS
      // The sanitizers run unoptimised kernels, which have no sub-groups.
      if constexpr (requires { kernel.form.shape.phases; }) {
        for (gpu::Phase& phase : kernel.form.shape.phases) phase.crosses_warps = 1;
      }
#endif
      papilio::kernel::detail::submit(queues()[device], blocks, threads, shared_bytes, kernel);
    });
  });
}

}  // namespace

const papilio_sycl_plugin* papilio_sycl_open(const char* digest) {
  static constexpr papilio_sycl_plugin plugin{count,    describe, allocate,   release,
                                              transfer, launch,   synchronize};
  return std::strcmp(digest, papilio::kernel_digest) == 0 ? &plugin : nullptr;
}
