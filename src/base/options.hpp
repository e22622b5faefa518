// The one list of each options struct's members, and the one list of each enumeration's names. Checks, the
// keys of cached plans, the comparison of ranks' arguments and the fronts' keywords all follow them.
#pragma once

#include <array>
#include <iomanip>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "base/fail.hpp"
#include "papilio/convolve.hpp"
#include "papilio/fft.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"

namespace papilio {

/// Defines `for_each_option(options, visit)`, which calls `visit(name, member)` for each member in order. It
/// does not compile unless every member is listed.
#define PAPILIO_OPTIONS(Struct, ...)                              \
  template <class Options, class Visit>                           \
    requires std::is_same_v<std::remove_const_t<Options>, Struct> \
  void for_each_option(Options& options, const Visit& visit) {    \
    auto& [__VA_ARGS__] = options;                                \
    static constexpr auto names = split_names(#__VA_ARGS__);      \
    [&](auto&... members) {                                       \
      const std::string_view* name = names.data();                \
      (visit(*name++, members), ...);                             \
    }(__VA_ARGS__);                                               \
  }

/// Splits "a, b, c", as the preprocessor spells a list of arguments.
consteval auto split_names(std::string_view list) {
  std::array<std::string_view, 32> names{};
  for (std::size_t index = 0; !list.empty(); ++index) {
    names.at(index) = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), names[index].size() + 2));
  }
  return names;
}

PAPILIO_OPTIONS(ConvolutionOptions, mode, axes, boundary, fill, window, nan, exact, rounding, subnormals,
                dtype, limbs, method, max_memory, correlate, clip, min_weight, sum_axes)
PAPILIO_OPTIONS(FftOptions, axes, shape, kind, norm, directions, kinds, orthogonalize, out_strides)
PAPILIO_OPTIONS(NttOptions, field, axis, root, shift, negacyclic, in_order, out_order, method, dtype,
                directions)
PAPILIO_OPTIONS(LdeOptions, field, axis, root, shift, in_order, out_order, dtype, coefficients)
PAPILIO_OPTIONS(PolymulOptions, wrap, dtype)

template <class Options>
concept OptionsStruct =
    requires(const Options& options) { for_each_option(options, [](auto&&... /*any*/) {}); };

/// The names of an enumeration's values, from 0 on.
template <class Enum>
inline constexpr std::array<std::string_view, 0> value_names{};

// GCC would export each specialisation, whatever the default visibility.
#define PAPILIO_VALUE_NAMES(Enum, ...)                                    \
  template <>                                                             \
  [[gnu::visibility("hidden")]] inline constexpr auto value_names<Enum> = \
      std::to_array<std::string_view>({__VA_ARGS__});

PAPILIO_VALUE_NAMES(Mode, "full", "same", "valid")
PAPILIO_VALUE_NAMES(Boundary, "zero", "wrap", "reflect", "mirror", "nearest", "constant")
PAPILIO_VALUE_NAMES(NanPolicy, "propagate", "interpolate")
PAPILIO_VALUE_NAMES(Rounding, "nearest", "up", "down", "zero")
PAPILIO_VALUE_NAMES(Subnormals, "keep", "flush")
PAPILIO_VALUE_NAMES(ConvolutionMethod, "auto", "direct", "transform")
PAPILIO_VALUE_NAMES(FftKind, "complex", "real_input", "real_output", "dct1", "dct2", "dct3", "dct4", "dst1",
                    "dst2", "dst3", "dst4")
PAPILIO_VALUE_NAMES(Norm, "backward", "ortho", "forward")
PAPILIO_VALUE_NAMES(Directions, "both", "forward", "inverse")
PAPILIO_VALUE_NAMES(Order, "natural", "bitrev")
PAPILIO_VALUE_NAMES(NttMethod, "auto", "direct", "cooley-tukey", "six-step")
PAPILIO_VALUE_NAMES(Coefficients, "unused", "given", "written")
PAPILIO_VALUE_NAMES(Wrap, "none", "cyclic", "negacyclic")

#undef PAPILIO_VALUE_NAMES
#undef PAPILIO_OPTIONS

/// Joins names as in "a, b or c", with `quote` round each.
inline std::string alternatives(std::span<const std::string_view> names, std::string_view quote = "") {
  std::string text;
  for (const std::string_view& name : names)
    text += concat(text.empty() ? "" : &name == &names.back() ? " or " : ", ", quote, name, quote);
  return text;
}

template <class Enum>
bool has_name(Enum value) {
  return static_cast<std::size_t>(value) < value_names<Enum>.size();
}

/// Refuses options in which an enumeration has a value that is not one of its own.
void check_names(const OptionsStruct auto& options) {
  for_each_option(options, []<class Value>(std::string_view name, const Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      if (!has_name(value))
        fail(ErrorCode::invalid_value, name, ' ', static_cast<int>(value), " is unknown; use ",
             alternatives(value_names<Value>));
    }
  });
}

/// An option's value for people, with enough digits to tell any two apart.
template <class Value>
std::string text_of(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return has_name(value) ? std::string(value_names<Value>[static_cast<int>(value)])
                           : concat(static_cast<int>(value));
  } else if constexpr (std::is_same_v<Value, Number>) {
    return std::visit([](auto number) { return concat(std::setprecision(17), number); }, value);
  } else if constexpr (std::is_same_v<Value, std::optional<Type>> ||
                       std::is_same_v<Value, std::optional<bool>>) {
    return value ? concat(*value) : "unset";
  } else if constexpr (std::is_same_v<Value, Field>) {
    return value.name();
  } else if constexpr (std::is_same_v<Value, Uint256>) {
    return value.to_string();
  } else if constexpr (std::is_same_v<Value, Slice>) {
    return concat(value.begin, ':', value.end);
  } else if constexpr (requires { typename Value::value_type; }) {
    std::string text;
    for (const auto& item : value) text += (text.empty() ? "" : ",") + text_of(item);
    return text.empty() ? "unset" : text;
  } else {
    return concat(value);
  }
}

/// Each option's name and value, with semicolons between them.
std::string words_of(const OptionsStruct auto& options) {
  std::string words;
  for_each_option(options, [&](std::string_view name, const auto& value) {
    words += concat(words.empty() ? "" : ";", name, ' ', text_of(value));
  });
  return words;
}

}  // namespace papilio
