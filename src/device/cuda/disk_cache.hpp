// Compiled kernels on disk. Whatever goes wrong here costs only a compile.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "device/cuda/compiler.hpp"

namespace papilio::cuda {

class DiskCache {
 public:
  /// PAPILIO_CACHE_DIR, or else papilio/ in the user's cache folder. Empty where the user has none.
  static std::filesystem::path default_folder();

  explicit DiskCache(std::filesystem::path folder, std::uintmax_t max_bytes = std::uintmax_t{256} << 20)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// Returns an entry only if it is intact, is for this very key, and is in a file that only this user can
  /// write.
  [[nodiscard]] std::optional<Binary> read(const std::string& key) const;
  /// Writes an entry atomically, and removes the oldest ones to make room.
  void write(const std::string& key, const Binary& binary) const;
  /// The binaries of these entry points. Those that it lacks are compiled, each on a thread, and kept.
  [[nodiscard]] std::map<std::string, Binary> find_or_compile(const Compiler& compiler,
                                                              const std::set<std::string>& entries) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t max_bytes_;
};

}  // namespace papilio::cuda
