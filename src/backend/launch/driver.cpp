// Copies within a device.
#include "backend/launch/driver.hpp"

#include <algorithm>
#include <array>

namespace papilio::launch {

i64 Driver::blocks_for(i64 cells) const {
  return std::min<i64>(divide_up(cells, gpu::cell_threads), 4 * machine().processors);
}

void Driver::copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const {
  // A complex element is aligned only as its parts are.
  const auto addresses = reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
  const i64 word_bytes = std::min<i64>(element_bytes, addresses % 8 == 0 ? 8 : 4);
  const i64 words = element_bytes / word_bytes;
  gpu::Copy functor{from, to, static_cast<int>(word_bytes), 0, walk.size() * words, {}, {}, {}};
  const auto add_axis = [&](i64 extent, i64 from_stride, i64 to_stride) {
    functor.extents[functor.rank] = extent;
    functor.from_strides[functor.rank] = from_stride;
    functor.to_strides[functor.rank++] = to_stride;
  };
  for (const WalkAxis& axis : std::span(walk.axes).first(walk.rank)) {
    add_axis(axis.extent, axis.from_stride * words, axis.to_stride * words);
  }
  if (words > 1) add_axis(words, 1, 1);
  Kernel kernel{gpu::Kind::copy};
  load(std::array{&kernel});
  launch(kernel, blocks_for(functor.words), &functor, stream);
}

}  // namespace papilio::launch
