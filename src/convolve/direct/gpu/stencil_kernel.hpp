// Direct sums of real numbers: a block copies a tile of the signal to shared memory, and each thread slides
// the columns of the filter down its cells.
#pragma once

#include "convolve/direct/gpu/cell_kernel.hpp"
#include "convolve/direct/stencil.hpp"
#include "convolve/guard/gpu/peaks.hpp"
#include "convolve/interpolate/gpu/steps_kernel.hpp"
#include "network/gpu/shape.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

/// The tile spans the last axis or two. On the others, a block has one cell, and takes the taps one by one.
struct StencilArguments {
  math::Convolution job;
  int outer_axes;
  u32 outer_taps;
  /// The axes of the rows and of the columns. If the tile spans one axis only, the first has one cell.
  math::Axis axes[2];
  int pieces[2];
  u32 tiles[2];
  /// The results of a tile along the last axis.
  int step;
  i64 first_block;
  /// Under a guard: the tiles to sum, and the count of all tiles.
  StencilQueue queue;
  u32 all_tiles;
  /// Under interpolation: that of the only filter.
  const math::Division* division;
  /// The factor of the weights, and its reciprocal: see math::product_lift.
  double lift;
  double drop;
};

/// The Case of tiles that span all axes of an image of Real numbers, with nothing to guard or interpolate.
template <class Real, int Rank, int Partial>
struct UsualStencil {
  PAPILIO_KERNEL static bool pin(PassShape& shape) {
    return all_of(UsualImage<Rank, math::real_type<Real>, math::real_type<Real>>::pin(shape),
                  pinned(shape.partial, Partial), pinned(shape.grouped, 0), pinned(shape.image.guard, 0),
                  pinned(shape.image.interpolates, 0));
  }
};

/// Of a PassShape it uses the types of the source and the sink, and the image's rank, boundary and flushing.
/// The shape is `grouped` if there are outer axes, and `partial` if the filter has several pieces.
/// With the image's `guard`, it sums only the cells that a review has marked for it.
template <class Real, class Form>
struct StencilSums : StencilArguments {
  using S = math::Stencil;
  static constexpr int bands = S::rows / S::thread_rows;
  static constexpr int max_rows = S::rows + S::max_piece_rows - 1;
  /// The tile, the piece of the filter, and a word for each thread: see `load`.
  static constexpr int shared_cells = max_rows * S::columns + 2 * S::threads;
  static_assert(S::max_piece_rows * S::max_piece_columns <= S::threads);
  static constexpr int resident_threads = (sizeof(Real) == 4 ? 4 : 2) * S::threads;

  Form form;

  /// Narrow is the form in which it reads the shape.
  template <class Narrow>
  class Tiles;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if (form.shape.image.guard && group.index() >= *queue.length) return;
    form.template narrowed<UsualStencil<Real, 2, 0>, UsualStencil<Real, 2, 1>, UsualStencil<Real, 1, 0>,
                           AnyShape>([&]<class Narrow>(const Narrow& usual)
                                         PAPILIO_INLINE { Tiles<Narrow>(*this, usual).sum(group); });
  }

  /// As a call, it takes no registers from the usual path.
  template <class Group>
  __attribute__((noinline)) void repair(Group group, i64 item, i64 top, i64 left, i64 y, i64 x,
                                        u32 nonfinite_rows) const {
    Tiles<Form>(*this, form).repair(group, item, top, left, y, x, nonfinite_rows);
  }
};

template <class Real, class Form>
template <class Narrow>
class StencilSums<Real, Form>::Tiles {
 public:
  PAPILIO_KERNEL Tiles(const StencilSums& kernel, const Narrow& form)
      : kernel_(kernel), job_(kernel.job), axes_(kernel.axes), form_(form) {}

  template <class Group>
  PAPILIO_KERNEL void sum(Group group) const {
    // Under a guard, a block takes some buckets of the queue, and each tile of those.
    const StencilQueue& queue = kernel_.queue;
    PAPILIO_DETAIL_ROLLED
    for (u32 place = group.index(); !is_guard() || place < *queue.length; place += group.count()) {
      i64 tile = is_guard() ? queue.bucket_at(place) : kernel_.first_block + place;
      PAPILIO_DETAIL_ROLLED
      for (; !is_guard() || tile < kernel_.all_tiles; tile += queue.buckets) {
        sum_tile(group, tile);
        if (!is_guard()) return;
      }
    }
  }

  /// Redoes non-finite cells; the whole block calls it. Bit k of `nonfinite_rows` is set if the thread's
  /// cell in row k is not finite. The lift may be the cause, so the block first sums without it. Each cell
  /// that is left is summed by itself: the zeros that stand for absent cells may have met an infinity, or a
  /// partial sum may have overflowed.
  template <class Group>
  PAPILIO_KERNEL void repair(Group group, i64 item, i64 top, i64 left, i64 y, i64 x,
                             u32 nonfinite_rows) const {
    if (form_.shape.partial) {
      bool are_tame = true;
      kernel::barrier(group);
      for_each_piece(group, item, top, left, kernel_.lift, [&](int rows, int columns) PAPILIO_INLINE {
        are_tame = is_tame(group, rows * columns) && are_tame;
      });
      if (are_tame) return;
    }
    if (kernel_.lift != 1) {
      kernel::barrier(group);
      Real sums[S::thread_rows] = {};
      add_pieces(group, item, top, left, 1, nonfinite_rows, sums);
      nonfinite_rows = write(item, y, x, sums, Real(1), nonfinite_rows);
    }
    if (nonfinite_rows != 0) Narrow::apart([&]() PAPILIO_INLINE { redo_cells(item, y, x, nonfinite_rows); });
  }

 private:
  static constexpr Type own_type = math::real_type<Real>;

  const StencilSums& kernel_;
  const math::Convolution& job_;
  const math::Axis (&axes_)[2];
  const Narrow& form_;

  [[nodiscard]] PAPILIO_KERNEL bool is_guard() const { return form_.shape.image.guard; }

  /// The thread's first cell in the tile of the signal in shared memory, and the piece of the filter there.
  template <class Group>
  PAPILIO_KERNEL static const Real* cells_of(const Group& group) {
    const int thread = group.local_index() & (S::threads - 1);
    return group.template shared<Real>() + thread / S::columns * S::thread_rows * S::columns +
           thread % S::columns;
  }
  template <class Group>
  PAPILIO_KERNEL static Real* weights_of(const Group& group) {
    return group.template shared<Real>() + max_rows * S::columns;
  }

  /// For each column of that tile and each band, the result of `load`.
  template <class Group>
  PAPILIO_KERNEL static u32* nonzero_of(const Group& group) {
    return reinterpret_cast<u32*>(weights_of(group) + S::threads);
  }

  template <class Group>
  PAPILIO_KERNEL void sum_tile(Group group, i64 block) const {
    const int thread = group.local_index() & (S::threads - 1);
    const int column = thread % S::columns;
    const int first_row = thread / S::columns * S::thread_rows;
    const i64 line = block / kernel_.tiles[1];
    const i64 item = form_.shape.grouped ? line / kernel_.tiles[0] : 0;
    const i64 top = (line - item * kernel_.tiles[0]) * S::rows;
    const i64 left = (block - line * kernel_.tiles[1]) * kernel_.step;
    const i64 y = top + (has_rows() ? first_row : 0);
    const i64 x = left + column + (has_rows() ? 0 : first_row * S::columns);

    const auto inside = [&]() PAPILIO_INLINE { return column < kernel_.step ? cells_from(y, x) : 0; };
    if (form_.shape.image.interpolates) return interpolate(group, item, top, left, y, x, inside());
    const u32 marked =
        is_guard() ? Narrow::apart([&]() PAPILIO_INLINE { return marked_among(item, y, x, inside()); }) : 0;
    if (is_guard() && !kernel::any(group, marked != 0)) return;
    Real sums[S::thread_rows] = {};
    add_pieces(group, item, top, left, kernel_.lift, is_guard() ? marked : u32{column < kernel_.step}, sums);
    const u32 nonfinite_rows = write(item, y, x, sums, Real(kernel_.drop), is_guard() ? marked : inside());
    if (!kernel::any(group, nonfinite_rows != 0)) return;
    if (!form_.shape.partial && is_tame(group, kernel_.pieces[0] * kernel_.pieces[1])) return;
    kernel_.repair(group, item, top, left, y, x, nonfinite_rows);
  }

  [[nodiscard]] PAPILIO_KERNEL bool has_rows() const { return form_.shape.image.rank == 2; }

  template <class Group>
  PAPILIO_KERNEL void add_pieces(Group group, i64 item, i64 top, i64 left, double factor, u32 wanted,
                                 Real (&sums)[S::thread_rows]) const {
    for_each_piece(group, item, top, left, factor, [&](int rows, int columns) PAPILIO_INLINE {
      Narrow::apart([&]() PAPILIO_INLINE {
        // A guard's filter may be long, so each piece has a sum of its own.
        Real own[S::thread_rows];
        PAPILIO_UNROLL
        for (int k = 0; k < S::thread_rows; ++k) own[k] = is_guard() ? 0 : sums[k];
        int first = 0;
        if (is_guard() && has_rows() && wanted != 0) trim_zeros(group, wanted, rows, first, columns);
        if (wanted != 0) {
          add(cells_of(group) + first, weights_of(group) + first * rows, rows, columns - first, own,
              [](Real value) PAPILIO_INLINE { return value; });
        }
        PAPILIO_UNROLL
        for (int k = 0; k < S::thread_rows; ++k) sums[k] = is_guard() ? sums[k] + own[k] : own[k];
      });
    });
  }

  /// Narrows a piece's columns to those from `first` to `end` that hold all the non-zero terms of the
  /// thread's `wanted` cells.
  template <class Group>
  PAPILIO_KERNEL static void trim_zeros(const Group& group, u32 wanted, int rows, int& first, int& end) {
    const int thread = group.local_index() & (S::threads - 1);
    const int first_row = thread / S::columns * S::thread_rows;
    const int low = first_row + kernel::detail::lane_of_member(wanted, 0);
    const int high =
        first_row +
        kernel::detail::lane_of_member(wanted, int(kernel::detail::members_below(wanted, 31)) - 1) + rows - 1;
    const u32 read = (2U << high / bands) - (1U << low / bands);
    const u32* const nonzero = nonzero_of(group) + thread % S::columns * bands;
    const auto is_zero = [&](int j) PAPILIO_INLINE {
      u32 all = 0;
      for (int band = 0; band < bands; ++band) all |= nonzero[j * bands + band];
      return (all & read) == 0;
    };
    while (first < end && is_zero(first)) ++first;
    while (first < end && is_zero(end - 1)) --end;
  }

  /// Sums the values and their weights from one copy of the tile, and writes their quotients.
  template <class Group>
  PAPILIO_KERNEL void interpolate(Group group, i64 item, i64 top, i64 left, i64 y, i64 x, u32 wanted) const {
    Real sums[S::thread_rows] = {};
    Real parts[S::thread_rows] = {};
    for_each_piece(group, item, top, left, kernel_.lift, [&](int rows, int columns) PAPILIO_INLINE {
      if (wanted == 0) return;
      Narrow::apart([&]() PAPILIO_INLINE {
        add(cells_of(group), weights_of(group), rows, columns, sums,
            [](Real value) PAPILIO_INLINE { return math::is_nan(value) ? 0 : value; });
        add(cells_of(group), weights_of(group), rows, columns, parts,
            [](Real value) PAPILIO_INLINE { return Real(math::is_nan(value) ? 0 : 1); });
      });
    });
    Narrow::apart([&]() PAPILIO_INLINE {
      math::Division rule = *kernel_.division;
      rule.has_missing = 1;
      u32 unsure = 0;
      Narrow::template repeat<S::thread_rows>([&](int k) PAPILIO_INLINE {
        const bool is_finite = math::is_finite(sums[k]);
        rule.has_tiny = sums[k] != 0 ? 1 : 0;  // The lift has kept it from vanishing.
        sums[k] = is_finite ? sums[k] * Real(kernel_.drop) : 1;
        const bool is_unsure = math::divide_real(rule, sums[k], parts[k] * Real(kernel_.drop));
        unsure |= u32{is_unsure || (!is_finite && !math::is_nan(sums[k]))} << k;
      });
      (void)write(item, y, x, sums, Real(1), wanted);
      if ((unsure & wanted) != 0) redo_cells(item, y, x, unsure & wanted);
    });
  }

  /// Whether no sum of the piece in shared memory, or of as many as the filter has, can overflow or meet an
  /// infinity. Then each NaN comes from a NaN among its terms.
  template <class Group>
  [[nodiscard]] PAPILIO_KERNEL bool is_tame(Group group, int taps) const {
    const int thread = group.local_index() & (S::threads - 1);
    const Real* const tile = group.template shared<Real>();
    const u32 weight =
        kernel::reduce(group, thread < taps ? key_of(weights_of(group)[thread]) : 0, kernel::maximum);
    Real peak = 0;  // `max` keeps its first operand beside a NaN.
    Narrow::template repeat<max_rows / bands>(
        [&](int i) PAPILIO_INLINE { peak = kernel::max(peak, kernel::abs(tile[i * S::threads + thread])); });
    const double most = 4 * double(peak) * magnitude_of<Real>(weight) * double(kernel_.outer_taps) *
                        double(axes_[0].filter * axes_[1].filter);
    return kernel::all(group, most < math::range_of(math::real_type<Real>).greatest &&
                                  most * kernel_.drop < math::range_of(Type(form_.shape.sink.type)).greatest);
  }

  /// Brings each piece of the filter and its tile of the signal to shared memory, and calls
  /// `use(the piece's rows, its columns)`.
  template <class Group, class Use>
  PAPILIO_KERNEL void for_each_piece(Group group, i64 item, i64 top, i64 left, double factor, Use use) const {
    const int thread = group.local_index() & (S::threads - 1);
    Real* const tile = group.template shared<Real>();
    u32 outer_tap = 0;
    for (i64 i = 0, j = 0;;) {
      const char* signal = job_.signal.data;
      const char* filter = job_.filter.data;
      if (form_.shape.grouped) find_plane(item, outer_tap, signal, filter);
      if (!form_.shape.grouped || signal != nullptr || form_.shape.image.extends) {
        const int rows = int(math::min<i64>(kernel_.pieces[0], axes_[0].filter - i));
        const int columns = int(math::min<i64>(kernel_.pieces[1], axes_[1].filter - j));
        const u32 nonzero =
            load_piece(signal, filter, top, left, {i, j, rows, columns}, factor, thread, tile);
        if (is_guard()) nonzero_of(group)[thread % S::columns * bands + thread / S::columns] = nonzero;
        if (!is_guard()) kernel::barrier(group);
        if (!is_guard() || kernel::any(group, nonzero != 0)) use(rows, columns);
      }
      if (!form_.shape.partial) break;
      j = j + kernel_.pieces[1] < axes_[1].filter ? j + kernel_.pieces[1] : 0;
      if (j == 0) i = i + kernel_.pieces[0] < axes_[0].filter ? i + kernel_.pieces[0] : 0;
      if (i + j == 0 && ++outer_tap == kernel_.outer_taps) break;
      kernel::barrier(group);
    }
  }

  /// The first tap of a piece of the filter, and its size.
  struct Piece {
    i64 i;
    i64 j;
    int rows;
    int columns;
  };

  /// Copies a thread's share of a piece and of its tile of the signal. It gives the result of `load`.
  PAPILIO_KERNEL u32 load_piece(const char* signal, const char* filter, i64 top, i64 left, Piece piece,
                                double factor, int thread, Real* tile) const {
    return Narrow::apart([=, this]() PAPILIO_INLINE {
      const auto [i, j, rows, columns] = piece;
      const int column = thread % S::columns;
      if (thread < rows * columns) {  // Reversed, and column by column.
        const char* const tap = filter + (i + rows - 1 - thread % rows) * axes_[0].filter_stride +
                                (j + columns - 1 - thread / rows) * axes_[1].filter_stride;
        tile[max_rows * S::columns + thread] =
            Real(math::read_cell(tap, job_.filter.type, form_.shape.image.flushes).re * factor);
      }
      return load(signal, axes_[0].start + top - i - (rows - 1),
                  axes_[1].start + left - j - (columns - 1) + column,
                  has_rows() ? S::rows + rows - 1 : S::rows + 1, thread / S::columns, tile + column);
    });
  }

  /// Moves both inputs to their planes for this item and tap of the outer axes. The signal becomes null where
  /// it holds the fill.
  PAPILIO_KERNEL void find_plane(i64 item, u32 tap, const char*& signal, const char*& filter) const {
    PAPILIO_DETAIL_ROLLED
    for (int index = kernel_.outer_axes - 1; index >= 0; --index) {
      const math::Axis& axis = job_.axes[index];
      const i64 k = item % axis.length;
      const i64 j = tap % u32(axis.filter);
      item /= axis.length;
      tap /= u32(axis.filter);
      const i64 x = math::extend(job_.boundary, axis.start + k - j, axis.signal);
      signal = x < 0 || signal == nullptr ? nullptr : signal + x * axis.signal_stride;
      filter += (axis.is_per_item() ? k : j) * axis.filter_stride;
    }
  }

  /// The rows of a tile whose cells, in the column that starts at (y, x), lie within these extents.
  PAPILIO_KERNEL void find_rows(i64 y, i64 x, i64 height, i64 width, int& begin, int& end) const {
    const auto rows = [](i64 count)
                          PAPILIO_INLINE { return int(math::min<i64>(math::max<i64>(count, 0), max_rows)); };
    begin = rows(has_rows() ? -y : (S::columns - 1 - x) / S::columns);
    end = rows(!has_rows()           ? (width - x + S::columns - 1) / S::columns
               : u64(x) < u64(width) ? height - y
                                     : 0);
  }

  /// Bit i of its result is clear if it knows that the thread's cell i, in row `band + bands * i`, is zero.
  PAPILIO_KERNEL u32 load(const char* signal, i64 y, i64 x, int rows, int band, Real* column) const {
    int begin = 0;
    int end = 0;
    if (signal != nullptr) find_rows(y, x, axes_[0].signal, axes_[1].signal, begin, end);
    end = math::max(begin, math::min(end, rows));
    const i64 stride = has_rows() ? axes_[0].signal_stride : S::columns * axes_[1].signal_stride;
    const char* cell = signal + (y * axes_[0].signal_stride + x * axes_[1].signal_stride + band * stride);
    u32 nonzero = 0;
    form_.template narrowed<UsualTypes<own_type>, UsualTypes<Type::uint8>, AnyShape>(
        [&](const auto& usual) PAPILIO_INLINE {
          const auto type = Type(usual.shape.source.type);
          Real cells[max_rows / bands] = {};
          Narrow::template repeat<max_rows / bands>([&](int i) PAPILIO_INLINE {
            if (u32(band + bands * i - begin) < u32(end - begin))
              cells[i] = math::read_real<Real>(cell, type);
            cell += bands * stride;
          });
          Narrow::template repeat<max_rows / bands>([&](int i) PAPILIO_INLINE {
            nonzero |= u32{cells[i] != 0} << i;
            column[(band + bands * i) * S::columns] =
                usual.shape.image.flushes ? math::flushed(cells[i], Real(math::range_of(type).min_normal))
                                          : cells[i];
          });
        });

    if (!form_.shape.image.extends || end - begin == rows) return nonzero;
    PAPILIO_DETAIL_ROLLED
    for (int row = band; row < rows; row += bands) {
      if (row >= begin && row < end) continue;
      const i64 down = math::extend(job_.boundary, has_rows() ? y + row : 0, axes_[0].signal);
      const i64 across = math::extend(job_.boundary, has_rows() ? x : x + row * S::columns, axes_[1].signal);
      cell = signal + (down * axes_[0].signal_stride + across * axes_[1].signal_stride);
      const bool filled = signal == nullptr || down < 0 || across < 0;
      column[row * S::columns] =
          Real(filled ? job_.fill.re
                      : math::read_cell(cell, Type(form_.shape.source.type), form_.shape.image.flushes).re);
    }
    return ~0U;
  }

  /// Adds the terms of `take(value)`.
  template <class Take>
  PAPILIO_KERNEL static void add(const Real* cells, const Real* weights, int rows, int columns,
                                 Real (&sums)[S::thread_rows], Take take) {
    PAPILIO_DETAIL_ROLLED
    for (int j = 0; j < columns; ++j, ++cells, weights += rows) {
      Real window[S::thread_rows + S::max_piece_rows - 1];
      PAPILIO_UNROLL
      for (int k = 0; k < S::thread_rows - 1; ++k) window[k] = take(cells[k * S::columns]);
      add_rows<0>(cells, weights, rows, window, sums, take);
    }
  }

  /// Adds one column's terms from row I on. Clang does not unroll a loop of this length that has a `break`.
  template <int I, class Take>
  PAPILIO_KERNEL static void add_rows(const Real* cells, const Real* weights, int rows, Real* window,
                                      Real (&sums)[S::thread_rows], Take take) {
    if (I == rows) return;
    window[S::thread_rows - 1 + I] = take(cells[(S::thread_rows - 1 + I) * S::columns]);
    const Real weight = weights[I];
    PAPILIO_UNROLL
    for (int k = 0; k < S::thread_rows; ++k) sums[k] = kernel::mul_add(weight, window[I + k], sums[k]);
    if constexpr (I + 1 < S::max_piece_rows) add_rows<I + 1>(cells, weights, rows, window, sums, take);
  }

  /// A bit for each of a thread's cells, from (y, x) on, that lies in the result.
  [[nodiscard]] PAPILIO_KERNEL u32 cells_from(i64 y, i64 x) const {
    int begin = 0;
    int rows = 0;
    find_rows(y, x, axes_[0].length, axes_[1].length, begin, rows);
    return (1U << math::min(rows, int{S::thread_rows})) - 1;
  }

  /// Calls `visit(axis, index)` for each outer axis.
  template <class Visit>
  PAPILIO_KERNEL void for_each_outer_axis(i64 item, Visit visit) const {
    PAPILIO_DETAIL_ROLLED
    for (int axis = kernel_.outer_axes - 1; form_.shape.grouped && axis >= 0;
         item /= job_.axes[axis--].length)
      visit(axis, item % job_.axes[axis].length);
  }

  /// The address of a thread's first cell.
  [[nodiscard]] PAPILIO_KERNEL char* result_at(i64 item, i64 y, i64 x) const {
    char* cell = job_.result.data + y * axes_[0].result_stride + x * axes_[1].result_stride;
    for_each_outer_axis(
        item, [&](int axis, i64 index) PAPILIO_INLINE { cell += index * job_.axes[axis].result_stride; });
    return cell;
  }
  [[nodiscard]] PAPILIO_KERNEL i64 result_step() const {
    return has_rows() ? axes_[0].result_stride : S::columns * axes_[1].result_stride;
  }

  [[nodiscard]] PAPILIO_KERNEL u32 marked_among(i64 item, i64 y, i64 x, u32 cells) const {
    const char* const cell = result_at(item, y, x);
    u32 marked = 0;
    Narrow::template repeat<S::thread_rows>([&](int k) PAPILIO_INLINE {
      // A cell that is not among them reads the queue instead, so that no load waits for a branch.
      const char* const own =
          (cells & 1U << k) != 0 ? cell + k * result_step() : reinterpret_cast<char*>(kernel_.queue.length);
      marked |= u32{math::has_mark(own, Type(form_.shape.sink.type), math::Mark::stencil)} << k;
    });
    return marked & cells;
  }

  /// Writes the cells whose bits are set in `wanted`, and returns the bits of those that are not finite.
  [[nodiscard]] PAPILIO_KERNEL u32 write(i64 item, i64 y, i64 x, const Real (&sums)[S::thread_rows],
                                         Real factor, u32 wanted) const {
    char* cell = result_at(item, y, x);
    const i64 stride = result_step();
    u32 nonfinite_rows = 0;
    form_.template narrowed<UsualTypes<any_type, own_type>, AnyShape>([&](const auto& usual) PAPILIO_INLINE {
      Narrow::apart([&]() PAPILIO_INLINE {
        const auto type = Type(usual.shape.sink.type);
        const math::Range range = math::range_of(type);
        const bool narrows = type != own_type;
        Narrow::template repeat<S::thread_rows>([&](int k) PAPILIO_INLINE {
          Real sum = sums[k] * factor;
          if (usual.shape.image.flushes)
            sum = math::flushed(sum, Real(narrows ? range.floor : range.min_normal));
          if ((wanted & 1U << k) != 0) math::write_real(cell, type, sum);
          if (!(kernel::abs(sum) < Real(narrows ? range.ceiling : math::infinity())))
            nonfinite_rows |= 1U << k;
          cell += stride;
        });
      });
    });
    return nonfinite_rows & wanted;
  }

  /// Sums a thread's cells one by one, in the rows whose bits are set.
  PAPILIO_KERNEL void redo_cells(i64 item, i64 y, i64 x, u32 rows) const {
    math::Index at;
    for_each_outer_axis(item, [&](int axis, i64 index) PAPILIO_INLINE { at.on[axis] = index; });
    PAPILIO_DETAIL_ROLLED
    for (int k = 0; rows != 0; ++k, rows >>= 1) {
      if ((rows & 1) == 0) continue;
      at.on[kernel_.outer_axes] = y + k;
      at.on[job_.rank - 1] = has_rows() ? x : x + k * S::columns;
      if (form_.shape.image.interpolates) {
        redo_present_terms(job_, at, kernel_.division->whole);
      } else {
        redo_cell(job_, at);
      }
    }
  }
};

}  // namespace papilio::gpu
