// Shields a computation from the caller's rounding, flush-to-zero and trap settings.
#pragma once

#include <cfenv>

namespace papilio {

/// Sets this thread's floating-point state to the default, and restores it, flags included.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatState() { std::fesetenv(&saved_); }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace papilio
