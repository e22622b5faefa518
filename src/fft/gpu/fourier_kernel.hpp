// The kernel of Fourier transforms, with any radices and in natural order. fft/gpu/shape.hpp describes it.
#pragma once

#include "fft/gpu/ends.hpp"
#include "papilio/kernel/group.hpp"
#include "papilio/kernel/ring/butterfly.hpp"

namespace papilio::gpu {

/// Form is a Fixed or Variable FourierShape.
template <class Real, class Form>
struct Fourier {
  using Ring = math::ComplexRing<Real>;
  using Value = math::Complex<Real>;
  using Ends = FourierEnds<Real>;
  static constexpr int resident_threads = sizeof(Real) == 4 ? 1024 : 512;

  FourierArguments arguments;
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    run_tile(group, u32(group.index()));
  }

  template <class Group>
  PAPILIO_KERNEL void run_tile(const Group& group, u32 number) const {
    const i64 first = i64{number % arguments.column_tiles} * form.shape.width.value;
    const u32 columns = u32(math::min<i64>(form.shape.width.value, arguments.axes[0].extent - first));
    Column corner =
        Column{{arguments.in.data, 0}, {arguments.out.data, 0}, 0}.after(arguments.axes[0], first);
    number /= arguments.column_tiles;
    math::static_for<fourier_axes, 1>([&](auto axis) PAPILIO_INLINE {
      if (number == 0) return;
      corner = corner.after(arguments.axes[axis], number % u32(arguments.axes[axis].extent));
      number /= u32(arguments.axes[axis].extent);
    });

    form.for_each_phase(typename Form::Phases{}, [&](auto now) PAPILIO_INLINE {
      if (!now.does.load) kernel::barrier(group);
      const u32 items = now.phase.count.value * form.shape.width.value;
      // The remainder tells the compiler the range.
      const u32 thread = u32(group.local_index()) % (Form::is_fixed ? u32(form.shape.threads) : 1024);
      for (u32 round = 0; round < items; round += form.shape.threads) {
        const u32 item = round + thread;
        const Divisor inner = now.phase.across ? form.shape.width : now.phase.count;
        const u32 column = now.phase.across ? remainder<Form>(item, inner) : quotient<Form>(item, inner);
        const u32 butterfly = now.phase.across ? quotient<Form>(item, inner) : remainder<Form>(item, inner);
        if (item >= items || column >= columns) continue;
        Value* const shared = group.template shared<Value>() + column * form.shape.column_pitch;
        if constexpr (decltype(now)::may.postprocess) {
          if (now.does.postprocess)
            real_postprocess(corner.out.after(arguments.axes[0].out, column), shared, butterfly);
        }
        if constexpr (decltype(now)::may.split || decltype(now)::may.merge) {
          if (now.does.postprocess) continue;
          now.template with_usual_radix<16>(
              [&](auto usual) PAPILIO_INLINE { run_butterfly(usual, corner, column, shared, butterfly); });
        }
      }
    });
  }

 private:
  struct Column {
    Spot in;
    Spot out;
    i64 twist;

    [[nodiscard]] PAPILIO_KERNEL Column after(const FourierAxis& axis, i64 times) const {
      return {in.after(axis.in, times), out.after(axis.out, times), twist + times * axis.twist};
    }
  };

  /// Point i of a butterfly that loads or stores. Butterfly b has the points b, b + count, b + 2 count, ...
  template <class Now>
  PAPILIO_KERNEL Spot spot_of(Now now, Spot first, const FourierArray& array, u32 butterfly, int i) const {
    const Spot spot = first.after(
        {array.point.offset * now.phase.count.value, array.point.position * now.phase.count.value}, i);
    return {spot.address, form.shape.single_pass ? butterfly + i * now.phase.count.value : spot.position};
  }

  template <class Now>
  PAPILIO_KERNEL void run_butterfly(Now now, const Column& corner, u32 number, Value* shared,
                                    u32 butterfly) const {
    const auto column = [&]() PAPILIO_INLINE { return corner.after(arguments.axes[0], number); };
    Value x[Now::may.radix] = {};
    if constexpr (Now::may.load) {
      if (now.does.load) {
        const Spot first = column().in.after(arguments.in.point, butterfly);
        form.template narrowed<UsualEnd<Real, 0, Packing::plain>, UsualEnd<Real, 0, Packing::pairs>,
                               UsualEnd<Real, 0, Packing::postprocessed>, ChirpEnd<Real, 0>>(
            x, [&]<class Usual>(const Usual& usual, auto& points) PAPILIO_INLINE {
              Usual::branch(arguments.in.packed != 0, [&](bool packed) PAPILIO_INLINE {
                Usual::for_each_input(now, [&](int i) PAPILIO_INLINE {
                  const Spot spot = spot_of(now, first, arguments.in, butterfly, i);
                  points[i] = Ends::load(usual, arguments, spot, packed);
                });
              });
            });
      }
    }
    shared += place_of(form, now.phase.step, butterfly);
    now.with_any_radix([&](auto known) PAPILIO_INLINE { work(known, shared, butterfly, x); });
    if constexpr (Now::may.store) {
      if (!now.does.store) return;
      const Column mine = column();
      if (form.shape.twists) twist(now, butterfly * mine.twist, now.phase.count.value * mine.twist, x);
      const Spot first = mine.out.after(arguments.out.point, butterfly);
      form.template narrowed<UsualEnd<Real, 1, Packing::plain>, UsualEnd<Real, 1, Packing::pairs>,
                             ChirpEnd<Real, 1>>(
          x, [&]<class Usual>(const Usual& usual, const auto& points) PAPILIO_INLINE {
            Usual::branch(arguments.out.packed != 0, [&](bool packed) PAPILIO_INLINE {
              Usual::for_each_input(now, [&](int i) PAPILIO_INLINE {
                const Spot spot = spot_of(now, first, arguments.out, butterfly, i);
                Ends::store(usual, arguments.out, spot, packed, points[i]);
              });
            });
          });
    }
  }

  /// All between the load and the store. Without those, the points come from shared memory, or go there.
  template <class Now>
  PAPILIO_KERNEL void work(Now now, Value* shared, u32 butterfly, Value* x) const {
    const Ring ring;
    const int pitch = now.phase.pitch;
    if (!now.does.load)
      Form::for_each_input(now, [&](int i) PAPILIO_INLINE { x[i] = load_wide(shared + i * pitch); });

    const u32 place = remainder<Form>(butterfly, now.phase.span);
    if (now.phase.step > 0 && !now.does.merge) twiddle(now, place, x);
    for (int leg = now.phase.convolves ? 0 : 1; leg < 2; ++leg) {
      now.template with_radix<Now::may.radix, false>([&](auto radix)
                                                         PAPILIO_INLINE { transform<radix>(ring, x); });
      if (leg > 0) break;
      const Value* const spectrum = static_cast<const Value*>(arguments.spectrum) + butterfly;
      Form::for_each_input(now, [&](int i) PAPILIO_INLINE {
        const Value product = ring.product(x[i], load_wide(spectrum + i * now.phase.count.value));
        x[i] = {product.re, -product.im};
      });
    }
    if (now.does.merge) twiddle(now, place, x);

    if (!now.does.store)
      Form::for_each_input(now, [&](int i) PAPILIO_INLINE { store_wide(shared + i * pitch, x[i]); });
  }

  /// This does not depend on the phase, so NVRTC compiles it only once for all phases of one radix.
  template <int R>
  PAPILIO_KERNEL static void transform(const Ring& ring, Value* x) {
    math::transform<R>(
        ring, [&](int i) PAPILIO_INLINE { return x[i]; },
        [&](int k, const Value& value) PAPILIO_INLINE { x[k] = value; });
  }

  /// Applies a step's twiddles. With `sparse_twiddles`, w^i is w^(i % 4) w^(i - i % 4), and only those are
  /// loaded.
  template <class Now>
  PAPILIO_KERNEL void twiddle(Now now, u32 place, Value* x) const {
    const Value* const table = static_cast<const Value*>(arguments.twiddles[now.phase.step]) + place;
    const auto apply = [&](bool is_sparse) PAPILIO_INLINE {
      Value w[Now::may.radix] = {};
      Form::for_each_input(now, [&](int i) PAPILIO_INLINE {
        if (i == 0) return;
        const bool is_product = is_sparse && i > 4 && i % 4 != 0;
        w[i] = is_product ? Ring{}.product(w[i % 4], w[i - i % 4])
                          : load_wide(table + (i - 1) * now.phase.span.value);
        x[i] = Ring{}.product(x[i], w[i]);
      });
    };
    if constexpr (Form::is_fixed) {
      apply(form.shape.sparse_twiddles != 0);
    } else {
      Form::branch(Now::may.radix > 5 && form.shape.sparse_twiddles, apply);
    }
  }

  /// Multiplies x[i] by the root to the power first + i * step. Each factor is a product of one looked-up
  /// power for each set bit of i: a running product would let the errors add up.
  template <class Now>
  PAPILIO_KERNEL void twist(Now now, i64 first, i64 step, Value (&x)[Now::may.radix]) const {
    Value powers[Now::may.radix] = {};
    Value factors[Now::may.radix] = {};
    Form::for_each_input(now, [&](int i) PAPILIO_INLINE {
      const int rest = i & (i - 1);
      if (rest == 0) powers[i] = math::power_of<Real>(arguments.twist, i == 0 ? first : i * step);
      factors[i] = i == 0 ? powers[0] : Ring{}.product(factors[rest], powers[i - rest]);
      x[i] = Ring{}.product(x[i], factors[i]);
    });
  }

  /// Post-processes terms k and length - k of a real input's spectrum, and stores them.
  PAPILIO_KERNEL void real_postprocess(Spot out, const Value* shared, u32 k) const {
    const u32 mirrored = form.shape.length - k;
    Value low = shared[place_of(form, form.shape.step_count, k)];
    Value high = shared[place_of(form, form.shape.step_count, k == 0 ? 0 : mirrored)];
    const Value root = math::power_of<Real>(arguments.postprocessing, k);
    math::real_postprocess(low, high, {root.im, -root.re});
    if (k == 0) low.im = high.im = 0;
    Ends::store(form, arguments.out, out.after(arguments.out.point, k), arguments.out.packed != 0, low);
    Ends::store(form, arguments.out, out.after(arguments.out.point, mirrored), arguments.out.packed != 0,
                high);
  }
};

}  // namespace papilio::gpu
