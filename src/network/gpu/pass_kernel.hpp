// The kernel of networks: a block takes a tile through the phases of a pass, in registers and shared memory.
#pragma once

#include "network/gpu/stages.hpp"
#include "network/gpu/twiddles.hpp"
#include "papilio/kernel/group.hpp"
#include "papilio/kernel/ring/butterfly.hpp"
#include "papilio/kernel/ring/ring.hpp"

namespace papilio::gpu {

/// The arrays of a complex pass, with which a convolution loads, stores and finds its spectra: see
/// convolve/overlap_save/gpu/image_stages.hpp. A field's pass has its ring's Constants in their place.
struct Images;

template <class Ring>
struct ConstantsOf {
  using Type = Images;
};

template <math::FieldRing Ring>
struct ConstantsOf<Ring> {
  using Type = typename Ring::Constants;
};

/// Form is a Fixed or Variable PassShape.
template <class Ring, class Form>
struct PassKernel {
  using Value = typename Ring::Value;
  using Constants = typename ConstantsOf<Ring>::Type;
  static constexpr bool is_wide = sizeof(Value) > 16;
  static constexpr int thread_bits = is_wide ? 3 : max_thread_bits;
  static constexpr int thread_points = 1 << thread_bits;
  static constexpr bool has_parts = requires { requires Form::shape.in_parts != 0; };
  static constexpr int resident_threads = sizeof(Value) > 8 ? 512 : 1024;

  PassArguments arguments;
  /// The Constants of a field's one prime, or a convolution's arrays. As kernel parameters they take no
  /// registers.
  Constants constants;
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if constexpr (!Ring::is_field) {
      if (form.shape.image.is_gated && *constants.any_gate == 0) return;
    }
    // A gated launch is mostly idle, so in the fixed form it has few blocks: see Driver::looping_blocks.
    PAPILIO_DETAIL_ROLLED
    for (auto number = u32(group.index());; kernel::barrier(group)) {
      run_tile(group, number);
      number += u32(group.count());
      if (!is_held(form.shape.image.is_gated) || number >= arguments.group_tiles) break;
    }
  }

  template <class Group>
  PAPILIO_KERNEL void run_tile(const Group& group, u32 number) const {
    Value x[thread_points] = {};
    run_points(group, number, x, x);
  }

  /// x starts as zeros. `kept` is what the first pass of a gpu::Fusion has left in its own x.
  template <class Group>
  PAPILIO_KERNEL void run_points(const Group& group, u32 number, Value (&x)[thread_points],
                                 const Value (&kept)[thread_points]) const {
    if (arguments.last_tile > 0) number = arguments.last_tile - number;
    const u32 group_number = form.shape.grouped ? number / arguments.group_tiles : 0;
    u32 tile = number - group_number * arguments.group_tiles;
    if constexpr (Ring::is_field) {
      if (form.shape.in_parts) tile = tile_in_parts(arguments, tile);
    } else {
      if (is_idle(form, arguments, constants, tile)) return;
    }
    form.for_each_part(typename Form::Phases{},
                       [&](auto now) PAPILIO_INLINE { run_phase(group, now, tile, group_number, x, kept); });
  }

 private:
  template <int Count, class Body>
  PAPILIO_KERNEL static void repeat(Body body) {
    Form::template repeat<Count>(body);
  }

  /// Only fixed forms are fused or loop over tiles, so the others need no code for these flags of a shape.
  PAPILIO_KERNEL static constexpr bool is_held(int flag) { return Form::is_fixed && flag != 0; }

  PAPILIO_KERNEL static int padded(int index) { return gpu::padded(index, sizeof(Value)); }

  /// The bytes from the first prime's tables to those of this thread's prime.
  PAPILIO_KERNEL i64 table_offset(Place place, bool merges) const {
    if (form.shape.has_inverses) return (2 * place.group + (merges ? 1 : 0)) * arguments.table_stride;
    return form.shape.many_primes ? place.group * arguments.table_stride : 0;
  }
  PAPILIO_KERNEL const Constants& constants_at(Place place) const {
    if (!form.shape.many_primes) return constants;
    return *reinterpret_cast<const Constants*>(arguments.tables + table_offset(place, false));
  }
  PAPILIO_KERNEL Ring ring_at(Place place) const {
    if constexpr (Ring::is_field) {
      return Ring(constants_at(place));
    } else {
      return {};
    }
  }

  /// The address of a thread's first term of a spectrum, which lies in the order in which warps read it. The
  /// others follow 2^`lane_bits()` apart. It is the filter's, or that of a tile of a bank's signal.
  PAPILIO_KERNEL Value* spectrum_at(Place place, int thread, bool of_signal = false) const {
    const i64 mask = (i64{1} << arguments.point_bits) - 1;
    const int own =
        thread >> lane_bits() << (lane_bits() + thread_bits) | (thread & ((1 << lane_bits()) - 1));
    if constexpr (Ring::is_field) {
      const Spectra& spectra = arguments.spectra;
      const u32 transform = u32((place.corner + own) >> arguments.point_bits);
      const i64 number = place.group * spectra.group_stride +
                         transform / spectra.sharing % spectra.count * spectra.item_stride;
      return static_cast<Value*>(spectra.data) + (number << arguments.point_bits) +
             ((place.corner + own) & mask);
    } else {
      const u32 tile = tile_of(arguments, constants, place);
      const i64 number = !of_signal ? filter_of(constants, tile) - constants.first_filter
                         : form.shape.image.bank == ImageBank::of_sums ? tile
                                                                       : tile % constants.filter_tiles;
      return static_cast<Value*>(of_signal ? constants.signal_spectra : constants.spectra) +
             (number << arguments.point_bits) + (place.corner & mask) + own;
    }
  }
  [[nodiscard]] PAPILIO_KERNEL int lane_bits() const {
    return warp_bits - (Ring::is_field ? form.shape.short_bits : 0);
  }

  /// Writes a field's spectrum, or multiplies by it.
  template <class Group, class Now>
  PAPILIO_KERNEL void meet_spectrum(const Group& group, Now now, const Ring& ring, Place place, int thread,
                                    Value (&x)[thread_points], const Value (&kept)[thread_points]) const {
    const bool writes = now.phase.action == Action::spectrum;
    if (is_held(form.shape.holds_spectrum)) {
      Form::branch(arguments.squares, [&](bool squares) PAPILIO_INLINE {
        repeat<thread_points>([&](int i) PAPILIO_INLINE {
          x[i] =
              writes ? ring.twiddle_of(x[i]) : ring.product(x[i], squares ? ring.twiddle_of(x[i]) : kept[i]);
        });
      });
      return;
    }
    // A spectrum may take the place of other warps' points. And the compiler must not hold the twiddles for
    // the merge, which has no registers for them.
    if (writes && now.index == 0) {
      kernel::barrier(group);
    } else if (!writes) {
      kernel::barrier(group.sub_group());
    }
    if (form.shape.partial && place.flat() >= arguments.total_points) return;
    Value* const spectrum = spectrum_at(place, thread);
    if (writes) {
      repeat<thread_points>(
          [&](int i) PAPILIO_INLINE { store_wide(spectrum + (i << lane_bits()), ring.twiddle_of(x[i])); });
    } else {
      Form::branch(arguments.squares, [&](bool squares) PAPILIO_INLINE {
        repeat<thread_points>([&](int i) PAPILIO_INLINE {
          x[i] =
              ring.product(x[i], squares ? ring.twiddle_of(x[i]) : load_wide(spectrum + (i << lane_bits())));
        });
      });
    }
  }

  template <class Group, class Now>
  PAPILIO_KERNEL void run_phase(const Group& group, Now now, u32 tile, u32 group_number,
                                Value (&x)[thread_points], const Value (&kept)[thread_points]) const {
    // The mask tells the compiler the range.
    const int thread = group.local_index() & ((1 << (form.shape.tile_bits - thread_bits)) - 1);
    const int base = base_in_tile(now.phase, thread);
    const Place place{corner(form, arguments, tile, base), spread(form, arguments, base), group_number};
    const Ring ring = ring_at(place);

    if constexpr (Now::may.load && Ring::is_field) {
      if (now.does.load && is_held(form.shape.source.in_registers)) {
        repeat<thread_points>([&](int i) PAPILIO_INLINE { x[i] = kept[i]; });
      } else if (now.does.load) {
        load_words(form, now, arguments, constants_at(place), place, x);
      }
      if (now.does.load && form.shape.admits) ring.admit(x);
    } else if constexpr (Now::may.load) {
      if (now.does.load && form.shape.image.bank && form.shape.phases[0].action == Action::filter) {
        const Value* const spectrum = spectrum_at(place, thread, true);
        repeat<thread_points>([&](int i) PAPILIO_INLINE { x[i] = load_wide(spectrum + (i << warp_bits)); });
        bank_stage(arguments, constants, place);
      } else if (now.does.load) {
        load_stage(group, form, now, arguments, constants, place, x);
      }
    }
    if constexpr (Now::may.middle) work(group, now, ring, place, thread, padded(base), x, kept);
    if constexpr (Now::may.store && Ring::is_field) {
      if (now.does.store && !is_held(form.shape.sink.in_registers))
        store_words(form, now, arguments, ring, place, x);
    } else if constexpr (Now::may.store) {
      if (now.does.store) store_stage(group, form, now, arguments, constants, place, x);
    }
  }

  /// Takes the points from shared memory, unless they have just been loaded, and leaves them there for the
  /// next phase.
  template <class Group, class Now>
  PAPILIO_KERNEL void work(const Group& group, Now now, const Ring& ring, Place place, int thread, int first,
                           Value (&x)[thread_points], const Value (&kept)[thread_points]) const {
    const auto shared = [&](int i) PAPILIO_INLINE {
      char* const own = reinterpret_cast<char*>(group.template shared<Value>() + first);
      return reinterpret_cast<Value*>(own + offset_of_point(now.phase.shared_offsets, i));
    };
    if (!now.does.load) {
      if (now.phase.crosses_warps) {
        kernel::barrier(group);
      } else {
        kernel::barrier(group.sub_group());
      }
      repeat<thread_points>([&](int i) PAPILIO_INLINE { x[i] = load_wide(shared(i)); });
    }

    if constexpr (Now::may.split) {
      if (now.does.split) step<false>(group, now, ring, place, x);
    }
    if constexpr (Ring::is_field) {
      if (now.phase.action >= Action::filter) meet_spectrum(group, now, ring, place, thread, x, kept);
    } else if (now.phase.action == Action::spectrum) {
      if (now.index == 0) kernel::barrier(group);  // It may take the place of other warps' points.
      Value* const spectrum = spectrum_at(place, thread, form.shape.image.bank);
      repeat<thread_points>([&](int i) PAPILIO_INLINE { store_wide(spectrum + (i << warp_bits), x[i]); });
      if (!form.shape.image.bank) spectrum_stage(group, form, now, arguments, constants, place, x);
    } else if (now.phase.action == Action::filter && form.shape.image.bank == ImageBank::of_sums) {
      repeat<thread_points>([&](int i) PAPILIO_INLINE { x[i] = ring.mirror(x[i]); });
    } else if (now.phase.action == Action::filter) {
      const Value* const spectrum = spectrum_at(place, thread);
      // This keeps the compiler from holding the twiddles for the merge, which has no registers for them.
      kernel::barrier(group.sub_group());
      repeat<thread_points>([&](int i) PAPILIO_INLINE {
        x[i] = ring.mirror(ring.product(x[i], load_wide(spectrum + (i << warp_bits))));
      });
    }
    if constexpr (Now::may.merge) {
      if (now.does.merge) step<true>(group, now, ring, place, x);
    }

    if (now.index + 1 < form.shape.phase_count) {
      repeat<thread_points>([&](int i) PAPILIO_INLINE { store_wide(shared(i), x[i]); });
    }
  }

  template <bool Merges, class Group, class Now>
  PAPILIO_KERNEL void step(const Group& group, Now now, const Ring& ring, Place place,
                           Value (&points)[thread_points]) const {
    if constexpr (Form::is_rolled) {
      PAPILIO_DETAIL_ROLLED
      for (int first = 0; first < thread_points; first += now.does.radix)
        butterfly<Merges>(group, now, now.does.radix, ring, place, first, points + first);
    } else {
      now.template with_radix<thread_points, true>([&](auto radix) PAPILIO_INLINE {
        repeat<thread_points / radix.value>([&](int number) PAPILIO_INLINE {
          butterfly<Merges>(group, now, radix, ring, place, number * radix, points + number * radix);
        });
      });
    }
  }

  /// The butterfly on the thread's points from `first` on, which are x. The radix is a Constant, or in the
  /// rolled form an int.
  template <bool Merges, class Group, class Now, class Radix>
  PAPILIO_KERNEL void butterfly(const Group& group, Now now, Radix radix, const Ring& ring, Place place,
                                int first, Value* x) const {
    const auto twiddled = math::Twiddled(now.phase.twiddled[Merges ? 1 : 0]);
    const int above = offset_in_tile(now.phase, first) >> now.phase.position << now.phase.position;
    const auto use_twiddles = [&](auto use) PAPILIO_INLINE {
      if (twiddled == math::Twiddled::none) return;
      read_twiddles<Form>(radix, group, now, ring, arguments.twiddles[now.index], table_offset(place, Merges),
                          place.flat() | spread(form, arguments, above), use);
    };
    if constexpr (is_wide || !Form::is_fixed) {
      // A 256-bit field has no registers for a row of twiddles, and gains nothing by fusing its products with
      // the butterfly. Where the kind of table is data, the whole row would be held too. So these apply them
      // one at a time, outside the butterfly.
      const auto untwiddled = [&]() PAPILIO_INLINE {
        if constexpr (Form::is_rolled) {
          Form::apart([&]() PAPILIO_INLINE {
            now.template with_radix<thread_points, true>(
                [&](auto constant) PAPILIO_INLINE { plain_transform<Merges, constant.value>(ring, x); });
          });
        } else {
          plain_transform<Merges, Radix::value>(ring, x);
        }
      };
      if constexpr (Merges) untwiddled();
      use_twiddles([&](int i, const Value& w) PAPILIO_INLINE {
        if (i > 0 || twiddled == math::Twiddled::all) x[i] = ring.product(x[i], w);
      });
      x[0] = math::unmultiplied(ring, twiddled, x[0]);
      if constexpr (!Merges) untwiddled();
    } else {
      Value w[Radix::value] = {};
      use_twiddles([&](int i, const Value& twiddle) PAPILIO_INLINE { w[i] = twiddle; });
      transform<Merges, Radix::value>(ring, twiddled, w, x);
    }
  }

  template <bool Merges, int R>
  PAPILIO_KERNEL void transform(const Ring& ring, math::Twiddled twiddled, const Value* w, Value* x) const {
    const auto twiddle = [&](int i) PAPILIO_INLINE { return w[i]; };
    if constexpr (Merges) {
      math::merge<R>(
          ring, twiddled, twiddle,
          [&](int slot) PAPILIO_INLINE { return x[math::place(R, slot, root_exponent(true))]; },
          [&](int i, Value value) PAPILIO_INLINE { x[i] = value; });
    } else {
      math::split<R>(
          ring, twiddled, twiddle, [&](int i) PAPILIO_INLINE { return x[i]; },
          [&](int slot, Value value)
              PAPILIO_INLINE { x[math::place(R, slot, form.shape.root_exponent)] = value; });
    }
  }

  /// A butterfly with no twiddles. Where the root's exponent is data, it cannot index registers, so moves of
  /// their own take a merge's inputs from their places, and a split's outputs to theirs.
  template <bool Merges, int R>
  PAPILIO_KERNEL void plain_transform(const Ring& ring, Value* x) const {
    if constexpr (Form::is_fixed) {
      transform<Merges, R>(ring, math::Twiddled::none, x, x);
    } else {
      Value y[R];
      if constexpr (Merges) {
        with_root_exponent<R, true>([&](int exponent) PAPILIO_INLINE {
          repeat<R>([&](int slot) PAPILIO_INLINE { y[slot] = x[math::place(R, slot, exponent)]; });
        });
        transform_in_order<R>(ring, y, x);
      } else {
        transform_in_order<R>(ring, x, y);
        with_root_exponent<R, false>([&](int exponent) PAPILIO_INLINE {
          repeat<R>([&](int slot) PAPILIO_INLINE { x[math::place(R, slot, exponent)] = y[slot]; });
        });
      }
    }
  }

  /// Merges that have the inverse root take the splits' butterfly, with the opposite exponent.
  [[nodiscard]] PAPILIO_KERNEL int root_exponent(bool merges) const {
    return merges && form.shape.has_inverses ? 16 - form.shape.root_exponent : form.shape.root_exponent;
  }

  template <int R, bool Merges, class Body>
  PAPILIO_KERNEL void with_root_exponent(Body body) const {
    if constexpr (requires { Ring::has_fixed_root; }) {
      Form::template with_odd<R>(root_exponent(Merges) & (R - 1), body);
    } else if constexpr (Merges && Ring::is_field) {
      Form::branch(form.shape.has_inverses, [&](bool negates) PAPILIO_INLINE { body(negates ? R - 1 : 1); });
    } else {
      body(1);
    }
  }

  template <int R>
  PAPILIO_KERNEL static void transform_in_order(const Ring& ring, const Value* from, Value* to) {
    Form::apart([=]() PAPILIO_INLINE {
      math::transform<R>(
          ring, [&](int i) PAPILIO_INLINE { return ring.lift(from[i]); },
          [&](int k, const typename Ring::Lazy& value) PAPILIO_INLINE { to[k] = ring.reduce(value); });
    });
  }
};

}  // namespace papilio::gpu
