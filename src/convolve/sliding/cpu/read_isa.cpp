// Reads rows of a signal, with their boundary, into the lanes of sliding sums.
#include "convolve/sliding/cpu/cell_types_isa.hpp"
#include "convolve/sliding/cpu/routines.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::static_for;

template <Type From, class T>
class Reader {
 public:
  static void read(const Reading& reading, const Lines& to, Seen& seen) {
    Reader reader(reading, to);
    for (i64 row = 0; row < to.rows;) {
      if constexpr (!is_short) {
        // A transposed signal has no dense cells.
        const i64 adjacent =
            reading.begin == reading.end && to.width >= lanes ? reader.adjacent_rows(row) : 0;
        if (adjacent >= lanes) {
          reader.read_transposed(row, adjacent);
          row += adjacent;
          continue;
        }
      }
      reader.read_row(row++);
    }
    if constexpr (notes) {
      using P = Native<T>;
      seen.peak = math::max<double>(
          seen.peak,
          math::max(reader.lone_peak_, kernel::reduce(bit_cast<P>(reader.peak_), kernel::maximum)));
      seen.has_nonfinite = seen.has_nonfinite || !math::is_finite(reader.lone_poison_) ||
                           !kernel::all(bit_cast<P>(reader.poison_) == math::splat<P>(0));
    }
  }

 private:
  using Cell = CellOf<From>;
  using V = Vector<T>;
  static constexpr int lanes = kernel::native_lanes<T>;
  static constexpr i64 cell_bytes = sizeof(Cell);
  static constexpr bool is_short = sizeof(T) == 2;
  static constexpr bool notes = !math::is_integer(From) || cell_bytes > 2;

  PAPILIO_KERNEL Reader(const Reading& reading, const Lines& to)
      : reading_(reading),
        to_(to),
        factor_(T(reading.factor)),
        fill_(is_short ? T(i64(reading.fill)) : T(reading.fill * reading.factor)) {}

  [[nodiscard]] PAPILIO_KERNEL T* line(i64 row) const {
    return reinterpret_cast<T*>(to_.cells + row * to_.pitch);
  }

  PAPILIO_KERNEL static V convert(const char* from) {
    auto cells = load_vector<Vector<Cell, lanes>>(from);
    if constexpr (From == Type::boolean) cells = Vector<Cell, lanes>(cells != 0) & 1;
    if constexpr (math::is_short_float(From)) {
      T values[lanes];
      for (int i = 0; i < lanes; ++i) values[i] = math::read_real<T>(from + i * cell_bytes, From);
      return load_vector<V>(values);
    } else if constexpr (is_short) {
      return V(converted<short, lanes, Cell>(cells));
    } else if constexpr (cell_bytes <= 2) {
      return converted<T, lanes, math::i32>(converted<math::i32, lanes, Cell>(cells));
    } else {
      return converted<T, lanes, Cell>(cells);
    }
  }

  PAPILIO_KERNEL V load(const char* from) {
    V x = convert(from);
    if constexpr (notes) {
      using P = Native<T>;
      // It is zero unless x is not finite. Then it is NaN, which `max` passes over.
      const V zero = x * T(0);
      peak_ = bit_cast<V>(kernel::max(bit_cast<P>(peak_), kernel::abs(bit_cast<P>(x + zero))));
      using Bits = Vector<kernel::detail::Bits<T>>;
      poison_ = V(Bits(poison_) | Bits(zero));
    }
    if constexpr (!is_short) x *= factor_;
    return x;
  }

  PAPILIO_KERNEL T load_one(const char* from) {
    if constexpr (is_short) {
      return T(math::read_as<int>(from, From, 0));
    } else {
      const T x = math::read_real<T>(from, From);
      if constexpr (notes) {
        lone_peak_ = kernel::max(lone_peak_, kernel::abs(x + x * T(0)));
        if (!math::is_finite(x)) lone_poison_ = x;
      }
      return x * factor_;
    }
  }

  PAPILIO_KERNEL void read_row(i64 row) {
    const char* const from = reading_.rows[row];
    T* const to = line(row);
    if (from == nullptr) {
      for (i64 x = 0; x < to_.width; x += lanes) store_vector(to + x, fill_ - V{});
      return;
    }
    const auto gather = [&](i64 begin, i64 end) PAPILIO_INLINE {
      for (i64 x = begin; x < end; ++x) {
        const i64 place = reading_.places[x];
        to[x] = place == Reading::outside ? fill_ : load_one(from + place);
      }
    };
    const i64 begin = reading_.begin;
    const i64 end = reading_.end;
    const char* const dense = from + reading_.dense - begin * cell_bytes;
    const auto move = [&](i64 x) PAPILIO_INLINE { store_vector(to + x, load(dense + x * cell_bytes)); };
    gather(0, begin);
    if (end - begin >= lanes) {
      // The stores between the first and the last are aligned.
      move(begin);
      for (i64 x = (begin + lanes) & -i64{lanes}; x + lanes < end; x += lanes) move(x);
      move(end - lanes);
    } else {
      for (i64 x = begin; x < end; ++x) to[x] = load_one(dense + x * cell_bytes);
    }
    gather(end, to_.width);
  }

  /// How many rows from this one on start at neighbouring cells.
  [[nodiscard]] PAPILIO_KERNEL i64 adjacent_rows(i64 row) const {
    const char* const* const rows = reading_.rows + row;
    i64 count = 1;
    while (row + count < to_.rows && rows[0] != nullptr && rows[count] == rows[0] + count * cell_bytes)
      ++count;
    return count;
  }

  PAPILIO_KERNEL void read_transposed(i64 first, i64 count) {
    const char* const from = reading_.rows[first];
    for (i64 next = 0; next < to_.width; next += lanes) {
      const i64 x = math::min(next, to_.width - lanes);
      for (i64 done = 0; done < count; done += lanes) {
        const i64 row = math::min(done, count - lanes);
        Native<T> square[lanes];
        static_for<lanes>([&](int i) PAPILIO_INLINE {
          const i64 place = reading_.places[x + i];
          const i64 ahead = reading_.places[math::min(x + i + lanes, to_.width - 1)];
          __builtin_prefetch(from + (ahead == Reading::outside ? 0 : ahead) + row * cell_bytes);
          square[i] = bit_cast<Native<T>>(place == Reading::outside ? fill_ - V{}
                                                                    : load(from + place + row * cell_bytes));
        });
        kernel::transpose(square);
        static_for<lanes>(
            [&](int i) PAPILIO_INLINE { kernel::store_unaligned(line(first + row + i) + x, square[i]); });
      }
    }
  }

  Reading reading_;
  Lines to_;
  T factor_;
  T fill_;
  V peak_{};
  V poison_{};
  T lone_peak_ = 0;
  T lone_poison_ = 0;
};

}  // namespace

SlidingRoutines::Read reader_of(Type signal, Type lanes) {
  return for_type(signal, [&](auto type) -> SlidingRoutines::Read {
    constexpr auto from = Type(type.value);
    constexpr bool is_small = sizeof(CellOf<from>) <= 2;
    if constexpr (is_small && math::is_integer(from)) {
      if (math::is_integer(lanes)) return Reader<from, Short>::read;
    }
    if constexpr (is_small || from == Type::float32 || from == Type::int32) {
      if (lanes == Type::float32) return Reader<from, float>::read;
    }
    return Reader<from, double>::read;
  });
}

}  // namespace papilio::cpu::PAPILIO_TARGET
