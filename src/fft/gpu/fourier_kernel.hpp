// The kernel of Fourier transforms, with any radices and in natural order. fft/gpu/shape.hpp describes it.
#pragma once

#include "fft/gpu/ends.hpp"
#include "fft/gpu/root.hpp"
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
    const u32 own =
        form.shape.stacked ? arguments.stack.height : form.shape.width.value / (form.shape.mirrored ? 2 : 1);
    const i64 first = i64{number % arguments.column_tiles} * own;
    const u32 columns = u32(math::min<i64>(own, arguments.axes[0].extent - first)) *
                        (form.shape.stacked ? arguments.stack.extent.value : 1);
    Column corner =
        Column{{arguments.in.data, 0}, {arguments.out.data, 0}, 0}.after(arguments.axes[0], first);
    if (form.shape.mirrored) corner = corner.after(arguments.mirror.axis, arguments.mirror.first);
    number /= arguments.column_tiles;
    math::static_for<fourier_axes, 1>([&](auto axis) PAPILIO_INLINE {
      if (number == 0) return;
      corner = corner.after(arguments.axes[axis], number % u32(arguments.axes[axis].extent));
      number /= u32(arguments.axes[axis].extent);
    });

    form.for_each_phase(typename Form::Phases{}, [&](auto now) PAPILIO_INLINE {
      if (!now.does.load) kernel::barrier(group);
      // The remainder tells the compiler the range.
      const u32 thread = u32(group.local_index()) % (Form::is_fixed ? u32(form.shape.threads) : 1024);
      Value* const tile = group.template shared<Value>();
      if constexpr (decltype(now)::may.postprocess && decltype(now)::may.load) {
        if (now.does.postprocess && now.does.load) return stage_source(now, corner, columns, thread, tile);
      }
      if constexpr (decltype(now)::may.postprocess && decltype(now)::may.store) {
        if (now.does.postprocess) return stage_sink(now, corner, columns, thread, tile);
      }
      if constexpr (decltype(now)::may.split || decltype(now)::may.merge) {
        for (u32 round = 0; round < items_of(now); round += form.shape.threads) {
          const Item item = item_of(now, round + thread);
          if (!exists(now, item, columns)) continue;
          now.template with_usual_radix<16>([&](auto usual) PAPILIO_INLINE {
            run_butterfly(usual, corner, item.column, tile + item.column * form.shape.column_pitch,
                          item.number);
          });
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

  /// A butterfly of a column, or in a staged end a point.
  struct Item {
    u32 column;
    u32 number;
    /// Its place in the order in which threads take them.
    u32 index;
  };

  template <class Now>
  PAPILIO_KERNEL u32 items_of(Now now) const {
    return now.phase.count.value * form.shape.width.value;
  }

  template <class Now>
  PAPILIO_KERNEL Item item_of(Now now, u32 index) const {
    const Divisor inner = now.phase.across ? form.shape.width : now.phase.count;
    const u32 low = remainder<Form>(index, inner);
    const u32 high = quotient<Form>(index, inner);
    return now.phase.across ? Item{low, high, index} : Item{high, low, index};
  }

  /// `columns` are those of the tile that the arrays have.
  template <class Now>
  PAPILIO_KERNEL bool exists(Now now, Item item, u32 columns) const {
    return item.index < items_of(now) && unmirrored(item.column) < columns;
  }

  /// Item `index` if it exists, and else one that does. Work on that needs no branch, which would keep a
  /// thread's accesses from overlapping.
  template <class Now>
  PAPILIO_KERNEL Item nearest_item(Now now, u32 index, u32 columns) const {
    const bool by_columns = !now.phase.across && !form.shape.mirrored;
    Item item =
        item_of(now, math::min(index, (by_columns ? columns * now.phase.count.value : items_of(now)) - 1));
    if (!by_columns && unmirrored(item.column) >= columns) item.column = 0;
    return item;
  }

  /// A column of the tile, or the one that it mirrors.
  [[nodiscard]] PAPILIO_KERNEL u32 unmirrored(u32 column) const {
    return form.shape.mirrored ? math::min<u32>(column, form.shape.width.value - 1 - column) : column;
  }

  [[nodiscard]] PAPILIO_KERNEL Column column_of(const Column& corner, u32 number) const {
    if (form.shape.stacked) {
      const u32 level = quotient<Variable<FourierShape>>(number, arguments.stack.extent);
      return corner.after(arguments.axes[0], level)
          .after(arguments.stack.inner, number - level * arguments.stack.extent.value);
    }
    const Column column = corner.after(arguments.axes[0], unmirrored(number));
    if (number == unmirrored(number)) return column;
    const FourierMirror& mirror = arguments.mirror;
    const i64 k = column.out.position;
    return column.after(mirror.axis, mirror.rest + (k > mirror.rest ? mirror.axis.extent : 0) - 2 * k);
  }

  /// Point i of a butterfly that loads or stores. Butterfly b has the points b, b + count, b + 2 count, ...
  template <class Now>
  PAPILIO_KERNEL Spot spot_of(Now now, Spot first, Advance point, u32 butterfly, int i) const {
    const Spot spot =
        first.after({point.offset * now.phase.count.value, point.position * now.phase.count.value}, i);
    return {spot.address, form.shape.single_pass ? butterfly + i * now.phase.count.value : spot.position};
  }

  template <class Now>
  PAPILIO_KERNEL void run_butterfly(Now now, const Column& corner, u32 number, Value* shared,
                                    u32 butterfly) const {
    Value x[Now::may.radix] = {};
    if constexpr (Now::may.load) {
      if (now.does.load) {
        const Advance point = point_advance(form.shape.source, arguments.in);
        const Spot first = column_of(corner, number).in.after(point, butterfly);
        form.template narrowed<UsualEnd<Real, 0, Packing::plain>, UsualEnd<Real, 0, Packing::pairs>,
                               UsualEnd<Real, 0, Packing::postprocessed>, ChirpEnd<Real, 0>>(
            x, [&]<class Usual>(const Usual& usual, auto& points) PAPILIO_INLINE {
              Usual::branch(arguments.in.packed != 0, [&](bool packed) PAPILIO_INLINE {
                Usual::for_each_input(now, [&](int i) PAPILIO_INLINE {
                  const Spot spot = spot_of(now, first, point, butterfly, i);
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
      const Column mine = column_of(corner, number);
      if (form.shape.twists) twist(now, butterfly * mine.twist, now.phase.count.value * mine.twist, x);
      const Advance point = point_advance(form.shape.sink, arguments.out);
      const Spot first = mine.out.after(point, butterfly);
      form.template narrowed<UsualEnd<Real, 1, Packing::plain>, UsualEnd<Real, 1, Packing::pairs>,
                             ChirpEnd<Real, 1>>(
          x, [&]<class Usual>(const Usual& usual, auto& points) PAPILIO_INLINE {
            // All factors are loaded first, since no load may pass a store.
            if (usual.shape.sink.multiplied) {
              Usual::for_each_input(now, [&](int i) PAPILIO_INLINE {
                const i64 position = spot_of(now, first, point, butterfly, i).position;
                if (!usual.shape.sink.bounded || position < arguments.out.count)
                  points[i] = Ends::multiplied(arguments.out, position, points[i]);
              });
            }
            Usual::branch(arguments.out.packed != 0, [&](bool packed) PAPILIO_INLINE {
              Usual::for_each_input(now, [&](int i) PAPILIO_INLINE {
                const Spot spot = spot_of(now, first, point, butterfly, i);
                Ends::store(usual, arguments, spot, packed, points[i]);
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

  /// The exponents of neighbouring threads lie far apart, so in single precision it is faster to compute a
  /// power than to look it up.
  PAPILIO_KERNEL Value twist_root(i64 exponent) const {
    if constexpr (sizeof(Real) == 4) {
      return root_at(u64(exponent) * arguments.twist_angle);
    } else {
      return math::power_of<Real>(arguments.twist, exponent);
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
      if (rest == 0) powers[i] = twist_root(i == 0 ? first : i * step);
      factors[i] = i == 0 ? powers[0] : Ring{}.product(factors[rest], powers[i - rest]);
      x[i] = Ring{}.product(x[i], factors[i]);
    });
  }

  /// How many items of a staged end a thread takes in one go: an even share of its own, and at most `Limit`.
  template <class Now, int Limit>
  PAPILIO_KERNEL static constexpr int items_together() {
    if constexpr (Form::is_fixed) {
      constexpr int rounds = (Now::phase.count.value * Form::shape.width.value - 1) / Form::shape.threads + 1;
      return (rounds - 1) / ((rounds - 1) / Limit + 1) + 1;
    }
    return Form::is_rolled ? 1 : math::min(Limit, 2);
  }

  /// Post-processing is long, and would take long to compile many times.
  PAPILIO_KERNEL static constexpr int sink_items() {
    if constexpr (Form::is_fixed)
      return Form::shape.sink.packing == Packing::postprocessed
                 ? (Form::shape.sink.trig || !Form::shape.single_pass || Form::shape.convolves ? 2 : 5)
                 : 8;
    return 1;
  }

  /// Whether an end that may be dense is so, and whether any other is packed. Its loop is compiled for each
  /// answer.
  PAPILIO_KERNEL static bool is_usual(const FourierEnd& end, const FourierArray& array) {
    return (can_be_dense(end) ? array.dense : array.packed) != 0;
  }

  /// The point of an item of a staged end. `first` and `line` are the first points of the tile and of its
  /// column.
  PAPILIO_KERNEL Spot staged_spot(const FourierEnd& end, const FourierArray& array, Spot first, Spot line,
                                  Item item, bool usual) const {
    if (usual && can_be_dense(end))
      return {first.address + u64{item.index} * dense_bytes(end, sizeof(Real)), item.number};
    const Spot spot = line.after(point_advance(end, array), item.number);
    return {spot.address, form.shape.single_pass ? item.number : spot.position};
  }

  /// Brings the points of a single pass to shared memory.
  template <class Now>
  PAPILIO_KERNEL void stage_source(Now now, const Column& corner, u32 columns, u32 thread,
                                   Value* tile) const {
    constexpr int together = items_together<Now, 32>();
    const FourierEnd end = form.shape.source;
    const bool pairs_terms = end.packing == Packing::postprocessed;
    for (u32 round = 0; round < items_of(now); round += together * form.shape.threads) {
      Value low[together];
      Value high[together] = {};
      Form::branch(!end.trig && is_usual(end, arguments.in), [&](bool usual) PAPILIO_INLINE {
        Form::template repeat<together>([&](int i) PAPILIO_INLINE {
          const Item item = nearest_item(now, round + i * form.shape.threads + thread, columns);
          const Spot spot =
              staged_spot(end, arguments.in, corner.in, column_of(corner, item.column).in, item, usual);
          const bool packed = usual || arguments.in.packed;
          low[i] = pairs_terms ? Ends::element(form, arguments, spot, item.number, packed)
                               : Ends::load(form, arguments, spot, packed);
          if (!pairs_terms) return;
          high[i] = Ends::element(form, arguments, spot, form.shape.length - item.number, packed);
          Ends::preprocess(form, arguments, item.number, low[i], high[i]);
        });
      });
      Form::template repeat<together>([&](int i) PAPILIO_INLINE {
        const Item item = item_of(now, round + i * form.shape.threads + thread);
        if (item.index >= items_of(now)) return;
        Value* const shared = tile + item.column * form.shape.column_pitch;
        const u32 k = item.number;
        // Term 0 has no partner, and overwrites it.
        if (pairs_terms)
          store_wide(shared + place_of(form, now.phase.step, k > 0 ? form.shape.length - k : 0), high[i]);
        store_wide(shared + place_of(form, now.phase.step, k), low[i]);
      });
    }
  }

  /// Output k of a column of the tile.
  PAPILIO_KERNEL Value output(const Value* tile, u32 column, u32 k) const {
    return load_wide(tile + column * form.shape.column_pitch + place_of(form, form.shape.step_count, k));
  }

  template <class Now>
  PAPILIO_KERNEL void stage_sink(Now now, const Column& corner, u32 columns, u32 thread,
                                 const Value* tile) const {
    constexpr int together = items_together<Now, sink_items()>();
    Form::branch(is_usual(form.shape.sink, arguments.out), [&](bool usual) PAPILIO_INLINE {
      PAPILIO_DETAIL_ROLLED
      for (u32 round = 0; round < items_of(now); round += together * form.shape.threads) {
        Form::template repeat<together>([&](int i) PAPILIO_INLINE {
          const u32 index = round + i * form.shape.threads + thread;
          // A thread of the fixed form may store again what another does.
          if (Form::is_fixed || exists(now, item_of(now, index), columns))
            store_item(corner, nearest_item(now, index, columns), tile, usual);
        });
      }
    });
  }

  PAPILIO_KERNEL void store_item(const Column& corner, Item item, const Value* tile, bool usual) const {
    const Spot line = column_of(corner, item.column).out;
    const Spot spot = staged_spot(form.shape.sink, arguments.out, corner.out, line, item, usual);
    const Value x = output(tile, item.column, item.number);
    const bool packed = usual || (can_be_dense(form.shape.sink) && arguments.out.packed);
    if (form.shape.sink.packing == Packing::postprocessed) {
      real_postprocess(item, spot, x, tile, packed);
    } else if (form.shape.sink.trig == 3
                   ? form.shape.sink.packing == Packing::pairs
                   : Ends::trig_of(form, arguments, form.shape.sink.trig).has_complex_core()) {
      const i64 element = 2 * i64{item.number};
      Ends::write(form, arguments.out, line.address + element * arguments.out.stride, true, packed,
                  interleaved(item, tile));
    } else {
      Ends::store(form, arguments, spot, packed, x);
    }
  }

  /// Elements 2 u and 2 u + 1 of a cosine or sine transform of type 3 or 4 and of even length. The even
  /// elements run up through the outputs, and the odd ones down.
  PAPILIO_KERNEL Value interleaved(Item item, const Value* tile) const {
    const math::Trig trig = Ends::trig_of(form, arguments, form.shape.sink.trig);
    const u32 u = item.number;
    const auto part = [&](u32 k, int which) PAPILIO_INLINE {
      const Value x = Ends::finished(form, arguments, k, output(tile, item.column, k));
      return which == 0 ? x.re : x.im;
    };
    if (trig.type == 3) {
      const u32 last = 2 * form.shape.length - 1 - u;
      return {part(u / 2, u % 2), part(last / 2, last % 2) * Real(trig.signal(trig.n - 1).sign)};
    }
    const int even = int{trig.sine};
    return {part(u, even) * Real(trig.sink_term(0, even).sign),
            part(form.shape.length - 1 - u, 1 - even) * Real(trig.sink_term(0, 1 - even).sign)};
  }

  /// Post-processes terms k and `points` - k of a real input's spectrum, and stores them.
  PAPILIO_KERNEL void real_postprocess(Item item, Spot spot, Value low, const Value* tile,
                                       bool packed) const {
    const bool is_plain = form.shape.single_pass && !form.shape.convolves;
    const i64 points = is_plain ? form.shape.length : arguments.points;
    const i64 k = spot.position;
    if (!is_plain && 2 * k > points) return;
    u32 row = u32(points) - item.number;
    if (form.shape.mirrored) {
      const i64 column = k - item.number * arguments.mirror.axis.extent;
      row = arguments.mirror.rows - item.number - (column > arguments.mirror.rest ? 1 : 0);
    }
    // Term `points` is term 0 again.
    Value high =
        output(tile, form.shape.mirrored && k > 0 ? form.shape.width.value - 1 - item.column : item.column,
               k > 0 ? row : 0);
    if (form.shape.sink.multiplied) {
      low = Ends::multiplied(arguments.out, k, low);
      high = Ends::multiplied(arguments.out, k > 0 ? points - k : 0, high);
      low.im = -low.im;
      high.im = -high.im;
    }
    const Value root = Ends::postprocessing_root(form, arguments, k);
    math::real_postprocess(low, high, {root.im, -root.re});
    if (k == 0) low.im = high.im = 0;
    const auto store = [&](i64 position, Value x) PAPILIO_INLINE {
      Ends::store(form, arguments,
                  spot.after({form.shape.sink.trig ? 0 : arguments.out.stride, 1}, position - k), packed, x);
    };
    if (form.shape.fills_spectrum && k > 0) {
      store(points + k, {high.re, -high.im});
      store(2 * points - k, {low.re, -low.im});
    }
    // The middle term is its own partner.
    store(points - k, high);
    store(k, low);
  }
};

}  // namespace papilio::gpu
