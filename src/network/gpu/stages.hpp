// The load and store stages of a pass on lines: where a thread's points lie in global memory.
#pragma once

#include "base/wide_modulus.hpp"
#include "network/gpu/geometry.hpp"

namespace papilio::gpu {

/// A thread's first point: the flat index of its block's corner, and what its index in the tile adds.
struct Place {
  i64 corner;
  i64 within;
  u32 group;

  [[nodiscard]] PAPILIO_KERNEL i64 flat() const { return corner | within; }
};

/// Sets address i to `first` plus the offsets of the set bits of i, with one addition each: i & (i - 1) is i
/// without its lowest set bit.
template <class Form, int Points>
PAPILIO_KERNEL void find_addresses(char* first, const i64 (&offsets)[max_thread_bits],
                                   char* (&addresses)[Points]) {
  addresses[0] = first;
  Form::template repeat<Points - 1>([&](int before) PAPILIO_INLINE {
    const int i = before + 1;
    addresses[i] = addresses[i & before] + offsets[(i & 1) != 0   ? 0
                                                   : (i & 2) != 0 ? 1
                                                   : (i & 4) != 0 ? 2
                                                                  : 3];
  });
}

/// Calls `visit(i, address)` for each of a thread's points that the flat array holds.
template <int Points, class Form, class Now, class Visit>
PAPILIO_KERNEL void visit_lines(const Form& form, const Now& now, const PassArguments& arguments,
                                const Lines& lines, const End& end, Place place, Visit visit) {
  const i64 mask = (i64{1} << arguments.point_bits) - 1;
  i64 flat = place.flat();
  i64 start = 0;
  if (end.is_window) {
    const u32 transform = u32(flat >> arguments.point_bits);
    const u32 line = transform / lines.window.blocks;
    start = (transform - line * lines.window.blocks) * lines.window.step + lines.window.offset;
    flat = i64{line} << arguments.point_bits | (flat & mask);
  }
  char* addresses[Points];
  find_addresses<Form>(lines.data + place.group * lines.group_stride + start * lines.point_stride +
                           offset_of(lines, arguments.point_bits, flat, end.reversed),
                       lines.offsets, addresses);
  if (form.shape.in_columns && place.corner >= arguments.total_points) return;
  const int left = int(math::min<i64>(arguments.total_points - place.flat(), 1 << max_tile_bits));
  const i64 first = math::max(lines.window.first, -start) - (flat & mask);
  const i64 last = lines.window.length - 1 - start - (flat & mask);
  Form::template repeat<Points>([&](int i) PAPILIO_INLINE {
    const i64 point = offset_of_point(lines.point_offsets, i);
    if ((!form.shape.partial || offset_in_tile(now.phase, i) < left) &&
        (!end.is_window || (point >= first && point <= last)))
      visit(i, addresses[i]);
  });
}

// A load stage does not touch the points that are absent, so they stay zero.

/// The Case of whole lines that fill their tiles, at the source or at the sink. If Word is a number of one
/// word, the source holds unsigned integers of its size.
template <bool Sink, class Word = void>
struct UsualLines {
  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    constexpr bool is_word = kernel::detail::Integer<Word> || kernel::detail::same<Word, double>;
    constexpr Type own = kernel::detail::same<Word, u32> ? Type::uint32 : Type::uint64;
    return all_of(pinned(shape.partial, 0), pinned(Sink ? shape.sink.is_window : shape.source.is_window, 0),
                  !is_word || pinned(shape.source.type, own));
  }
};

template <class Form, class Now, class Constants, class Word, int Points>
PAPILIO_KERNEL void load_words(const Form& form, const Now& now, const PassArguments& arguments,
                               const Constants& constants, Place place, Word (&x)[Points]) {
  form.template narrowed<UsualLines<false, Word>, AnyShape>([&](const auto& usual) PAPILIO_INLINE {
    visit_lines<Points>(usual, now, arguments, arguments.in, usual.shape.source, place,
                        [&](int i, const char* address) PAPILIO_INLINE {
                          if constexpr (sizeof(Word) > 8) {
                            x[i] = load_wide(reinterpret_cast<const Word*>(address));
                          } else {  // A field on doubles admits the bits of integers.
                            using Bits = kernel::detail::Conditional<sizeof(Word) == 4, u32, u64>;
                            x[i] = kernel::detail::bit_cast<Word>(math::read_word<Bits>(
                                constants.modulus, address, Type(usual.shape.source.type), 0));
                          }
                        });
  });
}

template <class Form, class Now, class Ring, class Word, int Points>
PAPILIO_KERNEL void store_words(const Form& form, const Now& now, const PassArguments& arguments,
                                const Ring& ring, Place place, Word (&x)[Points]) {
  if (form.shape.canonical)
    Form::template repeat<Points>([&](int i) PAPILIO_INLINE { x[i] = ring.canonical(x[i]); });
  form.template narrowed<UsualLines<true>, AnyShape>([&](const auto& usual) PAPILIO_INLINE {
    visit_lines<Points>(usual, now, arguments, arguments.out, usual.shape.sink, place,
                        [&](int i, char* address)
                            PAPILIO_INLINE { store_wide(reinterpret_cast<Word*>(address), x[i]); });
  });
}

}  // namespace papilio::gpu
