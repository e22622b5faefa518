// The conformance suite: one set of promises, checked through the public interface on any device.
//
//   PAPILIO_TEST_DEVICE    the device under test; cpu by default
//   PAPILIO_ISA            the instruction set under test
//   PAPILIO_TEST_REQUIRE   devices and instruction sets whose absence is a failure, such as "sycl,avx2"
//   PAPILIO_TEST_SLOW=1    adds the cases that take minutes or gigabytes
//   PAPILIO_TEST_HUGE=1    adds a transform of 32 GiB
//
// Cases are many and small, so that GTEST_TOTAL_SHARDS spreads a GPU's kernel compilation over the cores.
#include <gtest/gtest.h>

#include <iostream>
#include <string>

#include "conformance/checks.hpp"
#include "support/devices.hpp"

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
  return RUN_ALL_TESTS();
}
