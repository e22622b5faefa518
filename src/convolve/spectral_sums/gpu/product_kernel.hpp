// Sums products of spectra on a GPU, and the peaks from which the guard estimates their noise.
//
// A warp has 32 neighbouring points of one math::ProductBlock. The warps of a block have the same points of
// neighbouring ones, and so share their loads in L1.
#pragma once

#include "convolve/guard/gpu/peaks.hpp"
#include "convolve/spectral_sums/products.hpp"
#include "device/gpu/forms.hpp"
#include "papilio/kernel/reduce.hpp"

namespace papilio::gpu {

/// The rows and the columns of a thread's sums: each is 1 or `wide`.
struct ProductShape {
  static constexpr int wide = 4;
  int rows;
  int columns;
};
PAPILIO_KERNEL constexpr int phase_count(const ProductShape& /*shape*/) { return 0; }

struct ProductArguments {
  static constexpr int warps = 8;
  static constexpr int threads = warps << warp_bits;

  math::Products products;
  /// log2 of how many warps of a block differ in their rows, and in their columns. The rest differ in their
  /// points.
  int row_warp_bits;
  int column_warp_bits;
  /// How many blocks cover the rows, the columns and the points of a group.
  u32 row_blocks;
  u32 column_blocks;
  u32 point_blocks;
  /// Where the sums are short, a warp takes this many runs of points, which share the work of finding their
  /// spectra.
  u32 turns;
  /// Under a guard, this many blocks come first, in which each warp finds the peaks of one sum.
  u32 peak_blocks;
  u32 all_blocks;
  const TilePeaks* signal_peaks;
  const u32* filter_peaks;
  TilePeaks* sum_peaks;
  u32* unit_peaks;
  /// If it is not null, the kernel runs only if this word is set.
  const u32* gate;
};

template <class Real, class Form>
struct SpectralProducts : ProductArguments {
  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if (gate != nullptr && *gate == 0) return;
    const auto thread = u32(group.local_index());
    PAPILIO_DETAIL_ROLLED
    for (auto block = u32(group.index()); block < all_blocks; block += u32(group.count())) {
      if (block < peak_blocks) {
        sum_the_peaks(group.sub_group(), block * warps + (thread >> warp_bits), thread & 31);
      } else {
        sum(block - peak_blocks, thread >> warp_bits, thread & 31);
      }
    }
  }

 private:
  using Products = math::Products;

  PAPILIO_KERNEL void sum(u32 block, u32 warp, u32 lane) const {
    const auto take = [&](u32 blocks, int warp_count_bits) PAPILIO_INLINE {
      const u32 index = block % blocks << warp_count_bits | (warp & ((1U << warp_count_bits) - 1));
      block /= blocks;
      warp >>= warp_count_bits;
      return index;
    };
    const u32 row = take(row_blocks, row_warp_bits) * form.shape.rows;
    const u32 column = take(column_blocks, column_warp_bits) * form.shape.columns;
    const u32 point = take(point_blocks, 3 - row_warp_bits - column_warp_bits) * turns << warp_bits | lane;
    if (row >= products.counts[Products::rows] || column >= products.counts[Products::columns]) return;
    const auto sum_as = [&](auto rows, auto columns) PAPILIO_INLINE {
      if (form.shape.rows != rows || form.shape.columns != columns) return;
      constexpr int at_once = rows.value * columns.value == 1 ? 4 : 2;
      const math::ProductBlock<Real, rows.value, columns.value, at_once> sums(products, block, row, column);
      PAPILIO_DETAIL_ROLLED
      for (u32 turn = 0; turn < turns; ++turn)
        sums.sum((point + (turn << warp_bits)) * i64{sizeof(math::Complex<Real>)});
    };
    if constexpr (Form::is_fixed) {
      sum_as(Constant<Form::shape.rows>{}, Constant<Form::shape.columns>{});
    } else {
      constexpr Constant<ProductShape::wide> wide{};
      sum_as(wide, wide);
      sum_as(wide, Constant<1>{});
      sum_as(Constant<1>{}, wide);
      sum_as(Constant<1>{}, Constant<1>{});
    }
  }

  /// A sum's peak is the sum of the products of its pieces' peaks. It takes the place of the signal's.
  template <class Warp>
  PAPILIO_KERNEL void sum_the_peaks(const Warp& warp, u32 number, u32 lane) const {
    if (number >= math::count_sums(products)) return;
    const math::Spectra corner = math::sum_number(products, number);
    double total = 0;
    u32 has_nan = 0;
    PAPILIO_DETAIL_ROLLED
    for (u32 piece = lane; piece < products.counts[Products::pieces]; piece += 32) {
      const math::Spectra at = math::moved(corner, products, Products::pieces, piece);
      total +=
          magnitude_of<Real>(signal_peaks[at.signal].signal) * magnitude_of<Real>(filter_peaks[at.filter]);
      has_nan |= signal_peaks[at.signal].has_nan;
    }
    total = kernel::reduce(warp, total, kernel::add);
    has_nan = kernel::reduce(warp, has_nan, kernel::maximum);
    if (lane != 0) return;
    const TilePeaks before = products.is_first ? TilePeaks{} : sum_peaks[corner.sum];
    sum_peaks[corner.sum] = {key_of(Real(total + magnitude_of<Real>(before.signal))), 0, 0,
                             has_nan | before.has_nan};
    unit_peaks[corner.sum] = key_of(Real{1});
  }
};

}  // namespace papilio::gpu
