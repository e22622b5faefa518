// The SYCL back end.
#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace papilio::sycl_host {

/// The number of devices. If there is none, it throws an error that says why.
int device_count();
std::shared_ptr<detail::Backend> open(int index);

}  // namespace papilio::sycl_host
