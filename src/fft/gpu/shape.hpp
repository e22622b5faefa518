// What a Fourier kernel is specialised on, and what it takes as arguments.
//
// A block does `width` transforms of `length` points, its columns, by decimation in time (DIT). In shared
// memory a point's index has one digit for each step, and step t works in place along digit t. The first step
// reads global memory and the last one writes it, both in natural order.
//
// The kernel has only the forward transform. The inverse is the forward one between two conjugations.
#pragma once

#include "base/element.hpp"
#include "device/gpu/forms.hpp"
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
};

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
  /// The points from one column to the next in shared memory.
  int column_pitch;
  int step_count;
  /// After the last comes one of radix 1, for the real-FFT post-processing, which takes pairs of terms.
  FourierStep steps[max_fourier_steps + 1];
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
  const void* factors;
  /// The scales of the real and the imaginary parts, in both precisions; opposite signs conjugate. A source
  /// uses only that of the imaginary part.
  float scale32[2];
  /// The bits of doubles, which a kernel of floats must not name on a device that lacks them.
  u64 scale64[2];
};

struct FourierArguments {
  FourierArray in;
  FourierArray out;
  FourierAxis axes[fourier_axes];
  u32 column_tiles;
  /// The complex points in a line, before any padding for Bluestein's algorithm.
  i64 points;
  /// Each step's table. Entry (i - 1) * span + place is the twiddle of input i.
  const void* twiddles[max_fourier_steps];
  math::RootTable twist;
  math::RootTable postprocessing;
  const void* spectrum;
};

/// One step, or the real-FFT post-processing that follows the last. A barrier separates each phase from the
/// next.
struct FourierPhase : FourierStep {
  int step;
  bool across;
  /// The middle phase of a convolution: a butterfly, the product with the spectrum, and another butterfly.
  bool convolves;
};

PAPILIO_KERNEL constexpr int phase_count(const FourierShape& shape) {
  return shape.convolves ? 2 * shape.step_count - 1
                         : shape.step_count + int{shape.sink.packing == Packing::postprocessed};
}

PAPILIO_KERNEL constexpr FourierPhase phase_of(const FourierShape& shape, int index) {
  const int signed_step = shape.convolves ? index + 1 - shape.step_count : index;
  const int step = signed_step < 0 ? -signed_step : signed_step;
  const FourierEnd& end = index > 0 && index + 1 == phase_count(shape) ? shape.sink : shape.source;
  return {shape.steps[step], step, end.across != 0, shape.convolves && step == 0};
}

PAPILIO_KERNEL constexpr Duties duties_of(const FourierShape& shape, int index) {
  const int step = phase_of(shape, index).step;
  const bool merge = shape.convolves && index + 1 < shape.step_count;
  return {.radix = shape.steps[step].radix.value,
          .load = index == 0,
          .split = step < shape.step_count && !merge,
          .merge = merge,
          .postprocess = step == shape.step_count,
          .store = index + 1 == phase_count(shape)};
}

/// The place, in a column of shared memory, of input 0 of butterfly `number` of a step. The number supplies
/// all digits but the step's own, from the lowest. The first step takes them from the highest, which is the
/// digit reversal of DIT, so that neighbouring threads read neighbouring points of global memory.
///
/// With radices 4, 3, 2, butterfly 5 is at the digits (1, 0, 1) in step 1, and at (0, 2, 1) in step 0.
template <class Form>
PAPILIO_KERNEL int place_of(const Form& form, int step, u32 number) {
  int place = 0;
  const auto add_digit = [&](int index) PAPILIO_INLINE {
    const int digit = step == 0 ? form.shape.step_count - 1 - index : index;
    if (digit == step) return;
    const Divisor radix = form.shape.steps[digit].radix;
    const bool highest = digit == (step == 0 ? 1 : form.shape.step_count - 1);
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
