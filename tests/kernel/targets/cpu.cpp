// The probes that need no group, as plain C++ for one instruction set.
#include "probes/arithmetic.hpp"
#include "probes/atomic.hpp"
#include "probes/field.hpp"
#include "probes/integers.hpp"
#include "probes/packet.hpp"
#include "targets/cpu_host.hpp"

namespace papilio::kernel_test {
namespace {

/// As much of a group as those probes use.
struct Item {
  i64 index;
  void* memory;

  [[nodiscard]] i64 global_index() const { return index; }
  static int local_index() { return 0; }
  template <class T>
  [[nodiscard]] T* shared() const {
    return static_cast<T*>(memory);
  }
};

}  // namespace

template <class Job>
void run(const Job& job, k::Extent groups) {
  const Probe<Job> probe{job};
  on_threads(groups.x * Job::threads, &probe, [](const void* context, i64 index) {
    alignas(64) unsigned char memory[256];
    (*static_cast<const Probe<Job>*>(context))(Item{index, memory});
  });
}

PAPILIO_RUN_LANE_JOBS

}  // namespace papilio::kernel_test
