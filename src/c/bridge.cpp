// Turns the C interface's arguments into C++ ones.
#include "c/bridge.hpp"

#include <algorithm>
#include <cstring>

namespace papilio::c {
namespace {

static_assert(PAPILIO_ERROR_INVALID_VALUE == static_cast<int>(ErrorCode::invalid_value));
static_assert(PAPILIO_ERROR_CANCELLED == static_cast<int>(ErrorCode::cancelled));
static_assert(PAPILIO_BOOL == static_cast<int>(Type::boolean));
static_assert(PAPILIO_BFLOAT16 == static_cast<int>(Type::bfloat16));

// Far above any struct of ours, and far below most uninitialised words.
constexpr std::size_t largest_struct = 1024;

}  // namespace

std::size_t checked_size(const void* given, std::string_view name) {
  const std::size_t size = *static_cast<const std::size_t*>(given);
  if (size == 0 || size > largest_struct || size % sizeof(std::size_t) != 0) {
    refuse(name, ".size is ", size, "; set it to the sizeof of the struct");
  }
  return size;
}

void read_sized(const void* given, void* known, std::size_t known_size, std::string_view name) {
  const std::span bytes(static_cast<const std::byte*>(given), checked_size(given, name));
  const std::size_t shared = std::min(bytes.size(), known_size);
  if (std::ranges::any_of(bytes.subspan(shared), [](std::byte byte) { return byte != std::byte{}; })) {
    refuse(name, " sets a field past the ", known_size,
           " bytes that this library knows; leave it zero, or use a newer library");
  }
  std::memcpy(known, given, shared);
}

papilio_layout borrow(const Layout& layout) noexcept {
  return {static_cast<papilio_type>(layout.type()), static_cast<std::int32_t>(layout.rank()),
          layout.shape().begin(), layout.strides().begin()};
}

Type to_type(papilio_type type, std::string_view name, std::string_view member) {
  if (type < PAPILIO_BOOL || type > PAPILIO_BFLOAT16) {
    fail(ErrorCode::invalid_type, "the ", member, " of ", name, " is ", type,
         "; use an element type such as PAPILIO_FLOAT32");
  }
  return static_cast<Type>(type);
}

std::size_t checked_count(std::int32_t count, bool has_list, std::string_view names) {
  if (count < 0 || std::cmp_greater(count, max_rank) || has_list != (count > 0)) {
    refuse("options.count is ", count, "; it must be the length of ", names, ", from 1 to ", max_rank,
           ", or 0 if both are NULL");
  }
  return static_cast<std::size_t>(count);
}

Device to_device(const papilio_device* device) { return device != nullptr ? device->device : Device(); }

Layout to_layout(const papilio_layout* layout, std::string_view name) {
  const auto& [type, rank, shape, strides] = required(layout, name);
  if (rank < 0 || std::cmp_greater(rank, max_rank)) {
    refuse("the rank of ", name, " is ", rank, "; it must be from 0 to ", max_rank);
  }
  if (rank > 0 && shape == nullptr) {
    refuse("the shape of ", name, " is NULL, but its rank is ", rank);
  }
  const Type element = to_type(type, name, "type");
  const auto axes = static_cast<std::size_t>(rank);
  const Extents extents(std::span(shape, axes));
  if (strides == nullptr) return {element, extents};
  return {element, extents, Extents(std::span(strides, axes))};
}

RunOptions to_run_options(const papilio_run_options* given) {
  const papilio_run_options options = read_options(given);
  if (options.workspace == nullptr && options.workspace_bytes > 0) {
    refuse("options.workspace is NULL, but options.workspace_bytes is ", options.workspace_bytes,
           "; set both or neither");
  }
  RunOptions result{.stream = options.stream,
                    .workspace = {static_cast<std::byte*>(options.workspace), options.workspace_bytes}};
  if (options.progress != nullptr) {
    // Two words fit inside a std::function, so a run with a workspace still allocates nothing.
    result.progress = [progress = options.progress, context = options.progress_context](double fraction) {
      return progress(context, fraction) != 0;
    };
  }
  return result;
}

}  // namespace papilio::c
