// The judgement of a result.
#include "support/expected.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace papilio::test {
namespace {

bool part_is_right(Real got, Real wanted, const Expected::Cell& cell, Type type) {
  if (!std::isfinite(got) && cell.may_be_non_finite) return true;
  if (std::isnan(wanted)) return std::isnan(got);
  if (std::isfinite(got) && std::isfinite(wanted) && std::abs(got - wanted) <= cell.bound) return true;
  const Real nearest = rounded(wanted, type);
  // Where the bound itself is out of range, a sum that overflows has no sure sign.
  if (std::isfinite(wanted) && std::isinf(nearest) && cell.bound > highest(type)) return std::isinf(got);
  return got == nearest;
}

template <class T>
bool parts_are_finite(const Array& array) {
  const std::span parts(reinterpret_cast<const T*>(array.bytes().data()), array.bytes().size() / sizeof(T));
  return std::ranges::all_of(parts, [](T part) { return std::isfinite(part); });
}

/// A quick way for large arrays. It does not know the 16-bit floats.
bool is_surely_finite(const Array& array) {
  const Type part = part_of(array.type());
  return part == Type::float32 ? parts_are_finite<float>(array)
                               : part == Type::float64 && parts_are_finite<double>(array);
}

}  // namespace

bool Expected::overflows() const {
  const auto is_outside = [low = lowest(layout.type()), high = highest(layout.type())](const Cell& cell) {
    return cell.value.real() < low || cell.value.real() > high;
  };
  return is_integer(layout.type()) && std::ranges::any_of(cells, is_outside);
}

std::string Expected::faults_of(const Array& actual) const {
  if (actual.layout() != layout) return to_string(actual.layout()) + " is not " + to_string(layout);
  constexpr int max_shown = 4;
  const Type type = layout.type();
  std::ostringstream shown;
  shown << std::setprecision(20);
  std::int64_t wrong = 0;
  const auto show = [&](const char* words, Complex value) {
    shown << words;
    if (is_integer(type) || !exact) {
      is_complex(type) ? shown << value : shown << value.real();
    } else {
      const std::complex<double> bits(value);
      is_complex(type) ? shown << std::hexfloat << bits : shown << std::hexfloat << bits.real();
    }
  };
  const auto note = [&](std::int64_t index) {
    if (++wrong > max_shown) return false;
    shown << "\n  " << to_string(position_of(index, layout.shape()));
    show(" is ", actual.complex_at(index));
    return true;
  };

  Array one(type, {1});
  const auto is_right = [&](const Cell& cell) {
    if (exact) {
      one.set_complex(0, cell.value);
      return std::ranges::equal(one.bytes(),
                                actual.bytes().subspan(cell.index * size_of(type), size_of(type)));
    }
    const Complex got = actual.complex_at(cell.index);
    Cell promise = cell;
    if (is_guarded) promise.bound = std::min(cell.bound, cell.own_bound);
    return !(is_guarded && cell.is_never_negative && got.real() < 0) &&
           part_is_right(got.real(), cell.value.real(), promise, type) &&
           (!is_complex(type) || part_is_right(got.imag(), cell.value.imag(), promise, type));
  };

  for (const Cell& cell : cells) {
    if (is_right(cell) || !note(cell.index)) continue;
    show(", not ", cell.value);
    if (!exact)
      shown << " within "
            << static_cast<double>(is_guarded ? std::min(cell.bound, cell.own_bound) : cell.bound);
  }
  const Real least = flushed ? min_normal(type) : 0;
  const auto is_barred = [&](Real part) {
    return (finite && !std::isfinite(part)) || (part != 0 && std::abs(part) < least);
  };
  if (wrong == 0 && (flushed || (finite && !is_surely_finite(actual)))) {
    for (std::int64_t index = 0; index < layout.size(); ++index) {
      const Complex got = actual.complex_at(index);
      if (is_barred(got.real()) || is_barred(got.imag())) note(index);
    }
  }
  if (wrong == 0) return "";
  return std::to_string(wrong) + " cells of " + to_string(layout) + " are wrong:" + shown.str() + "\n";
}

}  // namespace papilio::test
