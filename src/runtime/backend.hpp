// What a back end offers: memory, streams, and the device that plans are made for.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/walk.hpp"
#include "papilio/device.hpp"
#include "runtime/machine.hpp"
#include "runtime/plan.hpp"

namespace papilio::cpu {
struct Processor;
}
namespace papilio::launch {
class Driver;
}

namespace papilio::detail {

/// A back end must outlive its programs.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Machine machine() const = 0;
  /// Back ends with the same identity may share their plans. Those of one that has none are not cached.
  [[nodiscard]] virtual std::string identity() const { return {}; }
  [[nodiscard]] virtual bool is_host() const { return false; }

  [[nodiscard]] virtual void* allocate(i64 bytes) const = 0;
  virtual void release(void* data) const noexcept = 0;
  /// Memory for the work on one stream. It may be given back as soon as that work is enqueued.
  [[nodiscard]] virtual void* borrow(i64 bytes, Stream /*stream*/) const { return allocate(bytes); }
  virtual void give_back(void* data, Stream /*stream*/) const noexcept { release(data); }

  /// Host memory that transfers reach at full speed.
  [[nodiscard]] virtual std::shared_ptr<std::byte[]> host_memory(i64 bytes) const {
    return std::make_shared_for_overwrite<std::byte[]>(bytes);
  }
  /// A stream whose work may overlap that of all others.
  [[nodiscard]] virtual std::shared_ptr<void> new_stream() const { return nullptr; }

  /// While the result lives, other libraries that this thread calls can work on the device's memory.
  [[nodiscard]] virtual std::shared_ptr<void> make_current() const { return nullptr; }

  /// One such stream that is kept, on which plans upload their tables.
  [[nodiscard]] virtual Stream planning_stream() const { return nullptr; }
  /// Whether work on a stream may still be writing to this host memory.
  [[nodiscard]] virtual bool is_pinned(const void* /*data*/) const { return false; }
  /// Whether the work on this stream goes into a graph, and so cannot be waited for.
  [[nodiscard]] virtual bool is_capturing(Stream /*stream*/) const { return false; }
  /// Keeps `owner` alive for as long as the graph that this stream is capturing, and all copies of it.
  virtual void keep_with_graph(Stream /*stream*/, const std::shared_ptr<const void>& /*owner*/) const {}

  /// Copies from or to the host, after the work on `stream`, and waits.
  virtual void transfer(const void* from, void* to, i64 bytes, Stream stream) const = 0;
  /// Enqueues a copy within the device.
  virtual void copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const = 0;
  virtual void synchronize(Stream stream) const = 0;

  /// One of these is not null.
  [[nodiscard]] virtual const cpu::Processor* processor() const { return nullptr; }
  [[nodiscard]] virtual const launch::Driver* driver() const { return nullptr; }

  /// The plan that runs a recipe here. Beside each recipe stand its two overloads of `make_plan`.
  template <class Recipe>
  [[nodiscard]] auto prepare(const Recipe& recipe) const {
    return is_host() ? make_plan(*processor(), recipe) : make_plan(*driver(), recipe);
  }
};

/// Memory for the work on one stream.
class Borrowed {
 public:
  Borrowed(const Backend& backend, i64 bytes, Stream stream)
      : backend_(backend), stream_(stream), data_(static_cast<std::byte*>(backend.borrow(bytes, stream))) {}
  ~Borrowed() { backend_.give_back(data_, stream_); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  const Backend& backend_;
  Stream stream_;
  std::byte* data_;
};

/// Memory that goes back to its back end with its last owner.
inline std::shared_ptr<std::byte> allocate_shared(const Backend& backend, i64 bytes) {
  return {static_cast<std::byte*>(backend.allocate(bytes)),
          [&backend](std::byte* data) { backend.release(data); }};
}

}  // namespace papilio::detail
