// All but the planners: new arrays, threads, failures, memory, wisdom and descriptions.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "fftw/cases.hpp"

namespace papilio::test {
namespace {

TEST(NewArrays, MayFollowAPlanForNullPointers) {
  const Kind kind = FFTW_R2HC;
  const OwnedPlan dft(API(plan_dft_1d)(20, nullptr, nullptr, FFTW_BACKWARD, FFTW_ESTIMATE));
  const OwnedPlan r2c(API(plan_dft_r2c_1d)(20, nullptr, nullptr, FFTW_ESTIMATE));
  const OwnedPlan c2r(API(plan_dft_c2r_1d)(20, nullptr, nullptr, FFTW_ESTIMATE));
  const OwnedPlan r2r(API(plan_r2r_1d)(20, nullptr, nullptr, kind, FFTW_ESTIMATE));
  for (const std::ptrdiff_t out : {0, 3, 50}) {
    std::vector<Block> blocks(4, Block(100));
    API(execute_dft)(dft.get(), blocks[0].complex(0), blocks[0].complex(out));
    API(execute_dft_r2c)(r2c.get(), blocks[1].real(0), blocks[1].complex(out));
    API(execute_dft_c2r)(c2r.get(), blocks[2].complex(0), blocks[2].real(out));
    API(execute_r2r)(r2r.get(), blocks[3].real(0), blocks[3].real(out));
    const auto case_of = [&](FftwFamily family, int in_stride, int out_stride) {
      return FftwCase{family, {{20, in_stride, out_stride}}, {}, 0, 1, out, out + 1, FFTW_BACKWARD, {kind}};
    };
    EXPECT_EQ(blocks[0].fault(case_of(FftwFamily::dft, 2, 2)), "");
    EXPECT_EQ(blocks[1].fault(case_of(FftwFamily::r2c, 1, 2)), "");
    EXPECT_EQ(blocks[2].fault(case_of(FftwFamily::c2r, 2, 1)), "");
    EXPECT_EQ(blocks[3].fault(case_of(FftwFamily::r2r, 1, 1)), "");
  }
}

TEST(Threads, ShareOnePlanAndItsScratch) {
  const FftwCase c{FftwFamily::dft, {{96, 64, 64}, {64, 1, 1}}, {}, 0, 7000, 14000, 21000};
  const Block fresh(28000);
  Block expected = fresh;
  const OwnedPlan plan(plan_case(c, expected));
  API(execute)(plan.get());
  ASSERT_EQ(expected.fault(c), "");

  std::vector<Block> blocks(4, fresh);
  std::vector<std::jthread> threads;
  threads.reserve(blocks.size());
  for (Block& block : blocks) {
    threads.emplace_back([&] {
      const OwnedPlan copy(API(copy_plan)(plan.get()));
      for (int run = 0; run < 200; ++run) {
        execute_case(copy.get(), c, block);
        ASSERT_TRUE(std::equal(block.real(0), block.real(28000), expected.real(0)));
      }
    });
  }
}

TEST(Threads, AreOneUntilAskedFor) {
  std::atomic<int> jobs = 0;
  const auto loop = [](void* (*work)(char*), char* first, std::size_t job_bytes, int count, void* counter) {
    *static_cast<std::atomic<int>*>(counter) += count;
    for (int index = count; index-- > 0;) work(first + index * job_bytes);
  };
  const Block fresh(2 * 512 * 512);
  const auto transformed = [&] {
    Block block = fresh;
    API(execute)(
        OwnedPlan(API(plan_dft_2d)(512, 512, block.complex(0), block.complex(0), FFTW_FORWARD, 0)).get());
    return block.values();
  };
  EXPECT_NE(API(init_threads)(), 0);
  API(make_planner_thread_safe)();
  API(threads_set_callback)(loop, &jobs);
  EXPECT_EQ(API(planner_nthreads)(), 1);
  const std::vector<double> expected = transformed();
  EXPECT_EQ(jobs, 0);

  API(plan_with_nthreads)(3);
  EXPECT_EQ(API(planner_nthreads)(), 3);
  EXPECT_TRUE(transformed() == expected);
  EXPECT_GE(jobs.exchange(0), 3);

  API(threads_set_callback)(nullptr, nullptr);
  EXPECT_TRUE(transformed() == expected);
  EXPECT_EQ(jobs, 0);
  API(cleanup_threads)();
  EXPECT_EQ(API(planner_nthreads)(), 1);
}

TEST(RunDeathTest, SaysWhyItCannotBeDone) {
  Block block(64);
  const OwnedPlan plan(API(plan_dft_1d)(8, nullptr, nullptr, FFTW_FORWARD, 0));
  EXPECT_DEATH(API(execute)(plan.get()), "null pointer");
  EXPECT_DEATH(API(execute_r2r)(plan.get(), block.real(0), block.real(32)), "another kind of transform");
  EXPECT_DEATH(API(execute)(API(plan_r2r_1d)(1, nullptr, nullptr, FFTW_REDFT00, 0)),
               "plan is null.*at least 2 points");
  EXPECT_DEATH(API(execute)(reinterpret_cast<Handle>(block.real(0))), "another library");
}

TEST(Plans, OutliveTheirOriginalAndCleanup) {
  const FftwCase c{FftwFamily::dft, {{8, 2, 2}}, {}, 0, 1, 16, 17};
  Block block(32);
  const OwnedPlan copy(API(copy_plan)(OwnedPlan(plan_case(c, block)).get()));
  API(cleanup)();
  API(execute)(copy.get());
  EXPECT_EQ(block.fault(c), "");
  EXPECT_EQ(API(copy_plan)(nullptr), nullptr);
  API(destroy_plan)(nullptr);
}

TEST(Plans, DescribeThemselves) {
  const OwnedPlan plan(API(plan_dft_1d)(1024, nullptr, nullptr, FFTW_FORWARD, 0));
  const std::string text = taken(API(sprint_plan)(plan.get()));
  EXPECT_NE(text.find("1024"), std::string::npos);
  testing::internal::CaptureStdout();
  API(print_plan)(plan.get());
  EXPECT_EQ(testing::internal::GetCapturedStdout(), text);

  std::array<double, 3> counts{-1, -1, -1};
  API(flops)(plan.get(), counts.data(), &counts[1], &counts[2]);
  EXPECT_EQ(counts[0] + counts[1] + 2 * counts[2], 5 * 1024 * 10);
  EXPECT_EQ(API(cost)(plan.get()), 5 * 1024 * 10);
  EXPECT_TRUE(std::string_view(API(version)).starts_with("fftw-3.3."));
}

TEST(Memory, IsAligned) {
  for (const std::size_t count : {1, 1000, 1 << 20}) {
    Complex* const array = API(alloc_complex)(count);
    ASSERT_NE(array, nullptr);
    array[count - 1][1] = 1;
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array) % 64, 0);
    EXPECT_EQ(API(alignment_of)(array[0]), 0);
    EXPECT_EQ(API(alignment_of)(array[0] + 1), sizeof(Real));
    API(free)(array);
  }
  EXPECT_EQ(API(alloc_real)(SIZE_MAX / sizeof(Real) + 2), nullptr);
}

/// Wisdom of this precision.
std::string wisdom_of(const std::string& maker, const std::string& entries) {
  return "(" + maker + " " API_PREFIX "wisdom #x12\n" + entries + ")\n";
}

TEST(Wisdom, IsKeptAndMerged) {
  const std::string none = taken(API(export_wisdom_to_string)());
  for (const std::string& text : {wisdom_of("fftw-3.3.8", "  (c)\n"), wisdom_of("fftw-3.3.10", "  (b 1)\n"),
                                  wisdom_of("fftw-3.3.10", "  (a 2)\n  (b 1)\n"), none})
    EXPECT_EQ(API(import_wisdom_from_string)(text.c_str()), 1) << text;
  for (const char* const text :
       {"", "wise", "(fftw-3.3.10 fftwl_wisdom (d))", "(fftw-3.3.10 " API_PREFIX "wisdom (d)"})
    EXPECT_EQ(API(import_wisdom_from_string)(text), 0) << text;
  EXPECT_EQ(taken(API(export_wisdom_to_string)()), wisdom_of("fftw-3.3.10", "  (a 2)\n  (b 1)\n"));
  API(forget_wisdom)();
  EXPECT_EQ(taken(API(export_wisdom_to_string)()), none);
}

TEST(Wisdom, GoesThroughFilesAndCallbacks) {
  const std::string text = wisdom_of("fftw-3.3.10", "  (a 2)\n");
  const std::string followed = text + "more";
  const char* next = followed.c_str();
  EXPECT_EQ(API(import_wisdom)([](void* place) -> int { return *(*static_cast<const char**>(place))++; },
                               static_cast<void*>(&next)),
            1);
  EXPECT_STREQ(next, "\nmore");

  const std::string path = testing::TempDir() + API_PREFIX + std::to_string(getpid());
  EXPECT_EQ(API(export_wisdom_to_filename)(path.c_str()), 1);
  API(forget_wisdom)();
  EXPECT_EQ(API(import_wisdom_from_filename)(path.c_str()), 1);
  EXPECT_EQ(API(export_wisdom_to_filename)((path + "/below a file").c_str()), 0);
  std::remove(path.c_str());
  EXPECT_EQ(API(import_wisdom_from_filename)(path.c_str()), 0);

  std::string written;
  API(export_wisdom)([](char letter, void* into) { *static_cast<std::string*>(into) += letter; }, &written);
  EXPECT_EQ(written, text);
  API(forget_wisdom)();
}

}  // namespace
}  // namespace papilio::test
