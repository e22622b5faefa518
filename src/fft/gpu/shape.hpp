// What a Fourier kernel is specialised on, and what it takes as arguments.
//
// A block does `width` transforms of `length` points, its columns, by decimation in time. In shared memory a
// point's index has one digit for each step, and step t works in place along digit t. The first step reads
// global memory and the last one writes it, both in natural order.
//
// The kernel knows the forward transform only. The inverse is that between two conjugations.
#pragma once

#include "base/element.hpp"
#include "device/gpu/forms.hpp"
#include "ring/root_table.hpp"

namespace papilio::gpu {

inline constexpr int max_fourier_steps = 6;
/// The columns, and then the axes that number the blocks.
inline constexpr int fourier_axes = 4;

/// How the points of a line lie in an array.
struct Packing {
  enum : int {
    /// One element each. A real one stands for a point's real part.
    plain,
    /// Two real elements each.
    pairs,
    /// Half of a spectrum stands for all of it.
    hermitian,
    /// Half of a spectrum stands for the spectrum of its signal's pairs: see math::untangle.
    postprocessed,
  };
};

struct FourierEnd {
  int packing;
  /// A Type.
  int type;
  /// The line in the array may end before the transform does.
  int bounded;
  /// Each point is multiplied by its entry of a table: on the way in, by that entry's conjugate.
  int multiplied;
  /// Neighbouring threads take neighbouring columns, and not points.
  int across;
};

struct FourierShape {
  int length;
  int width;
  int threads;
  FourierEnd source;
  FourierEnd sink;
  /// A column is a whole line.
  int single_pass;
  /// The outputs get the twiddles between passes.
  int twists;
  /// The tile goes there and back, with a product and a conjugation in between.
  int convolves;
  /// Most twiddles are products of two others, since their table would crowd the cache.
  int sparse_twiddles;
  int column_pitch;
  int step_count;
  int radices[max_fourier_steps];
  /// What one more in a digit adds to the place in shared memory.
  int pitches[max_fourier_steps];
};

/// What one more in an index adds: to the address in bytes, and to the position along the line.
struct Advance {
  i64 offset;
  i64 position;
};

struct FourierAxis {
  i64 extent;
  Advance in;
  Advance out;
  /// What it adds to the q of recipe::FftPass.
  i64 twist;
};

struct FourierArray {
  char* data;
  /// Bytes between the elements of a line, and how many there are.
  i64 stride;
  i64 count;
  Advance point;
  /// The two parts of a point can move in one access.
  int packed;
  const void* factors;
  /// The factors of the real and the imaginary parts, in both precisions. A source has only the second.
  float scale32[2];
  double scale64[2];
};

struct FourierArguments {
  FourierArray in;
  FourierArray out;
  FourierAxis axes[fourier_axes];
  u32 column_tiles;
  /// Of the whole line, before any padding for a chirp.
  i64 points;
  /// For each step: entry (i - 1) * span + place is the twiddle of input i.
  const void* twiddles[max_fourier_steps];
  math::RootTable twist;
  math::RootTable postprocessing;
  const void* spectrum;
};

/// The product of the radices before this step.
PAPILIO_KERNEL constexpr int span_of(const FourierShape& shape, int step) {
  int span = 1;
  for (int before = 0; before < step; ++before) span *= shape.radices[before];
  return span;
}

/// A barrier parts each phase from the next.
struct FourierPhase {
  /// `step_count` for the phase that untangles, which takes single points in natural order.
  int step;
  int span;
  /// Butterflies in one column.
  int count;
  bool across;
  bool convolves;
};

PAPILIO_KERNEL constexpr int phase_count(const FourierShape& shape) {
  return shape.convolves ? 2 * shape.step_count - 1
                         : shape.step_count + int{shape.sink.packing == Packing::postprocessed};
}

PAPILIO_KERNEL constexpr FourierPhase phase_of(const FourierShape& shape, int index) {
  const int signed_step = shape.convolves ? index + 1 - shape.step_count : index;
  const int step = signed_step < 0 ? -signed_step : signed_step;
  return {.step = step,
          .span = span_of(shape, step),
          .count = step < shape.step_count ? shape.length / shape.radices[step] : shape.length / 2 + 1,
          .across = (index > 0 && index + 1 == phase_count(shape) ? shape.sink : shape.source).across != 0,
          .convolves = shape.convolves && step == 0};
}

PAPILIO_KERNEL constexpr Duties duties_of(const FourierShape& shape, int index) {
  const int step = phase_of(shape, index).step;
  const bool merge = shape.convolves && index + 1 < shape.step_count;
  return {.radix = step < shape.step_count ? shape.radices[step] : 1,
          .load = index == 0,
          .split = step < shape.step_count && !merge,
          .merge = merge,
          .postprocess = step == shape.step_count,
          .store = index + 1 == phase_count(shape)};
}

/// Where in a column of shared memory butterfly `number` of a step has its input 0. The first step numbers
/// its butterflies with the digits in reverse, so that neighbours read neighbouring points of global memory.
template <class Form>
PAPILIO_KERNEL int place_of(const Form& form, int step, u32 number) {
  int place = 0;
  math::static_for<max_fourier_steps>([&](auto index) PAPILIO_INLINE {
    const int digit = step == 0 ? max_fourier_steps - 1 - index : index;
    if (digit == step || digit >= form.shape.step_count) return;
    const u32 radix = form.shape.radices[digit];
    const bool highest = digit == (step == 0 ? 1 : form.shape.step_count - 1);
    place += int(highest ? number : number % radix) * form.shape.pitches[digit];
    number /= radix;
  });
  return place;
}

}  // namespace papilio::gpu
