// The load and store stages of a pass: where a thread's points lie in global memory.
#pragma once

#include "backend/gpu/geometry.hpp"
#include "math/complex.hpp"
#include "math/wide_modulus.hpp"
#include "papilio/kernel/atomic.hpp"

namespace papilio::gpu {

/// A thread's first point: the flat index of its block's corner, and what its index in the tile adds.
struct Place {
  i64 corner;
  i64 within;
  u32 group;

  [[nodiscard]] PAPILIO_KERNEL i64 flat() const { return corner | within; }
};

/// Of complex numbers, which alone come from images.
inline constexpr int thread_points = 1 << most_thread_bits;

template <class Form, int Points>
PAPILIO_KERNEL void find_addresses(char* first, const i64 (&offsets)[most_thread_bits],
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
  const int left = int(math::least<i64>(arguments.total_points - place.flat(), 1 << most_tile_bits));
  Form::template repeat<Points>([&](int i) PAPILIO_INLINE {
    if (!form.shape.partial || offset_in_tile(now.phase, i) < left) visit(i, addresses[i]);
  });
}

/// Calls `visit(i, half, address)` for each cell of an image that lies on one half of a thread's points.
template <class Form, class Now, class Visit>
PAPILIO_KERNEL void visit_image(const Form& form, const Now& now, const PassArguments& arguments,
                                const Image& image, Place place, Visit visit) {
  const Tiles& tiles = arguments.tiles;
  const u32 tile = tiles.first + u32(place.corner >> arguments.point_bits);
  const i64 point = place.flat() & ((i64{1} << arguments.point_bits) - 1);
  const u32 number[2] = {tile / tiles.across, tile % tiles.across};
  const int local[2] = {int(point >> tiles.column_bits), int(point) & (tiles.extent[1] - 1)};
  // On each axis, the cells that are present are those whose position is in [0, count).
  int position[2];
  u32 count[2];
  char* first = image.data;
  Form::template repeat<2>([&](int axis) PAPILIO_INLINE {
    // A tile starts less than its own extent before the image, or later.
    const i64 start = image.origin[axis] + i64(u64{number[axis]} * tiles.step[axis]);
    const int begin = math::most(image.first[axis], start < 0 ? -int(start) : 0);
    const int end = int(math::least<i64>(tiles.extent[axis], image.extent[axis] - start));
    position[axis] = local[axis] - begin;
    count[axis] = u32(math::most(end, begin) - begin);
    first += (start + local[axis]) * image.stride[axis];
  });

  char* addresses[thread_points];
  find_addresses<Form>(first, image.offsets, addresses);
  Form::template repeat<thread_points>([&](int i) PAPILIO_INLINE {
    const int offset = offset_in_tile(now.phase, i);
    const int along = offset & ((1 << form.shape.row_bits) - 1);
    const int x = position[1] + int(spread(form, arguments, along));
    const int y = position[0] + (form.shape.low_bits == form.shape.tile_bits
                                     ? offset >> form.shape.row_bits
                                     : int(spread(form, arguments, offset - along) >> tiles.column_bits));
    const u32 rows = u32(x) < count[1] ? count[0] : 0;
    if (u32(y) < rows) visit(i, 0, addresses[i]);
    if (u32(y + (tiles.extent[0] >> 1)) < rows) visit(i, 1, addresses[i] + image.half_offset);
  });
}

// A load stage leaves the points that are absent as they are: zero.

template <class Form, class Now, class Constants, class Word, int Points>
PAPILIO_KERNEL void load_words(const Form& form, const Now& now, const PassArguments& arguments,
                               const Constants& constants, Place place, Word (&x)[Points]) {
  visit_lines<Points>(form, now, arguments, arguments.in, form.shape.source.reversed, place,
                      [&](int i, const char* address) PAPILIO_INLINE {
                        if constexpr (sizeof(Word) > 8) {
                          x[i] = *reinterpret_cast<const Word*>(address);
                        } else {
                          x[i] = math::read_word<Word>(constants.modulus, address,
                                                       Type(form.shape.source.type), 0);
                        }
                      });
}

template <class Form, class Now, class Real>
PAPILIO_KERNEL void load_stage(const Form& form, const Now& now, const PassArguments& arguments, Place place,
                               math::Complex<Real> (&x)[thread_points]) {
  if (form.shape.source.is_image) {
    visit_image(form, now, arguments, arguments.signal, place,
                [&](int i, int half, const char* address) PAPILIO_INLINE {
                  (half == 0 ? x[i].re : x[i].im) =
                      math::read_as<Real>(address, Type(form.shape.source.type), 0);
                });
  } else {
    visit_lines<thread_points>(form, now, arguments, arguments.in, false, place,
                               [&](int i, const char* address) PAPILIO_INLINE {
                                 x[i] = *reinterpret_cast<const math::Complex<Real>*>(address);
                               });
  }
}

template <class Form, class Now, class Ring, class Word, int Points>
PAPILIO_KERNEL void store_words(const Form& form, const Now& now, const PassArguments& arguments,
                                const Ring& ring, Place place, const Word (&x)[Points]) {
  visit_lines<Points>(form, now, arguments, arguments.out, form.shape.sink.reversed, place,
                      [&](int i, char* address) PAPILIO_INLINE {
                        *reinterpret_cast<Word*>(address) =
                            form.shape.canonical ? ring.canonical(x[i]) : x[i];
                      });
}

template <class Form, class Now, class Real>
PAPILIO_KERNEL void store_stage(const Form& form, const Now& now, const PassArguments& arguments, Place place,
                                const math::Complex<Real> (&x)[thread_points]) {
  if (form.shape.sink.is_image) {
    // The points are mirrored, so the first half is the imaginary part.
    const Real scale = sizeof(Real) == 4 ? Real(arguments.scale32) : Real(arguments.scale64);
    visit_image(
        form, now, arguments, arguments.result, place, [&](int i, int half, char* address) PAPILIO_INLINE {
          math::write_real(address, Type(form.shape.sink.type), 0, (half == 0 ? x[i].im : x[i].re) * scale);
        });
    Real sum = 0;  // It is non-finite if any term is. A false alarm costs only time.
    Form::template repeat<thread_points>([&](int i) PAPILIO_INLINE { sum += x[i].re + x[i].im; });
    if (!math::is_finite(sum)) kernel::atomic_store<kernel::MemoryOrder::relaxed>(arguments.spoilt, 1);
  } else {
    visit_lines<thread_points>(form, now, arguments, arguments.out, false, place,
                               [&](int i, char* address) PAPILIO_INLINE {
                                 *reinterpret_cast<math::Complex<Real>*>(address) = x[i];
                               });
  }
}

}  // namespace papilio::gpu
