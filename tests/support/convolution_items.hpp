// What the oracles of convolution share: the batch items, the cells that are kept, and their terms.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "papilio/convolve.hpp"
#include "support/array.hpp"
#include "support/convolution_axis.hpp"
#include "support/exact_sums.hpp"

namespace papilio::test {

/// An array's cells, as a convolution counts them.
class CellReader {
 public:
  CellReader(const Array& array, Subnormals subnormals)
      : array_(&array),
        data_(array.bytes().data()),
        width_(size_of(array.type())),
        type_(array.type()),
        flushes_(subnormals == Subnormals::flush && !is_integer(type_)) {}

  [[gnu::always_inline]] Complex operator[](std::int64_t index) const {
    if (flushes_) return flushed(array_->complex_at(index));
    switch (type_) {
      case Type::float32: return reinterpret_cast<const float*>(data_)[index];
      case Type::float64: return reinterpret_cast<const double*>(data_)[index];
      case Type::complex64: return reinterpret_cast<const std::complex<float>*>(data_)[index];
      case Type::complex128: return reinterpret_cast<const std::complex<double>*>(data_)[index];
      default: return array_->at(index);
    }
  }

  [[nodiscard]] const void* address(std::int64_t index) const { return data_ + (index * width_); }

 private:
  [[nodiscard]] Complex flushed(Complex value) const {
    const auto part = [least = min_normal(type_)](Real x) { return std::abs(x) < least ? 0 : x; };
    return {part(value.real()), part(value.imag())};
  }

  const Array* array_;
  const std::byte* data_;
  std::int64_t width_;
  Type type_;
  bool flushes_;
};

/// The base of an oracle, which selects one batch item at a time.
class ConvolutionItems {
 protected:
  using Axis = ConvolutionAxis;

  /// Cells [begin, end) of an axis.
  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  /// A kept cell: its row-major index in the result, and its place on each convolved axis of the full one.
  struct Sample {
    std::int64_t index = 0;
    std::array<std::int64_t, max_rank> k{};
  };

  /// The cells of `a` that the kept part needs, and `b`, on one line with room for their full result.
  struct Line {
    std::vector<Complex> a;
    std::vector<Complex> b;
    Places a_places;
    Places b_places;
    Places kept;
    /// Of the kept cells in the result.
    std::vector<std::int64_t> indices;

    [[nodiscard]] std::vector<ExactSum> sums(const Sequence& x, const Sequence& y) const {
      return exact_sums(x, a_places, y, b_places, kept);
    }
    /// The real parts of the kept cells, or their imaginary parts.
    [[nodiscard]] std::vector<ExactSum> part(bool imaginary, bool complexes) const;
  };

  ConvolutionItems(const Array& a, const Array& b, const ConvolutionOptions& options);

  void select(std::int64_t item);
  /// Visits so many kept cells of the item, with its first and last, or all if it has no more.
  void sample(std::int64_t count, const std::function<void(const Sample&)>& visit) const;
  [[nodiscard]] Line line() const;

  /// Interpolation counts a zero boundary as present. Its b is finite, so terms with those zeros add nothing.
  [[nodiscard]] bool skips_outside() const { return boundary_ == Boundary::zero && !interpolates_; }

  /// The cells of `b` that have a term in cell k of the full result.
  [[nodiscard]] Range taps(const Axis& axis, std::int64_t k) const {
    if (!skips_outside()) return {0, axis.b};
    return {std::max<std::int64_t>(0, k - axis.a + 1), std::min(axis.b, k + 1)};
  }

  [[nodiscard, gnu::always_inline]] Complex a_at(std::int64_t offset) const {
    return offset == Axis::outside ? fill_ : a_[offset];
  }
  [[nodiscard, gnu::always_inline]] Complex b_at(std::int64_t offset) const {
    return correlates_ ? std::conj(b_[offset]) : b_[offset];
  }
  [[nodiscard]] std::int64_t b_offset(const Axis& axis, std::int64_t start, std::int64_t j) const {
    return start + ((correlates_ || axis.is_summed ? axis.b - 1 - j : j) * axis.b_stride);
  }

  /// Visits a box in row-major order. `step(axis, start, i)` gives the offset of cell i of an axis.
  template <class RangeOf, class Step, class Visit>
  void walk(RangeOf range_of, Step step, Visit visit, std::int64_t start, std::size_t depth = 0) const {
    const Axis& axis = axes_[depth];
    const auto [begin, end] = range_of(axis);
    const bool last = depth + 1 == axes_.size();
    for (std::int64_t i = begin; i < end; ++i) {
      last ? visit(step(axis, start, i)) : walk(range_of, step, visit, step(axis, start, i), depth + 1);
    }
  }

  template <class RangeOf, class Visit>
  void walk_a(RangeOf range_of, Visit visit) const {
    walk(
        range_of,
        [&](const Axis& axis, std::int64_t start, std::int64_t i) {
          return axis.a_offset(start, i, boundary_);
        },
        [&](std::int64_t offset) { visit(a_at(offset)); }, a_start_);
  }

  template <class Visit>
  void walk_b(Visit visit) const {
    walk([](const Axis& axis) { return Range{0, axis.b}; },
         [&](const Axis& axis, std::int64_t start, std::int64_t j) { return b_offset(axis, start, j); },
         [&](std::int64_t offset) { visit(b_at(offset)); }, b_start_);
  }

  CellReader a_;
  CellReader b_;
  Type type_;
  bool interpolates_;
  bool correlates_;
  Boundary boundary_;
  Complex fill_{};
  Extents shape_;
  std::vector<Axis> axes_;
  std::vector<Axis> batch_;
  std::int64_t item_cells_ = 1;

  // Of the selected item.
  std::int64_t a_start_ = 0;
  std::int64_t b_start_ = 0;
  std::int64_t out_start_ = 0;
};

}  // namespace papilio::test
