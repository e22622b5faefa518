// Shields a computation from the caller's rounding, flush-to-zero and trap settings.
#pragma once

#include <cfenv>
#include <optional>

namespace papilio {

/// Sets this thread's floating-point state to the default, and restores it, flags included.
class DefaultFloatState {
 public:
  DefaultFloatState() {
#ifdef __x86_64__
    // Saving and loading the x87 unit's environment takes 0.2 us, so that is left out if it is the default.
    unsigned short controls = 0;
    asm volatile("fnstcw %0" : "=m"(controls));
    if (controls == 0x37f && !has_x87_flags()) {
      mxcsr_ = __builtin_ia32_stmxcsr();
      __builtin_ia32_ldmxcsr(0x1f80);
      return;
    }
#endif
    std::fegetenv(&saved_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatState() {
#ifdef __x86_64__
    if (!saved_) {
      if (has_x87_flags()) asm volatile("fnclex");
      __builtin_ia32_ldmxcsr(mxcsr_);
    }
#endif
    if (saved_) std::fesetenv(&*saved_);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;

 private:
#ifdef __x86_64__
  static bool has_x87_flags() {
    unsigned short status = 0;
    asm volatile("fnstsw %0" : "=m"(status));
    return (status & 0x3f) != 0;
  }
  unsigned mxcsr_ = 0;
#endif
  std::optional<std::fenv_t> saved_;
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
