// The bytes of files: mapped input, scratch space, and output that appears whole or not at all.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/messages.hpp"

namespace papilio::io {

/// Closes a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const noexcept { return number_; }
  /// False if closing the old one failed, which is how some file systems report a failed write.
  bool reset(int number = -1) noexcept;
  /// Leaves the closing to the caller.
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

struct InputFile {
  /// For messages.
  std::string name;
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a regular file, and reads anything else to its end. "-" is standard input. An empty file is an
/// error. For the folder, see `allocate`.
InputFile open_input(const std::string& path, const std::string& scratch_folder = "");

/// Uninitialised bytes. If there is a folder and they are many, they are the pages of a nameless file there,
/// which the system can move out of memory.
std::shared_ptr<void> allocate(std::size_t size, const std::string& scratch_folder);

/// Such memory, for a container that grows.
class Scratch : public std::pmr::memory_resource {
 public:
  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& folder() const noexcept { return folder_; }

 private:
  void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
    const std::shared_ptr<void> block = io::allocate(size, folder_);
    return blocks_.emplace(block.get(), block).first->first;
  }
  void do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/) override {
    blocks_.erase(data);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::string folder_;
  std::map<void*, std::shared_ptr<void>> blocks_;
};

/// Writes to a temporary file beside the path, and renames that in `commit`. "-", pipes, devices and the
/// names of open descriptors, such as /dev/stderr, are streams, which are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// For messages.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] bool is_stream() const noexcept { return target_.empty(); }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_.get(); }
  /// Where the file is, or for a stream the system's folder for temporary files.
  [[nodiscard]] std::string folder() const;
  /// Whether both would end under one name. Streams are compared by the paths that were given.
  [[nodiscard]] bool has_same_target(const OutputFile& other) const;

  /// The name that the file has until `commit`. Not for streams.
  [[nodiscard]] const std::string& temporary() const noexcept { return temporary_; }

  void write(std::string_view bytes);
  /// Gives the file this size on the disk. Not for streams.
  void reserve(std::size_t size);
  /// Gives the file this size, and maps it until `commit`. Not for streams.
  char* map(std::size_t size);
  /// Puts the contents on the disk, and closes the file. It fails if a mapped input has changed meanwhile.
  void finish();
  [[nodiscard]] bool is_finished() const noexcept { return is_finished_; }
  /// Finishes the file if that is still to do, and gives it its name.
  void commit();

 private:
  void create_temporary();
  void keep_owner_and_mode(const struct stat& old) const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  Descriptor descriptor_;
  std::shared_ptr<void> mapping_;
  /// The file that this one replaces.
  std::optional<struct stat> old_;
  bool has_written_ = false;
  bool is_finished_ = false;
};

/// Removes the temporary files that are not yet committed, up to two of them. Safe in a signal handler.
void remove_unfinished_output() noexcept;

}  // namespace papilio::io
