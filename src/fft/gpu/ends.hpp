// The load and store stages of a Fourier kernel.
#pragma once

#include "fft/gpu/shape.hpp"

namespace papilio::gpu {

/// A point of an array: its address, and its position along the line. Under the map of a cosine or sine
/// transform, the address is that of the line.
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
        pinned(end.packing, Packed), pinned(end.bounded, 0), pinned(end.multiplied, 0), pinned(end.trig, 0),
        pinned(end.once, 0),
        pinned(end.type, Packed == Packing::pairs ? math::real_type<Real> : math::complex_type<Real>));
  }
};

/// The same for the complex ends of Bluestein's algorithm.
template <class Real, int Sink>
struct ChirpEnd {
  PAPILIO_KERNEL static bool pin(FourierShape& shape) {
    FourierEnd& end = Sink != 0 ? shape.sink : shape.source;
    return all_of(pinned(end.packing, Packing::plain), pinned(end.bounded, Sink), pinned(end.multiplied, 1),
                  pinned(end.trig, 0), pinned(end.once, 0), pinned(end.type, math::complex_type<Real>));
  }
};

/// The strides from one point of a column to the next.
PAPILIO_KERNEL Advance point_advance(const FourierEnd& end, const FourierArray& array) {
  return {end.trig ? 0 : array.point.offset, array.point.position};
}

/// Each function's `packed` equals the array's member of that name. As an argument, it lets a caller test it
/// outside its loop.
template <class Real>
struct FourierEnds {
  using Value = math::Complex<Real>;
  using Ring = math::ComplexRing<Real>;

  template <class Form>
  PAPILIO_KERNEL static Value load(const Form& form, const FourierArguments& arguments, Spot spot,
                                   bool packed) {
    const int packing = form.shape.source.packing;
    const auto fetch = [&](i64 index)
                           PAPILIO_INLINE { return element(form, arguments, spot, index, packed); };
    const i64 n = arguments.points;
    const bool wraps =
        form.shape.shifted && form.shape.source.multiplied && spot.position >= n - arguments.shift;
    const i64 t = spot.position - (wraps ? arguments.wrap : 0);
    if (form.shape.source.multiplied && (wraps ? t < n - arguments.shift : t >= n)) return {0, 0};
    Value x;
    if (packing == Packing::plain) {
      x = fetch(t);
    } else if (packing == Packing::pairs) {
      x = packed && !form.shape.source.trig ? load_point(form, spot.address)
                                            : Value{fetch(2 * t).re, fetch(2 * t + 1).re};
    } else if (packing == Packing::hermitian) {
      x = fetch(2 * t > n ? n - t : t);
      x.im = t == 0 || 2 * t == n ? 0 : 2 * t > n ? -x.im : x.im;
    } else {
      x = fetch(t);
      Value high = fetch(n - t);
      preprocess(form, arguments, t, x, high);
    }
    if (!form.shape.source.multiplied) return x;
    const Value factor = load_wide(static_cast<const Value*>(arguments.in.factors) + t);
    return Ring{}.product(wraps ? Value{-x.re, -x.im} : x, {factor.re, -factor.im});
  }

  /// Element `index` of the line that `spot` lies in, or of its image under the map of a cosine or sine
  /// transform.
  template <class Form>
  PAPILIO_KERNEL static Value element(const Form& form, const FourierArguments& arguments, Spot spot,
                                      i64 index, bool packed) {
    const FourierArray& in = arguments.in;
    if (form.shape.source.trig) {
      const math::Trig trig = trig_of(form, arguments, form.shape.source.trig);
      const auto read = [&](const math::Tap& tap) PAPILIO_INLINE {
        if (u64(tap.element) >= u64(form.shape.source.bounded ? in.count : trig.n)) return Real(0);
        const Real x = number(form, spot.address + tap.element * in.stride);
        return weighted(form, trig, tap, false, x);
      };
      if (trig.type < 3 || form.shape.source.packing == Packing::pairs ||
          (trig.type == 4 && !trig.has_complex_core()))
        return {read(trig.signal(index)), 0};
      return Ring{}.product({read(trig.source_term(index, 0)), read(trig.source_term(index, 1))},
                            term_twiddle(form, arguments, in, index, trig.source_twiddle(index)));
    }
    if (form.shape.source.bounded && index >= in.count) return {0, 0};
    const char* const address =
        spot.address +
        (index - (form.shape.source.packing == Packing::pairs ? 2 : 1) * spot.position) * in.stride;
    if (Type(form.shape.source.type) < Type::complex64) return {number(form, address), 0};
    const auto* const parts = reinterpret_cast<const Real*>(address);
    const Value value = packed ? load_point(form, address) : Value{parts[0], parts[1]};
    return Form::is_fixed && form.shape.source.unscaled ? value : Value{value.re, value.im * scale(in, 1)};
  }

  /// Takes terms k and `points` - k of a real output's spectrum to those of its pairs.
  template <class Form>
  PAPILIO_KERNEL static void preprocess(const Form& form, const FourierArguments& arguments, i64 k,
                                        Value& low, Value& high) {
    if (k == 0) low.im = high.im = 0;
    const Value root = postprocessing_root(form, arguments, k);
    math::real_postprocess(low, high, {-root.im, root.re});
  }

  template <class Form>
  PAPILIO_KERNEL static Value postprocessing_root(const Form& form, const FourierArguments& arguments,
                                                  i64 k) {
    return form.shape.single_pass ? load_wide(static_cast<const Value*>(arguments.postprocessing.entries) + k)
                                  : math::power_of<Real>(arguments.postprocessing, k);
  }

  /// Multiplies output `position` by its factor of Bluestein's algorithm.
  PAPILIO_KERNEL static Value multiplied(const FourierArray& out, i64 position, Value x) {
    return Ring{}.product(x, load_wide(static_cast<const Value*>(out.factors) + position));
  }

  /// Scales an output, and gives it the twiddle that it has as a term of a cosine or sine transform.
  template <class Form>
  PAPILIO_KERNEL static Value finished(const Form& form, const FourierArguments& arguments, i64 position,
                                       Value x) {
    if (!Form::is_fixed || !form.shape.sink.unscaled)
      x = {x.re * scale(arguments.out, 0), x.im * scale(arguments.out, 1)};
    const int type = form.shape.sink.trig;
    if (type != 2 && type != 4) return x;
    return Ring{}.product(x, term_twiddle(form, arguments, arguments.out, position,
                                          trig_of(form, arguments, type).sink_twiddle(position)));
  }

  template <class Form>
  PAPILIO_KERNEL static void store(const Form& form, const FourierArguments& arguments, Spot spot,
                                   bool packed, Value x) {
    const FourierArray& out = arguments.out;
    if (form.shape.sink.bounded && spot.position >= out.count) return;
    if (form.shape.shifted && form.shape.sink.bounded && spot.position == 0) x.im = 0;
    x = finished(form, arguments, spot.position, x);
    const bool pairs = form.shape.sink.packing == Packing::pairs;
    if (!form.shape.sink.trig) return write(form, out, spot.address, pairs, packed, x);

    const math::Trig trig = trig_of(form, arguments, form.shape.sink.trig);
    const auto put = [&](const math::Tap& tap, Real part) PAPILIO_INLINE {
      if (u64(tap.element) < u64(trig.n))
        *reinterpret_cast<Real*>(spot.address + tap.element * out.stride) =
            weighted(form, trig, tap, true, part);
    };
    // Where both parts have one element, the real part stays.
    const i64 t = spot.position;
    if (trig.type != 3 || pairs) put(trig.type == 3 ? trig.signal(2 * t + 1) : trig.sink_term(t, 1), x.im);
    put(trig.type == 3 ? trig.signal(pairs ? 2 * t : t) : trig.sink_term(t, 0), x.re);
  }

  /// Writes a complex element, a real one, or two neighbouring real ones if `pairs`.
  template <class Form>
  PAPILIO_KERNEL static void write(const Form& form, const FourierArray& out, char* address, bool pairs,
                                   bool packed, Value x) {
    auto* const first = reinterpret_cast<Real*>(address);
    if (!pairs && Type(form.shape.sink.type) < Type::complex64) {
      *first = x.re;
    } else if (!packed) {
      *first = x.re;
      *(pairs ? reinterpret_cast<Real*>(address + out.stride) : first + 1) = x.im;
    } else if (form.shape.sink.once) {
      kernel::detail::store_wide_once(reinterpret_cast<Value*>(first), x);
    } else {
      store_wide(reinterpret_cast<Value*>(first), x);
    }
  }

  template <class Form>
  PAPILIO_KERNEL static math::Trig trig_of(const Form& form, const FourierArguments& arguments, int type) {
    return {type, form.shape.sine != 0,
            form.shape.trig_length ? form.shape.trig_length : arguments.trig_length};
  }

 private:
  template <class Form>
  PAPILIO_KERNEL static Value load_point(const Form& form, const char* address) {
    const auto* const point = reinterpret_cast<const Value*>(address);
    return form.shape.source.once ? kernel::detail::load_wide_once(point) : load_wide(point);
  }

  template <class Form>
  PAPILIO_KERNEL static Real number(const Form& form, const char* address) {
    return math::read_as<Real, math::real_type<Real>>(address, Type(form.shape.source.type), 0);
  }

  template <class Form>
  PAPILIO_KERNEL static Real weighted(const Form& form, const math::Trig& trig, const math::Tap& tap,
                                      bool in_sink, Real x) {
    if (form.shape.orthogonal && trig.is_weighted(tap.element, in_sink))
      x *= math::orthogonal_weight<Real>(in_sink);
    return tap.sign < 0 ? -x : x;
  }

  template <class Form>
  PAPILIO_KERNEL static Value term_twiddle(const Form& form, const FourierArguments& arguments,
                                           const FourierArray& array, i64 k, i64 exponent) {
    return form.shape.single_pass ? load_wide(static_cast<const Value*>(array.term_twiddles) + k)
                                  : math::power_of<Real>(arguments.trig_roots, exponent);
  }

  PAPILIO_KERNEL static Real scale(const FourierArray& array, int part) {
    if constexpr (sizeof(Real) == 4) {
      return array.scale32[part];
    } else {
      return math::from_bits<double>(array.scale64[part]);
    }
  }
};

}  // namespace papilio::gpu
