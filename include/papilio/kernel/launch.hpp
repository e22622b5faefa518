// Host code that launches a kernel on a CUDA stream under nvcc, or on a sycl::queue under icpx.
#pragma once

#include "papilio/kernel/target.hpp"

#if defined(PAPILIO_TARGET_CUDA)
#include "papilio/kernel/cuda/launch.hpp"
#elif defined(PAPILIO_TARGET_SYCL)
#include "papilio/kernel/sycl/launch.hpp"
#endif

#if !defined(PAPILIO_TARGET_CPU)
namespace papilio::kernel {
namespace detail {

inline void require_range(const char* name, i64 value, i64 most, const char* reason) {
  if (value >= 0 && value <= most) return;
  throw Error(ErrorCode::invalid_value, std::string(name) + " is " + std::to_string(value) +
                                            ", but must be from 0 to " + std::to_string(most) + reason);
}

template <class Kernel>
void require_shared(Queue queue) {
  if constexpr (shared_bytes_of<Kernel> != 0) {
    require_range("shared_bytes", shared_bytes_of<Kernel>, shared_capacity<Kernel>(queue), " on this device");
  }
}

}  // namespace detail

inline namespace PAPILIO_TARGET {

/// The most work-groups that a cooperative kernel can be launched with.
template <class Kernel>
i64 max_cooperative_groups(detail::Queue queue) {
  static_assert(detail::ShapeOf<Kernel>::cooperative, "only a cooperative kernel has this limit");
  detail::require_shared<Kernel>(queue);
  return detail::resident_groups<Kernel>(queue);
}

/// Enqueues `groups` work-groups: a number, or an Extent if the kernel's `threads` is one. Throws
/// papilio::Error if the device cannot run them.
template <class Kernel>
void launch(detail::Queue queue, detail::Conditional<detail::ShapeOf<Kernel>::rank == 1, i64, Extent> groups,
            const Kernel& kernel) {
  static_assert(__is_trivially_copyable(Kernel), "a kernel is copied to the device byte by byte");
  using Shape = detail::ShapeOf<Kernel>;
  // CUDA's limits hold on every target, so that a launch that works on one works on the other.
  const Extent extent{groups};
  detail::require_range(Shape::rank == 1 ? "groups" : "groups.x", extent.x, 0x7fffffff, "");
  detail::require_range("groups.y", extent.y, 0xffff, "");
  detail::require_range("groups.z", extent.z, 0xffff, "");
  const i64 count = extent.x * extent.y * extent.z;
  if (count == 0) return;

  if constexpr (Shape::cooperative) {
    detail::require_range("groups", count, max_cooperative_groups<Kernel>(queue),
                          ": a cooperative kernel's work-groups must all run at once");
  } else {
    detail::require_shared<Kernel>(queue);
  }
  detail::enqueue(queue, extent, kernel);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
#endif
