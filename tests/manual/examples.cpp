// The C++ examples of the manual, each between what it takes for granted and a check of its result.
#include <gtest/gtest.h>

#include <complex>
#include <numeric>
#include <vector>

#include "papilio/papilio.hpp"

namespace {

template <class T>
T first_of(const papilio::Buffer<T>& buffer) {
  return buffer.data()[0];
}

TEST(Manual, TakesATourOfCpp) {
  const std::string name = "cpu";
  const std::vector<float> ones(std::size_t{4096} * 4096, 1);
  const float* const pointer = ones.data();
  const papilio::View<const float> taps(pointer, {31, 31});
  papilio::Stream stream{};
  const std::span<std::byte> bytes;
  papilio::Buffer<std::complex<float>> spectrum(papilio::Device(), {4096, 2049});
  std::vector<std::uint64_t> words{4, 3, 2, 1};
  const papilio::View<std::uint64_t> x(words.data(), {4});
  const std::vector<std::uint32_t> fives(8, 5);
  const papilio::View<const std::uint32_t> trace(fives.data(), {4, 2});
  const papilio::View<const std::uint32_t> f(fives.data(), {3});
  const auto& g = f;

  namespace pp = papilio;
  pp::Device device = pp::Device::open(name);  // "cpu", "cuda" or "sycl"; or pp::Device::cpu({.threads = 8})
  pp::View<const float> image(pointer,
                              {4096, 4096});  // borrows: a pointer, a shape, optional strides and device
  pp::Buffer<float> a(device, image.shape()), b(device, {31, 31});  // owns, and converts to a view
  pp::copy(image, a);
  pp::copy(taps, b);

  auto c = pp::convolve<float>(a, b, {.mode = pp::Mode::same});  // plans and runs once

  pp::ConvolutionPlan plan(device, a.layout(), b.layout(), {.mode = pp::Mode::same});
  plan.run(a, b, c, {.stream = stream, .workspace = bytes});

  pp::Convolver blur(device, a.layout(), b, {.mode = pp::Mode::same, .boundary = pp::Boundary::reflect});
  blur.run(a, c);  // b's spectrum is kept

  pp::FftPlan fft(device, a.layout(), {.axes = {0, 1}, .kind = pp::FftKind::real_input});
  fft.forward(a, spectrum);

  pp::NttPlan ntt(device, x.layout(), {.out_order = pp::Order::bitrev});
  ntt.forward(x, x);  // the same view twice is in place

  pp::Field field = pp::Field::named("babybear");
  auto values = pp::lde<std::uint32_t>(trace, 2, {.field = field, .axis = 0});
  auto product = pp::polymul<std::uint64_t>(f, g, 1'000'000'007);

  EXPECT_NEAR(first_of(c), 31 * 31, 0.01);
  EXPECT_EQ(first_of(spectrum), std::complex<float>(4096 * 4096));
  EXPECT_EQ(words[1], 2);
  EXPECT_EQ(first_of(values), 5);
  EXPECT_EQ(first_of(product), 25);
}

struct Pool {
  void for_each(int count, const std::function<void(int)>& task) {
    for (int index = 0; index < count; ++index, ++tasks) task(index);
  }
  int tasks = 0;
};

TEST(Manual, LendsAPool) {
  Pool pool;
  std::vector<std::uint64_t> words(1 << 20, 1);
  const papilio::View<std::uint64_t> x(words.data(), {1 << 20});

  auto cpu = papilio::Device::cpu(
      {.threads = 8, .executor = [&](int count, const std::function<void(int)>& task) {
         pool.for_each(count, task);  // calls task(i) once for each i, and returns when all have ended
       }});

  papilio::NttPlan(cpu, x.layout()).forward(x, x);
  EXPECT_EQ(words[0], 1 << 20);
  EXPECT_GT(pool.tasks, 1);
}

}  // namespace
