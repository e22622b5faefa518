// The CUDA back end.
#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace papilio::cuda {

/// The number of devices. If there is none, it throws an error that says why.
int device_count();
std::shared_ptr<detail::Backend> open(int index);
/// A GPU that only compiles, by a name such as "sm_90".
std::shared_ptr<detail::Backend> open_absent(std::string_view name);

inline constexpr int largest_prime_radix = 31;

}  // namespace papilio::cuda
