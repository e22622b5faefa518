// Moves rows of cells between an array and a convolution's tile.
#include <type_traits>

#include "convolve/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::min;
using math::splat;

constexpr i64 bytes_of(Type type) {
  switch (type) {
    case Type::int16:
    case Type::uint16:
    case Type::bfloat16:
    case Type::float16: return 2;
    case Type::int32:
    case Type::uint32:
    case Type::float32: return 4;
    case Type::int64:
    case Type::uint64:
    case Type::float64: return 8;
    default: return 1;
  }
}

template <class Real>
struct Rows {
  using Lane = Native<Real>;
  static constexpr i64 lanes = Lane::size;
  static constexpr i64 size = sizeof(Real);

  /// Calls `packets(x, end, place)` for the cells in whole packets, and `cells(x, end, place)` for those
  /// before and after, which lie in one packet each. `place` is that of cell x in the tile.
  template <class Packets, class Cells>
  PAPILIO_KERNEL static void split(i64 begin, i64 end, i64 pitch, Packets packets, Cells cells) {
    const auto place = [&](math::u64 x) PAPILIO_INLINE { return i64(x / lanes * pitch + x % lanes); };
    const i64 first = min((begin + lanes - 1) & -lanes, end);
    const i64 last = math::max(first, end & -lanes);
    if (begin < first) cells(begin, first, place(begin));
    if (first < last) packets(first, last, place(first));
    if (last < end) cells(last, end, place(last));
  }

  static void set(i64 begin, i64 end, double value, i64 pitch, void* to) {
    auto* const tile = static_cast<Real*>(to);
    split(
        begin, end, pitch,
        [&](i64 x, i64 stop, i64 place) PAPILIO_INLINE {
          for (; x < stop; x += lanes, place += pitch) kernel::store(tile + place, splat<Lane>(value));
        },
        [&](i64 x, i64 stop, i64 place)
            PAPILIO_INLINE { kernel::store_partial(tile + place, splat<Lane>(value), stop - x); });
  }

  /// Compilers leave a loop over so few of these cells scalar.
  template <Type From>
  PAPILIO_KERNEL static Lane load_integers(const char* from) {
    using Unsigned = kernel::detail::Conditional<bytes_of(From) == 1, unsigned char, unsigned short>;
    using Cell = kernel::detail::Conditional<math::is_signed(From), std::make_signed_t<Unsigned>, Unsigned>;
    using Cells [[gnu::vector_size(lanes * sizeof(Cell))]] = Cell;
    using Words [[gnu::vector_size(lanes * sizeof(int))]] = int;
    using Reals [[gnu::vector_size(lanes * size)]] = Real;
    Cells cells;
    __builtin_memcpy(&cells, from, sizeof(cells));
    if constexpr (From == Type::boolean) cells = (cells != 0) & 1;
    return kernel::detail::bit_cast<Lane>(
        __builtin_convertvector(__builtin_convertvector(cells, Words), Reals));
  }

  template <Type From>
  static void fill(const Row& given, const Staging& staging, void* to) {
    const Row row = given;
    const i64 pitch = staging.pitch;
    const auto factor = static_cast<Real>(staging.factor);
    const auto floor = static_cast<Real>(staging.floor);
    auto* const tile = static_cast<Real*>(to);
    const auto staged = [&]<class T>(T x) PAPILIO_INLINE {
      return kernel::blend(kernel::abs(x) < splat<T>(floor), splat<T>(0), x) * splat<T>(factor);
    };
    const auto cell = [&](i64 x) PAPILIO_INLINE { return row.data + (x - row.begin) * row.stride; };
    const auto packets = [&](i64 x, i64 stop, i64 place) PAPILIO_INLINE {
      const auto run = [&](i64 end, auto read) PAPILIO_INLINE {
        for (const char* from = cell(x); x < end; x += lanes, place += pitch, from += lanes * row.stride) {
          __builtin_prefetch(from + row.ahead, 0, 2);
          kernel::store(tile + place, staged(read(from)));
        }
      };
      const auto convert = [&](const char* from, i64 stride) PAPILIO_INLINE {
        alignas(Lane) Real cells[lanes];
        for (i64 i = 0; i < lanes; ++i) cells[i] = math::read_real<Real>(from + i * stride, From);
        return kernel::load<Lane>(cells);
      };
      const auto load = [](const char* from) PAPILIO_INLINE {
        return kernel::load_unaligned<Lane>(reinterpret_cast<const Real*>(from));
      };
      if constexpr (From == math::real_type<Real> && Lane::in_one_register) {
        if (row.stride == size) return run(stop, load);
        if (row.stride == -size)
          return run(stop, [&](const char* from)
                               PAPILIO_INLINE { return load(from - (lanes - 1) * size).reversed(); });
        // The last load reaches the number after its last cell, which must be in the array.
        if (row.stride == 2 * size) {
          run(min(stop, row.end - lanes), [&](const char* from) PAPILIO_INLINE {
            return Lane::evens(load(from), load(from + lanes * size));
          });
        }
      } else if constexpr (math::is_integer(From) && bytes_of(From) <= 2 && Lane::in_one_register) {
        if (row.stride == bytes_of(From))
          return run(stop, [](const char* from) PAPILIO_INLINE { return load_integers<From>(from); });
      } else if (row.stride == bytes_of(From)) {
        return run(stop, [&](const char* from) PAPILIO_INLINE { return convert(from, bytes_of(From)); });
      }
      run(stop, [&](const char* from) PAPILIO_INLINE { return convert(from, row.stride); });
    };
    split(row.begin, row.end, pitch, packets, [&](i64 x, i64 stop, i64 place) PAPILIO_INLINE {
      if (From == math::real_type<Real> && row.stride == size && lanes * size == 64) {
        const auto* const from = reinterpret_cast<const Real*>(cell(x));
        return kernel::store_partial(tile + place, staged(kernel::load_partial<Lane>(from, stop - x)),
                                     stop - x);
      }
      for (; x < stop; ++x) tile[place++] = staged(math::read_real<Real>(cell(x), From));
    });
  }

  template <Type To>
  static bool drain(const Row& given, const Staging& staging, const void* from, void* smallest) {
    const Row row = given;
    const i64 pitch = staging.pitch;
    const Lane factor = splat<Lane>(staging.factor);
    const Lane floor = splat<Lane>(staging.floor);
    const Lane ceiling = splat<Lane>(staging.ceiling);
    const bool flushes = staging.floor > 0;
    const bool dense = To == math::real_type<Real> && row.stride == size;
    const auto* const tile = static_cast<const Real*>(from);
    auto finite = splat<Lane>(0) < ceiling;
    Lane least = kernel::load<Lane>(static_cast<Real*>(smallest));
    const auto write = [&](i64 x, Lane value, i64 count) PAPILIO_INLINE {
      value = value * factor;
      if (flushes) value = math::flushed(value, floor);
      finite = finite & (kernel::abs(value) < ceiling);
      least = kernel::min(
          least, count == lanes ? kernel::abs(value)
                                : kernel::blend(Lane::generate([](int i) { return i; }) < splat<Lane>(count),
                                                kernel::abs(value), least));
      char* const to = row.data + (x - row.begin) * row.stride;
      __builtin_prefetch(to + row.ahead, 0, 2);
      if (dense && (count == lanes || lanes * size == 64))
        return kernel::store_partial(reinterpret_cast<Real*>(to), value, count);
      alignas(Lane) Real cells[lanes];
      kernel::store(cells, value);
      if (math::is_short_float(To) && row.stride == bytes_of(To) && count == lanes) {
        for (i64 i = 0; i < lanes; ++i) math::write_real(to + i * bytes_of(To), To, cells[i]);
      } else {
        for (i64 i = 0; i < count; ++i) math::write_real(to + i * row.stride, To, cells[i]);
      }
    };
    split(
        row.begin, row.end, pitch,
        [&](i64 x, i64 stop, i64 place) PAPILIO_INLINE {
          for (; x < stop; x += lanes, place += pitch) write(x, kernel::load<Lane>(tile + place), lanes);
        },
        [&](i64 x, i64 stop, i64 place)
            PAPILIO_INLINE { write(x, kernel::load_partial<Lane>(tile + place, stop - x), stop - x); });
    kernel::store(static_cast<Real*>(smallest), least);
    return kernel::all(finite);
  }
};

}  // namespace

template <class Real>
RowRoutines row_routines() {
  using R = Rows<Real>;
  return {.fill =
              [](Type type) {
                return for_type(
                    type, [](auto from) -> RowRoutines::Fill { return R::template fill<Type(from.value)>; });
              },
          .drain = [](Type type) -> RowRoutines::Drain {
            if (type == Type::float16) return R::template drain<Type::float16>;
            if (type == Type::bfloat16) return R::template drain<Type::bfloat16>;
            if (type == Type::float32) return R::template drain<Type::float32>;
            return R::template drain<Type::float64>;
          },
          .set = R::set};
}

template RowRoutines row_routines<float>();
template RowRoutines row_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
