// Sums products of spectra, on packets.
#include "convolve/spectral_sums/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::Products;
using math::u32;

template <class Lane, int Rows, int Columns>
void sum_blocks(const Products& products, u32 group, i64 begin, i64 end) {
  for (u32 column = 0; column < products.counts[Products::columns]; column += Columns) {
    for (u32 row = 0; row < products.counts[Products::rows]; row += Rows) {
      const math::ProductBlock<Lane, Rows, Columns> block(products, group, row, column);
      for (i64 offset = begin; offset < end; offset += sizeof(math::Complex<Lane>)) block.sum(offset);
    }
  }
}

template <class Lane>
void sum_products(const Products& products, u32 group, i64 begin, i64 end) {
  // Each sum takes two registers.
  constexpr int columns = sizeof(Lane) == 64 ? 4 : 2;
  const bool has_rows = products.counts[Products::rows] > 1;
  const bool has_columns = products.counts[Products::columns] > 1;
  if (has_rows && has_columns) return sum_blocks<Lane, 2, columns>(products, group, begin, end);
  if (has_rows) return sum_blocks<Lane, 4, 1>(products, group, begin, end);
  if (has_columns) return sum_blocks<Lane, 1, 4>(products, group, begin, end);
  sum_blocks<Lane, 1, 1>(products, group, begin, end);
}

}  // namespace

template <class Real>
ProductRoutine product_routine() {
  return sum_products<Native<Real>>;
}

template ProductRoutine product_routine<float>();
template ProductRoutine product_routine<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
