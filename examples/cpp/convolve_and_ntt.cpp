// Smooths a signal with a convolution plan, and takes a Goldilocks NTT in one call.
// Usage: convolve_and_ntt [DEVICE]
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <papilio/papilio.hpp>

namespace pp = papilio;

namespace {

void smooth(const pp::Device& device) {
  const std::array<float, 5> signal{0, 4, 8, 4, 0};
  const std::array<float, 3> weights{0.25F, 0.5F, 0.25F};
  std::array<float, 5> smoothed{};
  const pp::View<const float> a(signal.data(), {5});
  const pp::View<const float> b(weights.data(), {3});

  const pp::ConvolutionPlan plan(device, a.layout(), b.layout(), {.mode = pp::Mode::same});
  plan.run(a, b, pp::View<float>(smoothed.data(), {5}));

  std::printf("convolve:");
  for (const float value : smoothed) std::printf(" %.2f", value);
  std::printf("\n");
}

void transform(const pp::Device& device) {
  std::array<std::uint64_t, 4> values{1, 2, 3, 4};
  const pp::View<std::uint64_t> host(values.data(), {4});

  pp::Buffer<std::uint64_t> x(device, host.shape());
  pp::copy(host, x);
  pp::copy(pp::ntt(x), host);

  std::printf("ntt:");
  for (const std::uint64_t value : values) std::printf(" %" PRIu64, value);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const pp::Device device = pp::Device::open(argc > 1 ? argv[1] : "cpu");
    smooth(device);
    transform(device);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
