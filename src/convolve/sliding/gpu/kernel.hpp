// Sliding sums on a GPU. A thread slides a column of the filter down a column of the tile, with its sums and
// a window of the signal in registers.
//
// Under a dense filter, the window comes from a copy of the tile in shared memory. Under factors it comes
// from the signal. Those sums go to shared memory, where each thread slides the second factor along a run of
// a row.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/sliding/block.hpp"
#include "convolve/sliding/gpu/images.hpp"
#include "convolve/sliding/rounding.hpp"
#include "device/gpu/forms.hpp"

namespace papilio::gpu {

struct SlidingShape {
  enum Factor : int { in_pieces = 0, box = -1 };
  int source;
  int sink;
  /// That of a dense filter.
  int filter;
  int is_separable;
  /// Down the columns and along the rows: a count of taps, or a Factor.
  int taps[2];
  int channels;
  int rounding;
  /// Whether a cell may lie outside an integer result's range.
  int may_saturate;
  /// Under factors: the numbers from one row of the tile to the next in shared memory.
  int pitch;
};
PAPILIO_KERNEL constexpr int phase_count(const SlidingShape& /*shape*/) { return 0; }

/// The Case of one type of signal, or of result if `Sink` is 1.
template <Type Of, int Sink>
struct SlidingType {
  PAPILIO_KERNEL static bool pin(SlidingShape& shape) {
    return Sink != 0 ? all_of(pinned(shape.sink, Of), pinned(shape.rounding, 0)) : pinned(shape.source, Of);
  }
};

struct SlidingArguments : FramedImages {
  /// Under factors: the weights of the rows' and then of the columns', reversed, but none for a box.
  const void* factors;
  u32 outer_taps;
  /// The numbers in all of the tile.
  int tile_cells;
  double scale;
  /// The first factor that the weights are tried with: see math::product_lift.
  double lift;
  /// The bits of math::integer_bias. Given a constant, ptxas 12.9 and 13.0 skip its subtraction, and then
  /// take the store of a float's low byte for a conversion.
  u64 bias_bits;
};

/// The sums that a thread has.
template <class Number, int Bytes>
struct SumRun {
  using Real = Number;
  static constexpr int bytes = Bytes;
};

template <class Run, class Form>
struct SlidingSums : SlidingArguments {
  using Real = typename Run::Real;
  using Block = math::SlidingBlock;
  static constexpr int resident_threads = 2 * Block::threads;
  static constexpr bool is_short = Run::bytes < Block::thread_bytes;
  static constexpr int threads = is_short ? Block::short_threads : Block::threads;
  static constexpr int run = Run::bytes / sizeof(Real);
  using Sums = Real[run];

  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const int thread = group.local_index();
    const Place place = place_of(group.index(), run);
    const i64 x = place.left + thread / pixel();
    const int height = int(math::min<i64>(run, rows.length - place.top));
    u32 pending = thread < step * pixel() && x < columns.length ? ~0U >> (32 - height) : 0;
    // Cells that a lift or a partial sum may have made overflow are done again with a smaller factor.
    PAPILIO_DETAIL_ROLLED
    for (double factor = lift;; factor = factor > 1 ? 1 : math::overflow_drop) {
      Sums sums = {};
      Doubts doubts;
      const bool may_overflow = Form::apart([&]() PAPILIO_INLINE {
        if constexpr (!is_short) {
          if (form.shape.is_separable) return sum_factors(group, place, Real(factor), sums, doubts);
        }
        return sum_dense(group, place, Real(factor), sums, doubts);
      });
      bool is_last = !may_overflow || factor < 1;
      if (may_overflow && !form.shape.is_separable && kernel::any(group, doubts.has_nonfinite_weight)) {
        sum_cells(place, x, thread, pending, tile_of(group) + thread);
        Form::template repeat<run>([&](int k)
                                       PAPILIO_INLINE { sums[k] = tile_of(group)[k * threads + thread]; });
        is_last = true;
        factor = 1;
      }
      u32 wanted = pending;
      if (!is_last)
        Form::template repeat<run>([&](int k)
                                       PAPILIO_INLINE { wanted &= ~(u32{!math::is_finite(sums[k])} << k); });
      char* const first = planes_of(place.item, 0).result + place.top * rows.result_stride +
                          x * columns.result_stride + thread % pixel() * channels.result_stride;
      write(group, first, sums, Real(factor == 1 ? scale : scale / factor), wanted);
      pending &= ~wanted;
      if (is_last || !kernel::any(group, pending != 0)) return;
    }
  }

 private:
  static constexpr Type own_type = math::real_type<Real>;
  /// Below these, no sum of 2^20 terms overflows, even with a lift and under two factors.
  static constexpr Real max_value = Real(sizeof(Real) == 4 ? 0x1p36 : 0x1p600);
  static constexpr Real max_weight = Real(sizeof(Real) == 4 ? 0x1p12 : 0x1p100);

  /// What a thread has read.
  struct Doubts {
    Real peak = 0;
    bool has_large_weight = false;
    bool has_nonfinite_weight = false;

    [[nodiscard]] PAPILIO_KERNEL bool any() const { return has_large_weight || peak > max_value; }
    /// It passes over a NaN.
    PAPILIO_KERNEL void note(Real value) {
#if defined(PAPILIO_DETAIL_PTX)
      if constexpr (sizeof(Real) == 4) {
        asm("max.f32 %0, %0, %1;" : "+f"(peak) : "f"(kernel::abs(value)));
        return;
      }
#endif
      peak = kernel::max(peak, kernel::abs(value));
    }
    /// A weight that a factor would take to zero stays as it is, since it may meet an infinity.
    PAPILIO_KERNEL Real weigh(Real weight, Real factor) {
      has_large_weight = has_large_weight || !(kernel::abs(weight) <= max_weight);
      has_nonfinite_weight = has_nonfinite_weight || !math::is_finite(weight);
      return weight * factor != 0 ? weight * factor : weight;
    }
  };

  /// What follows from this is not computed ahead of the loop over factors, where it would hold registers.
  template <class Group>
  PAPILIO_KERNEL static int thread_of(const Group& group) {
    return kernel::detail::opaque(group.local_index());
  }
  [[nodiscard]] PAPILIO_KERNEL int pixel() const { return form.shape.channels; }
  [[nodiscard]] PAPILIO_KERNEL int taps_on(int side) const {
    return form.shape.taps[side] > 0 ? form.shape.taps[side] : int((side == 0 ? rows : columns).filter);
  }
  [[nodiscard]] PAPILIO_KERNEL int weights_on(int side) const {
    return form.shape.taps[side] == SlidingShape::box ? 0 : taps_on(side);
  }

  /// Shared memory holds the offset of each row of the signal, the tile, and the weights.
  template <class Group>
  PAPILIO_KERNEL Real* tile_of(const Group& group) const {
    return reinterpret_cast<Real*>(group.template shared<i64>() + ((run + taps_on(0)) & -2));
  }

  /// One column of the signal, from the tile's first row of halo on.
  struct Column {
    /// It is null for the fill.
    const char* cells;
    /// Null unless the tile leaves the signal's rows. Otherwise `cells` has been moved to the first.
    const i64* offsets;
  };

  /// Lists the offsets of the tile's rows, if it needs them. They may be read after a barrier.
  template <class Group>
  PAPILIO_KERNEL bool list_rows(const Group& group, i64 top) const {
    const i64 first = rows.start + top - (taps_on(0) - 1);
    const int count = run + taps_on(0) - 1;
    if (first >= 0 && first + count <= rows.signal) return false;
    PAPILIO_DETAIL_ROLLED
    for (int row = group.local_index(); row < count; row += threads)
      group.template shared<i64>()[row] = row_offset(first + row);
    return true;
  }
  template <class Group>
  PAPILIO_KERNEL Column column_of(const Group& group, const char* signal, Place place, int cell,
                                  bool leaves) const {
    const i64 offset =
        column_offset(columns.start + place.left - (taps_on(1) - 1) + cell / pixel(), cell % pixel());
    const i64 first = leaves ? 0 : (rows.start + place.top - (taps_on(0) - 1)) * rows.signal_stride;
    return {signal == nullptr || offset == outside ? nullptr : signal + offset + first,
            leaves ? group.template shared<i64>() : nullptr};
  }

  /// Reads `count` cells of a column, from row `first` on.
  template <int Size>
  PAPILIO_KERNEL void read(Column column, int first, int count, Real (&cells)[Size], Doubts& doubts) const {
    const Real fill = Real(job.fill.re);
    form.template narrowed<SlidingType<own_type, 0>, SlidingType<Type::uint8, 0>>(
        cells, [&]<class Usual>(const Usual& usual, auto& own) PAPILIO_INLINE {
          const auto type = Type(usual.shape.source);
          Usual::template repeat<Size>([&](int i) PAPILIO_INLINE { own[i] = fill; });
          if (column.cells != nullptr && column.offsets == nullptr) {
            const char* cell = column.cells + first * rows.signal_stride;
            Usual::template repeat<Size>([&](int i) PAPILIO_INLINE {
              if (i < count) own[i] = math::read_real<Real>(cell, type);
              cell += rows.signal_stride;
            });
          } else if (column.cells != nullptr) {
            Usual::template repeat<Size>([&](int i) PAPILIO_INLINE {
              const i64 offset = i < count ? column.offsets[first + i] : outside;
              if (offset != outside) own[i] = math::read_real<Real>(column.cells + offset, type);
            });
          }
          doubts.note(fill);
          if (!math::is_integer(type))
            Usual::template repeat<Size>([&](int i) PAPILIO_INLINE {
              if (i < count) doubts.note(own[i]);
            });
        });
  }

  template <int Taps, class Load>
  PAPILIO_KERNEL static void add_piece(const Real* weights, int first, int taps, Sums& sums, Load load) {
    Real window[run + Taps - 1];
    load(first, run + taps - 1, window);
    Form::template repeat<Taps>([&](int tap) PAPILIO_INLINE {
      if (tap >= taps) return;
      const Real weight = weights[first + tap];
      Form::template repeat<run>(
          [&](int k) PAPILIO_INLINE { sums[k] = kernel::mul_add(weight, window[k + tap], sums[k]); });
    });
  }

  /// Adds the terms on one side. `load(first, count, cells)` reads the window.
  template <int Side, class Load>
  PAPILIO_KERNEL void slide(const Real* weights, Sums& sums, Load load) const {
    if constexpr (Form::is_fixed) {
      if constexpr (Form::shape.taps[Side] > 0)
        return add_piece<Form::shape.taps[Side]>(weights, 0, taps_on(Side), sums, load);
    }
    // A GPU's kernel that is compiled ahead has fewer registers to spare.
    constexpr int piece = Form::is_fixed ? Block::piece_taps : Block::piece_taps / 2;
    PAPILIO_DETAIL_ROLLED
    for (int first = 0; first < taps_on(Side); first += piece) {
      Sums own = {};
      add_piece<piece>(weights, first, math::min(piece, taps_on(Side) - first), own, load);
      Form::template repeat<run>([&](int k) PAPILIO_INLINE { sums[k] += own[k]; });
    }
  }

  /// A box has at least as many taps as a thread has sums. Its windows are a suffix of the first cells, a
  /// core that all share, and a prefix of the last, so nothing is subtracted.
  template <class Load>
  PAPILIO_KERNEL static void sum_box(int taps, Real factor, Sums& sums, Load load) {
    Real core = 0;
    Sums cells;
    PAPILIO_DETAIL_ROLLED
    for (int first = run - 1; first < taps; first += run) {
      load(first, math::min(int{run}, taps - first), cells);
      Real own = 0;
      Form::template repeat<run>([&](int i) PAPILIO_INLINE {
        if (first + i < taps) own = kernel::mul_add(cells[i], factor, own);
      });
      core += own;
    }
    sums[run - 1] = core;
    load(0, run - 1, cells);
    Form::template repeat<run - 1>([&](int i) PAPILIO_INLINE {
      sums[run - 2 - i] = kernel::mul_add(cells[run - 2 - i], factor, sums[run - 1 - i]);
    });
    load(taps, run - 1, cells);
    Real prefix = 0;
    Form::template repeat<run - 1>(
        [&](int i) PAPILIO_INLINE { sums[i + 1] += prefix = kernel::mul_add(cells[i], factor, prefix); });
  }

  /// A `load` of cells that lie a stride apart in shared memory.
  PAPILIO_KERNEL static auto loader(const Real* start, int stride) {
    return [=]<int Size>(int first, int count, Real(&cells)[Size]) PAPILIO_INLINE {
      Form::template repeat<Size>(
          [&](int i) PAPILIO_INLINE { cells[i] = i < count ? start[(first + i) * stride] : 0; });
    };
  }

  /// These two return whether any thread has read a number that may make a sum overflow.
  template <class Group>
  PAPILIO_KERNEL bool sum_dense(Group group, Place place, Real factor, Sums& sums, Doubts& doubts) const {
    const int thread = thread_of(group);
    Real* const tile = tile_of(group);
    Real* const weights = tile + tile_cells;
    const int height = taps_on(0);
    const int width = taps_on(1);
    const bool leaves = list_rows(group, place.top);
    const int wanted = int(math::min<i64>(step, columns.length - place.left)) * pixel();
    bool may_overflow = false;
    PAPILIO_DETAIL_ROLLED
    for (u32 tap = 0; tap < outer_taps; ++tap) {
      if (tap > 0 || leaves) kernel::barrier(group);
      const Planes planes = planes_of(place.item, tap);
      const auto weight_at = [&](int index) PAPILIO_INLINE {  // Reversed, and column by column.
        return math::read_real<Real>(planes.filter + (height - 1 - index % height) * rows.filter_stride +
                                         (width - 1 - index / height) * columns.filter_stride,
                                     Type(form.shape.filter));
      };
      const Real weight = thread < height * width ? weight_at(thread) : 0;
      const Column column = column_of(group, planes.signal, place, thread, leaves);
      constexpr int together = most_rows();
      PAPILIO_DETAIL_ROLLED
      for (int first = 0; first < run + height - 1; first += together) {
        const int count = math::min(together, run + height - 1 - first);
        Real cells[together];
        read(column, first, count, cells, doubts);
        Form::template repeat<together>([&](int i) PAPILIO_INLINE {
          if (i < count) tile[(first + i) * threads + thread] = cells[i];
        });
      }
      if (thread < height * width) weights[thread] = doubts.weigh(weight, factor);
      PAPILIO_DETAIL_ROLLED
      for (int index = thread + threads; is_short && index < height * width; index += threads)
        weights[index] = doubts.weigh(weight_at(index), factor);
      may_overflow = kernel::any(group, doubts.any());
      PAPILIO_DETAIL_ROLLED
      for (int j = 0; j < width && thread < wanted; ++j) {
        // Short runs have the registers for a sum of each column, which lets them take more taps.
        Sums own = {};
        slide<0>(weights + j * height, is_short ? own : sums, loader(tile + thread + j * pixel(), threads));
        if constexpr (is_short) Form::template repeat<run>([&](int k) PAPILIO_INLINE { sums[k] += own[k]; });
      }
    }
    return may_overflow;
  }
  /// The rows that a thread copies at once.
  PAPILIO_KERNEL static constexpr int most_rows() {
    if constexpr (Form::is_fixed) {
      if (Form::shape.taps[0] > 0) return run + Form::shape.taps[0] - 1;
    }
    return run / 2 + 4;
  }

  template <class Group>
  PAPILIO_KERNEL bool sum_factors(Group group, Place place, Real factor, Sums& sums, Doubts& doubts) const {
    const int thread = thread_of(group);
    Real* const tile = tile_of(group);
    Real* const weights = tile + tile_cells;
    const int pitch = form.shape.pitch;
    const bool leaves = list_rows(group, place.top);
    PAPILIO_DETAIL_ROLLED
    for (int tap = thread; tap < weights_on(0) + weights_on(1); tap += threads)
      weights[tap] = doubts.weigh(static_cast<const Real*>(factors)[tap], tap < weights_on(0) ? factor : 1);
    kernel::barrier(group);

    const char* const signal = planes_of(place.item, 0).signal;
    PAPILIO_DETAIL_ROLLED
    for (int cell = thread; cell < (step + taps_on(1) - 1) * pixel(); cell += threads) {
      const Column column = column_of(group, signal, place, cell, leaves);
      const auto load = [&](int first, int count, auto& cells)
                            PAPILIO_INLINE { read(column, first, count, cells, doubts); };
      Sums own = {};
      if (form.shape.taps[0] == SlidingShape::box) {
        sum_box(taps_on(0), factor, own, load);
      } else {
        slide<0>(weights, own, load);
      }
      Form::template repeat<run>([&](int k) PAPILIO_INLINE { tile[k * pitch + cell] = own[k]; });
    }
    const bool may_overflow = kernel::any(group, doubts.any());

    // Neighbouring threads take neighbouring rows. The pitch is odd, so they meet in no bank.
    const int part = thread / run;
    const int first = part / pixel() * run;
    Real* const cells = tile + thread % run * pitch + first * pixel() + part % pixel();
    if (form.shape.taps[1] != 1) {
      if (first < step && form.shape.taps[1] == SlidingShape::box) {
        sum_box(taps_on(1), 1, sums, loader(cells, pixel()));
      } else if (first < step) {
        slide<1>(weights + weights_on(0), sums, loader(cells, pixel()));
      }
      kernel::barrier(group);
      if (first < step)
        Form::template repeat<run>([&](int k) PAPILIO_INLINE { cells[k * pixel()] = sums[k]; });
      kernel::barrier(group);
    }
    if (thread < step * pixel())
      Form::template repeat<run>([&](int k) PAPILIO_INLINE { sums[k] = tile[k * pitch + thread]; });
    return may_overflow;
  }

  /// Sums a thread's cells one by one. A zero cannot stand for an absent cell under a weight that is not
  /// finite.
  __attribute__((noinline)) void sum_cells(Place place, i64 x, int thread, u32 wanted, Real* sums) const {
    math::Index at;
    PAPILIO_DETAIL_ROLLED
    for (int axis = outer_axes - 1; axis >= 0; place.item /= job.axes[axis--].length)
      at.on[axis] = place.item % job.axes[axis].length;
    PAPILIO_DETAIL_ROLLED
    for (int k = 0; k < run; ++k) {
      int axis = outer_axes;
      if (has_rows != 0) at.on[axis++] = place.top + k;
      at.on[axis++] = x;
      if (axis < job.rank) at.on[axis] = thread % pixel();
      sums[k * threads] = (wanted >> k & 1) != 0 ? Real(math::float_sum(job, at).re) : 0;
    }
  }

  /// Writes the cells of a column whose bits are set in `wanted`.
  template <class Group>
  PAPILIO_KERNEL void write(const Group& group, char* cell, Sums& sums, Real factor, u32 wanted) const {
    u32 saturated = 0;
    bool has_nan = false;
    if (wanted != 0)
      form.template narrowed<SlidingType<own_type, 1>, SlidingType<Type::uint8, 1>>(
          sums, [&]<class Usual>(const Usual& usual, const auto& own) PAPILIO_INLINE {
            const auto type = Type(usual.shape.sink);
            Usual::branch(wanted == ~0U >> (32 - run), [&](bool wants_all) PAPILIO_INLINE {
              Usual::template repeat<run>([&](int k) PAPILIO_INLINE {
                const bool is_wanted = wants_all || (wanted >> k & 1) != 0;
                if (math::is_integer(type)) {
                  const Real near =
                      math::biased<Real>(own[k], factor, kernel::Rounding(usual.shape.rounding));
                  const Real inside = usual.shape.may_saturate ? math::clamped<Real>(near, type) : near;
                  saturated += u32{is_wanted && inside != near};
                  has_nan = has_nan || (is_wanted && math::is_nan(near));
                  using Word = kernel::detail::Bits<Real>;
                  if (is_wanted)
                    write_integer(cell, type, i64(kernel::detail::bit_cast<Word>(inside) - Word(bias_bits)));
                } else if (is_wanted) {
                  // Adding zero keeps a negative scale from giving -0.
                  math::write_real(cell, type, kernel::mul_add(own[k], factor, Real(0)));
                }
                cell += rows.result_stride;
              });
            });
          });
    if (form.shape.may_saturate && misfits != nullptr) misfits->add(group, saturated, has_nan);
  }
};

template <class Real>
using LongRuns = SlidingSums<SumRun<Real, math::SlidingBlock::thread_bytes>, Variable<SlidingShape>>;
template <class Real>
using ShortRuns = SlidingSums<SumRun<Real, math::SlidingBlock::short_bytes>, Variable<SlidingShape>>;

}  // namespace papilio::gpu
