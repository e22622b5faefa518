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

#ifdef __x86_64__
/// Sets only MXCSR, which takes a few cycles, and is enough for work that uses no long double. An exception
/// flag that the work raises may stay raised.
class DefaultVectorState {
 public:
  DefaultVectorState() {
    if (differs()) __builtin_ia32_ldmxcsr(default_controls);
  }
  ~DefaultVectorState() {
    if (differs()) __builtin_ia32_ldmxcsr(saved_);
  }
  DefaultVectorState(const DefaultVectorState&) = delete;
  DefaultVectorState& operator=(const DefaultVectorState&) = delete;

 private:
  static constexpr unsigned default_controls = 0x1f80;
  static constexpr unsigned flags = 0x3f;
  [[nodiscard]] bool differs() const { return (saved_ & ~flags) != default_controls; }

  unsigned saved_ = __builtin_ia32_stmxcsr();
};
#else
using DefaultVectorState = DefaultFloatState;
#endif

}  // namespace papilio
