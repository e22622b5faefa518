// Compiled kernels on disk. A file holds a checksum, the key and the symbol, a line each, and then the cubin.
#include "backend/cuda/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <tuple>
#include <vector>

namespace papilio::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".papilio-kernel";

std::string digest(const std::string& text) { return concat(std::hex, std::hash<std::string>{}(text)); }

std::string checksum(const std::string& key, const Binary& binary) {
  return digest(key + binary.symbol + binary.cubin);
}

}  // namespace

fs::path DiskCache::default_folder() {
  for (const auto& [variable, below] :
       {std::pair{"PAPILIO_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "papilio"}, {"HOME", ".cache/papilio"}}) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  return {};
}

fs::path DiskCache::file_of(const std::string& key) const { return folder_ / concat(digest(key), extension); }

std::optional<Binary> DiskCache::read(const std::string& key) const {
  struct stat status{};
  const fs::path path = file_of(key);
  if (folder_.empty() || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid())
    return {};
  std::ifstream file(path, std::ios::binary);
  std::string sum;
  std::string found_key;
  Binary binary;
  std::getline(std::getline(std::getline(file, sum), found_key), binary.symbol);
  binary.cubin = concat(file.rdbuf());
  if (found_key != key || sum != checksum(key, binary)) return {};
  return binary;
}

void DiskCache::write(const std::string& key, const Binary& binary) const {
  if (folder_.empty()) return;
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  // With the extension, a draft that a killed process leaves behind is trimmed like any entry.
  std::string draft = folder_ / concat("draft-XXXXXX", extension);
  const int descriptor = mkstemps(draft.data(), static_cast<int>(extension.size()));
  if (descriptor < 0) return;
  const std::string text = concat(checksum(key, binary), '\n', key, '\n', binary.symbol, '\n', binary.cubin);
  const bool whole = ::write(descriptor, text.data(), text.size()) == std::ssize(text);
  if (close(descriptor) != 0 || !whole || std::rename(draft.c_str(), file_of(key).c_str()) != 0)
    fs::remove(draft, error);
  trim();
}

void DiskCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().extension() != extension) continue;
    const std::uintmax_t size = entry->file_size(error);
    if (!error) entries.emplace_back(entry->last_write_time(error), size, entry->path());
  }
  std::ranges::sort(entries, std::greater{});
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : entries) {
    total += size;
    if (total > most_bytes_) fs::remove(path, error);
  }
}

}  // namespace papilio::cuda
