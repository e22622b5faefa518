// Work in which each cell of the output is found on its own: arithmetic on residues, short products of
// polynomials and the two ends of long ones, the direct transform, and bit reversal. M is WordModulus or
// WideModulus.
#pragma once

#include "base/wide_modulus.hpp"

namespace papilio::math {

enum class CellOperation : int {
  /// The residue of a. If `fold` is set, the cell that many columns on is added, or with `negates`
  /// subtracted: a product modulo X^fold - 1 or X^fold + 1.
  reduce,
  add,
  subtract,
  multiply,
  /// a b + c.
  multiply_add,
  /// a to the power b, or to the power `exponent` if there is no b.
  power,
  invert,
  /// The sum of `terms` products a b, or values a if there is no b, which lie `term_strides` apart.
  dot,
  /// Column k is the row's one a to the power k.
  powers,
  /// Coefficient `first` + k of the product of a's row, which is `present` long, and b's, which has `terms`.
  /// With
  /// `fold` and `negates` as above.
  convolve,
  /// The transform of a's row by Horner's rule. The row must be canonical, and is `present` long.
  evaluate,
  /// Copies words of a's type, and needs no modulus.
  copy,
  /// On a GPU: the bit reversal of the second of three dense axes, whose last has the words of a point.
  reverse,
};

/// Enough primes of 50 bits for the sum of 2^36 products of wide words.
inline constexpr int max_planes = 12;

/// A modulus, and what the operations need beside it.
template <class M>
struct CellConstants {
  using Number = decltype(M::value);
  M modulus;
  /// p - 2, the exponent that inverts modulo a prime p.
  WideWord inverter;
  /// For `evaluate`: column k is the polynomial at inner root^k, times scale outer^k.
  Number root;
  Number inner;
  Number outer;
  Number scale;
  /// For the explicit CRT over primes q_i whose product is Q: the residues of each Q / q_i, and of -Q.
  Number weights[max_planes];
  Number wrap;
};

/// An operation on arrays of one shape. Strides count elements.
struct CellJob {
  static constexpr int max_axes = 36;
  struct Array {
    void* data;
    Type type;
    /// Whether an element is four words of that type.
    bool wide;
    i64 strides[max_axes];
  };

  CellOperation operation;
  /// The last axis holds the columns, and the others number the rows.
  int rank;
  i64 extents[max_axes];
  Array a;
  Array b;
  Array c;
  Array out;
  /// A list of CellConstants, with one for each index of this axis of the rows, or just one if it is -1.
  /// They start with number `first_modulus`.
  const void* constants;
  int modulus_axis;
  i64 first_modulus;
  /// log2 of the extent of each axis on which a's index is bit-reversed, and else 0. For `evaluate`, the same
  /// of out's columns.
  int reversed_in[max_axes];
  int reversed_out;

  /// Columns of a from here on are zero.
  i64 present;
  i64 terms;
  i64 term_strides[2];
  i64 first;
  i64 fold;
  bool negates;
  /// If there are planes, a cell of a is an integer x, given as x / (Q / q_i) modulo each q_i. The
  /// `reciprocals` are 1 / q_i, and x / Q + `bias` lies in (0, 1), at least 2^-12 from both ends.
  int planes;
  i64 plane_stride;
  float reciprocals[max_planes];
  float bias;

  WideWord exponent;
};

/// Columns first, first + step, ... below `end`, of one row.
struct CellRun {
  i64 row;
  i64 first;
  i64 end;
  i64 step;
};

inline namespace PAPILIO_TARGET {

/// Where a row starts in each array, and which modulus it has.
struct CellRow {
  i64 a = 0;
  i64 b = 0;
  i64 c = 0;
  i64 out = 0;
  i64 modulus = 0;
};

PAPILIO_KERNEL i64 index_on(int reversed_bits, i64 index) {
  return reversed_bits == 0 ? index : kernel::detail::reverse_index(index, reversed_bits);
}

PAPILIO_KERNEL CellRow locate_row(const CellJob& job, i64 row) {
  CellRow found{.modulus = job.first_modulus};
  for (int axis = job.rank - 2; axis >= 0; --axis) {
    // Division is slow, and the first axis needs none.
    const i64 index = axis > 0 ? row % job.extents[axis] : row;
    found.a += index_on(job.reversed_in[axis], index) * job.a.strides[axis];
    found.b += index * job.b.strides[axis];
    found.c += index * job.c.strides[axis];
    found.out += index * job.out.strides[axis];
    if (axis == job.modulus_axis) found.modulus += index;
    if (axis > 0) row /= job.extents[axis];
  }
  return found;
}

PAPILIO_KERNEL u64 read_residue(const WordModulus& m, const CellJob::Array& array, i64 index) {
  if (!array.wide) return residue(m, read_word<u64>(m, array.data, array.type, index));
  u64 rest = 0;
  for (int i = 3; i >= 0; --i) rest = remainder(m, rest, static_cast<const u64*>(array.data)[4 * index + i]);
  return rest;
}
PAPILIO_DETAIL_LONG WideWord read_residue(const WideModulus& m, const CellJob::Array& array, i64 index) {
  return residue(m, static_cast<const WideWord*>(array.data)[index]);
}

PAPILIO_KERNEL void write_residue(const CellJob::Array& array, i64 index, u64 x) {
  if (array.type == Type::uint32 || array.type == Type::int32) {
    static_cast<u32*>(array.data)[index] = u32(x);
  } else {
    static_cast<u64*>(array.data)[index] = x;
  }
}
PAPILIO_KERNEL void write_residue(const CellJob::Array& array, i64 index, const WideWord& x) {
  static_cast<WideWord*>(array.data)[index] = x;
}

PAPILIO_KERNEL WideWord widened(u64 x) { return {{u32(x), u32(x >> 32)}}; }

/// `add_term` and `total` sum digits times residues. The digits must sum to under 2^64, so that the high word
/// of the sum stays below a one-word modulus.
PAPILIO_KERNEL void add_term(const WordModulus& /*m*/, kernel::detail::Wide& sum, u64 digit, u64 weight) {
  const auto term = kernel::detail::multiply_wide(digit, weight);
  sum.low += term.low;
  sum.high += term.high + u64{sum.low < term.low};
}
PAPILIO_KERNEL u64 total(const WordModulus& m, const kernel::detail::Wide& sum) {
  return remainder(m, sum.high, sum.low);
}

/// Each term is divided by Montgomery's 2^256, which `total` restores.
PAPILIO_KERNEL void add_term(const WideModulus& m, WideWord& sum, u64 digit, const WideWord& weight) {
  sum = add(m, sum, montgomery_product(m, widened(digit), weight));
}
PAPILIO_KERNEL WideWord total(const WideModulus& m, const WideWord& sum) {
  return montgomery_product(m, sum, m.square);
}

PAPILIO_KERNEL bool has_bit(const WideWord& x, int bit) { return (x.parts[bit / 32] >> bit % 32 & 1) != 0; }
PAPILIO_KERNEL int bit_length(const WideWord& x) {
  int bits = 256;
  while (bits > 0 && x.parts[bits / 32 - 1] == 0) bits -= 32;
  for (int half = 16; bits > 0 && half > 0; half /= 2) {
    if (x.parts[(bits - 1) / 32] >> (bits - half) % 32 == 0) bits -= half;
  }
  return bits;
}

/// By squaring from the exponent's highest bit, which for 3, 5 and 7 is a shortest chain.
template <class M, class Number>
PAPILIO_DETAIL_LONG Number power(const M& m, const Number& base, const WideWord& exponent) {
  const int bits = bit_length(exponent);
  Number result = bits == 0 ? Number{1} : base;
  for (int bit = bits - 2; bit >= 0; --bit) {
    result = multiply(m, result, result);
    if (has_bit(exponent, bit)) result = multiply(m, result, base);
  }
  return result;
}

/// One row of a job.
template <class M>
class RowOfCells {
 public:
  PAPILIO_KERNEL RowOfCells(const CellJob& job, i64 row)
      : job_(job),
        row_(locate_row(job, row)),
        last_(job.rank - 1),
        constants_(static_cast<const CellConstants<M>*>(job.constants)[row_.modulus]),
        m_(constants_.modulus) {}

  /// Returns false if it was to invert a zero.
  PAPILIO_KERNEL bool run(const CellRun& run) const {
    bool possible = true;
    const auto each = [&](auto cell) PAPILIO_INLINE {
      for (i64 column = run.first; column < run.end; column += run.step) write(column, cell(column));
    };
    switch (job_.operation) {
      case CellOperation::reduce: each([&](i64 c) PAPILIO_INLINE { return folded(c); }); break;
      case CellOperation::add: each([&](i64 c) PAPILIO_INLINE { return add(m_, a(c), b(c)); }); break;
      case CellOperation::subtract:
        each([&](i64 c) PAPILIO_INLINE { return subtract(m_, a(c), b(c)); });
        break;
      case CellOperation::multiply:
        each([&](i64 c) PAPILIO_INLINE { return multiply(m_, a(c), b(c)); });
        break;
      case CellOperation::multiply_add:
        each([&](i64 column)
                 PAPILIO_INLINE { return add(m_, multiply(m_, a(column), b(column)), c(column)); });
        break;
      case CellOperation::dot:
      case CellOperation::convolve: each([&](i64 c) PAPILIO_INLINE { return summed(c); }); break;
      case CellOperation::powers: {
        const Number ratio = power(m_, a(0), widened(run.step));
        Number next = power(m_, a(0), widened(run.first));
        for (i64 column = run.first; column < run.end; column += run.step, next = multiply(m_, next, ratio))
          write(column, next);
        break;
      }
      case CellOperation::power: each([&](i64 c) PAPILIO_INLINE { return raised(c, possible); }); break;
      case CellOperation::evaluate: each([&](i64 c) PAPILIO_INLINE { return evaluated(c); }); break;
      default:
        for (i64 first = run.first; first < run.end; first += inverted_together * run.step)
          possible &= invert({run.row, first, min(run.end, first + inverted_together * run.step), run.step});
    }
    return possible;
  }

  /// Montgomery's batch inversion: this many cells share one power, at three more products each.
  static constexpr int inverted_together = 64;

 private:
  using Number = decltype(M::value);

  PAPILIO_KERNEL i64 a_index(i64 column) const { return row_.a + column * job_.a.strides[last_]; }
  PAPILIO_KERNEL i64 b_index(i64 column) const { return row_.b + column * job_.b.strides[last_]; }
  PAPILIO_DETAIL_ONCE Number read(const CellJob::Array& array, i64 index) const {
    return read_residue(m_, array, index);
  }
  PAPILIO_KERNEL Number a(i64 column) const { return read(job_.a, a_index(column)); }
  PAPILIO_KERNEL Number b(i64 column) const { return read(job_.b, b_index(column)); }
  PAPILIO_KERNEL Number c(i64 column) const { return read(job_.c, row_.c + column * job_.c.strides[last_]); }
  PAPILIO_KERNEL void write(i64 column, const Number& x) const {
    write_residue(job_.out, row_.out + column * job_.out.strides[last_], x);
  }

  /// The residue of a's cell. With planes, this is Bernstein's explicit CRT. The digits y_i give
  /// x = (sum of y_i Q / q_i) - k Q for some integer k, so the sum of y_i / q_i is k + x / Q. With the bias,
  /// k is its integer part, since its error in floats is under 2^-15. All the rest is done modulo m, and x
  /// itself is never formed.
  PAPILIO_DETAIL_ONCE Number term(i64 column) const {
    if (column >= job_.present) return {};
    if (job_.planes == 0) return a(column);
    const u64* const digits = static_cast<const u64*>(job_.a.data) + a_index(column);
    float wraps = job_.bias;
    kernel::detail::Conditional<sizeof(Number) == 8, kernel::detail::Wide, WideWord> sum{};
    for (int i = 0; i < job_.planes; ++i) {
      const u64 digit = digits[i * job_.plane_stride];
      wraps += float(i64(digit)) * job_.reciprocals[i];
      add_term(m_, sum, digit, constants_.weights[i]);
    }
    add_term(m_, sum, u64(i64(wraps)), constants_.wrap);
    return total(m_, sum);
  }

  PAPILIO_KERNEL Number folded(i64 column) const {
    const Number first = term(column);
    if (job_.fold == 0) return first;
    const Number second = term(column + job_.fold);
    return job_.negates ? subtract(m_, first, second) : add(m_, first, second);
  }

  PAPILIO_KERNEL Number summed(i64 column) const {
    const bool convolves = job_.operation == CellOperation::convolve;
    const bool clips = convolves && job_.fold == 0;
    const i64 power = job_.first + column;
    Number sum{};
    PAPILIO_DETAIL_ROLLED
    for (i64 k = clips ? max<i64>(0, power + 1 - job_.present) : 0;
         k < (clips ? min(job_.terms, power + 1) : job_.terms); ++k) {
      const bool wraps = convolves && k > power;
      Number term = read(job_.a, convolves ? a_index(power - k + (wraps ? job_.fold : 0))
                                           : a_index(column) + k * job_.term_strides[0]);
      if (job_.b.data != nullptr)
        term = multiply(m_, term,
                        read(job_.b, convolves ? b_index(k) : b_index(column) + k * job_.term_strides[1]));
      sum = wraps && job_.negates ? subtract(m_, sum, term) : add(m_, sum, term);
    }
    return sum;
  }

  PAPILIO_KERNEL Number raised(i64 column, bool& possible) const {
    if (job_.b.data == nullptr) return power(m_, a(column), job_.exponent);
    const u64 exponent = read_as<u64, Type::uint64>(job_.b.data, job_.b.type, b_index(column));
    const bool inverts = is_signed(job_.b.type) && i64(exponent) < 0;
    const Number result = power(m_, a(column), widened(inverts ? 0 - exponent : exponent));
    if (!inverts) return result;
    possible &= !is_zero(result);
    return is_zero(result) ? result : power(m_, result, constants_.inverter);
  }

  PAPILIO_KERNEL Number evaluated(i64 column) const {
    const WideWord k = widened(index_on(job_.reversed_out, column));
    const Number point = multiply(m_, constants_.inner, power(m_, constants_.root, k));
    Number sum{};
    for (i64 j = job_.present - 1; j >= 0; --j)
      sum = add(m_, multiply(m_, sum, point), a(index_on(job_.reversed_in[last_], j)));
    return multiply(m_, multiply(m_, sum, constants_.scale), power(m_, constants_.outer, k));
  }

  PAPILIO_KERNEL bool invert(const CellRun& run) const {
    Number before[inverted_together];
    Number all{1};
    bool possible = true;
    int count = 0;
    for (i64 column = run.first; column < run.end; column += run.step) {
      before[count++] = all;
      const Number x = a(column);
      possible &= !is_zero(x);
      if (!is_zero(x)) all = multiply(m_, all, x);
    }
    all = power(m_, all, constants_.inverter);
    while (count-- > 0) {
      const i64 column = run.first + count * run.step;
      const Number x = a(column);
      write(column, is_zero(x) ? x : multiply(m_, all, before[count]));
      if (!is_zero(x)) all = multiply(m_, all, x);
    }
    return possible;
  }

  const CellJob& job_;
  CellRow row_;
  int last_;
  const CellConstants<M>& constants_;
  M m_;
};

template <class Word>
PAPILIO_KERNEL void copy_words(const CellJob& job, const CellRun& run) {
  const CellRow row = locate_row(job, run.row);
  const int last = job.rank - 1;
  for (i64 column = run.first; column < run.end; column += run.step) {
    static_cast<Word*>(job.out.data)[row.out + column * job.out.strides[last]] = static_cast<const Word*>(
        job.a.data)[row.a + index_on(job.reversed_in[last], column) * job.a.strides[last]];
  }
}

/// Returns false if it was to invert a zero.
template <class M>
PAPILIO_KERNEL bool run_cells(const CellJob& job, const CellRun& run) {
  if (job.operation != CellOperation::copy) return RowOfCells<M>(job, run.row).run(run);
  switch (job.a.type) {
    case Type::uint8: copy_words<unsigned char>(job, run); break;
    case Type::uint16: copy_words<unsigned short>(job, run); break;
    case Type::uint32: copy_words<u32>(job, run); break;
    default: copy_words<u64>(job, run);
  }
  return true;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
