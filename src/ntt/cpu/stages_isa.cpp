// The stages that gather, scatter and reorder field elements.
#include "device/cpu/native_isa.hpp"
#include "ntt/cpu/routines.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using kernel::detail::reverse_index;
using math::static_for;

/// How many points ahead a reversed patch is prefetched, since no hardware foresees that order. The points
/// share a set of L2, so more would push each other out.
constexpr i64 points_ahead = 8;
constexpr i64 squares_ahead = 2;

template <class Word>
constexpr bool is_wide = sizeof(Word) > 8;

PAPILIO_KERNEL int bits_of(i64 power) { return __builtin_ctzl(power); }

template <class Word>
PAPILIO_KERNEL void copy_run(const Word* from, i64 from_step, Word* to, i64 to_step, i64 count) {
  i64 i = 0;
  if constexpr (!is_wide<Word>) {
    using Lane = Native<Word>;
    for (; from_step == 1 && to_step == 1 && i + Lane::size <= count; i += Lane::size)
      kernel::store_unaligned(to + i, kernel::load_unaligned<Lane>(from + i));
  }
  for (; i < count; ++i) __builtin_memcpy(to + i * to_step, from + i * from_step, sizeof(Word));
}

/// Calls `visit(offset in the array, step there, offset in the tile, count, spare items)` for runs of the
/// tile.
template <class Visit>
PAPILIO_KERNEL void for_each_run(const Patch& patch, const PatchCopy& tile, i64 element_bytes, Visit visit) {
  const Patch::Axis rows = patch.rows;
  const Patch::Axis points = patch.points;
  const Patch::Axis items = patch.items;
  const i64 spare = tile.items - items.extent;
  if (patch.reversed) {
    const auto start = [&](i64 point) PAPILIO_INLINE {
      return patch.offset + reverse_index(point, bits_of(points.extent)) * points.stride;
    };
    const i64 run_bytes =
        items.stride == 1 || items.extent == 1 ? rows.extent * items.extent * element_bytes : 1;
    for (i64 point = 0; point < points.extent; ++point) {
      const char* const ahead =
          static_cast<const char*>(patch.data) + start(point + points_ahead) * element_bytes;
      for (i64 byte = 0; byte < run_bytes; byte += line_bytes) __builtin_prefetch(ahead + byte, 0, 2);
      for (i64 row = 0, first = start(point); row < rows.extent; ++row) {
        visit(first + row * rows.stride, items.stride,
              reverse_index(row, bits_of(rows.extent)) * tile.row_stride + point * tile.items, items.extent,
              spare);
      }
    }
    return;
  }
  const bool joined = spare == 0 && (items.extent == 1 || points.stride == items.extent * items.stride);
  const i64 runs = joined ? 1 : points.extent;
  const i64 step = joined && items.extent == 1 ? points.stride : items.stride;
  for (i64 row = 0; row < rows.extent; ++row) {
    for (i64 run = 0; run < runs; ++run) {
      visit(patch.offset + row * rows.stride + run * points.stride, step,
            row * tile.row_stride + run * tile.items, joined ? points.extent * items.extent : items.extent,
            spare);
    }
  }
}

/// A reversed patch of single items, whose rows are neighbours, is its tile transposed. For such a patch this
/// moves squares of packets between the two. For any other it returns false.
template <class Word, bool Gathers>
bool move_squares(const Patch& patch, const PatchCopy& tile) {
  if constexpr (!is_wide<Word>) {
    using Lane = Native<Word>;
    constexpr int lanes = Lane::size;
    const i64 rows = patch.rows.extent;
    const i64 points = patch.points.extent;
    if (!patch.reversed || tile.items > 1 || patch.rows.stride != 1 || rows < lanes || points < lanes)
      return false;
    Word* const data = static_cast<Word*>(patch.data) + patch.offset;
    const i64 apart = points / lanes * patch.points.stride;
    const i64 down = rows / lanes * tile.row_stride;
    const auto start = [&](i64 point) PAPILIO_INLINE {
      return data + reverse_index(point, bits_of(points)) * patch.points.stride;
    };
    // In the array's order, the squares that follow each other lie in different sets of the cache.
    const auto point_of = [&](i64 square) PAPILIO_INLINE {
      return reverse_index(square, bits_of(points / lanes)) * lanes;
    };
    for (i64 square = 0; square < points / lanes; ++square) {
      const i64 point = point_of(square);
      const i64 later = point_of(square + squares_ahead);
      Word* const outer = start(point);
      const Word* const ahead = start(later);
      for (i64 row = 0; row < rows; ++row)
        __builtin_prefetch(static_cast<Word*>(tile.data) + row * tile.row_stride + later, 0, 2);
      static_for<lanes>([&](int i) PAPILIO_INLINE { __builtin_prefetch(ahead + i * apart, 0, 2); });
      for (i64 row = 0; row < rows; row += lanes) {
        Word* const inner =
            static_cast<Word*>(tile.data) + reverse_index(row, bits_of(rows)) * tile.row_stride + point;
        const auto at = [&](bool in_array, int i) PAPILIO_INLINE {
          return in_array ? outer + row + math::place(lanes, i, 1) * apart
                          : inner + math::place(lanes, i, 1) * down;
        };
        Lane x[lanes];
        static_for<lanes>([&](int i) PAPILIO_INLINE { x[i] = kernel::load_unaligned<Lane>(at(Gathers, i)); });
        kernel::transpose(x);
        static_for<lanes>([&](int i) PAPILIO_INLINE { kernel::store_unaligned(at(!Gathers, i), x[i]); });
      }
    }
    return true;
  }
  return false;
}

/// Converts adjacent integers in a loop that compilers vectorise. Returns whether each was a Word.
template <class Word, Type From>
PAPILIO_KERNEL bool widen_run(const void* __restrict data, i64 first, Word* __restrict to, i64 count) {
  u64 all = 0;
  for (i64 i = 0; i < count; ++i) {
    const u64 x = math::read_as<u64, Type::uint64>(data, From, first + i);
    to[i] = Word(x);
    all |= x;
  }
  return all == Word(all) && !(math::is_signed(From) && i64(all) < 0);
}

template <class Word, Type From>
void gather_type(const Patch patch, const math::WordModulus modulus, const PatchCopy tile) {
  constexpr bool is_native = is_wide<Word> || From == (sizeof(Word) == 4 ? Type::uint32 : Type::uint64);
  constexpr i64 element_bytes = is_native               ? sizeof(Word)
                                : From == Type::boolean ? 1
                                                        : 1 << (int(From) - int(Type::int8)) % 4;
  if (is_native && move_squares<Word, true>(patch, tile)) return;
  for_each_run(patch, tile, element_bytes,
               [&](i64 from, i64 step, i64 offset, i64 count, i64 spare) PAPILIO_INLINE {
                 Word* const to = static_cast<Word*>(tile.data) + offset;
                 if constexpr (is_native) {
                   copy_run(static_cast<const Word*>(patch.data) + from, step, to, 1, count);
                 } else if (step != 1 || !widen_run<Word, From>(patch.data, from, to, count)) {
                   for (i64 i = 0; i < count; ++i)
                     to[i] = math::read_word<Word>(modulus, patch.data, From, from + i * step);
                 }
                 for (i64 i = 0; i < spare; ++i) to[count + i] = {};
               });
}

template <class Word>
void gather(const Patch& patch, Type type, const math::WordModulus& modulus, const PatchCopy& tile) {
  if constexpr (is_wide<Word>) {
    gather_type<Word, Type::uint64>(patch, modulus, tile);
  } else {
    for_type<Type::uint64>(type,
                           [&](auto from) { gather_type<Word, Type(from.value)>(patch, modulus, tile); });
  }
}

template <class Word>
void scatter(const Patch& patch_in, const PatchCopy& tile_in) {
  const Patch patch = patch_in;
  const PatchCopy tile = tile_in;
  if (move_squares<Word, false>(patch, tile)) return;
  for_each_run(patch, tile, sizeof(Word),
               [&](i64 to, i64 step, i64 offset, i64 count, i64 /*spare*/) PAPILIO_INLINE {
                 copy_run(static_cast<const Word*>(tile.data) + offset, 1,
                          static_cast<Word*>(patch.data) + to, step, count);
               });
}

/// Index (high, middle, low) goes to (reverse low, reverse middle, reverse high). Where high and low count
/// lanes, that swaps two squares of packets and transposes them. With 4 lanes and 64 points, (1, 1, 2) = 22
/// goes to (1, 2, 2) = 26.
template <class Word>
void reverse_squares(Word* data, i64 length, i64 part, i64 parts) {
  using Lane = Native<Word>;
  constexpr int lanes = Lane::size;
  const i64 middles = length / (lanes * lanes);
  const auto row = [&](i64 middle, int i) PAPILIO_INLINE {
    return data + math::place(lanes, i, 1) * (length / lanes) + middle * lanes;
  };
  for (i64 middle = middles * part / parts; middle < middles * (part + 1) / parts; ++middle) {
    const i64 partner = reverse_index(middle, bits_of(middles));
    if (partner < middle) continue;
    Lane first[lanes];
    Lane second[lanes];
    static_for<lanes>([&](auto i) PAPILIO_INLINE {
      first[i] = kernel::load_unaligned<Lane>(row(middle, i));
      second[i] = kernel::load_unaligned<Lane>(row(partner, i));
    });
    kernel::transpose(first);
    kernel::transpose(second);
    static_for<lanes>([&](auto i) PAPILIO_INLINE {
      kernel::store_unaligned(row(partner, i), first[i]);
      kernel::store_unaligned(row(middle, i), second[i]);
    });
  }
}

template <class Word>
void reverse(const Patch& patch_in, i64 part, i64 parts) {
  const Patch patch = patch_in;
  Word* const data = static_cast<Word*>(patch.data) + patch.offset;
  const auto [length, stride] = patch.points;
  const auto [items, step] = patch.items;
  if constexpr (!is_wide<Word>) {
    if (stride == 1 && length >= Native<Word>::size * Native<Word>::size) {
      for (i64 i = 0; i < items; ++i) reverse_squares(data + i * step, length, part, parts);
      return;
    }
  }
  constexpr i64 most = 256 / sizeof(Word);
  const i64 share = length / parts;
  for (i64 point = share * part; point < share * (part + 1); ++point) {
    const i64 partner = reverse_index(point, bits_of(length));
    __builtin_prefetch(data + reverse_index(point + points_ahead, bits_of(length)) * stride);
    for (i64 i = 0; point < partner && i < items; i += most) {
      Word kept[most];
      Word* const first = data + point * stride + i * step;
      Word* const second = data + partner * stride + i * step;
      const i64 count = math::min(most, items - i);
      copy_run(first, step, kept, 1, count);
      copy_run(second, step, first, step, count);
      copy_run(kept, 1, second, step, count);
    }
  }
}

template <class Word, bool Back>
void transpose(const void* from, void* to, i64 length, i64 count) {
  constexpr int lanes = kernel::native_lanes<kernel::detail::Conditional<is_wide<Word>, u64, Word>>;
  const auto* source = static_cast<const Word*>(from);
  auto* sink = static_cast<Word*>(to);
  for (; count > 0; --count, source += lanes * length, sink += lanes * length) {
    for (i64 column = 0; column < length; column += lanes) {
      const auto row = [&](bool is_transposed, int i) PAPILIO_INLINE {
        return is_transposed ? (column + i) * lanes : i * length + column;
      };
      if constexpr (is_wide<Word>) {
        for (int i = 0; i < lanes; ++i) {
          static_for<lanes>([&](int j) PAPILIO_INLINE {
            __builtin_memcpy(sink + row(!Back, i) + j, source + row(Back, j) + i, sizeof(Word));
          });
        }
      } else {
        Native<Word> x[lanes];
        static_for<lanes>([&](int i) PAPILIO_INLINE {
          x[i] = kernel::load_unaligned<Native<Word>>(source + row(Back, i));
        });
        kernel::transpose(x);
        static_for<lanes>([&](int i) PAPILIO_INLINE { kernel::store_unaligned(sink + row(!Back, i), x[i]); });
      }
    }
  }
}

}  // namespace

template <class Word>
StageRoutines stage_routines() {
  return {gather<Word>, scatter<Word>, reverse<Word>, {transpose<Word, false>, transpose<Word, true>}};
}

template StageRoutines stage_routines<math::u32>();
template StageRoutines stage_routines<u64>();
template StageRoutines stage_routines<math::WideWord>();

}  // namespace papilio::cpu::PAPILIO_TARGET
