// Compiles kernels with NVRTC.
#include "device/cuda/compiler.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <sstream>
#include <vector>

#include "base/shared_library.hpp"
#include "kernel_digest.hpp"

namespace papilio::cuda {

struct Nvrtc {
  using Program = void*;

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

  [[nodiscard]] std::array<int, 2> major_and_minor() const {
    std::array<int, 2> numbers{};
    version(numbers.data(), &numbers[1]);
    return numbers;
  }
  [[nodiscard]] std::string number() const { return concat(major_and_minor()[0], '.', major_and_minor()[1]); }
};

namespace {

constexpr int out_of_memory = 1;
/// The kernels need Volta's independent threads, and its memory model.
constexpr int min_architecture = 70;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The files to try for NVRTC, in order. The dynamic loader searches for a name that has no folder.
std::vector<std::string> candidates() {
  if (const std::string_view file = variable("PAPILIO_NVRTC"); !file.empty()) return {std::string(file)};
  std::vector<std::string> folders;
  std::istringstream path{std::string(variable("PAPILIO_NVRTC_PATH"))};
  for (std::string folder; std::getline(path, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder + '/');
  }
  folders.emplace_back();
  if (const std::string_view home = variable("CUDA_HOME"); !home.empty())
    folders.push_back(concat(home, "/lib64/"));
  folders.emplace_back("/usr/local/cuda/lib64/");
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    for (const char* const name : {"libnvrtc.so.13", "libnvrtc.so.12"}) files.push_back(folder + name);
  }
  return files;
}

/// Why this NVRTC cannot serve this GPU and driver, or an empty string if it can.
std::string misfit(const Nvrtc& api, int architecture, std::optional<int> driver_version) {
  // Within one major version, any driver loads the binaries of any compiler.
  if (driver_version && *driver_version / 1000 < api.major_and_minor()[0])
    return concat("NVRTC ", api.number(), " is too new for a driver of CUDA ", *driver_version / 1000);
  int count = 0;
  api.architecture_count(&count);
  std::vector<int> known(count);
  api.architectures(known.data());
  if (std::ranges::binary_search(known, architecture)) return "";
  return concat("NVRTC ", api.number(), " is too ",
                std::ranges::lower_bound(known, architecture) == known.begin() ? "new" : "old",
                " for this GPU, which is sm_", architecture);
}

/// NVRTC opens a second library by name as it compiles. In NVIDIA's wheels that lies beside it, where the
/// loader does not look; but the loader takes a library of that name that is open already.
void open_builtins(const Nvrtc& api) {
  Dl_info found{};
  if (dladdr(reinterpret_cast<const void*>(api.version), &found) == 0) return;
  std::error_code unknown;
  const SharedLibrary builtins(std::filesystem::canonical(found.dli_fname, unknown)
                                   .replace_filename("libnvrtc-builtins.so." + api.number()));
}

std::shared_ptr<const Nvrtc> find_nvrtc(int architecture, std::optional<int> driver_version) {
  if (architecture < min_architecture) {
    fail(ErrorCode::device, "this GPU is sm_", architecture, ", but Papilio's kernels need sm_",
         min_architecture, " or later");
  }
  std::string reasons;
  for (const std::string& file : candidates()) {
    const SharedLibrary library(file);
    if (!library && !variable("PAPILIO_NVRTC").empty())
      fail(ErrorCode::device, "PAPILIO_NVRTC names a library that does not open: ", library.failure());
    if (!library) continue;
    const Nvrtc api{library};
    const std::string reason = misfit(api, architecture, driver_version);
    if (reason.empty()) {
      open_builtins(api);
      return std::make_shared<const Nvrtc>(api);
    }
    if (reasons.find(reason) == std::string::npos) reasons += reason + "; ";
  }
  fail(ErrorCode::device, reasons.empty() ? "NVRTC (libnvrtc.so.13 or .12) was not found; " : reasons,
       "install one that fits, from the CUDA toolkit or from NVIDIA's wheels, or name its file in "
       "PAPILIO_NVRTC");
}

std::vector<std::string> options_for(const Nvrtc& api, int architecture) {
  std::vector<std::string> options{concat("--gpu-architecture=sm_", architecture), "--std=c++20",
                                   "-default-device", "--fmad=false"};
  // It shortens a compile, and older versions refuse it.
  if (api.major_and_minor() >= std::array{12, 4}) options.emplace_back("--minimal");
  return options;
}

std::string functor_name(gpu::Kind kind, const std::vector<int>& constants) {
  std::string name = concat("papilio::gpu::FixedKernel<", static_cast<int>(kind));
  for (const int constant : constants) name += concat(',', constant);
  return name + '>';
}

}  // namespace

std::string entry_name(const launch::Kernel& kernel) {
  std::string functor = functor_name(kernel.kind, kernel.constants);
  if (kernel.chained) {
    functor = concat(kernel.is_fused ? "papilio::gpu::Fusion<" : "papilio::gpu::Chain<", functor, ',',
                     functor_name(kernel.kind, *kernel.chained), '>');
  }
  return concat("papilio::kernel::detail::entry<", functor, ',', kernel.threads, ',', kernel.resident, '>');
}

Compiler::Compiler(int architecture, std::optional<int> driver_version)
    : architecture_(architecture), nvrtc_(find_nvrtc(architecture, driver_version)) {}

std::string Compiler::version() const { return "NVRTC " + nvrtc_->number(); }

std::string Compiler::cache_key(const std::string& entry) const {
  std::string key = concat(kernel_digest, ' ', version(), ' ', entry);
  for (const std::string& option : options_for(*nvrtc_, architecture_)) key += ' ' + option;
  return key;
}

Binary Compiler::compile(const std::string& entry) const {
  using Program = Nvrtc::Program;
  const Nvrtc& api = *nvrtc_;
  Program program = nullptr;
  const auto check = [&](int status) {
    if (status == 0) return;
    std::size_t size = 1;
    api.log_size(program, &size);
    std::string log(size, '\0');
    api.log(program, log.data());
    fail(status == out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device, version(),
         " cannot compile for sm_", architecture_, ": ", api.error_string(status), '\n', log.c_str());
  };

  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const Source& source : embedded_sources()) {
    names.push_back(source.name);
    texts.push_back(source.text);
  }
  check(api.create(&program, "#include \"device/gpu/kernels.hpp\"\n", "papilio.cu",
                   static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, api.destroy);
  check(api.add_name(program, entry.c_str()));
  const auto options = options_for(api, architecture_);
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
