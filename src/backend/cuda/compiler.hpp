// Compiles kernels with NVRTC, which is opened at run time and needs no GPU.
#pragma once

#include <span>
#include <string>

#include "backend/launch/driver.hpp"

namespace papilio::cuda {

struct Binary {
  std::string symbol;
  std::string cubin;
};

/// The C++ name of a kernel's entry point: all that tells one compiled kernel from another.
std::string entry_name(const launch::Kernel& kernel);

/// Throws why NVRTC is missing.
std::string compiler_version();

/// Throws unless NVRTC compiles for this architecture, and a driver of this version loads what it makes.
/// `driver_version` is as 12040 for CUDA 12.4.
void check_compiler(int architecture, int driver_version);

/// `architecture` is as 90 for sm_90.
Binary compile(const std::string& entry, int architecture);

/// Everything that `compile`'s result depends on.
std::string cache_key(const std::string& entry, int architecture);

/// The headers that kernels are compiled from, built into the library.
struct Source {
  const char* name;
  const char* text;
};
std::span<const Source> embedded_sources();

}  // namespace papilio::cuda
