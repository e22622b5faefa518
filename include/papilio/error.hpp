// The one exception that the library throws, apart from std::bad_alloc.
#pragma once

#include <stdexcept>
#include <string>

#define PAPILIO_API __attribute__((visibility("default")))

namespace papilio {

enum class ErrorCode : int {
  invalid_value = 1,  ///< A shape, length, name or option is wrong.
  invalid_type,       ///< The operation does not take or give this element type.
  overflow,           ///< An integer cell does not fit the result type.
  out_of_memory,
  device,     ///< The device is missing, or failed.
  cancelled,  ///< The progress callback returned false.
};

class PAPILIO_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace papilio
