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
                                const Lines& lines, bool reversed, Place place, Visit visit) {
  char* addresses[Points];
  find_addresses<Form>(lines.data + place.group * lines.group_stride +
                           offset_of(lines, arguments.point_bits, place.flat(), reversed),
                       lines.offsets, addresses);
  if (form.shape.in_columns && place.corner >= arguments.total_points) return;
  const int left = int(math::min<i64>(arguments.total_points - place.flat(), 1 << max_tile_bits));
  Form::template repeat<Points>([&](int i) PAPILIO_INLINE {
    if (!form.shape.partial || offset_in_tile(now.phase, i) < left) visit(i, addresses[i]);
  });
}

// A load stage does not touch the points that are absent, so they stay zero.

/// The Case of lines that fill their tiles. If Word is an integer, the source holds such words.
template <class Word = void>
struct UsualLines {
  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    constexpr bool is_integer = kernel::detail::Integer<Word>;
    constexpr Type own = kernel::detail::same<Word, u32> ? Type::uint32 : Type::uint64;
    return all_of(pinned(shape.partial, 0), !is_integer || pinned(shape.source.type, own));
  }
};

template <class Form, class Now, class Constants, class Word, int Points>
PAPILIO_KERNEL void load_words(const Form& form, const Now& now, const PassArguments& arguments,
                               const Constants& constants, Place place, Word (&x)[Points]) {
  form.template narrowed<UsualLines<Word>, AnyShape>([&](const auto& usual) PAPILIO_INLINE {
    visit_lines<Points>(usual, now, arguments, arguments.in, usual.shape.source.reversed, place,
                        [&](int i, const char* address) PAPILIO_INLINE {
                          if constexpr (!kernel::detail::Integer<Word>) {
                            x[i] = load_wide(reinterpret_cast<const Word*>(address));
                          } else {
                            x[i] = math::read_word<Word>(constants.modulus, address,
                                                         Type(usual.shape.source.type), 0);
                          }
                        });
  });
}

template <class Form, class Now, class Ring, class Word, int Points>
PAPILIO_KERNEL void store_words(const Form& form, const Now& now, const PassArguments& arguments,
                                const Ring& ring, Place place, Word (&x)[Points]) {
  if (form.shape.canonical)
    Form::template repeat<Points>([&](int i) PAPILIO_INLINE { x[i] = ring.canonical(x[i]); });
  form.template narrowed<UsualLines<>, AnyShape>([&](const auto& usual) PAPILIO_INLINE {
    visit_lines<Points>(usual, now, arguments, arguments.out, usual.shape.sink.reversed, place,
                        [&](int i, char* address)
                            PAPILIO_INLINE { store_wide(reinterpret_cast<Word*>(address), x[i]); });
  });
}

}  // namespace papilio::gpu
