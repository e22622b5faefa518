// The probes on the default SYCL device.
#include "targets/device.hpp"

namespace papilio::kernel_test {

sycl::queue& queue() {
  static sycl::queue queue{sycl::property::queue::in_order{}};
  return queue;
}
void finish() { queue().wait_and_throw(); }

// A build with SYCL is expected to have its device, so the lack of one throws and fails the tests.
std::string missing_target() { return {}; }
bool is_gpu() { return queue().get_device().is_gpu(); }

void* allocate(std::size_t bytes) { return sycl::aligned_alloc_device(64, bytes, queue()); }
void release(void* memory) { sycl::free(memory, queue()); }
void copy(void* to, const void* from, std::size_t bytes) { queue().memcpy(to, from, bytes).wait_and_throw(); }

i64 max_root_groups() { return k::max_cooperative_groups<Probe<GroupJob<Kind::root>>>(queue()); }

}  // namespace papilio::kernel_test
