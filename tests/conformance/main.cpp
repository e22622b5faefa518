// The conformance suite: one set of promises, checked through the public interface on any device.
//
//   PAPILIO_TEST_DEVICE    the device under test; cpu by default
//   PAPILIO_ISA            the instruction set under test
//   PAPILIO_TEST_REQUIRE   devices and instruction sets whose absence is a failure, such as "sycl,avx2"
//   PAPILIO_TEST_SAMPLE=N  keeps one in N of each test's cases
//   PAPILIO_TEST_SLOW=1    adds the cases that take minutes or gigabytes
//   PAPILIO_TEST_HUGE=1    adds a transform of 32 GiB
//
// Cases are many and small, so that GTEST_TOTAL_SHARDS spreads a GPU's kernel compilation over the cores.
#include <gtest/gtest.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "conformance/checks.hpp"
#include "support/devices.hpp"

namespace {

/// A sample keeps all cases of this test. It has one for each job, so every kind of plan is still checked.
constexpr const char* whole_test = "Jobs.RepeatTheirBitsFromRunToRun";

/// The full names of the cases of each test.
using Cases = std::map<std::string, std::vector<std::string>>;

Cases cases_by_test() {
  Cases cases;
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *all.GetTestSuite(i);
    const std::string prefix = std::string(suite.name()) + '.';
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const std::string name = suite.GetTestInfo(j)->name();
      cases[prefix + name.substr(0, name.find('/'))].push_back(prefix + name);
    }
  }
  return cases;
}

/// Filters out all but one in `stride` of each test's cases, rounded up, and the same ones each time.
void keep_a_sample(Cases& tests, std::size_t stride) {
  std::string filter = GTEST_FLAG_GET(filter);
  if (filter.find('-') == std::string::npos) filter += '-';
  for (auto& [test, cases] : tests) {
    std::seed_seq seed(test.begin(), test.end());
    std::ranges::shuffle(cases, std::mt19937(seed));
    for (std::size_t index = 0; index < cases.size(); ++index) {
      if (index % stride != 0) filter += ':' + cases[index];
    }
  }
  GTEST_FLAG_SET(filter, filter);
}

}  // namespace

int main(int argc, char** argv) {
  namespace test = papilio::test;
  constexpr int skipped = 77;  // SKIP_RETURN_CODE in CMakeLists.txt

  testing::InitGoogleTest(&argc, argv);
  for (const std::string& name : {test::device_name(), test::environment("PAPILIO_ISA")}) {
    if (name.empty()) continue;
    if (const auto reason = test::why_missing(name)) {
      const bool required = test::is_required(name);
      std::cout << (required ? "Failed" : "Skipped") << " on " << name << ": " << *reason << '\n';
      return required ? 1 : skipped;
    }
  }
  if (const std::string sample = test::environment("PAPILIO_TEST_SAMPLE"); !sample.empty()) {
    std::size_t stride = 0;
    std::from_chars(sample.data(), sample.data() + sample.size(), stride);
    if (stride == 0 || std::to_string(stride) != sample) {
      std::cout << "PAPILIO_TEST_SAMPLE is '" << sample << "'; give a positive count\n";
      return 1;
    }
    Cases sampled = cases_by_test();
    if (sampled.erase(whole_test) == 0) {
      std::cout << "There is no test " << whole_test << " for a sample to keep whole\n";
      return 1;
    }
    keep_a_sample(sampled, stride);
  }
  return RUN_ALL_TESTS();
}
