// The terms of single cells of one item, as a thread of a GPU reads them.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/guard/noise.hpp"
#include "network/gpu/shape.hpp"

namespace papilio::gpu {

/// Of a PassShape it uses the types of the source, the sink and the filter, and the image's boundary and
/// flushing. The image's rank is the number of convolved axes, which start at `first_axis` of the job.
///
/// A cell's terms are cut into runs along the rows of the filter, which are numbered in row-major order.
template <class Real, class Form>
struct CellTerms {
  static constexpr int slots = axis_slots<Form>;
  /// The terms whose loads overlap.
  static constexpr int group = 8;

  /// On each axis: the cell's index in the full result, and the range of its taps.
  struct Cell {
    i64 full[slots];
    u32 first[slots];
    u32 taps[slots];
  };

  const Form& form;
  const math::Convolution& job;
  int first_axis;
  const char* signal;
  const char* filter;
  /// With one axis: the signal holds only zeros outside this range, as far as the cells in hand read it.
  i64 nonzero_begin = -(i64{1} << 60);
  i64 nonzero_end = i64{1} << 60;

  [[nodiscard]] PAPILIO_KERNEL int rank() const { return rank_of(form); }
  [[nodiscard]] PAPILIO_KERNEL const math::Axis& axis(int index) const {
    return job.axes[first_axis + index];
  }
  template <class Body>
  PAPILIO_KERNEL void backwards(Body body) const {
    for_each_axis(form, [&](int count) PAPILIO_INLINE { body(rank() - 1 - count); });
  }

  PAPILIO_KERNEL static math::Complex<Real> read(const char* cell, Type type) {
    return on_cell<Form>([=]() PAPILIO_INLINE {
      const Type part = math::part_of(type);
      return math::Complex<Real>{
          math::read_real<Real>(cell, part),
          math::is_complex(type) ? math::read_real<Real>(cell + math::part_bytes(type), part) : 0};
    });
  }
  /// A lower bound on the modulus.
  PAPILIO_KERNEL static Real size_of(math::Complex<Real> x, Type type) {
    return math::is_complex(type) ? (kernel::abs(x.re) + kernel::abs(x.im)) * Real(math::modulus_per_size)
                                  : kernel::abs(x.re);
  }

  [[nodiscard]] PAPILIO_KERNEL Real signal_size(const char* cell) const {
    return size_of(read_input(cell, signal_type()), signal_type());
  }
  [[nodiscard]] PAPILIO_KERNEL Real tap_size(const char* tap) const {
    return size_of(read_input(tap, filter_type()), filter_type());
  }

  /// The row of the signal that stands for these indices, or null for the fill.
  [[nodiscard]] PAPILIO_KERNEL const char* signal_row(const i64 (&index)[slots]) const {
    const char* row = signal;
    backwards([&](int along) PAPILIO_INLINE {
      if (along == rank() - 1) return;
      const i64 cell = math::extend(boundary(), index[along], axis(along).signal);
      row = cell < 0 || row == nullptr ? nullptr : row + cell * axis(along).signal_stride;
    });
    return row;
  }

  [[nodiscard]] PAPILIO_KERNEL math::Complex<Real> read_signal(const char* row, i64 x) const {
    const i64 cell = math::extend(boundary(), x, axis(rank() - 1).signal);
    if (cell < 0 || row == nullptr) return {Real(job.fill.re), Real(job.fill.im)};
    return read_input(row + cell * axis(rank() - 1).signal_stride, signal_type());
  }

  /// Reads cells x, x + 32 and so on of a row, up to x + cells. The values start as zeros.
  template <int Count>
  PAPILIO_KERNEL void read_span(const char* row, i64 x, int cells,
                                math::Complex<Real> (&values)[Count]) const {
    const math::Axis& along = axis(rank() - 1);
    const int begin = int(math::min<i64>(math::max<i64>(-x, 0), 32 * Count));
    const int end = row == nullptr ? 0 : int(math::max<i64>(math::min<i64>(along.signal - x, cells), 0));
    const char* cell = row + x * along.signal_stride;
    Form::template repeat<Count>([&](int i) PAPILIO_INLINE {
      if (32 * i >= begin && 32 * i < end) values[i] = read_input(cell, signal_type());
      cell += 32 * along.signal_stride;
    });
    if (!form.shape.image.extends || (begin == 0 && end == cells)) return;
    Form::template repeat<Count>([&](int i) PAPILIO_INLINE {
      if (32 * i < cells && (32 * i < begin || 32 * i >= end)) values[i] = read_signal(row, x + 32 * i);
    });
  }

  [[nodiscard]] PAPILIO_KERNEL Cell cell_at(const i64 (&index)[slots]) const {
    Cell cell;
    backwards([&](int along) PAPILIO_INLINE {
      math::Side taps = math::taps_at(axis(along), boundary(), index[along]);
      cell.full[along] = axis(along).start + index[along];
      if (rank() == 1) {
        taps.begin = math::max(taps.begin, cell.full[along] - nonzero_end + 1);
        taps.end = math::min(taps.end, cell.full[along] - nonzero_begin + 1);
      }
      cell.first[along] = u32(taps.begin);
      cell.taps[along] = u32(math::max<i64>(taps.end - taps.begin, 0));
    });
    return cell;
  }

  [[nodiscard]] PAPILIO_KERNEL float count(const Cell& cell) const {
    float terms = 1;
    backwards([&](int along) PAPILIO_INLINE { terms *= float(cell.taps[along]); });
    return terms;
  }

  /// Finds one of `samples` taps, of which the last is the filter's middle, and gives its size.
  PAPILIO_KERNEL Real sample_tap(int sample, int samples, i64 (&index)[slots]) const {
    const char* tap = filter;
    u32 fraction = u32(sample) * 0x9e3779b9;  // The golden ratio spreads them.
    backwards([&](int count) PAPILIO_INLINE {
      const int along = rank() - 1 - count;
      const u64 scaled = u64{fraction} * u32(axis(along).filter);
      index[along] = sample + 1 == samples ? axis(along).filter / 2 : i64(scaled >> 32);
      fraction = u32(scaled);
      tap += index[along] * axis(along).filter_stride;
    });
    return tap_size(tap);
  }

  /// Whether the magnitudes of some terms, from the run of the strongest tap on, exceed the floor. It tries a
  /// few runs, and more where the cell has many, unless the first ones fall far short. It takes those that it
  /// tries from the `budget`.
  [[nodiscard]] PAPILIO_KERNEL bool exceeds(const Cell& cell, const i64 (&strongest)[slots], Real floor,
                                            u32& budget) const {
    const u32 runs = runs_of(cell, group);
    if (runs == 0) return false;
    u32 run = 0;
    for_each_axis(form, [&](int along) PAPILIO_INLINE {
      const u32 length = along == rank() - 1 ? group : 1;
      const i64 tap =
          math::min<i64>(math::max<i64>(strongest[along] - cell.first[along], 0), cell.taps[along] - 1);
      run = run * ((cell.taps[along] + length - 1) / length) + u32(tap) / length;
    });
    Real sum = 0;
    // On the rim of a result, runs are short, and more of them make up for it.
    const u32 scale = group / math::min<u32>(group, cell.taps[rank() - 1]);
    // The noise of a sum of many pieces grows with their number, and so do the runs that it takes to exceed
    // it.
    const u32 usual = math::max(math::min<u32>(math::max<u32>(runs / 16, 8), 64), runs / 512);
    const u32 most = math::min(runs, scale * usual);
    PAPILIO_DETAIL_ROLLED
    for (u32 done = 1; done <= most && budget > 0; ++done) {
      --budget;
      for_each_term(cell, run, group, [&](math::Complex<Real> a, math::Complex<Real> b) PAPILIO_INLINE {
        sum += size_of(a, signal_type()) * size_of(b, filter_type());
      });
      if (sum > floor) return true;
      if (done >= 4 * scale && sum * Real(4 * most) < floor * Real(done)) break;
      run = run + 1 < runs ? run + 1 : 0;
    }
    return false;
  }

  /// The sum of a team member's share of the terms, times the lifts of both inputs.
  [[nodiscard]] PAPILIO_KERNEL math::Complex<double> lifted_sum(const Cell& cell, int member,
                                                                int team) const {
    constexpr u32 length = 4 * group;
    const bool is_complex = math::is_complex(Type(form.shape.sink.type));
    math::CompensatedSum sums[2];
    PAPILIO_DETAIL_ROLLED
    for (u32 run = member, runs = runs_of(cell, length); run < runs; run += team) {
      math::Complex<double> chain{};
      for_each_term(cell, run, length, [&](math::Complex<Real> x, math::Complex<Real> y) PAPILIO_INLINE {
        const math::Complex<double> a{x.re * lift(signal_type()),
                                      x.im * (job.signal.conjugated ? -1 : 1) * lift(signal_type())};
        const math::Complex<double> b{y.re * lift(filter_type()),
                                      y.im * (job.filter.conjugated ? -1 : 1) * lift(filter_type())};
        chain.re = kernel::mul_add(a.re, b.re, chain.re);
        if (is_complex) chain = {chain.re - a.im * b.im, chain.im + (a.re * b.im + a.im * b.re)};
      });
      sums[0].add(chain.re);
      if (is_complex) sums[1].add(chain.im);
    }
    return {sums[0].total(), sums[1].total()};
  }
  /// Writes the total of such sums to its cell.
  PAPILIO_KERNEL void write(char* cell, math::Complex<double> total) const {
    const double drop = 1 / (lift(signal_type()) * lift(filter_type()));
    math::write_cell(cell, Type(form.shape.sink.type), {total.re * drop, total.im * drop},
                     form.shape.image.flushes != 0);
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL Type signal_type() const { return Type(form.shape.source.type); }
  [[nodiscard]] PAPILIO_KERNEL Type filter_type() const { return Type(form.shape.image.filter_type); }
  [[nodiscard]] PAPILIO_KERNEL math::Boundary boundary() const {
    return form.shape.image.extends ? job.boundary : math::Boundary::zero;
  }
  PAPILIO_KERNEL static double lift(Type type) { return math::lift_of(type, Type::float64); }

  [[nodiscard]] PAPILIO_KERNEL math::Complex<Real> read_input(const char* cell, Type type) const {
    const math::Complex<Real> x = read(cell, type);
    if (!form.shape.image.flushes) return x;
    const auto floor = Real(math::range_of(type).min_normal);
    return {math::flushed(x.re, floor), math::flushed(x.im, floor)};
  }

  [[nodiscard]] PAPILIO_KERNEL u32 runs_of(const Cell& cell, u32 length) const {
    u32 runs = 1;
    backwards([&](int along) PAPILIO_INLINE {
      runs *= along == rank() - 1 ? (cell.taps[along] + length - 1) / length : cell.taps[along];
    });
    return runs;
  }

  /// Calls `visit(signal's value, tap)` for each term of a run of `length`, and with zeros after its end.
  template <class Visit>
  PAPILIO_KERNEL void for_each_term(const Cell& cell, u32 run, u32 length, Visit visit) const {
    const int last = rank() - 1;
    i64 index[slots];
    const char* tap = filter;
    u32 count = 0;
    backwards([&](int along) PAPILIO_INLINE {
      const u32 across = along == last ? (cell.taps[along] + length - 1) / length : cell.taps[along];
      const u32 above = along == 0 ? 0 : run / across;
      const u32 within = (run - above * across) * (along == last ? length : 1);
      if (along == last) count = math::min(length, cell.taps[along] - within);
      run = above;
      index[along] = cell.full[along] - (cell.first[along] + within);
      tap += i64{cell.first[along] + within} * axis(along).filter_stride;
    });
    const char* const row = signal_row(index);
    const math::Axis& along = axis(last);
    if (form.shape.image.extends &&
        (row == nullptr || index[last] >= along.signal || index[last] + 1 < count)) {
      PAPILIO_DETAIL_ROLLED
      for (u32 j = 0; j < count; ++j)
        visit(read_signal(row, index[last] - j), read_input(tap + j * along.filter_stride, filter_type()));
      return;
    }
    const char* value = row + index[last] * along.signal_stride;
    PAPILIO_DETAIL_ROLLED
    for (int left = int(count); left > 0; left -= group) {
      math::Complex<Real> a[group] = {};
      math::Complex<Real> b[group] = {};
      Form::template repeat<group>([&](int i) PAPILIO_INLINE {
        if (i < left) {
          a[i] = read_input(value, signal_type());
          b[i] = read_input(tap, filter_type());
        }
        value -= along.signal_stride;
        tap += along.filter_stride;
      });
      Form::template repeat<group>([&](int i) PAPILIO_INLINE { visit(a[i], b[i]); });
    }
  }
};

}  // namespace papilio::gpu
