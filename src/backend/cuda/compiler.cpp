// Compiles kernels with NVRTC.
#include "backend/cuda/compiler.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/shared_library.hpp"
#include "kernel_digest.hpp"

namespace papilio::cuda {
namespace {

using Program = void*;

constexpr int out_of_memory = 1;

struct Nvrtc {
  SharedLibrary library;

  int (*version)(int*, int*) = library["nvrtcVersion"];
  int (*architecture_count)(int*) = library["nvrtcGetNumSupportedArchs"];
  int (*architectures)(int*) = library["nvrtcGetSupportedArchs"];
  const char* (*error_string)(int) = library["nvrtcGetErrorString"];
  int (*create)(Program*, const char* source, const char* name, int headers, const char* const* texts,
                const char* const* names) = library["nvrtcCreateProgram"];
  int (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  int (*add_name)(Program, const char*) = library["nvrtcAddNameExpression"];
  int (*compile)(Program, int count, const char* const* options) = library["nvrtcCompileProgram"];
  int (*log_size)(Program, std::size_t*) = library["nvrtcGetProgramLogSize"];
  int (*log)(Program, char*) = library["nvrtcGetProgramLog"];
  int (*lowered_name)(Program, const char*, const char**) = library["nvrtcGetLoweredName"];
  int (*cubin_size)(Program, std::size_t*) = library["nvrtcGetCUBINSize"];
  int (*cubin)(Program, char*) = library["nvrtcGetCUBIN"];
};

SharedLibrary find_nvrtc() {
  if (const char* const file = std::getenv("PAPILIO_NVRTC"); file != nullptr && *file != '\0') {
    SharedLibrary library(file);
    if (!library)
      fail(ErrorCode::device, "PAPILIO_NVRTC names a library that does not open: ", library.failure());
    return library;
  }
  std::vector<std::string> folders{"", "/usr/local/cuda/lib64/"};
  if (const char* const home = std::getenv("CUDA_HOME"))
    folders.insert(folders.begin() + 1, concat(home, "/lib64/"));
  for (const std::string& folder : folders) {
    for (const char* const name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (SharedLibrary library(folder + name); library) return library;
    }
  }
  fail(ErrorCode::device,
       "NVRTC (libnvrtc.so.13 or .12) was not found; install the CUDA toolkit or papilio[cuda], ",
       "or name the file in PAPILIO_NVRTC");
}

const Nvrtc& nvrtc() {
  static const Nvrtc api{find_nvrtc()};
  return api;
}

std::array<std::string, 4> options_for(int architecture) {
  return {concat("--gpu-architecture=sm_", architecture), "--std=c++20", "-default-device", "--fmad=false"};
}

std::string functor_name(gpu::Kind kind, const std::vector<int>& constants) {
  std::string list;
  for (const int constant : constants) list += concat(list.empty() ? "" : ",", constant);
  return concat("papilio::gpu::Kernel<", static_cast<int>(kind),
                ",papilio::gpu::", gpu::is_fourier(kind) ? "FixedFourier<" : "Fixed<", list, ">>");
}

}  // namespace

std::string entry_name(const launch::Kernel& kernel) {
  std::string functor = functor_name(kernel.kind, kernel.constants);
  if (kernel.chained) {
    functor = concat("papilio::gpu::Chain<", functor, ',', functor_name(kernel.kind, *kernel.chained), '>');
  }
  return concat("papilio::kernel::detail::entry<", functor, ',', kernel.threads, ',', kernel.resident, '>');
}

std::string compiler_version() {
  int major = 0;
  int minor = 0;
  nvrtc().version(&major, &minor);
  return concat("NVRTC ", major, '.', minor);
}

void check_compiler(int architecture, int driver_version) {
  int major = 0;
  int minor = 0;
  nvrtc().version(&major, &minor);
  // Within one major version, any driver loads the binaries of any compiler.
  if (const int driver_major = driver_version / 1000; driver_major < major) {
    fail(ErrorCode::device, compiler_version(), " is too new for a driver of CUDA ", driver_major,
         "; update the driver, or name an older NVRTC in PAPILIO_NVRTC");
  }
  int count = 0;
  nvrtc().architecture_count(&count);
  std::vector<int> known(count);
  nvrtc().architectures(known.data());
  if (!std::ranges::binary_search(known, architecture)) {
    fail(ErrorCode::device, compiler_version(), " does not compile for this GPU, which is sm_", architecture,
         "; name ", std::ranges::lower_bound(known, architecture) == known.begin() ? "an older" : "a newer",
         " NVRTC in PAPILIO_NVRTC");
  }
}

std::string cache_key(const std::string& entry, int architecture) {
  std::string key = concat(kernel_digest, ' ', compiler_version(), ' ', entry);
  for (const std::string& option : options_for(architecture)) key += ' ' + option;
  return key;
}

Binary compile(const std::string& entry, int architecture) {
  const Nvrtc& api = nvrtc();
  Program program = nullptr;
  const auto check = [&](int status) {
    if (status == 0) return;
    std::size_t size = 1;
    api.log_size(program, &size);
    std::string log(size, '\0');
    api.log(program, log.data());
    fail(status == out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device, compiler_version(),
         " cannot compile for sm_", architecture, ": ", api.error_string(status), '\n', log.c_str());
  };

  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const Source& source : embedded_sources()) {
    names.push_back(source.name);
    texts.push_back(source.text);
  }
  check(api.create(&program, "#include \"backend/gpu/kernels.hpp\"\n", "papilio.cu",
                   static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, api.destroy);
  check(api.add_name(program, entry.c_str()));
  const auto options = options_for(architecture);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  check(api.compile(program, static_cast<int>(arguments.size()), arguments.data()));

  const char* symbol = nullptr;
  check(api.lowered_name(program, entry.c_str(), &symbol));
  std::size_t size = 0;
  check(api.cubin_size(program, &size));
  Binary binary{symbol, std::string(size, '\0')};
  check(api.cubin(program, binary.cubin.data()));
  return binary;
}

}  // namespace papilio::cuda
