// The error for a valid convolution that has no plan within its memory limit, or on its device.
#pragma once

#include "base/fail.hpp"

namespace papilio::detail {

/// Callers outside the library see an ordinary Error. One inside may catch this and try another algorithm.
struct PAPILIO_API NoPlanFits : Error {
  using Error::Error;
};

template <class... Parts>
[[noreturn]] void fail_to_fit(const Parts&... parts) {
  throw NoPlanFits(ErrorCode::invalid_value, concat(parts...));
}

}  // namespace papilio::detail
