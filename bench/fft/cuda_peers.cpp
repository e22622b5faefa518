// cuFFT and VkFFT as peers for Fourier transforms.
#include "fft/cuda_peers.hpp"

#include <cufftXt.h>

#include <memory>

#ifdef PAPILIO_HAS_VKFFT
#include <vkFFT.h>
#endif

namespace papilio::bench {
namespace {

void check_status(const std::string& library, int status) {
  if (status != 0) throw std::runtime_error(library + " gave status " + std::to_string(status));
}

}  // namespace

Peer cufft_fft(FftData& data, cudaStream_t stream) {
  FftProblem problem = data.problem;
  const cufftType type = !problem.real     ? (problem.single ? CUFFT_C2C : CUFFT_Z2Z)
                         : problem.inverse ? (problem.single ? CUFFT_C2R : CUFFT_Z2D)
                                           : (problem.single ? CUFFT_R2C : CUFFT_D2Z);
  cufftHandle plan = 0;
  check_status("cuFFT", cufftPlanMany(&plan, static_cast<int>(problem.lengths.size()), problem.lengths.data(),
                                      nullptr, 1, 0, nullptr, 1, 0, type, problem.batch));
  const std::shared_ptr<void> owner(nullptr, [plan](void* /*none*/) { cufftDestroy(plan); });
  check_status("cuFFT", cufftSetStream(plan, stream));
  return {"cuFFT", [owner, plan, &data] {
            check_status("cuFFT", cufftXtExec(plan, data.in.data(), data.out.data(),
                                              data.problem.inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
          }};
}

#ifdef PAPILIO_HAS_VKFFT
std::optional<Peer> vkfft_fft(FftData& data, cudaStream_t stream) {
  const FftProblem& problem = data.problem;
  if (problem.inverse) return std::nullopt;
  // VkFFT keeps pointers to all of these.
  struct State {
    VkFFTApplication application{};
    CUdevice device = 0;
    cudaStream_t stream = nullptr;
    std::array<void*, 2> arrays{};
    std::array<std::uint64_t, 2> bytes{};
  };
  const std::shared_ptr<State> state(new State{.stream = stream, .arrays = {data.in.data(), data.out.data()}},
                                     [](State* made) {
                                       deleteVkFFT(&made->application);
                                       delete made;
                                     });
  state->bytes = {data.in.layout().size() * size_of(data.in.layout().type()),
                  data.out.layout().size() * size_of(data.out.layout().type())};
  VkFFTConfiguration configuration{};
  configuration.FFTdim = problem.lengths.size();
  std::uint64_t stride = 1;
  for (std::size_t axis = 0; axis < problem.lengths.size(); ++axis) {
    configuration.size[axis] = problem.lengths[problem.lengths.size() - 1 - axis];
    configuration.inputBufferStride[axis] = stride *= configuration.size[axis];
  }
  configuration.numberBatches = problem.batch;
  configuration.doublePrecision = problem.single ? 0 : 1;
  configuration.performR2C = problem.real ? 1 : 0;
  configuration.makeForwardPlanOnly = 1;
  configuration.device = &state->device;
  configuration.stream = &state->stream;
  configuration.num_streams = 1;
  configuration.isInputFormatted = 1;
  configuration.inputBuffer = &state->arrays.front();
  configuration.inputBufferSize = &state->bytes.front();
  configuration.buffer = &state->arrays.back();
  configuration.bufferSize = &state->bytes.back();
  check_status("VkFFT", initializeVkFFT(&state->application, configuration));
  return Peer{"VkFFT", [state] {
                VkFFTLaunchParams launch{};
                check_status("VkFFT", VkFFTAppend(&state->application, -1, &launch));
              }};
}
#else
std::optional<Peer> vkfft_fft(FftData& /*data*/, cudaStream_t /*stream*/) { return std::nullopt; }
#endif

}  // namespace papilio::bench
