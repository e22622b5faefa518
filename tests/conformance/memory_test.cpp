// A run with a workspace allocates nothing, and caches stay bounded.
#include <gtest/gtest.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "conformance/checks.hpp"
#include "conformance/job.hpp"

// Counting needs glibc's allocator, and no sanitizer in its place.
#if defined(__GLIBC__) && !PAPILIO_TEST_SANITIZED
#include <malloc.h>

namespace {
std::atomic<std::int64_t> allocations = 0;

void* counted(void* block) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return block;
}
}  // namespace

// These take the place of the C library's in the whole process.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept { return counted(__libc_malloc(bytes)); }
void* calloc(std::size_t count, std::size_t bytes) noexcept { return counted(__libc_calloc(count, bytes)); }
void* realloc(void* block, std::size_t bytes) noexcept { return counted(__libc_realloc(block, bytes)); }
void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return counted(__libc_memalign(alignment, bytes));
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept { return memalign(alignment, bytes); }
int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  *block = memalign(alignment, bytes);
  return *block == nullptr ? ENOMEM : 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace papilio::test {
namespace {

template <class Work>
std::int64_t allocations_in(Work work) {
  const std::int64_t before = allocations;
  work();
  return allocations - before;
}

TEST(Memory, TheCounterSeesTheLibrary) {
  EXPECT_GT(allocations_in([] { const Buffer<float> buffer(Device(), {100}); }), 0);
}

using MemoryOfJobs = testing::TestWithParam<int>;

TEST_P(MemoryOfJobs, IsTheCallersWorkspaceAlone) {
  PAPILIO_NEED_CPU();
  const Job job(GetParam());
  if (job.may_allocate()) GTEST_SKIP() << "exact convolution may allocate";
  const Executor in_order = [](int count, const std::function<void(int)>& task) {
    for (int index = 0; index < count; ++index) task(index);
  };
  for (const CpuOptions& options :
       {CpuOptions{.threads = 1}, CpuOptions{.threads = 2}, CpuOptions{.threads = 4, .executor = in_order}}) {
    ReadyJob ready(job, Device::cpu(options));
    GuardedWorkspace workspace(Device(), ready.workspace_bytes());
    const RunOptions run{.workspace = workspace.bytes()};
    // Starting a thread allocates.
    if (options.threads == 2) ready.run(run);
    EXPECT_EQ(allocations_in([&] { ready.run(run); }), 0) << options.threads << " threads";
  }
}
INSTANTIATE_TEST_SUITE_P(, MemoryOfJobs, testing::Range(0, Job::count));

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

TEST(Memory, StaysBoundedOver3000Lengths) {
  Guarded a(device(), Random(1).array(Type::float32, {8000}));
  Guarded out(device(), Layout(Type::float32, {16000}));
  const auto start = [](Guarded& array, std::int64_t length) {
    return View<void>(array.view().data(), Layout(Type::float32, {length}), device());
  };
  const auto convolve_lengths = [&](std::int64_t step) {
    for (std::int64_t length = 5000; length < 8000; length += step) {
      const ConvolutionPlan plan(device(), start(a, length).layout(), start(a, length / 8).layout(),
                                 {.mode = Mode::same, .method = ConvolutionMethod::transform});
      plan.run(start(a, length), start(a, length / 8), start(out, length));
    }
    device().synchronize();
  };
  convolve_lengths(100);
  const std::int64_t before = heap_bytes();
  convolve_lengths(scaled(1, 10));
  // Keeping one table of roots for each length would take over 100 MiB.
  EXPECT_LT(heap_bytes() - before, 32 << 20);
}

}  // namespace
}  // namespace papilio::test

#else

TEST(Memory, IsCounted) { GTEST_SKIP() << "needs glibc's allocator"; }

#endif
