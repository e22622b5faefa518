// Rounding and saturation for integer outputs.
#include "io/narrow.hpp"

#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "io/types.hpp"

namespace papilio::io {
namespace {

enum class Fit : std::uint8_t { exact, rounded, saturated, none };

template <class Real>
Real to_whole(Real value, Rounding rounding) {
  if (rounding == Rounding::nearest) return std::rint(value);
  if (rounding == Rounding::zero) return std::trunc(value);
  return rounding == Rounding::up ? std::ceil(value) : std::floor(value);
}

template <class To, class From>
Fit store(From value, Rounding rounding, To& cell) {
  using Limits = std::numeric_limits<To>;
  From whole = value;
  bool in_range = false;
  if constexpr (std::is_floating_point_v<From>) {
    if (std::isnan(value)) return Fit::none;
    whole = to_whole(value, rounding);
    // The largest integer may not be a float, but the power of two above it is.
    constexpr From end = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
    in_range = whole >= static_cast<From>(Limits::min()) && whole < end;
  } else {
    in_range = std::in_range<To>(value);
  }
  if (!in_range) {
    cell = value > 0 ? Limits::max() : Limits::min();
    return Fit::saturated;
  }
  cell = static_cast<To>(+whole);  // The plus takes an int8 as a number, not a character.
  return whole == value ? Fit::exact : Fit::rounded;
}

struct Outcome {
  /// The cells stored before the first that was refused.
  std::int64_t stored = 0;
  std::int64_t saturated = 0;
};

template <class To, class From>
Outcome store_all(const From* from, To* to, std::int64_t count, const WriteOptions& options,
                  bool has_nodata) {
  Outcome outcome;
  for (; outcome.stored < count; ++outcome.stored) {
    const Fit fit = store(widen(from[outcome.stored]), options.rounding, to[outcome.stored]);
    if (fit == Fit::none && has_nodata) {
      to[outcome.stored] = 0;
      continue;
    }
    if (fit == Fit::none || (fit != Fit::exact && !options.clip)) break;
    outcome.saturated += fit == Fit::saturated ? 1 : 0;
  }
  return outcome;
}

std::string range_text(Type type) {
  std::string text;
  visit_integer(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    text = fmt::format("{} ({} to {})", name_of(type), Limits::min(), Limits::max());
  });
  return text;
}

[[noreturn]] void refuse(const View<const void>& from, std::int64_t index, Type type,
                         const std::string& name) {
  std::string value;
  double magnitude = 0;
  visit_real(from.layout().type(), [&]<class T>(T) {
    const auto cell = widen(static_cast<const T*>(from.data())[index]);
    value = fmt::to_string(cell);
    magnitude = static_cast<double>(cell);
  });
  Extents position = from.shape();
  for (std::size_t axis = position.size(); axis-- > 0;) {
    position[axis] = index % from.shape()[axis];
    index /= from.shape()[axis];
  }
  if (std::isnan(magnitude)) {
    fail(name,
         "cell {} is nan, which no {} stands for, even with --clip; write floats to a .tif or .npy file",
         shape_text(position), name_of(type));
  }
  const bool needs_more_bits = type == Type::uint8 && magnitude > std::numeric_limits<std::uint8_t>::max();
  fail(name,
       "cell {} is {}, which {} cannot hold; --clip rounds and saturates, {}a .tif or .npy file keeps it",
       shape_text(position), value, range_text(type),
       needs_more_bits ? "--dtype uint16 gives 16 bits, and " : "and ");
}

}  // namespace

void narrow(const View<const void>& from, const View<void>& to, const std::string& name,
            const WriteOptions& options, bool has_nodata) {
  const std::int64_t count = from.layout().size();
  const Type type = to.layout().type();
  Outcome outcome;
  visit_real(from.layout().type(), [&]<class From>(From) {
    visit_integer(type, [&]<class To>(To) {
      outcome = store_all(static_cast<const From*>(from.data()), static_cast<To*>(to.data()), count, options,
                          has_nodata);
    });
  });
  if (outcome.stored < count) refuse(from, outcome.stored, type, name);
  note_saturated(name, outcome.saturated, to.layout(), options);
}

void note_saturated(const std::string& name, std::int64_t saturated, const Layout& cells,
                    const WriteOptions& options) {
  if (saturated == 0) return;
  options.notify(fmt::format("{}: saturated {} of {} to fit {}", name, saturated,
                             counted(cells.size(), "cell"), range_text(cells.type())));
}

}  // namespace papilio::io
