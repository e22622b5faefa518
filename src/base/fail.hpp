// Building messages and throwing errors.
#pragma once

#include <locale>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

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

/// Refuses a value that is not one of the enumerators from 0 to `last`, which `choices` names.
template <class Enum>
void check_choice(std::string_view name, Enum value, Enum last, std::string_view choices) {
  if (value < Enum{} || value > last)
    fail(ErrorCode::invalid_value, name, ' ', static_cast<int>(value), " is unknown; use ", choices);
}

}  // namespace papilio
