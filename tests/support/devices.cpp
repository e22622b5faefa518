// Missing devices and instruction sets.
#include "support/devices.hpp"

#include <cstdlib>

#include "papilio/device.hpp"

namespace papilio::test {
namespace {

// Asks the processor and not the library, so that a fault in the library's choice cannot pass as a skip.
bool processor_has([[maybe_unused]] std::string_view isa) {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("aes");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
  if (isa == "avx2") return avx2;
  if (isa == "avx512") return avx512;
  if (isa == "avx512-ifma") return avx512 && __builtin_cpu_supports("avx512ifma");
#endif
  return false;
}

}  // namespace

std::optional<std::string> why_missing(std::string_view name) {
  if (name == "baseline") return std::nullopt;
  if (name.starts_with("avx")) {
    if (processor_has(name)) return std::nullopt;
    return "this processor lacks " + std::string(name);
  }
  try {
    Device::open(name);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::device) throw;
    return error.what();
  }
  return std::nullopt;
}

bool is_required(std::string_view name) {
  const std::string list = "," + environment("PAPILIO_TEST_REQUIRE") + ",";
  const auto holds = [&](std::string_view item) {
    return list.find("," + std::string(item) + ",") != std::string::npos;
  };
  return holds(name) || holds(name.substr(0, name.find(':')));
}

std::string environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace papilio::test
