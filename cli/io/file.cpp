// The system calls behind input and output files.
#include "io/file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>
#include <tuple>

#include "io/mapping.hpp"
#include "papilio/array.hpp"

namespace papilio::io {
namespace {

/// The temporary files that a signal removes. A command has at most two outputs.
std::array<std::atomic<const char*>, 2> unfinished_paths{};

/// Puts `to` into the first slot that holds `from`. A free slot holds null.
void replace_unfinished(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : unfinished_paths) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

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

/// After a failed read or write, whether to try it again. An inherited descriptor may be non-blocking.
bool wait_to_retry(const Descriptor& file, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request{.fd = file.get(), .events = event, .revents = 0};
  return ::poll(&request, 1, -1) >= 0 || errno == EINTR;
}

void read_to_end(const Descriptor& file, std::string_view name, std::pmr::string& bytes) {
  std::array<char, std::size_t{1} << 16> block{};
  while (true) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return;
    if (count > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
    } else if (!wait_to_retry(file, POLLIN)) {
      fail_to("read", name);
    }
  }
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).parent_path();
}

/// Whether this is an entry of /proc, such as /proc/self/fd/2. /dev/stderr and /dev/fd/2 lead there.
bool is_in_proc(const std::filesystem::path& path) {
  struct statfs system{};
  return ::statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/// The file that a write to `path` reaches, which need not exist yet. A link in /proc stands for a file that
/// is held open, and not for that file's name, so it is not followed.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path) && !is_in_proc(path)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

/// Opens a stream at its end. One of the process's own descriptors is duplicated, so that whatever else is
/// written through it comes before or after the output, and never over it.
int open_stream(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::equivalent(folder_of(path), "/proc/self/fd", unknown)) {
    return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  }
  const int number = std::stoi(path.filename());
  ::lseek(number, 0, SEEK_END);
  return ::dup(number);
}

/// A file system that cannot sync says EINVAL or ENOTSUP.
void sync_to_disk(const Descriptor& file, std::string_view name) {
  if (::fsync(file.get()) != 0 && errno != EINVAL && errno != ENOTSUP) fail_to("write", name);
}

}  // namespace

bool Descriptor::reset(int number) noexcept {
  const int old = std::exchange(number_, number);
  return old < 0 || ::close(old) == 0;
}

InputFile open_input(const std::string& path, const std::string& scratch_folder) {
  const bool is_standard = path == "-";
  InputFile input{.name = is_standard ? "standard input" : path, .bytes = {}, .owner = {}};
  Descriptor file(is_standard ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) fail_to("read", input.name);

  // Standard input is read from where it stands, even when it is a regular file.
  if (!is_standard && S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    input.owner = watch_input(input.name, file, map_file(file, size, PROT_READ, input.name), status);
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
  constexpr std::size_t max_in_memory = std::size_t{1} << 20;
  if (scratch_folder.empty() || size <= max_in_memory) {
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
  if (exists && S_ISDIR(old.st_mode)) fail_to("write", name_, EISDIR);
  const std::filesystem::path target = follow_links(path);
  if (exists && (!S_ISREG(old.st_mode) || is_in_proc(target))) {
    descriptor_.reset(open_stream(target));
    if (descriptor_.get() < 0) fail_to("write", name_);
    return;
  }

  // A rename would replace a write-protected file too.
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_to("write", name_);
  target_ = target;
  if (exists) old_ = old;
  create_temporary();
}

void OutputFile::create_temporary() {
  std::random_device random;
  temporary_ = std::filesystem::path(target_).replace_filename(
      fmt::format(".papilio-{:08x}{:08x}.tmp", random(), random()));
  // Announced first, so that no signal falls between the file's creation and its being known.
  replace_unfinished(nullptr, temporary_.c_str());
  // The old file may be private, so its replacement is too until `commit`.
  const mode_t mode = old_ ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  descriptor_.reset(::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (descriptor_.get() < 0) {
    replace_unfinished(temporary_.c_str(), nullptr);
    fail_to("write", name_);
  }
}

/// Each step may be refused, by the user's rights or by the file system, and the output is good without it.
void OutputFile::keep_owner_and_mode(const struct stat& old) const {
  const int file = descriptor_.get();
  std::ignore = ::fchown(file, static_cast<uid_t>(-1), old.st_gid);
  ::fchmod(file, old.st_mode & ACCESSPERMS);
  // With an access control list, the mode's group bits are only that list's upper limit.
  constexpr const char* acl_name = "system.posix_acl_access";
  std::string acl(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = ::getxattr(target_.c_str(), acl_name, acl.data(), acl.size()); size > 0) {
    ::fsetxattr(file, acl_name, acl.data(), static_cast<std::size_t>(size), 0);
  }
  std::ignore = ::fchown(file, old.st_uid, static_cast<gid_t>(-1));
}

OutputFile::~OutputFile() {
  // After a commit, nothing has this name.
  if (!is_stream()) ::unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
}

std::string OutputFile::folder() const {
  return is_stream() ? std::filesystem::temp_directory_path() : folder_of(target_);
}

bool OutputFile::has_same_target(const OutputFile& other) const {
  if (is_stream() || other.is_stream()) return name_ == other.name_;
  return std::filesystem::path(target_).filename() == std::filesystem::path(other.target_).filename() &&
         std::filesystem::equivalent(folder(), other.folder());
}

void OutputFile::write(std::string_view bytes) {
  // What a stream has taken cannot be called back.
  if (is_stream() && !std::exchange(has_written_, true)) check_mapped_inputs();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!wait_to_retry(descriptor_, POLLOUT)) {
      fail_to("write", name_);
    }
  }
}

void OutputFile::reserve(std::size_t size) { reserve_blocks(descriptor_, size, name_); }

char* OutputFile::map(std::size_t size) {
  mapping_ = reserve_and_map(descriptor_, size, name_);
  return static_cast<char*>(mapping_.get());
}

void OutputFile::finish() {
  mapping_.reset();
  if (!is_stream()) {
    check_mapped_inputs();
    if (old_) keep_owner_and_mode(*old_);
    // Without this, a power cut could leave the new name on a file with no contents.
    sync_to_disk(descriptor_, name_);
  }
  if (!descriptor_.reset()) fail_to("write", name_);
  is_finished_ = true;
}

void OutputFile::commit() {
  if (!is_finished_) finish();
  if (is_stream()) return;

  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", name_);
  // A folder that may be written but not read cannot be synced.
  const Descriptor parent(::open(folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent.get() >= 0) sync_to_disk(parent, name_);
}

void remove_unfinished_output() noexcept {
  for (const std::atomic<const char*>& slot : unfinished_paths) {
    if (const char* const path = slot) ::unlink(path);
  }
}

}  // namespace papilio::io
