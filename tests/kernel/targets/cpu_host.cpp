// The CPU target's memory and threads. This file runs on any processor, so it can say that one is too old.
#include "targets/cpu_host.hpp"

#include <cstring>
#include <latch>
#include <new>
#include <thread>
#include <vector>

namespace papilio::kernel_test {

std::string missing_target() {
#if defined(PAPILIO_NEEDED_FEATURE)
  if (!__builtin_cpu_supports(PAPILIO_NEEDED_FEATURE)) return "this processor lacks " PAPILIO_NEEDED_FEATURE;
#endif
  return {};
}

void* allocate(std::size_t bytes) { return operator new(bytes, std::align_val_t{64}); }
void release(void* memory) { operator delete(memory, std::align_val_t{64}); }
void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void on_threads(i64 count, const void* context, void (*body)(const void* context, i64 index)) {
  constexpr int thread_count = 4;
  std::latch start(thread_count);
  std::vector<std::jthread> threads(thread_count);
  for (int first = 0; first < thread_count; ++first) {
    threads[first] = std::jthread([&, first] {
      start.arrive_and_wait();
      for (i64 i = first; i < count; i += thread_count) body(context, i);
    });
  }
}

}  // namespace papilio::kernel_test
