// Lays a Fourier kernel's tile out on threads and in shared memory.
#pragma once

#include "device/gpu/driver.hpp"
#include "fft/recipe.hpp"

namespace papilio::launch {

/// As many as have room for their registers.
int max_threads(const gpu::FourierShape& shape, RingId ring, const Machine& machine);
/// Enough for one butterfly of the first step each, up to the most.
int threads_for(const gpu::FourierShape& shape, RingId ring, const Machine& machine);

/// Sets the pitches, with gaps that keep neighbouring threads out of each other's banks, and gives the
/// kernel.
Kernel lay_out(gpu::FourierShape& shape, RingId ring, const Machine& machine);

}  // namespace papilio::launch
