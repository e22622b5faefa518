// What a test does about a device or an instruction set that this machine lacks.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>

namespace papilio::test {

/// Why `name` cannot be used, or nothing if it can. It is a device, or a value of PAPILIO_ISA.
std::optional<std::string> why_missing(std::string_view name);

/// Whether the comma-separated PAPILIO_TEST_REQUIRE holds `name`, or its kind: "cuda" covers "cuda:1".
bool is_required(std::string_view name);

/// Empty if it is not set.
std::string environment(const char* variable);

/// Whether PAPILIO_TEST_SLOW=1 asks for the cases that take minutes or gigabytes.
inline bool slow_tests_wanted() { return environment("PAPILIO_TEST_SLOW") == "1"; }

}  // namespace papilio::test

/// Ends the test if `name` is missing: as a failure if it is required, and otherwise as a skip.
#define PAPILIO_NEED_DEVICE(name)                                                \
  do {                                                                           \
    if (const auto reason = ::papilio::test::why_missing(name)) {                \
      if (::papilio::test::is_required(name)) FAIL() << "required: " << *reason; \
      GTEST_SKIP() << *reason;                                                   \
    }                                                                            \
  } while (false)
