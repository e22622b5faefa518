// The threads on which new plans will run. Any thread may call these functions.
#pragma once

#include <cstddef>

#include "papilio/device.hpp"

namespace papilio::fftw {

/// A program's own parallel-for, as fftw_threads_set_callback takes it.
using ParallelLoop = void (*)(void* (*work)(char*), char* jobs, std::size_t job_bytes, int count, void* data);

/// A count below 1 means 1.
void set_planner_threads(int count);
int planner_threads();

/// Null goes back to the library's own threads.
void set_parallel_loop(ParallelLoop loop, void* data);

/// The CPU, on the program's loop if it has set one.
Device device_with(int threads);

}  // namespace papilio::fftw
