// What a Fourier kernel is specialised on, and what it takes as arguments.
//
// A block does `width` transforms of `length` points, its columns, by decimation in time (DIT). In shared
// memory a point's index has one digit for each step, and step t works in place along digit t. The first step
// reads global memory and the last one writes it, both in natural order. An end may instead be staged: it has
// a phase of its own, point by point, between global and shared memory.
//
// The kernel has only the forward transform. The inverse is the forward one between two conjugations.
#pragma once

#include "base/element.hpp"
#include "device/gpu/forms.hpp"
#include "fft/trig.hpp"
#include "ring/root_table.hpp"

namespace papilio::gpu {

inline constexpr int max_fourier_steps = 6;
/// The axes of a launch: first the columns, and then three that number the blocks.
inline constexpr int fourier_axes = 4;

/// How the points of a line lie in an array.
struct Packing {
  enum : int {
    /// A point is one element. A real element is the point's real part.
    plain,
    /// A point is two neighbouring real elements.
    pairs,
    /// The array holds terms 0 to n / 2 of a Hermitian spectrum, and the others are their conjugates.
    hermitian,
    /// The array holds half of a real signal's spectrum, and the points are the spectrum of the signal's
    /// pairs. math::real_postprocess converts between them.
    postprocessed,
  };
};

/// The source or the sink of a pass.
struct FourierEnd {
  int packing;
  /// The Type of the array's elements.
  int type;
  /// The array's line is shorter than the transform. Beyond it, loads give zero and stores are dropped.
  int bounded;
  /// For Bluestein's algorithm: a sink multiplies each point by its entry of `factors`, and a source by that
  /// entry's conjugate.
  int multiplied;
  /// Neighbouring threads take neighbouring columns, and not points.
  int across;
  int staged;
  /// The type of the cosine or sine transform whose map lies between the array and the points, or 0.
  int trig;
  /// Nothing reads the array again, so it should leave the cache to what a chain hands over.
  int once;
  /// Its scales are 1, as between passes.
  int unscaled;
};

/// Whether an end can be FourierArray::dense, and the bytes in a point if it is.
PAPILIO_KERNEL constexpr bool can_be_dense(const FourierEnd& end) {
  return end.staged && !end.across && !end.trig && end.packing <= Packing::pairs &&
         !math::is_integer(Type(end.type));
}
PAPILIO_KERNEL constexpr int dense_bytes(const FourierEnd& end, int real_bytes) {
  return real_bytes * (end.packing == Packing::pairs || math::is_complex(Type(end.type)) ? 2 : 1);
}

/// A divisor for numbers under 2^16. Where it is data, a division would take as long as a small butterfly.
struct Divisor {
  int value;
  /// The bits of (2^32 - 1) / value.
  int reciprocal;
};

template <class Form>
PAPILIO_KERNEL u32 quotient(u32 number, Divisor divisor) {
  if constexpr (Form::is_fixed) {
    return number / u32(divisor.value);
  } else {
    return u32(u64{number + 1} * u32(divisor.reciprocal) >> 32);
  }
}

template <class Form>
PAPILIO_KERNEL u32 remainder(u32 number, Divisor divisor) {
  return Form::is_fixed ? number % u32(divisor.value)
                        : number - quotient<Form>(number, divisor) * divisor.value;
}

struct FourierStep {
  Divisor radix;
  /// The length of the transforms that it joins, which is the product of the radices before it.
  Divisor span;
  /// The butterflies in one column.
  Divisor count;
  /// The stride of its digit in shared memory, in points.
  int pitch;
};

struct FourierShape {
  int length;
  Divisor width;
  int threads;
  FourierEnd source;
  FourierEnd sink;
  /// The stage has no other pass, so a column is an entire line.
  int single_pass;
  /// The outputs are multiplied by the twiddles between the passes of the four-step algorithm.
  int twists;
  /// Bluestein's convolution in one pass: the steps run in reverse by decimation in frequency (DIF), the
  /// points are multiplied by the spectrum and conjugated, and the steps run again by DIT.
  int convolves;
  /// Most twiddles are products of two others, since their table would crowd the cache.
  int sparse_twiddles;
  /// These describe the math::Trig of the ends. `trig_length` is its n if that follows from `length`, and
  /// else 0.
  int sine;
  int orthogonal;
  int trig_length;
  /// It is the first or last launch of an odd real input's convolution. The source is shifted, as
  /// recipe::Chirp explains, and the sink's term 0 is real.
  int shifted;
  /// The sink takes both halves of a real input's spectrum.
  int fills_spectrum;
  /// Post-processing pairs terms of two columns, so the upper half of the tile holds the mirror images of the
  /// lower half's columns, in reverse.
  int mirrored;
  /// The innermost axis of the batch is too short for a tile, which takes several indices of the next.
  int stacked;
  /// The points from one column to the next in shared memory.
  int column_pitch;
  int step_count;
  /// After the last come two of radix 1: for a staged sink, and for a staged source. Where those are
  /// `postprocessed`, they take pairs of terms.
  FourierStep steps[max_fourier_steps + 2];
};

/// The strides of an index: of the address, in bytes, and of the position along the line.
struct Advance {
  i64 offset;
  i64 position;
};

struct FourierAxis {
  i64 extent;
  Advance in;
  Advance out;
  /// The stride of the twist's q (see recipe::FftPass), scaled for a root whose order is the line's length.
  i64 twist;
};

struct FourierArray {
  char* data;
  /// The bytes from one element of a line to the next, and the number of elements.
  i64 stride;
  i64 count;
  /// The strides from one point of a column to the next.
  Advance point;
  /// A point's two parts are adjacent and aligned, so that one access moves both.
  int packed;
  /// The points of a staged end are whole, aligned elements, and follow each other through all columns.
  int dense;
  const void* factors;
  /// In a single pass, the twiddle of each term of a math::Trig.
  const void* term_twiddles;
  /// The scales of the real and the imaginary parts, in both precisions; opposite signs conjugate. A source
  /// uses only that of the imaginary part.
  float scale32[2];
  /// The bits of doubles, which a kernel of floats must not name on a device that lacks them.
  u64 scale64[2];
};

/// Term k + columns * row of a spectrum of `points` is paired with term `points` minus that.
struct FourierMirror {
  /// The index k. The lower halves of the tiles begin at `first`.
  FourierAxis axis;
  i64 first;
  /// The quotient and the remainder of `points` by the number of columns.
  int rows;
  i64 rest;
};

/// Column c of a stacked tile has the index c % extent on the inner axis, and c / extent on the launch's
/// first.
struct FourierStack {
  FourierAxis inner;
  Divisor extent;
  /// How many indices of the launch's first axis a tile takes.
  int height;
};

struct FourierArguments {
  FourierArray in;
  FourierArray out;
  FourierAxis axes[fourier_axes];
  u32 column_tiles;
  /// The complex points in a line, before any padding for Bluestein's algorithm.
  i64 points;
  /// If the source is shifted: how many points wrap round, and by how much their position exceeds their
  /// index.
  i64 shift;
  i64 wrap;
  /// Each step's table. Entry (i - 1) * span + place is the twiddle of input i.
  const void* twiddles[max_fourier_steps];
  /// The root of the twists: in double precision its powers, and in single its angle, for `root_at`.
  math::RootTable twist;
  u64 twist_angle;
  /// The root of real-FFT post-processing. A single pass has all its powers in `entries`.
  math::RootTable postprocessing;
  const void* spectrum;
  FourierMirror mirror;
  FourierStack stack;
  /// The n of a math::Trig, and its root of order 8 n.
  i64 trig_length;
  math::RootTable trig_roots;
};

/// One step, or a staged end. A barrier separates each phase from the next.
struct FourierPhase : FourierStep {
  int step;
  bool across;
  /// The middle phase of a convolution: a butterfly, the product with the spectrum, and another butterfly.
  bool convolves;
};

PAPILIO_KERNEL constexpr int phase_count(const FourierShape& shape) {
  return shape.source.staged + (shape.convolves ? 2 * shape.step_count - 1 : shape.step_count) +
         shape.sink.staged;
}

PAPILIO_KERNEL constexpr FourierPhase phase_of(const FourierShape& shape, int index) {
  const int signed_step = index - shape.source.staged + (shape.convolves ? 1 - shape.step_count : 0);
  const int step = index < shape.source.staged ? shape.step_count + 1
                   : signed_step < 0           ? -signed_step
                                               : signed_step;
  const FourierEnd& end = index > 0 && index + 1 == phase_count(shape) ? shape.sink : shape.source;
  return {shape.steps[step], step, end.across != 0, shape.convolves && step == 0};
}

/// A staged end has the duty `postprocess`.
PAPILIO_KERNEL constexpr Duties duties_of(const FourierShape& shape, int index) {
  const int step = phase_of(shape, index).step;
  const bool merge = shape.convolves && index + 1 < shape.step_count;
  return {.radix = shape.steps[step].radix.value,
          .load = index == 0,
          .split = step < shape.step_count && !merge,
          .merge = merge,
          .postprocess = step >= shape.step_count,
          .store = index + 1 == phase_count(shape)};
}

/// The place, in a column of shared memory, of input 0 of butterfly `number` of a step. The number supplies
/// all digits but the step's own, from the lowest. The first step takes them from the highest, which is the
/// digit reversal of DIT, so that neighbouring threads read neighbouring points of global memory.
///
/// The two steps of the staged ends have no digit, so their numbers are those of an output and of an input.
///
/// With radices 4, 3, 2, butterfly 5 is at the digits (1, 0, 1) in step 1, and at (0, 2, 1) in step 0.
template <class Form>
PAPILIO_KERNEL int place_of(const Form& form, int step, u32 number) {
  int place = 0;
  const auto add_digit = [&](int index) PAPILIO_INLINE {
    const bool reverses = step == 0 || step > form.shape.step_count;
    const int digit = reverses ? form.shape.step_count - 1 - index : index;
    if (digit == step) return;
    const Divisor radix = form.shape.steps[digit].radix;
    const bool highest = digit == (reverses ? int{step == 0} : form.shape.step_count - 1);
    place += int(highest ? number : remainder<Form>(number, radix)) * form.shape.steps[digit].pitch;
    if (!highest) number = quotient<Form>(number, radix);
  };
  if constexpr (Form::is_fixed) {
    math::static_for<Form::shape.step_count>(add_digit);
  } else {
    PAPILIO_DETAIL_ROLLED
    for (int index = 0; index < form.shape.step_count; ++index) add_digit(index);
  }
  return place;
}

}  // namespace papilio::gpu
