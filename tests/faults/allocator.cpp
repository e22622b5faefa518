// Takes the place of operator new, and of posix_memalign and free through the linker's --wrap.
#include "faults/allocator.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace papilio::test {
namespace {

Shortage current;
std::atomic<std::int64_t> asked = 0;
std::atomic<std::int64_t> refused = 0;
std::atomic<std::int64_t> live = 0;

bool refuses(std::size_t bytes) {
  const std::int64_t index = asked++;
  const bool fails =
      bytes > current.max_bytes || index == current.granted || (current.lasts && index > current.granted);
  ++(fails ? refused : live);
  return fails;
}

}  // namespace

void start_shortage(const Shortage& shortage) {
  current = shortage;
  asked = 0;
  refused = 0;
}

std::int64_t end_shortage() {
  current = {};
  return refused;
}

std::int64_t live_blocks() { return live; }

}  // namespace papilio::test

// NOLINTBEGIN(readability-identifier-naming): the linker gives these names.
extern "C" {
int __real_posix_memalign(void** block, std::size_t alignment, std::size_t bytes);
void __real_free(void* block);

int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t bytes) {
  return papilio::test::refuses(bytes) ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
}

void __wrap_free(void* block) {
  if (block != nullptr) --papilio::test::live;
  __real_free(block);
}
}
// NOLINTEND(readability-identifier-naming)

using Alignment = std::align_val_t;

// A sanitizer has its own version of each form, so none may be left to forward to another by default.
void* operator new(std::size_t bytes, Alignment alignment, const std::nothrow_t& /*tag*/) noexcept {
  void* block = nullptr;
  const std::size_t multiple = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  return __wrap_posix_memalign(&block, multiple, bytes) == 0 ? block : nullptr;
}
void* operator new(std::size_t bytes, Alignment alignment) {
  if (void* const block = operator new(bytes, alignment, std::nothrow)) return block;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  return operator new(bytes, Alignment{1}, tag);
}
void* operator new(std::size_t bytes) { return operator new(bytes, Alignment{1}); }
void* operator new[](std::size_t bytes) { return operator new(bytes, Alignment{1}); }
void* operator new[](std::size_t bytes, Alignment alignment) { return operator new(bytes, alignment); }

void operator delete(void* block) noexcept { __wrap_free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { __wrap_free(block); }
void operator delete(void* block, Alignment /*alignment*/) noexcept { __wrap_free(block); }
void operator delete(void* block, std::size_t /*bytes*/, Alignment /*alignment*/) noexcept {
  __wrap_free(block);
}
void operator delete[](void* block) noexcept { __wrap_free(block); }
void operator delete[](void* block, std::size_t /*bytes*/) noexcept { __wrap_free(block); }
void operator delete[](void* block, Alignment /*alignment*/) noexcept { __wrap_free(block); }
void operator delete[](void* block, std::size_t /*bytes*/, Alignment /*alignment*/) noexcept {
  __wrap_free(block);
}
