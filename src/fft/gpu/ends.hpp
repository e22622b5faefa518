// The load and store stages of a Fourier kernel.
#pragma once

#include "fft/gpu/shape.hpp"

namespace papilio::gpu {

/// A point of an array: its address, and its position along the line.
struct Spot {
  char* address;
  i64 position;

  [[nodiscard]] PAPILIO_KERNEL Spot after(const Advance& advance, i64 times) const {
    return {address + times * advance.offset, position + times * advance.position};
  }
};

/// The Case of a source, or a sink if `Sink` is 1, that holds whole lines of Real numbers in this Packing.
template <class Real, int Sink, int Packed>
struct UsualEnd {
  PAPILIO_KERNEL static bool pin(FourierShape& shape) {
    FourierEnd& end = Sink != 0 ? shape.sink : shape.source;
    return all_of(
        pinned(end.packing, Packed), pinned(end.bounded, 0), pinned(end.multiplied, 0),
        pinned(end.type, Packed == Packing::pairs ? math::real_type<Real> : math::complex_type<Real>));
  }
};

/// The same for the complex ends of Bluestein's algorithm.
template <class Real, int Sink>
struct ChirpEnd {
  PAPILIO_KERNEL static bool pin(FourierShape& shape) {
    FourierEnd& end = Sink != 0 ? shape.sink : shape.source;
    return all_of(pinned(end.packing, Packing::plain), pinned(end.bounded, Sink), pinned(end.multiplied, 1),
                  pinned(end.type, math::complex_type<Real>));
  }
};

template <class Real>
struct FourierEnds {
  using Value = math::Complex<Real>;

  /// `packed` equals the array's member of that name. As an argument, it lets a caller test it outside its
  /// loop.
  template <class Form>
  PAPILIO_KERNEL static Value load(const Form& form, const FourierArguments& arguments, Spot spot,
                                   bool packed) {
    const FourierArray& in = arguments.in;
    const int packing = form.shape.source.packing;
    const auto fetch = [&](i64 element) PAPILIO_INLINE {
      if (form.shape.source.bounded && element >= in.count) return Value{0, 0};
      const char* const address =
          spot.address + (element - (packing == Packing::pairs ? 2 : 1) * spot.position) * in.stride;
      if (Type(form.shape.source.type) < Type::complex64)
        return Value{math::read_as<Real, math::real_type<Real>>(address, Type(form.shape.source.type), 0), 0};
      const auto* const parts = reinterpret_cast<const Real*>(address);
      const Value value =
          packed ? load_wide(reinterpret_cast<const Value*>(address)) : Value{parts[0], parts[1]};
      return Value{value.re, value.im * scale(in, 1)};
    };

    const i64 t = spot.position;
    const i64 n = arguments.points;
    if (form.shape.source.multiplied && t >= n) return {0, 0};
    Value x;
    if (packing == Packing::plain) {
      x = fetch(t);
    } else if (packing == Packing::pairs) {
      x = packed ? load_wide(reinterpret_cast<const Value*>(spot.address))
                 : Value{fetch(2 * t).re, fetch(2 * t + 1).re};
    } else if (packing == Packing::hermitian) {
      x = fetch(2 * t > n ? n - t : t);
      x.im = t == 0 || 2 * t == n ? 0 : 2 * t > n ? -x.im : x.im;
    } else {
      x = fetch(t);
      Value high = fetch(n - t);
      if (t == 0) x.im = high.im = 0;
      const Value root = math::power_of<Real>(arguments.postprocessing, t);
      math::real_postprocess(x, high, {-root.im, root.re});
    }
    if (!form.shape.source.multiplied) return x;
    const Value factor = load_wide(static_cast<const Value*>(in.factors) + t);
    return math::ComplexRing<Real>{}.product(x, {factor.re, -factor.im});
  }

  template <class Form>
  PAPILIO_KERNEL static void store(const Form& form, const FourierArray& out, Spot spot, bool packed,
                                   Value x) {
    if (form.shape.sink.bounded && spot.position >= out.count) return;
    if (form.shape.sink.multiplied)
      x = math::ComplexRing<Real>{}.product(
          x, load_wide(static_cast<const Value*>(out.factors) + spot.position));
    x = {x.re * scale(out, 0), x.im * scale(out, 1)};
    const bool pairs = form.shape.sink.packing == Packing::pairs;
    auto* const first = reinterpret_cast<Real*>(spot.address);
    if (!pairs && Type(form.shape.sink.type) < Type::complex64) {
      *first = x.re;
    } else if (packed) {
      store_wide(reinterpret_cast<Value*>(first), x);
    } else {
      *first = x.re;
      *(pairs ? reinterpret_cast<Real*>(spot.address + out.stride) : first + 1) = x.im;
    }
  }

 private:
  PAPILIO_KERNEL static Real scale(const FourierArray& array, int part) {
    if constexpr (sizeof(Real) == 4) {
      return array.scale32[part];
    } else {
      return math::from_bits<double>(array.scale64[part]);
    }
  }
};

}  // namespace papilio::gpu
