// Ties the life of a plan to that of a CUDA graph.
#pragma once

#include <memory>

#include "backend/cuda/driver_api.hpp"

namespace papilio::cuda {

/// The graph, its copies, its executables and their launches keep `owner` alive.
void keep_with_graph(const DriverApi& api, Handle graph, const std::shared_ptr<const void>& owner);

}  // namespace papilio::cuda
