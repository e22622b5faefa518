// Guard zones. Only dense copies of bytes cross to the device, so that strides are the test's own work.
#include "support/guarded.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace papilio::test {
namespace {

constexpr std::int64_t guard_bytes = 4096;
constexpr std::uint8_t poison = 0xff;

std::int64_t element_bytes(const Layout& layout) { return static_cast<std::int64_t>(size_of(layout.type())); }

/// Bytes from the first cell to the farthest one in `direction`, which is 1 or -1.
std::int64_t reach(const Layout& layout, int direction) {
  if (layout.size() == 0) return 0;
  std::int64_t cells = 0;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    cells += std::max<std::int64_t>(0, direction * layout.strides()[axis] * (layout.shape()[axis] - 1));
  }
  return cells * element_bytes(layout);
}

/// Calls `visit(dense, strided, count)`, all in bytes, for runs of cells that are adjacent in both forms.
template <class Visit>
void for_each_run(const Layout& layout, Visit visit) {
  const std::int64_t width = element_bytes(layout);
  if (layout.size() == 0) return;
  if (layout.strides() == Layout(layout.type(), layout.shape()).strides()) {
    visit(0, 0, layout.size() * width);
    return;
  }
  std::vector<std::int64_t> position(layout.rank());
  std::int64_t offset = 0;
  for (std::int64_t index = 0; index < layout.size(); ++index) {
    visit(index * width, offset * width, width);
    for (std::size_t axis = layout.rank(); axis-- > 0;) {
      offset += layout.strides()[axis];
      if (++position[axis] < layout.shape()[axis]) break;
      offset -= position[axis] * layout.strides()[axis];
      position[axis] = 0;
    }
  }
}

std::vector<std::uint8_t> download(const Buffer<std::uint8_t>& storage, std::int64_t first,
                                   std::int64_t count) {
  std::vector<std::uint8_t> image(count);
  copy(View<const std::uint8_t>(storage.data() + first, {count}, storage.device()),
       View<std::uint8_t>(image.data(), {count}));
  return image;
}

void upload(const std::vector<std::uint8_t>& image, Buffer<std::uint8_t>& storage) {
  copy(View<const std::uint8_t>(image.data(), storage.shape()), storage);
}

/// `origin` is the index in `image` that messages call byte 0 of `what`.
void check_poison(const std::vector<std::uint8_t>& image, std::int64_t origin, const std::string& what) {
  if (image[0] == poison && std::equal(image.begin() + 1, image.end(), image.begin())) return;
  const auto stray = std::ranges::find_if(image, [](std::uint8_t byte) { return byte != poison; });
  throw std::runtime_error("a stray write at byte " + std::to_string(stray - image.begin() - origin) +
                           " of " + what);
}

}  // namespace

Guarded::Guarded(const Device& device, const Layout& layout, std::int64_t misalignment)
    : Guarded(device, nullptr, layout, misalignment) {}

Guarded::Guarded(const Device& device, const Array& values, const Layout& layout, std::int64_t misalignment)
    : Guarded(device, &values, layout, misalignment) {}

Guarded::Guarded(const Device& device, const Array* values, const Layout& layout, std::int64_t misalignment)
    : layout_(layout),
      origin_(guard_bytes + (misalignment * element_bytes(layout)) + reach(layout, -1)),
      storage_(device, {origin_ + reach(layout, 1) + element_bytes(layout) + guard_bytes}) {
  std::vector<std::uint8_t> image(storage_.layout().size(), poison);
  if (values != nullptr) {
    for_each_run(layout_, [&](std::int64_t dense, std::int64_t strided, std::int64_t count) {
      std::memcpy(&image[origin_ + strided], &values->bytes()[dense], count);
    });
  }
  upload(image, storage_);
}

Array Guarded::read() const {
  std::vector<std::uint8_t> image = download(storage_, 0, storage_.layout().size());
  Array values(layout_.type(), layout_.shape());
  for_each_run(layout_, [&](std::int64_t dense, std::int64_t strided, std::int64_t count) {
    std::memcpy(&values.bytes()[dense], &image[origin_ + strided], count);
  });
  // A pass of its own, because the cells of an input may coincide.
  for_each_run(layout_, [&](std::int64_t, std::int64_t strided, std::int64_t count) {
    std::memset(&image[origin_ + strided], poison, count);
  });
  check_poison(image, origin_, to_string(layout_));
  return values;
}

GuardedWorkspace::GuardedWorkspace(const Device& device, std::size_t bytes)
    : storage_(device, {static_cast<std::int64_t>(bytes) + (2 * guard_bytes)}) {
  upload(std::vector<std::uint8_t>(storage_.layout().size(), poison), storage_);
}

std::span<std::byte> GuardedWorkspace::bytes() {
  return {reinterpret_cast<std::byte*>(storage_.data()) + guard_bytes,
          static_cast<std::size_t>(storage_.layout().size() - (2 * guard_bytes))};
}

void GuardedWorkspace::check() const {
  const std::int64_t size = storage_.layout().size() - (2 * guard_bytes);
  const std::string what = "a workspace of " + std::to_string(size) + " bytes";
  check_poison(download(storage_, 0, guard_bytes), guard_bytes, what);
  check_poison(download(storage_, guard_bytes + size, guard_bytes), -size, what);
}

}  // namespace papilio::test
