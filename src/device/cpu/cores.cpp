// Asks the system and OpenMP for the process's share of the machine.
#include "device/cpu/cores.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "papilio/device.hpp"

namespace papilio::cpu {
namespace {

/// A control group's CPU quota, in cores. Version 2 has "quota period" or "max period" in one file. Version 1
/// has a file for each, and -1 for "max".
std::optional<double> quota_of(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

/// The number of threads that the default device starts with, and the most that it may be raised to.
struct ThreadRange {
  int usual = 1;
  int max = std::numeric_limits<int>::max();
};

ThreadRange thread_range() {
  // OpenMP reports only its present limit, which the program may have lowered for a while, so the variable is
  // read here.
  const char* const asked = std::getenv("OMP_NUM_THREADS");
  if (const long count = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0; count > 0)
    return {.usual = static_cast<int>(std::min<long>(count, std::numeric_limits<int>::max()))};
  ThreadRange range{.usual = omp_get_num_procs()};
  // More threads would use up the quota early in each period, and then all would stop.
  if (const std::optional<double> quota = cpu_quota(); quota && *quota < range.usual)
    range.max = std::max(1, static_cast<int>(std::lround(*quota)));
  return range;
}

/// The cores that a thread may run on now. 0 names the calling one.
cpu_set_t cores_of(pid_t thread) {
  cpu_set_t cores{};
  sched_getaffinity(thread, sizeof cores, &cores);
  return cores;
}

}  // namespace

cpu_set_t allowed_cores() {
  const cpu_set_t of_caller = cores_of(0);
  cpu_set_t cores = cores_of(getpid());
  CPU_OR(&cores, &cores, &of_caller);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> numbers(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, numbers.data());
    for (const int number : numbers) CPU_SET(number, &cores);
  }
  return cores;
}

std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> lowest;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "0::/a/b" in version 2, and "3:cpu,cpuacct:/a/b" in version 1.
  for (std::string number, controllers, name; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, name);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // Every ancestor's quota counts. A container sees its own group at the top, whatever that is named.
    std::filesystem::path group = std::filesystem::path(root + "/sys/fs/cgroup") / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(name)) {
      group /= part.relative_path();
      if (const std::optional<double> quota = quota_of(group))
        lowest = std::min(lowest.value_or(*quota), *quota);
    }
  }
  return lowest;
}

int present_thread_limit() {
  // In a parallel region of the caller's, each thread works alone unless it may start a region of its own.
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  return std::min(omp_get_max_threads(), omp_get_thread_limit());
}

}  // namespace papilio::cpu

int papilio::detail::default_threads() {
  static const cpu::ThreadRange range = cpu::thread_range();
  return std::min(std::max(range.usual, omp_get_max_threads()), range.max);
}
