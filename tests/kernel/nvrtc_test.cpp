// The layer under NVRTC, which has no standard header. Only the last test needs a GPU.
#include <cuda_runtime.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <string>
#include <vector>

namespace {

/// Compiles `source`, with the layer and the probes on the include path, and fails on any warning.
std::string compile(const std::string& source, std::vector<const char*> options = {}) {
  options.insert(options.end(), {"-std=c++20", "-default-device", "-I" PAPILIO_HEADERS, "-I" PAPILIO_PROBES});
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  EXPECT_EQ(nvrtcCompileProgram(program, int(options.size()), options.data()), NVRTC_SUCCESS);
  const auto text = [&](auto get_size, auto get) {
    std::size_t size = 1;
    get_size(program, &size);
    std::string result(size, '\0');
    get(program, result.data());
    return result;
  };
  EXPECT_STREQ(text(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str(), "");
  std::string ptx = text(nvrtcGetPTXSize, nvrtcGetPTX);
  nvrtcDestroyProgram(&program);
  return ptx;
}

std::string probe(const std::string& header, const std::string& job) {
  return "#include \"papilio/kernel/group.hpp\"\n #include \"probes/" + header +
         ".hpp\"\n using namespace papilio::kernel_test;\n" + "__global__ void entry(Probe<" + job +
         "> probe) { k::run(probe); }";
}

// Only what includes root.hpp is given these.
const char* const toolkit = "-I" PAPILIO_TOOLKIT;
const char* const cccl = "-I" PAPILIO_TOOLKIT "/cccl";

const char* const listing = R"(
  #include "listing.hpp"
  extern "C" __global__ void upper_sums(UpperSums kernel) { k::run(kernel); })";

TEST(Nvrtc, CompilesPackets) {
  EXPECT_NE(compile(probe("packet", "PacketJob<double>")).find("ld.global.nc.v4"), std::string::npos);
}

TEST(Nvrtc, CompilesATransformInASubGroup) {
  const std::string ptx = compile(probe("field", "TransformJob<FieldName::goldilocks, 16, 32>"));
  EXPECT_NE(ptx.find("shfl.sync"), std::string::npos);
}

TEST(Nvrtc, CompilesAtomics) {
  const std::string ptx = compile(probe("atomic", "AtomicJob<float>"));
  EXPECT_NE(ptx.find("fence.sc.sys"), std::string::npos);
}

TEST(Nvrtc, CompilesSubsetGroups) {
  const std::string ptx =
      compile(probe("group", "GroupJob<Kind::ballot>"), {"-arch=compute_80", toolkit, cccl});
  EXPECT_NE(ptx.find("redux.sync"), std::string::npos);
}

TEST(Nvrtc, CompilesARootGroupWithTheToolkitsHeaders) {
  const char* const source = R"(
    #include "papilio/kernel/root.hpp"
    namespace k = papilio::kernel;
    struct Total {
      static constexpr int threads = 64;
      static constexpr bool cooperative = true;
      int* slots;
      template <class Group>
      PAPILIO_KERNEL void operator()(Group group) const {
        slots[0] = k::reduce(k::root_group(group, slots), 1, k::add);
      }
    };
    extern "C" __global__ void total(Total kernel) { k::run(kernel); })";
  const std::string ptx = compile(source, {toolkit, cccl});
  EXPECT_NE(ptx.find(".entry total"), std::string::npos);
}

TEST(Nvrtc, FastMathDoesNotReachArithmetic) {
  const std::string ptx = compile(listing, {"--use_fast_math"});
  EXPECT_NE(ptx.find("add.rp.f32"), std::string::npos);
  EXPECT_EQ(ptx.find(".ftz"), std::string::npos);
}

TEST(Nvrtc, RunsTheListing) {
  if (const cudaError_t status = cudaSetDevice(0); status != cudaSuccess) {
    GTEST_SKIP() << "there is no CUDA device: " << cudaGetErrorString(status);
  }
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  const std::string ptx = compile(listing);
  ASSERT_EQ(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
            cudaSuccess);
  ASSERT_EQ(cudaLibraryGetKernel(&kernel, library, "upper_sums"), cudaSuccess);

  // Two runs of 1024 values, then room for their sums. The first sum is exact; the second must round up.
  std::vector<float> values(2050);
  values[3] = values[700] = values[1024] = 1;
  values[2000] = 1e-38F;
  const std::size_t bytes = values.size() * sizeof(float);
  float* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  ASSERT_EQ(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyDefault), cudaSuccess);
  float* members[] = {memory, memory + 2048};
  void* arguments[] = {static_cast<void*>(members)};
  ASSERT_EQ(cudaLaunchKernel(kernel, 2, 256, arguments, 0, nullptr), cudaSuccess);
  ASSERT_EQ(cudaMemcpy(values.data(), memory, bytes, cudaMemcpyDefault), cudaSuccess);
  EXPECT_EQ(values[2048], 2);
  EXPECT_EQ(values[2049], 1 + 0x1p-23F);
  cudaFree(memory);
  cudaLibraryUnload(library);
}

}  // namespace
