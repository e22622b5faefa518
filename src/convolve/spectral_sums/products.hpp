// The sums of products of spectra. At each frequency they are a product of matrices for each group of items:
// its rows are the tiles of the signal, its columns are the filters that meet them, and the sums run over the
// pieces.
#pragma once

#include "convolve/job.hpp"

namespace papilio::math {

/// The numbers of three spectra: of a tile of the signal, of a piece of a filter, and of their sum.
struct Spectra {
  i32 signal;
  i32 filter;
  i32 sum;
};

struct Products {
  enum Side : int { groups, rows, columns, pieces };
  /// An axis of the job, and what a step along it adds to the numbers.
  struct Axis {
    u32 count;
    Spectra unit;
  };
  /// The axes of a side are those from its entry in `starts` to the next one.
  Axis axes[max_block_axes];
  int starts[5];
  u32 counts[4];
  /// Each spectrum has `pitch` bytes, and these are number 0.
  const char* signals;
  const char* filters;
  char* sums;
  i64 pitch;
  /// Where the pieces come in several chunks, a sum's rounding error waits this many bytes after it.
  i64 error_offset;
  bool is_first;
  bool is_last;
};

inline namespace PAPILIO_TARGET {

/// Adds an index on a side, which counts in row-major order over its axes. It leaves out the last `skipped`.
PAPILIO_KERNEL Spectra moved(Spectra at, const Products& products, Products::Side side, u32 index,
                             int skipped = 0) {
  PAPILIO_DETAIL_ROLLED
  for (int axis = products.starts[side + 1] - 1 - skipped; axis >= products.starts[side]; --axis) {
    const Products::Axis& along = products.axes[axis];
    const u32 above = axis == products.starts[side] ? 0 : index / along.count;
    const auto digit = i32(index - above * along.count);
    at = {at.signal + digit * along.unit.signal, at.filter + digit * along.unit.filter,
          at.sum + digit * along.unit.sum};
    index = above;
  }
  return at;
}

PAPILIO_KERNEL u32 count_sums(const Products& products) {
  return products.counts[Products::groups] * products.counts[Products::rows] *
         products.counts[Products::columns];
}

/// The first piece of one of those sums.
PAPILIO_KERNEL Spectra sum_number(const Products& products, u32 number) {
  Spectra at{};
  PAPILIO_DETAIL_ROLLED
  for (int side = Products::columns; side >= 0; number /= products.counts[side--])
    at = moved(at, products, Products::Side(side), number % products.counts[side]);
  return at;
}

/// Some rows and columns of one group, whose sums stay in registers. Those beyond the last repeat it.
///
/// Runs of 16 terms are added plainly, and the runs by Kahan's method: the error of each such addition starts
/// the next run. So the error does not grow with the number of pieces.
///
/// It loads `AtOnce` pieces before it uses any, so that their latencies overlap.
template <class Lane, int Rows, int Columns, int AtOnce = 1>
class ProductBlock {
 public:
  PAPILIO_KERNEL ProductBlock(const Products& products, u32 group, u32 row, u32 column)
      : products_(products) {
    const Spectra corner = moved({}, products, Products::groups, group);
    PAPILIO_UNROLL
    for (int i = 0; i < Rows; ++i)
      rows_[i] = moved(corner, products, Products::rows, min(row + i, products.counts[Products::rows] - 1));
    PAPILIO_UNROLL
    for (int j = 0; j < Columns; ++j) {
      columns_[j] = moved({0, corner.filter, 0}, products, Products::columns,
                          min(column + j, products.counts[Products::columns] - 1));
    }
  }

  /// Sums the Complex<Lane> that lies this many bytes into each spectrum.
  PAPILIO_KERNEL void sum(i64 offset) const {
    Value totals[Rows][Columns];
    Value runs[Rows][Columns];
    for_each_sum([&](int i, int j) PAPILIO_INLINE {
      totals[i][j] = runs[i][j] = ComplexRing<Lane>{}.zero();
      if (products_.is_first) return;
      totals[i][j] = *sum_at(i, j, offset);
      runs[i][j] = *sum_at(i, j, offset + products_.error_offset);
    });
    const Products::Axis& inner = products_.axes[products_.starts[Products::pieces + 1] - 1];
    PAPILIO_DETAIL_ROLLED
    for (u32 outer = 0; outer * inner.count < products_.counts[Products::pieces]; ++outer) {
      const Spectra first = moved({}, products_, Products::pieces, outer, 1);
      Terms next{.signal_step = inner.unit.signal * products_.pitch,
                 .filter_step = inner.unit.filter * products_.pitch};
      static_for<Rows>([&](auto i) PAPILIO_INLINE {
        next.signals[i] = products_.signals + ((first.signal + rows_[i].signal) * products_.pitch + offset);
      });
      static_for<Columns>([&](auto j) PAPILIO_INLINE {
        next.filters[j] =
            products_.filters + ((first.filter + columns_[j].filter) * products_.pitch + offset);
      });
      PAPILIO_DETAIL_ROLLED
      for (int left = int(inner.count); left > 0; left -= run_terms) {
        int terms = min(left, int{run_terms});
        PAPILIO_DETAIL_ROLLED
        for (; terms >= AtOnce; terms -= AtOnce) add<AtOnce>(next, runs);
        PAPILIO_DETAIL_ROLLED
        for (; AtOnce > 1 && terms > 0; --terms) add<1>(next, runs);
        for_each_sum([&](int i, int j) PAPILIO_INLINE {
          carry(totals[i][j].re, runs[i][j].re);
          carry(totals[i][j].im, runs[i][j].im);
        });
      }
    }
    for_each_sum([&](int i, int j) PAPILIO_INLINE {
      *sum_at(i, j, offset) = totals[i][j];
      if (!products_.is_last) *sum_at(i, j, offset + products_.error_offset) = runs[i][j];
    });
  }

 private:
  using Value = Complex<Lane>;
  static constexpr int run_terms = 16;

  /// The addresses of the next piece's points, and the bytes from one piece to the next.
  struct Terms {
    const char* signals[Rows]{};
    const char* filters[Columns]{};
    i64 signal_step;
    i64 filter_step;
  };

  template <class Visit>
  PAPILIO_KERNEL static void for_each_sum(Visit visit) {
    static_for<Rows * Columns>([&](auto at) PAPILIO_INLINE { visit(at / Columns, at % Columns); });
  }

  [[nodiscard]] PAPILIO_KERNEL Value* sum_at(int i, int j, i64 offset) const {
    return reinterpret_cast<Value*>(products_.sums +
                                    ((rows_[i].sum + columns_[j].sum) * products_.pitch + offset));
  }

  PAPILIO_KERNEL static void carry(Lane& total, Lane& run) {
    const Lane next = total + run;
    run = run - (next - total);
    total = next;
  }

  template <int Count>
  PAPILIO_KERNEL static void add(Terms& next, Value (&runs)[Rows][Columns]) {
    Value a[Count][Rows];
    Value b[Count][Columns];
    static_for<Count>([&](auto term) PAPILIO_INLINE {
      static_for<Rows>([&](auto i) PAPILIO_INLINE {
        a[term][i] = *reinterpret_cast<const Value*>(next.signals[i]);
        next.signals[i] += next.signal_step;
      });
      static_for<Columns>([&](auto j) PAPILIO_INLINE {
        b[term][j] = *reinterpret_cast<const Value*>(next.filters[j]);
        next.filters[j] += next.filter_step;
      });
    });
    static_for<Count>([&](auto term) PAPILIO_INLINE {
      for_each_sum([&](int i, int j) PAPILIO_INLINE {
        const Value& x = a[term][i];
        const Value& y = b[term][j];
        runs[i][j] = {kernel::neg_mul_add(x.im, y.im, kernel::mul_add(x.re, y.re, runs[i][j].re)),
                      kernel::mul_add(x.im, y.re, kernel::mul_add(x.re, y.im, runs[i][j].im))};
      });
    });
  }

  const Products& products_;
  Spectra rows_[Rows];
  Spectra columns_[Columns];
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
