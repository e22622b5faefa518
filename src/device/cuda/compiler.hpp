// Compiles kernels with NVRTC, which is opened at run time and needs no GPU.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "device/gpu/driver.hpp"

namespace papilio::cuda {

struct Binary {
  std::string symbol;
  std::string cubin;
};

/// The C++ name of a kernel's entry point: all that tells one compiled kernel from another.
std::string entry_name(const launch::Kernel& kernel);

struct Nvrtc;

/// The NVRTC that serves one GPU.
class Compiler {
 public:
  /// Takes the first NVRTC that compiles for this architecture, and whose binaries this driver loads; or
  /// throws why none does. `architecture` is as 90 for sm_90, and `driver_version` as 12040 for CUDA 12.4, or
  /// empty for any driver.
  Compiler(int architecture, std::optional<int> driver_version);

  /// Such as "NVRTC 13.0".
  [[nodiscard]] std::string version() const;
  [[nodiscard]] Binary compile(const std::string& entry) const;
  /// Everything that `compile`'s result depends on.
  [[nodiscard]] std::string cache_key(const std::string& entry) const;

 private:
  int architecture_;
  std::shared_ptr<const Nvrtc> nvrtc_;
};

/// The headers that kernels are compiled from, built into the library.
struct Source {
  const char* name;
  const char* text;
};
std::span<const Source> embedded_sources();

}  // namespace papilio::cuda
