// Building messages and throwing errors.
#pragma once

#include <locale>
#include <ostream>
#include <sstream>
#include <string>

#include "papilio/layout.hpp"

namespace papilio {

/// As Python prints a tuple.
std::ostream& operator<<(std::ostream& stream, const Extents& extents);
inline std::ostream& operator<<(std::ostream& stream, Type type) { return stream << name_of(type); }

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);  // Or else a lack of memory would only cut the text short.
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, concat(parts...));
}

}  // namespace papilio
