// The load and store stages of a convolution's passes.
//
// Accesses are plain, because a tile that fits a block is bound by instructions. On an H100, streaming stores
// gain nothing, and bypassing L1 or prefetching a later tile loses.
#pragma once

#include "convolve/overlap_save/gpu/images.hpp"
#include "network/gpu/stages.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

inline constexpr int image_points = 1 << max_thread_bits;

PAPILIO_KERNEL u32 tile_of(const PassArguments& arguments, const Images& images, Place place) {
  return images.first_tile + u32(place.corner >> arguments.point_bits);
}

PAPILIO_KERNEL u32 filter_of(const Images& images, u32 tile) {
  return images.filter_tiles == 0 ? 0 : tile / images.filter_tiles;
}

/// Where a thread's points lie on an image: on the result if `Sink` is 1, and on the source if it is 0. A
/// point has two halves, which are the parts of a complex cell, or two real cells of a right-angle tile.
template <class Form, int Sink>
class ImagePoints {
 public:
  PAPILIO_KERNEL ImagePoints(const Form& form, const PassArguments& arguments, const Images& images,
                             Place place)
      : form_(form), images_(images), image_(Sink != 0 ? images.result : images.source), item_(image_.data) {
    const int rank = rank_of(form);
    u32 tile = tile_of(arguments, images, place);
    u32 filter = filter_of(images, tile);
    tile -= filter * images.filter_tiles;
    const auto next_digit = [&](const Images::Axis& axis, bool may_be_per_item) PAPILIO_INLINE {
      const bool is_per_item = may_be_per_item && axis.is_per_item != 0;
      const u32 number = is_per_item ? filter : tile;
      const u32 above = number / axis.tiles;
      filter = is_per_item ? above : filter;
      tile = is_per_item ? tile : above;
      return number - above * axis.tiles;
    };
    for_each_axis(form_, [&](int count) PAPILIO_INLINE {
      const int axis = rank - 1 - count;
      const Images::Axis& along = images.axes[axis];
      const Image::Axis& side = image_.axes[axis];
      const bool is_piece = Sink == 0 && form.shape.image.is_piece != 0;
      const u32 number =
          axis == 0 && images.batch_axes == 0 && !is_piece ? tile : next_digit(along, count == 0 || is_piece);
      // A tile starts less than its own extent before the image, or later.
      const i64 start = side.origin + i64(u64{number} * along.step);
      const int begin = int(math::max<i64>(side.first, side.begin - start));
      const int end = int(math::min<i64>(is_piece ? int(along.step) : along.cells, side.end - start));
      const int points = axis == 0 && form.shape.image.right_angle ? along.cells >> 1 : along.cells;
      const int local = int(place.flat() >> along.shift) & (points - 1);
      cell_[axis] = start + local;
      position_[axis] = local - begin;
      count_[axis] = u32(math::max(end, begin) - begin);
      leaves_ = leaves_ || start + begin < 0 || start + end > along.extent;
    });
    for (int axis = rank; axis < rank + images.batch_axes; ++axis)
      item_ += next_digit(images.axes[axis], true) * image_.axes[axis].stride;
  }

  /// Whether the tile has cells outside the array.
  [[nodiscard]] PAPILIO_KERNEL bool leaves() const { return leaves_; }

  /// Calls `visit(i, half, address)` for each cell that is present, in a tile that has none outside the
  /// array.
  template <class Visit>
  PAPILIO_KERNEL void visit(Visit visit) const {
    char* first = item_;
    for_each_axis(form_, [&](int axis) PAPILIO_INLINE { first += cell_[axis] * image_.axes[axis].stride; });
    char* addresses[image_points];
    find_addresses<Form>(first, image_.offsets, addresses);
    Form::template repeat<image_points>([&](int i) PAPILIO_INLINE {
      bool inner = true;
      for_each_axis(form_, [&](int axis) PAPILIO_INLINE {
        inner = inner && (axis == 0 || u32(position_[axis] + offset(axis, i, 0)) < count_[axis]);
      });
      const u32 rows = inner ? count_[0] : 0;
      if (u32(position_[0] + offset(0, i, 0)) < rows) visit(i, 0, addresses[i]);
      if (u32(position_[0] + offset(0, i, 1)) < rows) visit(i, 1, addresses[i] + image_.half_offset);
    });
  }

  /// The address of the cell that stands for a half of point i, in a tile that may leave the array. It is
  /// `absent` if there is none, and null for the fill.
  [[nodiscard]] PAPILIO_KERNEL const char* find(int i, int half, const char* absent) const {
    const char* address = item_ + (form_.shape.image.right_angle ? 0 : half * image_.half_offset);
    bool present = true;
    bool filled = false;
    for_each_axis(form_, [&](int axis) PAPILIO_INLINE {
      const int along = offset(axis, i, half);
      const i64 cell = math::extend(images_.boundary, cell_[axis] + along, images_.axes[axis].extent);
      present = present && u32(position_[axis] + along) < count_[axis];
      filled = filled || cell < 0;
      address += cell * image_.axes[axis].stride;
    });
    return !present ? absent : filled ? nullptr : address;
  }

 private:
  /// Cells from a thread's first point to a half of its point i.
  [[nodiscard]] PAPILIO_KERNEL int offset(int axis, int i, int half) const {
    int cells = axis == 0 && half != 0 && form_.shape.image.right_angle ? images_.axes[0].cells >> 1 : 0;
    math::static_for<max_thread_bits>([&](auto bit) PAPILIO_INLINE {
      if (form_.shape.image.bit_axes[Sink][bit.value] == axis && (i >> bit & 1) != 0)
        cells += image_.steps[bit];
    });
    return cells;
  }

  const Form& form_;
  const Images& images_;
  const Image& image_;
  char* item_;
  /// On each axis: the thread's first cell in the array; and its position, which is in [0, count) if present.
  i64 cell_[axis_slots<Form>];
  int position_[axis_slots<Form>];
  u32 count_[axis_slots<Form>];
  bool leaves_ = false;
};

/// The Case of a source, or a sink if `Sink` is 1, whose cells are Real numbers or complex ones with such
/// parts.
template <int Rank, class Real, int Sink>
struct OwnImage : UsualImage<Rank> {
  static constexpr bool has_types = true;

  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    int& type = (Sink != 0 ? shape.sink : shape.source).type;
    return all_of(
        UsualImage<Rank>::pin(shape),
        pinned(type, math::is_complex(Type(type)) ? math::complex_type<Real> : math::real_type<Real>));
  }
};

template <class Real>
PAPILIO_KERNEL Real factor_of(const Image& image, int half) {
  return sizeof(Real) == 4 ? Real(image.factors32[half]) : Real(image.factors64[half]);
}

template <class Form, class Real>
PAPILIO_KERNEL void load_image(const Form& form, const PassArguments& arguments, const Images& images,
                               Place place, math::Complex<Real> (&x)[image_points]) {
  const ImagePoints<Form, 0> points(form, arguments, images, place);
  const auto type = Type(form.shape.source.type);
  const auto cell = [&](int i, int half) PAPILIO_INLINE -> Real& { return half == 0 ? x[i].re : x[i].im; };
  const auto load = [&](int i, int half, const char* address) PAPILIO_INLINE {
    if (half == 0 || form.shape.image.right_angle || math::is_complex(type))
      cell(i, half) =
          on_cell<Form>([=]() PAPILIO_INLINE { return math::read_real<Real>(address, math::part_of(type)); });
  };
  if (form.shape.image.extends && points.leaves()) {
    // The loop that finds the addresses stays rolled, and the loads do not wait for each other.
    const char* const absent = static_cast<const char*>(images.spectra);
    const char* addresses[2 * image_points];
    PAPILIO_DETAIL_ROLLED
    for (int i = 0; i < 2 * image_points; ++i) addresses[i] = points.find(i >> 1, i & 1, absent);
    Form::template repeat<2 * image_points>([&](int i) PAPILIO_INLINE {
      if (addresses[i] == nullptr) {
        cell(i >> 1, i & 1) =
            Real((i & 1) == 0 || form.shape.image.right_angle ? images.fill.re : images.fill.im);
      } else if (addresses[i] != absent) {
        load(i >> 1, i & 1, addresses[i]);
      }
    });
  } else {
    points.visit(load);
  }
  Form::template repeat<2 * image_points>([&](int i) PAPILIO_INLINE {
    Real& value = cell(i >> 1, i & 1);
    if (form.shape.image.flushes) value = math::flushed(value, Real(math::range_of(type).min_normal));
    if (form.shape.image.exact && (!math::is_integer(type) || form.shape.image.extends))
      value = Real(math::exact::finite_or_zero<double>(value));
    value *= factor_of<Real>(images.source, i & 1);
  });
}

/// Where a thread's points go among the guard's peaks.
template <class Group, class Form, class Now>
struct PeakSlots {
  const Group& group;
  const Form& form;
  const Now& now;
  const PassArguments& arguments;
  const Images& images;
  Place place;

  /// Raises `word(item)` to the largest `key(i)` among the thread's points of each item.
  template <class Word, class Key>
  PAPILIO_KERNEL void raise(Word word, Key key) const {
    const auto item_of = [&](int i) PAPILIO_INLINE {
      return u32(place.flat() | spread(form, arguments, offset_in_tile(now.phase, i))) &
             ((1U << images.item_bits) - 1);
    };
    u32 most = 0;
    if (form.shape.image.guard == ImageGuard::side_by_side) {
      return Form::apart([&]() PAPILIO_INLINE {
        Form::template repeat<image_points>([&](int i) PAPILIO_INLINE {
          most = math::max(most, key(i));
          if (i + 1 < image_points && item_of(i + 1) == item_of(i)) return;
          raise_key(word(item_of(i)), most);
          most = 0;
        });
      });
    }
    Form::template repeat<image_points>([&](int i) PAPILIO_INLINE { most = math::max(most, key(i)); });
    most = kernel::reduce(group.sub_group(), most, kernel::maximum);
    if (group.sub_group().is_leader()) raise_key(word(0), most);
  }

  template <class Key>
  PAPILIO_KERNEL void raise(u32 TilePeaks::* member, Key key) const {
    TilePeaks* const peaks = images.peaks + (u32(place.corner >> arguments.point_bits) << images.item_bits);
    raise([&](u32 item) PAPILIO_INLINE { return &(peaks[item].*member); }, key);
  }
};

template <class Real>
PAPILIO_KERNEL u32 key_of(const math::Complex<Real>& x) {
  return math::max(key_of(x.re), key_of(x.im));
}

/// Records the peak of a signal, whose NaNs become zeros.
template <class Slots, class Real>
PAPILIO_KERNEL void survey_signal(const Slots& slots, math::Complex<Real> (&x)[image_points]) {
  u32 most = 0;
  slots.form.template repeat<image_points>([&](int i)
                                               PAPILIO_INLINE { most = math::max(most, key_of(x[i])); });
  if (kernel::any(slots.group.sub_group(), most > infinite_key<Real>)) {
    slots.raise(&TilePeaks::has_nan,
                [&](int i) PAPILIO_INLINE { return u32{key_of(x[i]) > infinite_key<Real>}; });
    most = 0;
    slots.form.template repeat<image_points>([&](int i) PAPILIO_INLINE {
      x[i] = {math::is_nan(x[i].re) ? 0 : x[i].re, math::is_nan(x[i].im) ? 0 : x[i].im};
      most = math::max(most, key_of(x[i]));
    });
  }
  const bool has_items = slots.form.shape.image.guard == ImageGuard::side_by_side;
  slots.raise(&TilePeaks::signal, [&](int i) PAPILIO_INLINE { return has_items ? key_of(x[i]) : most; });
}

template <class Group, class Form, class Now, class Real>
PAPILIO_KERNEL void load_stage(const Group& group, const Form& form, const Now& now,
                               const PassArguments& arguments, const Images& images, Place place,
                               math::Complex<Real> (&x)[image_points]) {
  if (form.shape.source.is_image) {
    constexpr Type narrower = sizeof(Real) == 8 ? Type::float32 : Type::uint8;
    form.template narrowed<OwnImage<2, Real, 0>, OwnImage<1, Real, 0>, OwnImage<3, Real, 0>,
                           UsualImage<2, narrower>, UsualImage<2>, UsualImage<1>, UsualImage<3>>(
        x, [&]<class Usual>(const Usual& usual, auto& points) PAPILIO_INLINE {
          Usual::apart([&]() PAPILIO_INLINE { load_image(usual, arguments, images, place, points); });
        });
    if (form.shape.image.guard && !form.shape.image.is_filter)
      survey_signal(PeakSlots<Group, Form, Now>{group, form, now, arguments, images, place}, x);
    return;
  }
  visit_lines<image_points>(
      form, now, arguments, arguments.in, End{}, place, [&](int i, const char* address) PAPILIO_INLINE {
        const u32 column =
            u32(place.flat() | spread(form, arguments, offset_in_tile(now.phase, i))) & images.column_mask;
        if (!form.shape.image.pruned || column < images.live_columns)
          x[i] = load_wide(reinterpret_cast<const math::Complex<Real>*>(address));
      });
}

/// Gives a tile of a bank the peaks that its signal had.
PAPILIO_KERNEL void bank_stage(const PassArguments& arguments, const Images& images, Place place) {
  if (images.signal_peaks == nullptr || (place.flat() & ((i64{1} << arguments.point_bits) - 1)) != 0) return;
  const TilePeaks& found = images.signal_peaks[tile_of(arguments, images, place) % images.filter_tiles];
  TilePeaks& own = images.peaks[place.corner >> arguments.point_bits];
  own.signal = found.signal;
  own.has_nan = found.has_nan;
}

/// Ziv's rounding test: writes the cells of an exact tile whose rounding its error bound decides, and queues
/// the others.
template <class Form, class Now>
PAPILIO_KERNEL void settle_image(const Form& form, const Now& now, const PassArguments& arguments,
                                 const Images& images, Place place,
                                 const math::Complex<double> (&x)[image_points]) {
  const Type type = math::part_of(Type(form.shape.sink.type));
  const math::exact::Target target = math::exact::target_of(type, kernel::Rounding(form.shape.image.rounding),
                                                            form.shape.image.flushes != 0);
  const TileStates& tile_states = images.tile_states;
  const i64 tile = tile_of(arguments, images, place) - tile_states.first_tile;
  const double bound = tile_states.states != nullptr ? tile_states.states[tile].tile_plan.bound : 0;
  const double snap = tile_states.states != nullptr ? tile_states.states[tile].tile_plan.snap : 0x1.8p52;
  const double slack = tile_states.states != nullptr && snap != 0 ? tile_states.states[tile].tile_plan.slack
                                                                  : math::infinity();
  u32 failed = 0;
  bool is_sure = true;
  ImagePoints<Form, 1>(form, arguments, images, place)
      .visit([&](int i, int half, char* address) PAPILIO_INLINE {
        const double sum = (half == 0 ? x[i].im : x[i].re) * images.result.factors64[0];
        is_sure = is_sure && kernel::abs(sum - math::exact::snapped(sum, snap)) < slack;
        const double value = math::exact::settled(sum, bound, snap, target);
        if (math::is_integer(type)) {
          failed |= u32{!math::exact::IntegerSum::of(i64(value)).write(type, address)};
        } else {
          math::write_real(address, type, value);
          failed |= u32{math::is_nan(value)} << (2 * i + half);
        }
      });
  if (!is_sure) return tile_states.add_undecided(tile, 0);  // An attempt that snaps has no budget for it.
  if (failed != 0 && math::is_integer(type)) return TileStates::raise(tile_states.flags->overflowed);
  const i64 points = i64{1} << arguments.point_bits;
  PAPILIO_DETAIL_ROLLED
  for (int bit = 0; failed != 0; ++bit, failed >>= 1) {
    if ((failed & 1) == 0) continue;
    const i64 point =
        (place.flat() | spread(form, arguments, offset_in_tile(now.phase, bit >> 1))) & (points - 1);
    tile_states.add_undecided(tile, point + (form.shape.image.right_angle ? (bit & 1) * points : 0));
  }
}

/// Whether all the cells that a thread has written fit the result's type, and the least of their magnitudes.
template <class Real>
struct Written {
  bool finite = true;
  Real least = Real(math::infinity());
};

template <class Form, class Real>
PAPILIO_KERNEL Written<Real> store_image(const Form& form, const PassArguments& arguments,
                                         const Images& images, Place place,
                                         const math::Complex<Real> (&x)[image_points]) {
  Written<Real> written;
  const Type type = math::part_of(Type(form.shape.sink.type));
  const bool narrows = type != math::real_type<Real>;
  const math::Range range = math::range_of(type);
  const Real factor = factor_of<Real>(images.result, 0);
  // The points are mirrored, so the first half is the imaginary part.
  ImagePoints<Form, 1>(form, arguments, images, place)
      .visit([&](int i, int half, char* address) PAPILIO_INLINE {
        Real value = (half == 0 ? x[i].im : x[i].re) * factor;
        if (form.shape.image.flushes)
          value = math::flushed(value, Real(narrows ? range.floor : range.min_normal));
        if (narrows) written.finite = written.finite && kernel::abs(value) < Real(range.ceiling);
        written.least = kernel::min(written.least, kernel::abs(value));
        on_cell<Form>([=]() PAPILIO_INLINE { math::write_real(address, type, value); });
      });
  return written;
}

template <class Group, class Form, class Now, class Real>
PAPILIO_KERNEL void store_stage(const Group& group, const Form& form, const Now& now,
                                const PassArguments& arguments, const Images& images, Place place,
                                math::Complex<Real> (&x)[image_points]) {
  if (!form.shape.sink.is_image) {
    return visit_lines<image_points>(form, now, arguments, arguments.out, End{}, place,
                                     [&](int i, char* address) PAPILIO_INLINE {
                                       store_wide(reinterpret_cast<math::Complex<Real>*>(address), x[i]);
                                     });
  }
  constexpr Type own = math::real_type<Real>;
  if constexpr (sizeof(Real) == 8) {
    if (form.shape.image.exact) {
      return form.template narrowed<UsualImage<2, any_type, Type::float32>, UsualImage<2>, UsualImage<1>>(
          x, [&]<class Usual>(const Usual& usual, const auto& points) PAPILIO_INLINE {
            Usual::apart([&]()
                             PAPILIO_INLINE { settle_image(usual, now, arguments, images, place, points); });
          });
    }
  }
  Written<Real> written;
  form.template narrowed<OwnImage<2, Real, 1>, OwnImage<1, Real, 1>, OwnImage<3, Real, 1>, UsualImage<2>,
                         UsualImage<1>>(x, [&]<class Usual>(const Usual& usual,
                                                            const auto& points) PAPILIO_INLINE {
    written =
        Usual::apart([&]() PAPILIO_INLINE { return store_image(usual, arguments, images, place, points); });
  });
  if (form.shape.image.guard) {
    const PeakSlots<Group, Form, Now> slots{group, form, now, arguments, images, place};
    slots.raise(&TilePeaks::result, [&](int i) PAPILIO_INLINE { return key_of(x[i]); });
    return slots.raise(&TilePeaks::least, [&](int /*i*/) PAPILIO_INLINE { return ~key_of(written.least); });
  }
  if (math::part_of(Type(form.shape.sink.type)) == own) {
    Real sum = 0;  // It is non-finite if any term is. A false alarm costs only time.
    Form::template repeat<image_points>([&](int i) PAPILIO_INLINE { sum += x[i].re + x[i].im; });
    written.finite = math::is_finite(sum);
  }
  if (!written.finite) kernel::atomic_store<kernel::MemoryOrder::relaxed>(images.flags, 1);
}

/// Whether a block has nothing to do: its columns hold only zeros, its tile has not been asked for, or its
/// exact tile takes another strategy.
template <class Form>
PAPILIO_KERNEL bool is_idle(const Form& form, const PassArguments& arguments, const Images& images,
                            u32 tile) {
  if ((u32(corner(form, arguments, tile, 0)) & images.idle_mask) >= images.live_columns) return true;
  if (form.shape.image.is_gated && images.gates != nullptr &&
      images.gates[tile_of(arguments, images, {corner(form, arguments, tile, 0), 0, 0})] == 0)
    return true;
  if (form.shape.image.exact && images.tile_states.states != nullptr) {
    const i64 index =
        tile_of(arguments, images, {corner(form, arguments, tile, 0), 0, 0}) - images.tile_states.first_tile;
    if (images.tile_states.states[index].tile_plan.strategy != math::exact::Strategy::fourier) return true;
  }
  return false;
}

/// Records a spectrum's peak under a guard. Without one, the pass that writes the first spectrum also clears
/// the flags of the repair, which saves a launch.
template <class Group, class Form, class Now, class Real>
PAPILIO_KERNEL void spectrum_stage(const Group& group, const Form& form, const Now& now,
                                   const PassArguments& arguments, const Images& images, Place place,
                                   const math::Complex<Real> (&x)[image_points]) {
  if (form.shape.image.guard) {
    const u32 filter = filter_of(images, tile_of(arguments, images, place)) - images.first_filter;
    return PeakSlots<Group, Form, Now>{group, form, now, arguments, images, place}.raise(
        [&](u32 item) PAPILIO_INLINE { return images.spectrum_peaks + (filter << images.item_bits | item); },
        [&](int i) PAPILIO_INLINE { return key_of(x[i]); });
  }
  const int thread = group.local_index();
  if (images.flags != nullptr && place.corner == 0 && thread < flag_words) images.flags[thread] = 0;
}

}  // namespace papilio::gpu
