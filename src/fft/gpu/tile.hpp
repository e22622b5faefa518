// Lays a Fourier kernel's tile out on threads and in shared memory.
#pragma once

#include "device/gpu/driver.hpp"
#include "fft/recipe.hpp"

namespace papilio::launch {

gpu::Divisor divisor(i64 value);

/// Gives a shape whose ends are set the length, the width and the steps of a pass.
void set_steps(gpu::FourierShape& shape, const recipe::FftPass& pass);

/// The most threads in a block whose registers fit a multiprocessor.
int max_threads(const gpu::FourierShape& shape, RingId ring, const Machine& machine);
/// One thread for each butterfly of the first step, or an even share if that would exceed max_threads.
int threads_for(const gpu::FourierShape& shape, RingId ring, const Machine& machine);

/// Sets the shape's pitches, with gaps that avoid bank conflicts, and returns its kernel.
Kernel lay_out(gpu::FourierShape& shape, RingId ring, const Machine& machine);

}  // namespace papilio::launch
