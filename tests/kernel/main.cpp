// Runs the checks, or says why the target is missing.
#include <gtest/gtest.h>

#include <cstdio>

#include "target.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const std::string missing = papilio::kernel_test::missing_target();
  if (missing.empty()) return RUN_ALL_TESTS();
  std::printf("Skipped: %s\n", missing.c_str());
  return 0;
}
