// Ties the life of a plan to that of a CUDA graph.
#pragma once

#include <memory>

#include "device/cuda/driver_api.hpp"

namespace papilio::cuda {

/// The graph, its copies, its executables and their launches keep `owner` alive. When all have ended, the
/// owner is retired: it waits for `free_retired`.
void keep_with_graph(const DriverApi& api, Handle graph, const std::shared_ptr<const void>& owner);

/// Lets go of the retired owners, which may free memory and so wait for the GPU. Returns whether there were
/// any.
///
/// The driver ends a graph on a thread that must not call it. Nor may a thread of ours free the memory
/// meanwhile: that would hold up every other thread's launches until the GPU is idle.
bool free_retired() noexcept;

}  // namespace papilio::cuda
