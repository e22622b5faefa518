// Aligned memory. It is the C library's, so a program may also give it to free(), as it may with FFTW on
// Linux.
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "precision.hpp"

namespace {

template <class T>
T* allocate_array(std::size_t count) {
  return count > SIZE_MAX / sizeof(T) ? nullptr : static_cast<T*>(API(malloc)(count * sizeof(T)));
}

}  // namespace

void* API(malloc)(size_t bytes) {
  // A large array gets huge pages, as a Buffer does, or else strided steps would miss the TLB on every row.
  constexpr std::size_t huge_page_bytes = 2 << 20;
  const bool is_large = bytes >= huge_page_bytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? huge_page_bytes : 64, bytes) != 0) return nullptr;
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

Real* API(alloc_real)(size_t count) { return allocate_array<Real>(count); }

Complex* API(alloc_complex)(size_t count) { return allocate_array<Complex>(count); }

void API(free)(void* memory) { std::free(memory); }

int API(alignment_of)(Real* array) { return static_cast<int>(reinterpret_cast<std::uintptr_t>(array) % 16); }
