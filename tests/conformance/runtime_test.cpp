// What holds around every run: the same bits, the caller's state, threads, fork and cancellation.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"
#include "conformance/job.hpp"

namespace papilio::test {
namespace {

/// Rounding and flush-to-zero, as a caller might have left them.
struct FloatState {
#ifdef __x86_64__
  static constexpr unsigned flush_bits = 0x8040;  // FTZ and DAZ of MXCSR
  static unsigned control() { return __builtin_ia32_stmxcsr() & ~0x3fU; }
  static void set_control(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }
#else
  static constexpr unsigned flush_bits = 1U << 24;  // FZ of Arm's FPCR
  static unsigned control() {
    std::fenv_t state;
    std::fegetenv(&state);
    return state.__fpcr;
  }
  static void set_control(unsigned bits) {
    std::fenv_t state;
    std::fegetenv(&state);
    state.__fpcr = bits;
    std::fesetenv(&state);
  }
#endif

  /// Runs `work` on a new thread in this state, which the threads that it starts inherit.
  void around(const std::function<void()>& work) const {
    std::async(std::launch::async, [&] {
      std::fesetround(rounding);
      if (flush) set_control(control() | flush_bits);
      const unsigned before = control();
      work();
      EXPECT_EQ(control(), before);
      EXPECT_EQ(std::fegetround(), rounding);
    }).get();
  }

  int rounding;
  bool flush;
};

/// Three threads of the caller's own, each in an awkward floating-point state.
void run_on_own_threads(int count, const std::function<void(int)>& task) {
  std::atomic<int> next = 0;
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      FloatState{.rounding = FE_UPWARD, .flush = true}.around([&] {
        for (int index = next++; index < count; index = next++) task(index);
      });
    });
  }
}

void run_backwards(int count, const std::function<void(int)>& task) {
  for (int index = count; index-- > 0;) task(index);
}

class Jobs : public testing::TestWithParam<int> {
 protected:
  Job job{GetParam()};
};

TEST_P(Jobs, RepeatTheirBitsFromRunToRun) {
  const Array first = job.run(device());
  EXPECT_TRUE(job.is_right(first));
  ReadyJob ready(job, device());
  for (int run = 0; run < scaled(3, 2); ++run) {
    ready.run();
    EXPECT_TRUE(identical(ready.result(), first));
  }
}

TEST_P(Jobs, GiveTheSameBitsOnAnyThreads) {
  PAPILIO_NEED_CPU();
  const Array alone = job.run(Device::cpu({.threads = 1}));
  for (const int threads : {2, 3, 7}) {
    EXPECT_TRUE(identical(job.run(Device::cpu({.threads = threads})), alone)) << threads << " threads";
  }
  EXPECT_TRUE(identical(job.run(Device::cpu({.threads = 5, .executor = run_backwards})), alone));
  EXPECT_TRUE(identical(job.run(Device::cpu({.threads = 4, .executor = run_on_own_threads})), alone));
}

TEST_P(Jobs, IgnoreAndKeepTheCallersFloatingPointState) {
  const Device target = device().is_cpu() ? Device::cpu({.threads = 2}) : device();
  std::vector<Array> results;
  for (const FloatState state :
       {FloatState{FE_UPWARD, true}, FloatState{FE_TOWARDZERO, false}, FloatState{FE_DOWNWARD, false}}) {
    state.around([&] { results.push_back(job.run(target)); });
  }
  const Array usual = job.run(target);
  for (const Array& result : results) EXPECT_TRUE(identical(result, usual));
}

TEST_P(Jobs, ShareOnePlanAmongThreads) {
  const ReadyJob original(job, device());
  const auto run_a_copy = [&] {
    ReadyJob ready = original.with_fresh_arrays();
    ready.run();
    return ready.result();
  };
  std::array<std::future<Array>, 3> results;
  for (std::future<Array>& result : results) result = std::async(std::launch::async, run_a_copy);
  for (const std::future<Array>& result : results) result.wait();
  const Array alone = run_a_copy();
  for (std::future<Array>& result : results) EXPECT_TRUE(identical(result.get(), alone));
}

TEST_P(Jobs, TakeAWorkspaceAtAnyAddress) {
  ReadyJob ready(job, device());
  GuardedWorkspace workspace(device(), ready.workspace_bytes() + 1);
  ready.run({.workspace = workspace.bytes().subspan(1)});
  workspace.check();
  EXPECT_TRUE(identical(ready.result(), job.run(device())));
}
INSTANTIATE_TEST_SUITE_P(, Jobs, testing::Range(0, Job::count));

TEST(FloatingPointState, DoesNotFlushSubnormalInputsOrResults) {
  const Array a = Array::of(Type::float32, {0x1p-140L, 0x1p-139L, 0});
  for (const Real scale : {1.0L, 0x1p100L}) {
    const Array b = Array::of(Type::float32, {scale, scale});
    for (const ConvolutionMethod method : forced_methods) {
      std::optional<Array> result;
      FloatState{FE_TONEAREST, true}.around([&] { result = run_convolution(a, b, {.method = method}); });
      EXPECT_TRUE(within(*result, expected_convolution(a, b)));
    }
  }
}

TEST(Threads, SixteenMakeRunAndDestroyPlans) {
  std::array<std::jthread, 16> threads;
  std::uint64_t seed = 0;
  for (std::jthread& thread : threads) {
    thread = std::jthread([random = Random(++seed)]() mutable {
      const Placement placement{.device = Device::open(device_name())};
      for (int round = 0; round < scaled(6, 1); ++round) {
        const Array a = random.array(Type::float32, {random.between(140, 160), 170});
        const Array b = random.array(Type::float32, {random.between(8, 10), 12});
        const std::int64_t length = random.pick(std::array{16, 256, 4096, 65536});
        EXPECT_TRUE(transforms(random.array(Type::uint64, {length}), {.placement = placement}));
        EXPECT_TRUE(convolves(
            a, b, {.modes = {Mode::full}, .methods = {random.pick(forced_methods)}, .placement = placement}));
      }
    });
  }
}

TEST(Lifetime, APlanKeepsItsDeviceForThePlansThatItMakesLater) {
  // An exact run picks its primes from the data, and plans their transforms then.
  constexpr std::int64_t value = (1 << 24) + 3;
  std::vector<std::int64_t> a(5000, value);
  std::fill_n(a.begin(), 2000, 0);
  const View<const std::int64_t> input(a.data(), {5000});
  const ConvolutionOptions options{.method = ConvolutionMethod::transform};
  const ConvolutionPlan plan(Device::cpu({.threads = 1}), input.layout(), input.layout(), options);
  const Convolver convolver(Device::cpu({.threads = 1}), input.layout(), input, options);
  std::vector<std::int64_t> by_plan(9999);
  std::vector<std::int64_t> by_convolver(9999);
  plan.run(input, input, View(by_plan.data(), {9999}));
  convolver.run(input, View(by_convolver.data(), {9999}));
  EXPECT_EQ(by_plan[6999], 3000 * value * value);
  EXPECT_EQ(by_convolver, by_plan);
}

/// Whether `check` holds in a child process. A child that hangs is ended by its alarm.
testing::AssertionResult holds_after_fork(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    [&]() noexcept { _exit(check() ? 0 : 1); }();
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child's wait status is " << status;
}

bool starts_a_thread() {
  std::thread([] {}).join();
  return true;
}

TEST(Fork, BothSidesGoOnWithThreads) {
  PAPILIO_NEED_CPU();
  const Device two = Device::cpu({.threads = 2});
  for (const int index : {Job::tiled_image, Job::long_ntt}) {
    const Job job(index);
    ReadyJob ready(job, two);
    ready.run();
    if (!holds_after_fork(starts_a_thread))
      GTEST_SKIP() << "a child of fork can start no thread here, as under qemu 7";
    const Array expected = ready.result();
    const auto old_and_new_plans_work = [&] {
      ReadyJob old = ready.with_fresh_arrays();
      old.run();
      return identical(old.result(), expected) && identical(job.run(two), expected);
    };
    EXPECT_TRUE(holds_after_fork(old_and_new_plans_work));
    EXPECT_TRUE(old_and_new_plans_work());
  }
}

TEST(Fork, FromACallbackLeavesNoChildWaitingForThreads) {
  PAPILIO_NEED_CPU();
  // Each cell's sum is long, so the callback runs while the other thread is at work.
  const Array a = Random(1).array(Type::float64, {20000});
  Array b = Random(2).array(Type::float64, {5000});
  b.set(0, infinity);
  const ConvolutionPlan plan(Device::cpu({.threads = 2}), a.layout(), b.layout(),
                             {.method = ConvolutionMethod::direct});
  Array out(Type::float64, plan.result_layout().shape());
  int calls = 0;
  pid_t child = -1;
  const auto forks = [&](double /*fraction*/) {
    if (++calls == 5) child = fork();
    if (calls == 5 && child == 0) alarm(60);
    return child <= 0;
  };
  try {
    plan.run(a.view(), b.view(), out.view(), {.progress = forks});
  } catch (const Error& error) {
    if (child == 0) _exit(error.code() == ErrorCode::cancelled ? 0 : 1);
  }
  if (child == 0) _exit(0);
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Fork, AChildInheritsNoLockThatAPlanningThreadHeld) {
  PAPILIO_NEED_CPU();
  // A sanitizer's allocator has locks of its own, which a child would inherit.
  if (sanitized) GTEST_SKIP() << "not under a sanitizer";
  const Array x = Random(1).array(Type::uint64, {256});
  const Array line = Random(2).array(Type::float32, {300});
  const auto plans_work = [&] { return transforms(x) && convolves(line, line, {.modes = {Mode::full}}); };
  ASSERT_TRUE(plans_work());
  const std::jthread planner([](const std::stop_token& stop) {
    for (Random random(3); !stop.stop_requested();) {
      const NttPlan transform(Device::open("cpu"), Layout(Type::uint64, {1 << random.between(0, 20)}));
      const Layout layout(Type::float32, {random.length(100000)});
      const ConvolutionPlan convolution(Device(), layout, layout);
    }
  });
  for (int child = 0; child < 20; ++child) ASSERT_TRUE(holds_after_fork(plans_work));
}

class LongJobs : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { PAPILIO_NEED_CPU(); }
};

TEST_P(LongJobs, ReportProgressAndCanBeCancelled) {
  const Job job = Job::lengthy(GetParam() / 2);
  ReadyJob ready(job, Device::cpu({.threads = 1 + (GetParam() % 2)}));

  int calls = 0;
  EXPECT_TRUE(
      fails(ErrorCode::cancelled, {}, [&] { ready.run({.progress = [&](double) { return ++calls < 1; }}); }));
  EXPECT_EQ(calls, 1);
  const auto throwing = [](double) -> bool { throw std::domain_error("the caller's own"); };
  FloatState{FE_UPWARD, true}.around(
      [&] { EXPECT_THROW(ready.run({.progress = throwing}), std::domain_error); });

  std::vector<double> fractions{0};
  ready.run({.progress = [&, caller = std::this_thread::get_id()](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    fractions.push_back(fraction);
    return true;
  }});
  fractions.push_back(1);
  EXPECT_TRUE(std::ranges::is_sorted(fractions)) << testing::PrintToString(fractions);
  EXPECT_TRUE(std::ranges::any_of(fractions, [](double fraction) { return fraction > 0 && fraction < 1; }));

  const Array watched = ready.result();
  ready.run();
  EXPECT_TRUE(identical(watched, ready.result()));
}
INSTANTIATE_TEST_SUITE_P(, LongJobs, testing::Range(0, 2 * Job::lengthy_count));

/// Nearly every cell has present weights that nearly cancel, and so takes a direct sum.
TEST(LongRepairs, ReportProgressFromWithinATile) {
  PAPILIO_NEED_CPU();
  constexpr std::int64_t taps = 1 << 18;
  Array a(Type::float64, {3 * taps}, std::vector(3 * taps, nan));
  a.set(3 * taps / 2, 1);
  Array b(Type::float64, {taps}, std::vector<Real>(taps, 1e-30));
  b.set(0, 2);
  b.set(1, -1);
  for (const ConvolutionMethod method : forced_methods) {
    for (const int threads : {1, 2}) {
      const ConvolutionPlan plan(Device::cpu({.threads = threads}), a.layout(), b.layout(),
                                 {.mode = Mode::valid, .nan = NanPolicy::interpolate, .method = method});
      Array out(Type::float64, plan.result_layout().shape());
      // Without such reports, the run makes far fewer in all.
      int calls = 0;
      EXPECT_TRUE(fails(ErrorCode::cancelled, {}, [&] {
        plan.run(a.view(), b.view(), out.view(), {.progress = [&](double) { return ++calls < 150; }});
      }));
      const std::vector<Real> cells = out.values();
      EXPECT_LT(std::ranges::count_if(cells, [](Real cell) { return cell > 0.5; }), taps / 8);
    }
  }
}

TEST(Planning, OfAChirpCanBeCancelled) {
  int calls = 0;
  const std::function<bool(double)> goes_on = [&](double) { return ++calls < 3; };
  {
    const detail::CancellablePlanning planning(goes_on);
    EXPECT_TRUE(
        fails(ErrorCode::cancelled, {}, [] { const FftPlan plan(device(), {Type::complex64, {1000003}}); }));
  }
  const FftPlan plan(Device(), {Type::complex64, {100003}});
  EXPECT_EQ(calls, 3);
}

TEST(Executor, TakesThePlaceOfTheLibrarysThreads) {
  PAPILIO_NEED_CPU();
  for (const int index : {Job::tiled_image, Job::long_ntt}) {
    int max_tasks = 0;
    const auto counting = [&](int count, const std::function<void(int)>& task) {
      max_tasks = std::max(max_tasks, count);
      run_backwards(count, task);
    };
    static_cast<void>(Job(index).run(Device::cpu({.threads = 4, .executor = counting})));
    EXPECT_GT(max_tasks, 1);
  }
}

}  // namespace
}  // namespace papilio::test
