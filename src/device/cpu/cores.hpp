// How many threads the process may use, and on which cores.
//
// Papilio starts no thread of OpenMP's. It reads OpenMP's settings, since those are how programs, PyTorch and
// threadpoolctl limit the threads of every library in a process.
#pragma once

#include <sched.h>

#include <optional>
#include <string>

namespace papilio::cpu {

/// The cores of the process: those of its main thread, of the calling one, and of OpenMP's places. With
/// OMP_PROC_BIND, OpenMP has pinned the main thread to one of them.
cpu_set_t allowed_cores();

/// The CPU time that a process's control groups allow it, in cores, or nothing if they set no limit. `root`
/// is a prefix for the paths /proc and /sys, for tests.
std::optional<double> cpu_quota(const std::string& root = "");

/// The most threads that OpenMP's settings allow the calling thread now.
int present_thread_limit();

}  // namespace papilio::cpu
