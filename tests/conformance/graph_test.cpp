// On CUDA, a graph can capture a run and replay it, and making a plan leaves other streams alone.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <any>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>

#include "conformance/job.hpp"

namespace papilio::test {
namespace {

using Handle = void*;

/// Calls the driver, which the library has opened, and throws unless that succeeds.
template <class... Arguments>
void driver(const std::string& name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  const int status = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name.c_str()))(arguments...);
  if (status != 0) throw std::runtime_error(name + " gave " + std::to_string(status));
}

/// A stream that waits for the legacy default stream, and that one for it.
class OnAStream : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (device().name() != "cuda:0") GTEST_SKIP() << "needs cuda:0";
    driver("cuDevicePrimaryCtxRetain", &context_, 0);
    driver("cuCtxPushCurrent_v2", context_);
    driver("cuStreamCreate", &stream, 0U);
  }
  void TearDown() override {
    if (stream == nullptr) return;
    driver("cuStreamDestroy_v2", stream);
    driver("cuCtxPopCurrent_v2", &context_);
  }

  /// In the strictest mode: no thread may allocate or wait. The graph itself is destroyed.
  [[nodiscard]] Handle captured(const std::function<void()>& work) const {
    Handle graph = nullptr;
    Handle executable = nullptr;
    driver("cuStreamBeginCapture_v2", stream, 0);
    work();
    driver("cuStreamEndCapture", stream, &graph);
    driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    driver("cuGraphDestroy", graph);
    return executable;
  }

  Handle stream = nullptr;

 private:
  Handle context_ = nullptr;
};

using CudaGraphs = OnAStream;

TEST_P(CudaGraphs, ReplayARunAfterItsPlanIsGone) {
  const Job job(GetParam());
  if (job.waits()) GTEST_SKIP() << "this run waits for the device";
  for (const bool has_workspace : {true, false}) {
    ReadyJob ready(job, device());
    const std::size_t bytes = has_workspace ? ready.workspace_bytes() : 0;
    Buffer<std::uint8_t> workspace(device(), {static_cast<std::int64_t>(bytes)});
    Handle executable = captured([&] {
      ready.run({.stream = stream, .workspace = {reinterpret_cast<std::byte*>(workspace.data()), bytes}});
    });
    EXPECT_FALSE(job.is_right(ready.result())) << "the run did not wait for the graph";

    // Had the tables been freed, these would take their place.
    ready.drop_plan();
    std::vector<GuardedWorkspace> squatters;
    squatters.reserve(120);
    for (int block = 0; block < 120; ++block)
      squatters.emplace_back(device(), std::size_t{1} << (block % 20));
    for (int replay = 0; replay < 2; ++replay) {
      driver("cuGraphLaunch", executable, stream);
      device().synchronize(stream);
      EXPECT_TRUE(job.is_right(ready.result()));
    }
    driver("cuGraphExecDestroy", executable);
  }
}
INSTANTIATE_TEST_SUITE_P(, CudaGraphs, testing::Range(0, Job::count));

using CudaPlanning = OnAStream;

/// Plans of each kind, whose tables and kernels depend on the size.
std::vector<std::any> make_plans(int size_bits) {
  const std::int64_t size = std::int64_t{1} << size_bits;
  const Array kernel = Random(1).array(Type::float32, {size / 4});
  const ConvolutionOptions transform{.method = ConvolutionMethod::transform};
  return {NttPlan(device(), {Type::uint64, {size}}), LdePlan(device(), {Type::uint64, {size}}, 2),
          FftPlan(device(), {Type::complex64, {size + 1}}),
          ConvolutionPlan(device(), {Type::int32, {size}}, {Type::int32, {size}}, transform),
          ConvolutionPlan(device(), {Type::float32, {size}}, kernel.layout(), transform)};
}

TEST_P(CudaPlanning, DoesNotWaitForABusyStream) {
  // Freeing anything also frees what the graphs of other tests have left.
  std::ignore = Buffer<std::uint8_t>(device(), {1});
  // The stream is busy until the plans are made, or else for far longer than that takes.
  std::promise<void> planned;
  struct Gate {
    std::future<void> planned;
    std::atomic<bool> is_open = false;
  } gate{planned.get_future()};
  const auto wait = +[](void* data) {
    static_cast<Gate*>(data)->planned.wait_for(std::chrono::seconds(60));
    static_cast<Gate*>(data)->is_open = true;
  };
  driver("cuLaunchHostFunc", stream, wait, &gate);
  const std::vector<std::any> plans = make_plans(GetParam());
  EXPECT_FALSE(gate.is_open);
  planned.set_value();
  device().synchronize(stream);
}

TEST_P(CudaPlanning, DoesNotEndTheCaptureOfAnotherThread) {
  const Job job(Job::long_ntt);
  ReadyJob ready(job, device());
  Handle executable = captured([&] {
    std::async(std::launch::async, [] {
      make_plans(GetParam() + 1);
      const Array kernel = Random(1).array(Type::float32, {300});
      const Convolver convolver(device(), {Type::float32, {5000}}, kernel.view(),
                                {.method = ConvolutionMethod::transform});
    }).get();
    ready.run({.stream = stream});
  });
  driver("cuGraphLaunch", executable, stream);
  device().synchronize(stream);
  EXPECT_TRUE(job.is_right(ready.result()));
  driver("cuGraphExecDestroy", executable);
}
INSTANTIATE_TEST_SUITE_P(, CudaPlanning, testing::Values(9, 20));

}  // namespace
}  // namespace papilio::test
