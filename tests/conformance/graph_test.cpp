// With a workspace, a run on CUDA only enqueues work, so a graph can capture and replay it.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdint>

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

class CudaGraphs : public testing::TestWithParam<int> {};

TEST_P(CudaGraphs, CaptureARunAndReplayIt) {
  if (device().name() != "cuda:0") GTEST_SKIP() << "needs cuda:0";
  const Job job(GetParam());
  if (job.waits()) GTEST_SKIP() << "this run waits for the device";
  ReadyJob ready(job, device());
  Buffer<std::uint8_t> workspace(device(), {static_cast<std::int64_t>(ready.workspace_bytes())});

  Handle context = nullptr;
  Handle stream = nullptr;
  Handle graph = nullptr;
  Handle executable = nullptr;
  driver("cuDevicePrimaryCtxRetain", &context, 0);
  driver("cuCtxPushCurrent_v2", context);
  driver("cuStreamCreate", &stream, 0U);
  driver("cuStreamBeginCapture_v2", stream, 0);  // The strictest mode: no thread may allocate or wait.
  ready.run({.stream = stream,
             .workspace = {reinterpret_cast<std::byte*>(workspace.data()), ready.workspace_bytes()}});
  driver("cuStreamEndCapture", stream, &graph);
  EXPECT_FALSE(job.is_right(ready.result())) << "the run did not wait for the graph";

  driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  for (int replay = 0; replay < 2; ++replay) {
    driver("cuGraphLaunch", executable, stream);
    device().synchronize(stream);
    EXPECT_TRUE(job.is_right(ready.result()));
  }
  driver("cuGraphExecDestroy", executable);
  driver("cuGraphDestroy", graph);
  driver("cuStreamDestroy_v2", stream);
  driver("cuCtxPopCurrent_v2", &context);
}

INSTANTIATE_TEST_SUITE_P(, CudaGraphs, testing::Range(0, Job::count));

}  // namespace
}  // namespace papilio::test
