// The memory model's terms: orders, scopes and address spaces.
#pragma once

namespace papilio::kernel {

enum class MemoryOrder { relaxed, acquire, release, acq_rel, seq_cst };

/// The threads for which an access is atomic and ordered. `system` adds the host and other devices.
enum class MemoryScope { thread, sub_group, work_group, device, system };

enum class AddressSpace { global, shared, thread_private };

namespace detail {

/// What is left of an order for an operation that ends up only reading.
template <MemoryOrder Order>
inline constexpr MemoryOrder reading_part = Order == MemoryOrder::release   ? MemoryOrder::relaxed
                                            : Order == MemoryOrder::acq_rel ? MemoryOrder::acquire
                                                                            : Order;

}  // namespace detail
}  // namespace papilio::kernel
