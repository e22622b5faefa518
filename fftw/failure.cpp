// Prints why a program cannot go on. It allocates nothing, since memory may be what ran out.
#include "failure.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace papilio::fftw {
namespace {

constinit thread_local std::array<char, 256> null_plan_reason{"the plan is null"};

}  // namespace

void stop(const char* reason) noexcept {
  std::fprintf(stderr, "papilio_fftw3: %s\n", reason);
  std::abort();
}

void note_refusal(const char* reason) noexcept {
  std::snprintf(null_plan_reason.data(), null_plan_reason.size(), "the plan is null; a planner failed: %s",
                reason);
}

void stop_for_null_plan() noexcept { stop(null_plan_reason.data()); }

}  // namespace papilio::fftw
