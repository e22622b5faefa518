// How a fuzzer reports a broken promise.
#pragma once

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace papilio::fuzz {

/// libFuzzer keeps the input that aborts.
inline void require(bool holds, std::string_view message) {
  if (holds) return;
  std::cerr << "broken promise: " << message << '\n';
  std::abort();
}

}  // namespace papilio::fuzz
