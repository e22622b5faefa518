// Libraries that are opened at run time, and stay open.
#pragma once

#include <dlfcn.h>

#include <string>

#include "base/fail.hpp"

namespace papilio {

class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) failure_ = dlerror();
  }

  explicit operator bool() const { return handle_ != nullptr; }
  /// The loader's reason, where the library did not open.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  /// Converts to a pointer to any function.
  struct Symbol {
    void* address;
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol operator[](const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) fail(ErrorCode::device, dlerror(), "; a newer version is needed");
    return {address};
  }

 private:
  void* handle_;
  std::string failure_;
};

}  // namespace papilio
