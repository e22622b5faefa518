// The part of the C ABI of XLA's foreign function interface that we use, so that building needs no JAX.
//
// Later minor versions only add members at the ends of these structs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace papilio::python::xla {

inline constexpr int major_version = 0;
inline constexpr int minor_version = 3;

/// Null for success.
using Status = void*;

/// The status codes of Abseil.
enum class Code : int { invalid_argument = 3, resource_exhausted = 8, out_of_range = 11, internal = 13 };

struct Extension {
  std::size_t size;
  int type;
  const Extension* next;
};

/// Nearly every struct starts so.
struct Header {
  std::size_t size = 0;
  const Extension* extension = nullptr;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

/// With this extension, XLA asks a handler to describe itself and do nothing else.
struct MetadataRequest {
  static constexpr int type = 1;
  Extension base;
  Metadata* answer;
};

struct NewError {
  Header header;
  const char* message;
  Code code;
};

template <class Answer>
struct Query {
  Header header;
  void* context;
  Answer answer;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Status (*new_error)(NewError*);
  std::array<void*, 3> unused;
  Status (*stream)(Query<void*>*);
  std::array<void*, 12> also_unused;
  Status (*device_ordinal)(Query<std::int32_t>*);
};

struct Buffer {
  Header header;
  int type;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
};

struct Buffers {
  Header header;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Attributes {
  static constexpr int text_kind = 4;
  Header header;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  const void* const* values;
};

struct CallFrame {
  Header header;
  const Api* api;
  void* context;
  int stage;
  Buffers inputs;
  Buffers results;
  Attributes attributes;
};

}  // namespace papilio::python::xla
