// Compiled kernels on disk. A file holds a checksum, the key and the symbol, a line each, and then the cubin.
#include "device/cuda/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace papilio::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".papilio-kernel";

std::string digest(const std::string& text) { return concat(std::hex, std::hash<std::string>{}(text)); }

std::string entry_of(const std::string& key, const Binary& binary) {
  const std::string body = concat(key, '\n', binary.symbol, '\n', binary.cubin);
  return concat(digest(body), '\n', body);
}

/// The bytes of a file, or none unless only this user or root can have written it. It is opened first, so
/// that the file that is checked is the one that is read.
std::string own_bytes(const fs::path& path, std::uintmax_t max_bytes) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "r"), std::fclose);
  struct stat status{};
  if (!file || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
      (status.st_uid != geteuid() && status.st_uid != 0) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
      std::cmp_greater(status.st_size, max_bytes))
    return {};
  std::string bytes(status.st_size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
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
  if (folder_.empty()) return {};
  const std::string text = own_bytes(file_of(key), max_bytes_);
  const std::size_t symbol = text.find('\n') + key.size() + 2;
  const std::size_t end = text.find('\n', symbol);
  if (end == std::string::npos) return {};
  Binary binary{text.substr(symbol, end - symbol), text.substr(end + 1)};
  if (text != entry_of(key, binary)) return {};
  return binary;
}

void DiskCache::write(const std::string& key, const Binary& binary) const {
  if (folder_.empty()) return;
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  const std::string text = entry_of(key, binary);
  // With the extension, a draft that a killed process leaves behind is trimmed like any entry.
  std::string draft = folder_ / concat("draft-XXXXXX", extension);
  const int descriptor = mkostemps(draft.data(), static_cast<int>(extension.size()), O_CLOEXEC);
  if (descriptor < 0) return;
  const bool complete = ::write(descriptor, text.data(), text.size()) == std::ssize(text);
  if (close(descriptor) != 0 || !complete || std::rename(draft.c_str(), file_of(key).c_str()) != 0)
    fs::remove(draft, error);
  trim();
}

std::map<std::string, Binary> DiskCache::find_or_compile(const Compiler& compiler,
                                                         const std::set<std::string>& entries) const {
  std::map<std::string, Binary> binaries;
  std::map<std::string, std::future<Binary>> started;
  for (const std::string& entry : entries) {
    const std::string key = compiler.cache_key(entry);
    if (std::optional<Binary> found = read(key)) {
      binaries[entry] = *std::move(found);
      continue;
    }
    started[entry] = std::async(std::launch::async | std::launch::deferred, [&, key] {
      Binary binary = compiler.compile(entry);
      write(key, binary);
      return binary;
    });
  }
  for (auto& [entry, binary] : started) binaries[entry] = binary.get();
  return binaries;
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
    if (total > max_bytes_) fs::remove(path, error);
  }
}

}  // namespace papilio::cuda
