// The system calls behind input and output files.
#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

#include "papilio/array.hpp"

namespace papilio::io {
namespace {

std::atomic<const char*> unfinished_path{nullptr};

[[noreturn]] void fail_to(std::string_view action, std::string_view name, int error = errno) {
  fail(name, "cannot {}: {}", action, std::generic_category().message(error));
}

std::shared_ptr<void> map_file(const Descriptor& file, std::size_t size, int protection,
                               std::string_view name) {
  const int sharing = (protection & PROT_WRITE) != 0 ? MAP_SHARED : MAP_PRIVATE;
  void* address = ::mmap(nullptr, size, protection, sharing, file.get(), 0);
  if (address == MAP_FAILED) fail_to("map into memory", name);
  return {address, [size](void* start) { ::munmap(start, size); }};
}

/// With its blocks reserved, a full disk is an error here and not a SIGBUS later.
void reserve_blocks(const Descriptor& file, std::size_t size, std::string_view name) {
  if (const int error = ::posix_fallocate(file.get(), 0, static_cast<off_t>(size)); error != 0) {
    fail_to(fmt::format("write {} bytes", size), name, error);
  }
}

std::shared_ptr<void> reserve_and_map(const Descriptor& file, std::size_t size, std::string_view name) {
  reserve_blocks(file, size, name);
  return map_file(file, size, PROT_READ | PROT_WRITE, name);
}

struct Spool {
  explicit Spool(const std::string& folder) : scratch(folder) {}

  Scratch scratch;
  std::pmr::string bytes{&scratch};
};

void read_to_end(const Descriptor& file, std::string_view name, std::pmr::string& bytes) {
  std::array<char, std::size_t{1} << 16> block{};
  while (true) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return;
    if (count > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail_to("read", name);
    }
  }
}

/// The file that a write to `path` reaches, which need not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path)) path = path.parent_path() / std::filesystem::read_symlink(path);
  return path;
}

}  // namespace

bool Descriptor::reset(int number) noexcept {
  const int old = std::exchange(number_, number);
  return old < 0 || ::close(old) == 0;
}

InputFile open_input(const std::string& path, const std::string& scratch_folder) {
  const bool is_standard = path == "-";
  InputFile input{.name = is_standard ? "standard input" : path, .bytes = {}, .owner = {}};
  const Descriptor file(is_standard ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) fail_to("read", input.name);

  // Standard input is read from where it stands, even when it is a regular file.
  if (!is_standard && S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    input.owner = map_file(file, size, PROT_READ, input.name);
    input.bytes = {static_cast<const char*>(input.owner.get()), size};
  } else {
    const auto spool = std::make_shared<Spool>(scratch_folder);
    read_to_end(file, input.name, spool->bytes);
    input.bytes = spool->bytes;
    input.owner = spool;
  }
  if (input.bytes.empty()) fail(input.name, "the file is empty");
  return input;
}

std::shared_ptr<void> allocate(std::size_t size, const std::string& scratch_folder) {
  constexpr std::size_t most_in_memory = std::size_t{1} << 20;
  if (scratch_folder.empty() || size <= most_in_memory) {
    const auto buffer = std::make_shared<Buffer<char>>(Device(), Extents{static_cast<std::int64_t>(size)});
    return {buffer, buffer->data()};
  }
  const std::string name = "a scratch file in " + scratch_folder;
  std::string path = std::filesystem::path(scratch_folder) / ".papilio-XXXXXX";
  const Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0) fail_to("write", name);
  ::unlink(path.c_str());
  return reserve_and_map(file, size, name);
}

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  if (path == "-") {
    descriptor_.reset(::dup(STDOUT_FILENO));
    if (descriptor_.get() < 0) fail_to("write", name_);
    return;
  }

  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path.empty())) fail_to("write", name_);
  // These two may lead to a regular file that the shell holds open, which must not be replaced.
  const bool is_inherited = path == "/dev/stdout" || path.starts_with("/dev/fd/");
  if (is_inherited || (exists && !S_ISREG(old.st_mode))) {
    descriptor_.reset(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (descriptor_.get() < 0) fail_to("write", name_);
    return;
  }

  // A rename would replace a write-protected file too.
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_to("write", name_);
  target_ = follow_links(path);
  create_temporary();
  // This fails only where the file system keeps no permissions.
  if (exists) ::fchmod(descriptor_.get(), old.st_mode & ACCESSPERMS);
}

void OutputFile::create_temporary() {
  std::random_device random;
  temporary_ = std::filesystem::path(target_).replace_filename(
      fmt::format(".papilio-{:08x}{:08x}.tmp", random(), random()));
  // Announced first, so that no signal falls between the file's creation and its being known.
  unfinished_path = temporary_.c_str();
  descriptor_.reset(::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  if (descriptor_.get() < 0) {
    unfinished_path = nullptr;
    fail_to("write", name_);
  }
}

OutputFile::~OutputFile() {
  // After a commit, nothing has this name.
  if (!is_stream()) ::unlink(temporary_.c_str());
  const char* own = temporary_.c_str();
  unfinished_path.compare_exchange_strong(own, nullptr);
}

std::string OutputFile::folder() const {
  return is_stream() ? std::filesystem::temp_directory_path()
                     : std::filesystem::absolute(target_).parent_path();
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail_to("write", name_);
    }
  }
}

void OutputFile::reserve(std::size_t size) { reserve_blocks(descriptor_, size, name_); }

char* OutputFile::map(std::size_t size) {
  mapping_ = reserve_and_map(descriptor_, size, name_);
  return static_cast<char*>(mapping_.get());
}

void OutputFile::commit() {
  mapping_.reset();
  if (!descriptor_.reset()) fail_to("write", name_);
  if (!is_stream() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", name_);
}

void remove_unfinished_output() noexcept {
  if (const char* path = unfinished_path) ::unlink(path);
}

}  // namespace papilio::io
