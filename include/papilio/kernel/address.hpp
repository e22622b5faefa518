// Casts from generic pointers to global, shared and private ones.
#pragma once

#include "papilio/kernel/memory.hpp"
#include "papilio/kernel/target.hpp"

#if defined(PAPILIO_TARGET_SYCL)
#include <sycl/sycl.hpp>
#endif

namespace papilio::kernel {

#if defined(PAPILIO_TARGET_SYCL)
namespace detail {
template <AddressSpace Space>
inline constexpr auto sycl_space =
    Space == AddressSpace::global   ? sycl::access::address_space::global_space
    : Space == AddressSpace::shared ? sycl::access::address_space::local_space
                                    : sycl::access::address_space::private_space;
}
#endif

inline namespace PAPILIO_TARGET {

/// `pointer` if it points into `Space`, and otherwise null. A CPU, under SYCL too, has one address space and
/// cannot tell: there every cast succeeds.
template <AddressSpace Space, class T>
PAPILIO_KERNEL T* checked_address_cast(T* pointer) {
#if defined(PAPILIO_TARGET_CUDA)
  if constexpr (Space == AddressSpace::global) return __isGlobal(pointer) ? pointer : nullptr;
  if constexpr (Space == AddressSpace::shared) return __isShared(pointer) ? pointer : nullptr;
  if constexpr (Space == AddressSpace::thread_private) return __isLocal(pointer) ? pointer : nullptr;
#elif defined(PAPILIO_TARGET_SYCL)
  return sycl::ext::oneapi::experimental::dynamic_address_cast<detail::sycl_space<Space> >(pointer).get_raw();
#else
  return pointer;
#endif
}

/// Promises that `pointer` points into `Space`, so that accesses through the result use that space's
/// instructions.
template <AddressSpace Space, class T>
PAPILIO_KERNEL T* address_cast(T* pointer) {
#if defined(PAPILIO_TARGET_CUDA)
  if constexpr (Space == AddressSpace::global) __builtin_assume(__isGlobal(pointer));
  if constexpr (Space == AddressSpace::shared) __builtin_assume(__isShared(pointer));
  if constexpr (Space == AddressSpace::thread_private) __builtin_assume(__isLocal(pointer));
  return pointer;
#elif defined(PAPILIO_TARGET_SYCL)
  return sycl::ext::oneapi::experimental::static_address_cast<detail::sycl_space<Space> >(pointer).get_raw();
#else
  return pointer;
#endif
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
