// The kernels of device/gpu/kernels.hpp, as this build of the plug-in holds them.
#pragma once

#include "device/sycl/plugin/device.hpp"

namespace papilio::sycl_plugin {

/// Otherwise the CPU device compiles each kernel at its first use.
inline constexpr bool is_cpu_compiled_ahead = PAPILIO_SYCL_CPU_AHEAD != 0;

struct Launch {
  int kind;
  const void* functor;
  std::int64_t blocks;
  int threads;
  int shared_bytes;
};

/// Whether the build has kernels for this family.
bool is_built(Family family);
/// Compiles this kind of kernel, unless that has been done. It throws if the device cannot run it.
void load(const Device& device, int kind);
void enqueue(Device& device, sycl::queue& queue, const Launch& launch);

}  // namespace papilio::sycl_plugin
