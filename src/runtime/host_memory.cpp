// Allocates and copies the host's memory.
#include "runtime/host_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "base/fail.hpp"
#include "runtime/machine.hpp"

namespace papilio::cpu {

void* allocate(i64 bytes) {
  const bool huge = bytes >= huge_page_bytes;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? huge_page_bytes : workspace_alignment, bytes) != 0) {
    fail(ErrorCode::out_of_memory, "cannot allocate ", bytes, " bytes of host memory");
  }
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);  // Strided steps would miss the TLB on every row.
  return data;
}

void release(void* data) noexcept { std::free(data); }

void copy(const void* from, void* to, i64 element_bytes, Walk walk) {
  const WalkAxis row = walk.take(walk.rank - 1);
  const bool dense = row.from_stride == 1 && row.to_stride == 1;
  walk.for_each([&](i64 from_offset, i64 to_offset) {
    for (i64 i = 0; i < (dense ? 1 : row.extent); ++i) {
      std::memcpy(static_cast<std::byte*>(to) + (to_offset + i * row.to_stride) * element_bytes,
                  static_cast<const std::byte*>(from) + (from_offset + i * row.from_stride) * element_bytes,
                  element_bytes * (dense ? row.extent : 1));
    }
  });
}

}  // namespace papilio::cpu
