// Launches through a SYCL queue.
#pragma once

#include "papilio/error.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::kernel::detail {

using Queue = sycl::queue&;

template <class Call>
auto checked_sycl(Call call) {
  try {
    return call();
  } catch (const sycl::exception& error) {
    throw Error(ErrorCode::device, std::string("the kernel cannot be launched: ") + error.what());
  }
}

template <class Kernel>
i64 shared_capacity(Queue queue) {
  return i64(queue.get_device().get_info<sycl::info::device::local_mem_size>());
}

template <class Kernel>
i64 resident_groups(Queue queue) {
  return checked_sycl([&] {
    const auto id = sycl::get_kernel_id<Entry<Kernel, ShapeOf<Kernel>>>();
    const auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(),
                                                                                {queue.get_device()}, {id});
    const sycl::kernel compiled = bundle.get_kernel(id);
    return i64(compiled.ext_oneapi_get_info<oneapi::info::kernel_queue_specific::max_num_work_groups>(
        queue, sycl::range<1>(ShapeOf<Kernel>::threads), 16 * shared_units(shared_bytes_of<Kernel>)));
  });
}

template <class Kernel>
void enqueue(Queue queue, Extent groups, const Kernel& kernel) {
  using Shape = ShapeOf<Kernel>;
  const auto range = [](i64 z, i64 y, i64 x) {
    if constexpr (Shape::rank == 1) {
      return sycl::range<1>(x);
    } else {
      return sycl::range<3>(z, y, x);
    }
  };
  const sycl::nd_range<Shape::rank> all(range(groups.z, groups.y, groups.x * Shape::threads),
                                        range(1, 1, Shape::threads));
  checked_sycl([&] { submit<Shape>(queue, all, shared_bytes_of<Kernel>, kernel); });
}

}  // namespace papilio::kernel::detail
