// The CUDA back end.
#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace papilio::cuda {

/// At least 1. Throws an error that says why there is none.
int device_count();
std::shared_ptr<detail::Backend> open(int index);

}  // namespace papilio::cuda
