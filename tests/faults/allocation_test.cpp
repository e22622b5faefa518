// Fails each allocation in turn, while each kind of plan is made and run through C++ and C.
#include <gtest/gtest.h>

#include <cmath>
#include <optional>
#include <random>

#include "c/bridge.hpp"
#include "faults/allocator.hpp"
#include "faults/idle_gpu.hpp"
#include "papilio/papilio.hpp"

namespace papilio::test {
namespace {

/// Runs a plan, and gives a digest of the result.
using Runner = std::function<u64()>;
/// Makes a plan.
using Make = std::function<Runner()>;

u64 digest(const void* data, const Layout& layout) {
  const std::string_view bytes(static_cast<const char*>(data), layout.size() * size_of(layout.type()));
  return std::hash<std::string_view>{}(bytes);
}

u64 digest_with_launches(const Runner& run) {
  IdleGpu::launches = 0;
  const u64 result = run();
  return result + IdleGpu::launches;
}

/// What one shortage did. Any exception but that of a lack of memory passes through.
struct Outcome {
  bool was_short = false;
  /// Of the run, or if that failed, of the same plan's next run.
  std::optional<u64> digest{};
  i64 leaked_blocks = 0;
};

Outcome attempt(const Make& make, const Shortage& shortage) {
  Outcome outcome{.leaked_blocks = -live_blocks()};
  {
    Runner run;
    start_shortage(shortage);
    try {
      run = make();
      outcome.digest = digest_with_launches(run);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is one of the two right ends.
    } catch (const Error& error) {
      end_shortage();
      EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
    }
    outcome.was_short = end_shortage() > 0;
    if (run && !outcome.digest) outcome.digest = digest_with_launches(run);
  }
  outcome.leaked_blocks += live_blocks();
  return outcome;
}

/// Nothing is run beforehand, so that what is built on first use meets a shortage too.
void fail_each_allocation(const Make& make) {
  std::vector<std::pair<i64, u64>> digests;
  i64 granted = 0;
  for (bool was_short = true; was_short; ++granted) {
    for (const bool lasts : {true, false}) {
      Outcome outcome = attempt(make, {granted, lasts});
      // Such a thing is kept for good, and C's latest message until the next. Only a leak grows each time.
      for (int again = 0; again < 64 && outcome.leaked_blocks > 0; ++again)
        outcome = attempt(make, {granted, lasts});
      ASSERT_LE(outcome.leaked_blocks, 0) << "at allocation " << granted;
      if (outcome.digest) digests.emplace_back(granted, *outcome.digest);
      was_short = outcome.was_short;
    }
  }
  EXPECT_GT(granted, 1);
  const u64 expected = digest_with_launches(make());
  for (const auto& [index, digest] : digests) ASSERT_EQ(digest, expected) << "at allocation " << index;
}

template <class T>
Buffer<T> sample(const Extents& shape) {
  Buffer<T> buffer(Device(), shape);
  std::minstd_rand random(shape[0]);
  std::generate_n(buffer.data(), buffer.layout().size(), [&] { return static_cast<T>(random()) / 7; });
  return buffer;
}

/// The plan's description counts too, since a stream can hide a failed allocation.
template <class Plan, class Member, class... Inputs>
Runner run_of(const Plan& plan, Member member, const Inputs&... inputs) {
  return [plan, member, &inputs...] {
    Buffer<void> out(Device(), plan.result_layout().type(), plan.result_layout().shape());
    (plan.*member)(inputs..., out, {});
    return digest(out.data(), out.layout()) + std::hash<std::string>{}(plan.describe());
  };
}

/// On two threads of the CPU, or on a GPU.
class EachAllocation : public testing::TestWithParam<bool> {
 protected:
  template <class T>
  void convolve(const Buffer<T>& a, const Buffer<T>& b, const ConvolutionOptions& options) const {
    fail_each_allocation([&] {
      return run_of(ConvolutionPlan(device, a.layout(), b.layout(), options), &ConvolutionPlan::run, a, b);
    });
  }

  const Device device = GetParam() ? IdleGpu::device() : Device::cpu({.threads = 2});
  const Buffer<float> image = sample<float>({40, 50});
  const Buffer<float> taps = sample<float>({5, 6});
  const Buffer<u64> words = sample<u64>({2, 64, 4});
};
INSTANTIATE_TEST_SUITE_P(, EachAllocation, testing::Bool(),
                         [](const auto& info) { return info.param ? "gpu" : "cpu"; });

using enum ConvolutionMethod;

TEST_P(EachAllocation, OfAnNtt) {
  for (const char* const field : {"goldilocks", "bn254", "12289,40961"}) {
    fail_each_allocation([&] {
      const NttPlan plan(device, words.layout(), {.field = Field::named(field), .axis = 1});
      return run_of(plan, &NttPlan::inverse, words);
    });
  }
}

TEST_P(EachAllocation, OfAnExtension) {
  fail_each_allocation(
      [&] { return run_of(LdePlan(device, words.layout(), 2, {.axis = 1}), &LdePlan::run, words); });
}

TEST_P(EachAllocation, OfAProductOfPolynomials) {
  fail_each_allocation([&] {
    return run_of(PolymulPlan(device, words.layout(), words.layout(), 1000), &PolymulPlan::run, words, words);
  });
}

TEST_P(EachAllocation, OfAnFft) {
  // The first length takes a chirp.
  const FftOptions options{
      .shape = {131, 60}, .kind = FftKind::real_input, .directions = Directions::forward};
  fail_each_allocation(
      [&] { return run_of(FftPlan(device, image.layout(), options), &FftPlan::forward, image); });
}

TEST_P(EachAllocation, OfAConvolution) {
  convolve(image, taps, {.boundary = Boundary::reflect, .method = direct});
  convolve(image, taps, {.nan = NanPolicy::interpolate, .method = transform});
}

TEST_P(EachAllocation, OfAConvolutionInChunks) {
  convolve(sample<float>({30000}), sample<float>({9}), {.method = direct, .max_memory = 200 << 10});
}

TEST_P(EachAllocation, OfAnExactConvolution) {
  // Enough tiles for both threads, one that needs primes, one with a NaN, and a margin to trim.
  Buffer<double> a = sample<double>({12000});
  Buffer<double> b = sample<double>({70});
  a.data()[100] = 0x1p200;
  a.data()[101] = -0x1p200;
  a.data()[9000] = std::nan("");
  b.data()[0] = 0;
  convolve(a, b, {.exact = true, .method = transform});
  convolve(sample<i64>({300}), sample<i64>({200}), {.limbs = 2, .method = transform});
  convolve(sample<i64>({30}), sample<i64>({3}), {.limbs = 2, .method = direct});
}

TEST_P(EachAllocation, OfAConvolver) {
  for (const bool exact : {false, true}) {
    fail_each_allocation([&] {
      const Convolver plan(device, image.layout(), taps, {.exact = exact, .method = transform});
      return run_of(plan, &Convolver::run, image);
    });
  }
}

papilio_view view_of(const View<const void>& view, const Layout& layout) {
  return {const_cast<void*>(view.data()), c::borrow(layout), nullptr};
}

/// Any status but the right one ends the test.
void check(papilio_status status) {
  if (status == PAPILIO_ERROR_OUT_OF_MEMORY && *papilio_error_message() != '\0') throw std::bad_alloc();
  if (status == PAPILIO_OK) return;
  end_shortage();
  throw std::logic_error(papilio_error_message());
}

template <class Handle, class Create, class... Arguments>
std::shared_ptr<Handle> created(void (*destroy)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, destroy};
}

/// `run` takes the plan and the output.
template <class Plan, class Call>
Runner c_run_of(const std::shared_ptr<Plan>& plan, const papilio_layout* (*layout_of)(const Plan*),
                Call run) {
  return [=] {
    const auto out = created(papilio_buffer_destroy, papilio_buffer_create, nullptr, layout_of(plan.get()));
    const papilio_view* const view = papilio_buffer_view(out.get());
    check(run(plan.get(), view));
    return digest(view->data, c::to_layout(&view->layout, "out"));
  };
}

TEST_P(EachAllocation, OfAPlanInC) {
  const papilio_device on(device);
  const papilio_view a = view_of(image, image.layout());
  const papilio_view b = view_of(taps, taps.layout());
  const papilio_view x = view_of(words, words.layout());
  fail_each_allocation([&] {
    return c_run_of(created(papilio_convolution_plan_destroy, papilio_convolution_plan_create, &on, &a.layout,
                            &b.layout, nullptr),
                    papilio_convolution_plan_result_layout, [&](auto* plan, auto* out) {
                      return papilio_convolution_plan_run(plan, &a, &b, out, nullptr, nullptr);
                    });
  });
  fail_each_allocation([&] {
    return c_run_of(
        created(papilio_convolver_destroy, papilio_convolver_create, &on, &a.layout, &b, nullptr, nullptr),
        papilio_convolver_result_layout,
        [&](auto* plan, auto* out) { return papilio_convolver_run(plan, &a, out, nullptr, nullptr); });
  });
  fail_each_allocation([&] {
    return c_run_of(created(papilio_fft_plan_destroy, papilio_fft_plan_create, &on, &b.layout, nullptr),
                    papilio_fft_plan_result_layout,
                    [&](auto* plan, auto* out) { return papilio_fft_plan_inverse(plan, &b, out, nullptr); });
  });
  fail_each_allocation([&] {
    return c_run_of(created(papilio_ntt_plan_destroy, papilio_ntt_plan_create, &on, &x.layout, nullptr),
                    papilio_ntt_plan_result_layout,
                    [&](auto* plan, auto* out) { return papilio_ntt_plan_forward(plan, &x, out, nullptr); });
  });
  fail_each_allocation([&] {
    return c_run_of(created(papilio_lde_plan_destroy, papilio_lde_plan_create, &on, &x.layout, 2, nullptr),
                    papilio_lde_plan_result_layout,
                    [&](auto* plan, auto* out) { return papilio_lde_plan_run(plan, &x, out, nullptr); });
  });
  fail_each_allocation([&] {
    const auto field = created(papilio_field_destroy, papilio_field_create, "12289");
    papilio_polymul_options options{};
    options.size = sizeof options;
    options.field = field.get();
    return c_run_of(created(papilio_polymul_plan_destroy, papilio_polymul_plan_create, &on, &x.layout,
                            &x.layout, &options),
                    papilio_polymul_plan_result_layout, [&](auto* plan, auto* out) {
                      return papilio_polymul_plan_run(plan, &x, &x, out, nullptr);
                    });
  });
}

TEST_P(EachAllocation, OfACallWithNoPlanInC) {
  const papilio_device on(device);
  const papilio_view x = view_of(words, words.layout());
  fail_each_allocation([&]() -> Runner {
    return [&, field = created(papilio_field_destroy, papilio_field_create, "bn254")] {
      const auto result = created(papilio_buffer_destroy, papilio_ntt, &x, nullptr);
      const papilio_view* const out = papilio_buffer_view(result.get());
      check(papilio_field_inv(field.get(), &on, out, out, nullptr));
      check(papilio_bit_reverse(&on, out, out, 1, nullptr));
      return digest(out->data, words.layout());
    };
  });
}

}  // namespace
}  // namespace papilio::test
