// Scales rows of sliding sums, rounds them to the result's type, and writes them.
#include <type_traits>

#include "convolve/sliding/cpu/cell_types_isa.hpp"
#include "convolve/sliding/cpu/routines.hpp"
#include "convolve/sliding/rounding.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;

/// Calls `convert(sums, count)` on each vector of N sums of which `count` are wanted, and writes what it
/// gives.
template <class From, Type To, int N, class Convert>
PAPILIO_KERNEL void write_rows(const Lines from, const Writing to, Convert convert) {
  using Cell = CellOf<To>;
  constexpr i64 size = sizeof(Cell);
  for (i64 row = 0; row < from.rows; ++row) {
    const auto* const sums = reinterpret_cast<const From*>(from.cells + row * from.pitch);
    char* pixel = to.first + row * to.row_stride;
    const auto at = [&](i64 x) PAPILIO_INLINE { return load_vector<Vector<From, N>>(sums + x); };
    if (to.is_dense && !to.repairs && from.width >= N) {
      i64 x = 0;
      for (; x + N <= from.width; x += N) store_vector(pixel + x * size, convert(at(x), 0, N));
      if (x < from.width)
        store_vector(pixel + (from.width - N) * size, convert(at(from.width - N), x + N - from.width, N));
      continue;
    }
    for (i64 x = 0, channel = 0; x < from.width; x += N) {
      const i64 count = math::min<i64>(N, from.width - x);
      Cell cells[N];
      store_vector(cells, convert(at(x), 0, count));
      for (i64 i = 0; i < count; ++i) {
        char* const cell = pixel + channel * to.channel_stride;
        if (math::is_integer(To) || !to.repairs || !math::is_finite_cell(cell, To))
          *reinterpret_cast<Cell*>(cell) = cells[i];
        if (++channel < to.channels) continue;
        channel = 0;
        pixel += to.pixel_stride;
      }
    }
  }
}

template <class Real, class From>
PAPILIO_KERNEL Native<Real> reals_of(Vector<From, kernel::native_lanes<Real>> sums) {
  constexpr int lanes = kernel::native_lanes<Real>;
  if constexpr (sizeof(From) == 2) {
    return bit_cast<Native<Real>>(converted<Real, lanes, math::i32>(converted<math::i32, lanes, From>(sums)));
  } else {
    return bit_cast<Native<Real>>(converted<Real, lanes, From>(sums));
  }
}

template <class From, class Real, Type To>
void write_floats(const Lines& from, const Writing& to) {
  using P = Native<Real>;
  constexpr int lanes = P::size;
  const P scale = splat<P>(Real(to.scale));
  write_rows<From, To, lanes>(from, to, [&](auto sums, i64 /*begin*/, i64 /*end*/) PAPILIO_INLINE {
    const auto cells =
        bit_cast<Vector<Real>>(kernel::mul_add(reals_of<Real, From>(sums), scale, splat<P>(0)));
    if constexpr (math::is_short_float(To)) {
      Short halves[lanes];
      for (int i = 0; i < lanes; ++i)
        math::write_real(reinterpret_cast<char*>(halves + i), To, Real(cells[i]));
      return load_vector<Vector<Short, lanes>>(halves);
    } else {
      return converted<CellOf<To>, lanes, Real>(cells);
    }
  });
}

/// Sums of 16 bits that fit the result as they stand.
template <class From, Type To>
void copy_integers(const Lines& from, const Writing& to) {
  using Cell = std::make_unsigned_t<CellOf<To>>;
  constexpr int lanes = kernel::native_lanes<kernel::detail::Conditional<sizeof(Cell) == 1, Short, Cell>>;
  write_rows<From, To, lanes>(from, to, [](auto sums, i64 /*begin*/, i64 /*end*/) PAPILIO_INLINE {
    if constexpr (sizeof(Cell) <= 2) {
      return converted<Cell, lanes, Short>(Vector<Short, lanes>(sums));
    } else {
      return converted<std::make_signed_t<Cell>, lanes, math::i32>(converted<math::i32, lanes, From>(sums));
    }
  });
}

/// Sums of 16 bits whose cells fit a result of at most 16. Their even and odd lanes go through floats apart.
template <class From, Type To>
void scale_shorts(const Lines& from, const Writing& to) {
  using P = Native<float>;
  using Words = Vector<math::u32>;
  using Signed = Vector<math::i32>;
  constexpr int lanes = 2 * P::size;
  const P scale = splat<P>(float(to.scale));
  write_rows<From, To, lanes>(from, to, [&](auto sums, i64 /*begin*/, i64 /*end*/) PAPILIO_INLINE {
    const auto rounded = [&](Words high) PAPILIO_INLINE {
      const Signed whole = std::is_signed_v<From> ? Signed(high) >> 16 : Signed(high >> 16);
      const auto reals = bit_cast<P>(converted<float, P::size, math::i32>(whole));
      return bit_cast<Words>(math::biased<float>(reals, scale, kernel::Rounding::nearest));
    };
    const Words cells = (rounded(Words(sums) << 16) & 0xffff) | rounded(Words(sums)) << 16;
    return converted<std::make_unsigned_t<CellOf<To>>, lanes, Short>(Vector<Short, lanes>(cells));
  });
}

/// For cells that fit a result of at most 16 bits.
template <class From, class Real, Type To>
void truncate(const Lines& from, const Writing& to) {
  constexpr int lanes = Native<Real>::size;
  const auto scale = splat<Native<Real>>(Real(to.scale));
  write_rows<From, To, lanes>(from, to, [&](auto sums, i64 /*begin*/, i64 /*end*/) PAPILIO_INLINE {
    const auto cells = bit_cast<Vector<Real>>(reals_of<Real, From>(sums) * scale);
    const auto whole = Vector<math::u32, lanes>(__builtin_convertvector(cells, Vector<math::i32, lanes>));
    return converted<std::make_unsigned_t<CellOf<To>>, lanes, math::u32>(whole);
  });
}

template <class From, class Real, Type To, bool IsUsual, bool Checks>
void round_integers(const Lines& from, const Writing& to, Misfits& misfits) {
  using P = Native<Real>;
  using Word = kernel::detail::Bits<Real>;
  using Words = Vector<Word>;
  constexpr int lanes = P::size;
  const P scale = splat<P>(Real(to.scale));
  const kernel::Rounding rounding = IsUsual ? kernel::Rounding::nearest : to.rounding;
  Words saturated{};
  auto are_numbers = splat<P>(0) < splat<P>(1);
  write_rows<From, To, lanes>(
      from, to, [&](auto sums, [[maybe_unused]] i64 begin, [[maybe_unused]] i64 end) PAPILIO_INLINE {
        P x = math::biased<Real>(reals_of<Real, From>(sums), scale, rounding);
        if constexpr (Checks) {
          const P index = kernel::iota<P>();
          const P wanted =
              begin == 0 && end == lanes
                  ? x
                  : kernel::blend((splat<P>(Real(begin)) <= index) & (index < splat<P>(Real(end))), x,
                                  splat<P>(math::integer_bias<Real>));
          x = math::clamped<Real>(x, To);
          are_numbers = are_numbers & (wanted <= splat<P>(Real(math::infinity())));
          const P inside = begin == 0 && end == lanes ? x : math::clamped<Real>(wanted, To);
          saturated =
              bit_cast<Vector<Real>>(inside) != bit_cast<Vector<Real>>(wanted) ? saturated + 1 : saturated;
        }
        auto words = bit_cast<Words>(x);
        if constexpr (sizeof(CellOf<To>) == 8) words -= bit_cast<Word>(math::integer_bias<Real>);
        return converted<std::make_unsigned_t<CellOf<To>>, lanes, Word>(words);
      });
  if constexpr (Checks) {
    misfits.saturated += i64(kernel::reduce(bit_cast<Native<Word>>(saturated), kernel::add));
    misfits.has_nan = misfits.has_nan || !kernel::all(are_numbers);
  }
}

template <class From, class Real, Type To>
void write(const Lines& from, const Writing& to, [[maybe_unused]] Misfits& misfits) {
  if constexpr (sizeof(From) == 2 && math::is_integer(To)) {
    if (to.scale == 1 && !to.may_saturate) return copy_integers<From, To>(from, to);
    if constexpr (sizeof(CellOf<To>) <= 2) {
      if (!to.may_saturate && to.rounding == kernel::Rounding::nearest)
        return scale_shorts<From, To>(from, to);
    }
  }
  if constexpr (!math::is_integer(To)) {
    write_floats<From, Real, To>(from, to);
  } else if constexpr (sizeof(Real) == 8 || sizeof(CellOf<To>) <= 2) {
    if constexpr (sizeof(CellOf<To>) <= 2) {
      if (to.rounding == kernel::Rounding::zero && !to.may_saturate)
        return truncate<From, Real, To>(from, to);
    }
    if (to.rounding != kernel::Rounding::nearest)
      return round_integers<From, Real, To, false, true>(from, to, misfits);
    (to.may_saturate ? round_integers<From, Real, To, true, true>
                     : round_integers<From, Real, To, true, false>)(from, to, misfits);
  }
}

}  // namespace

SlidingRoutines::Write writer_of(Type lanes, bool in_doubles, Type result) {
  return for_type(result, [&](auto type) -> SlidingRoutines::Write {
    constexpr auto to = type.value == int(Type::boolean) ? Type::uint8 : Type(type.value);
    if (lanes == Type::float64) return write<double, double, to>;
    if constexpr (to != Type::float64) {
      if (lanes == Type::int16) return write<short, float, to>;
      if (lanes == Type::uint16) return write<Short, float, to>;
      if (!in_doubles) return write<float, float, to>;
    }
    return write<float, double, to>;
  });
}

}  // namespace papilio::cpu::PAPILIO_TARGET
