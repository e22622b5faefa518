// The right results of convolutions, from the definition of each option.
#include "support/convolution_oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include "support/convolution_axis.hpp"
#include "support/exact_sums.hpp"
#include "support/random.hpp"

namespace papilio::test {
namespace {

using std::int64_t;

using Axis = ConvolutionAxis;
constexpr int64_t outside = Axis::outside;

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }
bool has_nan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

/// An array's cells, as a convolution counts them.
class Reader {
 public:
  Reader(const Array& array, Subnormals subnormals)
      : array_(&array),
        data_(array.bytes().data()),
        width_(size_of(array.type())),
        type_(array.type()),
        flushes_(subnormals == Subnormals::flush && !is_integer(type_)) {}

  [[gnu::always_inline]] Complex operator[](int64_t index) const {
    if (flushes_) return flushed(array_->complex_at(index));
    switch (type_) {
      case Type::float32: return reinterpret_cast<const float*>(data_)[index];
      case Type::float64: return reinterpret_cast<const double*>(data_)[index];
      case Type::complex64: return reinterpret_cast<const std::complex<float>*>(data_)[index];
      case Type::complex128: return reinterpret_cast<const std::complex<double>*>(data_)[index];
      default: return array_->at(index);
    }
  }

  [[nodiscard]] const void* address(int64_t index) const { return data_ + (index * width_); }

 private:
  [[nodiscard]] Complex flushed(Complex value) const {
    const auto part = [least = least_normal(type_)](Real x) { return std::abs(x) < least ? 0 : x; };
    return {part(value.real()), part(value.imag())};
  }

  const Array* array_;
  const std::byte* data_;
  int64_t width_;
  Type type_;
  bool flushes_;
};

/// The sum of x[i * x_step] * y[i * y_step], or with the conjugate of y.
template <class T>
Complex dot(const void* xs, int64_t x_step, const void* ys, int64_t y_step, int64_t count, bool conjugates) {
  Real real = 0;
  Real imaginary = 0;
  for (int64_t i = 0; i < count; ++i) {
    const T x = static_cast<const T*>(xs)[i * x_step];
    const T y = static_cast<const T*>(ys)[i * y_step];
    if constexpr (std::is_floating_point_v<T>) {
      real += static_cast<Real>(x) * y;
    } else {
      const Real y_imaginary = conjugates ? -y.imag() : y.imag();
      real += (static_cast<Real>(x.real()) * y.real()) - (x.imag() * y_imaginary);
      imaginary += (x.real() * y_imaginary) + (static_cast<Real>(x.imag()) * y.real());
    }
  }
  return {real, imaginary};
}

using Dot = decltype(&dot<float>);

/// A quick loop for the usual case: inputs of the result's type, taken as they are. Null for any other.
Dot dot_for(Type a, Type b, Type result, const ConvolutionOptions& options) {
  if (a != b || a != result || options.nan != NanPolicy::propagate || options.subnormals != Subnormals::keep)
    return nullptr;
  switch (a) {
    case Type::float32: return dot<float>;
    case Type::float64: return dot<double>;
    case Type::complex64: return dot<std::complex<float>>;
    case Type::complex128: return dot<std::complex<double>>;
    default: return nullptr;
  }
}

/// Cells [begin, end) of an axis.
struct Range {
  int64_t begin;
  int64_t end;
};

/// What the bound needs to know of one input of one batch item.
struct Measures {
  Real squares = 0;
  Real greatest = 0;
  bool finite = true;

  void add(Real part) {
    if (!std::isfinite(part)) {
      finite = false;
    } else if (part != 0) {
      squares += part * part;
      greatest = std::max(greatest, std::abs(part));
    }
  }
};

/// One cell's sums.
struct Sums {
  Complex terms{};
  /// Of the cells of b that met no missing value.
  Complex present{};
  bool term_overflows = false;
};

class Oracle {
 public:
  Oracle(const Array& a, const Array& b, const ConvolutionOptions& options)
      : a_(a, options.subnormals),
        b_(b, options.subnormals),
        type_(options.dtype.value_or(result_type(a.type(), b.type()))),
        highest_(highest(type_)),
        dot_(dot_for(a.type(), b.type(), type_, options)),
        integers_(is_integer(a.type()) && is_integer(b.type())),
        interpolates_(options.nan == NanPolicy::interpolate && !integers_),
        correlates_(options.correlate),
        flushes_(options.subnormals == Subnormals::flush && !is_integer(type_)),
        boundary_(options.mode == Mode::valid ? Boundary::zero : options.boundary),
        shape_(a.shape()) {
    if (boundary_ == Boundary::constant)
      fill_ = std::visit([](auto fill) { return Complex(fill); }, options.fill);
    lay_out(a.layout(), b.layout(), options);
  }

  /// With no samples, every cell by the quicker way.
  Expected run(int64_t samples) {
    Expected expected{.layout = {type_, shape_}, .finite = !is_integer(type_), .flushed = flushes_};
    if (expected.layout.size() == 0) return expected;
    if (samples == 0) expected.cells.reserve(expected.layout.size());
    for (int64_t item = 0; item < expected.layout.size() / item_cells_; ++item) {
      select(item);
      const Real greatest_term = a_measures_.greatest * b_measures_.greatest;
      checks_terms_ = !integers_ && (is_complex(type_) ? 2 : 1) * greatest_term > highest_;
      expected.finite = expected.finite && a_measures_.finite && b_measures_.finite &&
                        2 * greatest_term * terms_ < highest_;
      const bool needs_exact = integers_ && greatest_term * terms_ >= 0x1p64L;
      // A cell of an exact product costs about as much as so many terms.
      const Real terms_per_cell = dot_ == nullptr ? 100 : 250;
      const bool long_sums = terms_ * item_cells_ > terms_per_cell * item_full_cells_;
      if (samples == 0 && (needs_exact || (long_sums && !checks_terms_))) {
        add_exact_cells(expected.cells);
      } else {
        add_summed_cells(samples == 0 ? item_cells_ : samples, expected.cells);
      }
    }
    return expected;
  }

 private:
  void lay_out(const Layout& a, const Layout& b, const ConvolutionOptions& options) {
    const std::vector<std::size_t> convolved = convolved_axes(options.axes, a.rank());
    std::vector<Axis> all;
    Real full_cells = 1;
    for (std::size_t index = 0; index < a.rank(); ++index) {
      Axis axis{.a = a.shape()[index], .b = b.shape()[index]};
      axis.a_stride = axis.a == 1 ? 0 : a.strides()[index];
      axis.b_stride = axis.b == 1 ? 0 : b.strides()[index];
      const auto found = std::ranges::find(convolved, index);
      if (found == convolved.end()) {
        axis.count = axis.a == 1 ? axis.b : axis.a;
      } else {
        options.window.empty() ? axis.keep(options.mode)
                               : axis.keep(options.window.at(found - convolved.begin()));
      }
      full_cells *= found == convolved.end() ? axis.count : axis.a + axis.b - 1;
      shape_[index] = axis.count;
      all.push_back(axis);
    }
    const Layout out(type_, shape_);
    for (std::size_t index = 0; index < a.rank(); ++index) {
      all[index].out_stride = out.strides()[index];
      (std::ranges::count(convolved, index) == 0 ? batch_ : axes_).push_back(all[index]);
    }
    if (axes_.empty()) axes_.emplace_back();
    for (const Axis& axis : axes_) {
      item_cells_ *= axis.count;
      item_full_cells_ *= (skips_outside() ? axis.a : axis.count + axis.b - 1) + axis.b - 1;
      terms_ *= skips_outside() ? std::min(axis.a, axis.b) : axis.b;
    }
    relative_bound_ = integers_ ? 0 : 2 * std::log2(full_cells + 2) * epsilon(type_);
    if (!integers_) least_bound_ = least_normal(type_) * (flushes_ ? 1 : epsilon(type_) / 2);
  }

  /// Interpolation counts a zero boundary as present. Its b is finite, so terms with those zeros add nothing.
  [[nodiscard]] bool skips_outside() const { return boundary_ == Boundary::zero && !interpolates_; }

  [[nodiscard, gnu::always_inline]] Complex a_at(int64_t offset) const {
    return offset == outside ? fill_ : a_[offset];
  }
  [[nodiscard, gnu::always_inline]] Complex b_at(int64_t offset) const {
    return correlates_ ? std::conj(b_[offset]) : b_[offset];
  }
  [[nodiscard]] int64_t b_offset(const Axis& axis, int64_t start, int64_t j) const {
    return start + ((correlates_ ? axis.b - 1 - j : j) * axis.b_stride);
  }

  /// Visits a box in row-major order. `step(axis, start, i)` gives the offset of cell i of an axis.
  template <class RangeOf, class Step, class Visit>
  void walk(RangeOf range_of, Step step, Visit visit, int64_t start, std::size_t depth = 0) const {
    const Axis& axis = axes_[depth];
    const auto [begin, end] = range_of(axis);
    const bool last = depth + 1 == axes_.size();
    for (int64_t i = begin; i < end; ++i) {
      last ? visit(step(axis, start, i)) : walk(range_of, step, visit, step(axis, start, i), depth + 1);
    }
  }

  template <class RangeOf, class Visit>
  void walk_a(RangeOf range_of, Visit visit) const {
    walk(
        range_of,
        [&](const Axis& axis, int64_t start, int64_t i) { return axis.a_offset(start, i, boundary_); },
        [&](int64_t offset) { visit(a_at(offset)); }, a_start_);
  }

  template <class Visit>
  void walk_b(Visit visit) const {
    walk([](const Axis& axis) { return Range{0, axis.b}; },
         [&](const Axis& axis, int64_t start, int64_t j) { return b_offset(axis, start, j); },
         [&](int64_t offset) { visit(b_at(offset)); }, b_start_);
  }

  void select(int64_t item) {
    a_start_ = b_start_ = out_start_ = 0;
    for (auto axis = batch_.rbegin(); axis != batch_.rend(); item /= axis->count, ++axis) {
      a_start_ += item % axis->count * axis->a_stride;
      b_start_ += item % axis->count * axis->b_stride;
      out_start_ += item % axis->count * axis->out_stride;
    }
    a_measures_ = b_measures_ = {};
    b_sum_ = b_magnitudes_ = 0;
    const bool pads = boundary_ != Boundary::zero;
    walk_a([&](const Axis& axis) { return pads ? Range{1 - axis.b, axis.a + axis.b - 1} : Range{0, axis.a}; },
           [&](Complex value) {
             a_measures_.add(value.real());
             a_measures_.add(value.imag());
           });
    walk_b([&](Complex value) {
      b_measures_.add(value.real());
      b_measures_.add(value.imag());
      if (!interpolates_) return;
      b_sum_ += value;
      b_magnitudes_ += std::abs(value);
    });
    bound_ = relative_bound_ * std::sqrt(a_measures_.squares) * std::sqrt(b_measures_.squares);
  }

  [[nodiscard]] Expected::Cell cell_of(int64_t index, const Sums& sums) const {
    Expected::Cell cell{
        .index = index, .may_be_non_finite = sums.term_overflows, .value = sums.terms, .bound = bound_};
    if (interpolates_ && sums.present == Complex()) return {.index = index, .value = {nan, nan}};
    if (interpolates_) {
      const Real present = std::abs(sums.present);
      const Real doubt = relative_bound_ * b_magnitudes_ / present;
      const Complex scale = b_sum_ / sums.present;
      if (is_finite(sums.terms)) {
        cell.value *= scale;
        cell.bound = (bound_ * std::max<Real>(1, std::abs(scale))) + (std::abs(cell.value) * doubt);
      } else if (is_complex(type_) || doubt >= 1) {
        return {.index = index, .may_be_non_finite = true, .value = {nan, nan}};
      } else {
        cell.value *= scale.real();
      }
    }
    cell.bound += least_bound_;
    return cell;
  }

  template <bool Complexes>
  void add_terms(const int64_t* k, std::size_t depth, int64_t a_start, int64_t b_start, Sums& sums) const {
    const Axis& axis = axes_[depth];
    const int64_t begin = skips_outside() ? std::max<int64_t>(0, *k - axis.a + 1) : 0;
    const int64_t end = skips_outside() ? std::min(axis.b, *k + 1) : axis.b;
    if (depth + 1 < axes_.size()) {
      for (int64_t j = begin; j < end; ++j) {
        add_terms<Complexes>(k + 1, depth + 1, axis.a_offset(a_start, *k - j, boundary_),
                             b_offset(axis, b_start, j), sums);
      }
      return;
    }
    Real real = 0;
    Real imaginary = 0;
    for (int64_t j = begin; j < end; ++j) {
      if (const int64_t i = *k - j;
          dot_ != nullptr && !checks_terms_ && a_start != outside && i >= 0 && i < axis.a) {
        const int64_t count = std::min(end - j, i + 1);
        sums.terms += dot_(a_.address(a_start + (i * axis.a_stride)), -axis.a_stride,
                           b_.address(b_offset(axis, b_start, j)),
                           correlates_ ? -axis.b_stride : axis.b_stride, count, correlates_);
        j += count - 1;
        continue;
      }
      const Complex x = a_at(axis.a_offset(a_start, *k - j, boundary_));
      const Complex y = b_at(b_offset(axis, b_start, j));
      if (interpolates_) {
        if (has_nan(x)) continue;
        sums.present += y;
      }
      real += x.real() * y.real();
      if constexpr (Complexes) {
        real -= x.imag() * y.imag();
        imaginary += (x.real() * y.imag()) + (x.imag() * y.real());
      }
      if (checks_terms_ && is_finite(x) && is_finite(y) && std::abs(x) * std::abs(y) > highest_)
        sums.term_overflows = true;
    }
    sums.terms += Complex(real, imaginary);
  }

  void add_summed_cells(int64_t count, std::vector<Expected::Cell>& cells) const {
    Random random(out_start_);
    std::array<int64_t, max_rank> k{};
    for (int64_t sample = 0; sample < std::min(count, item_cells_); ++sample) {
      int64_t rest = sample;
      if (count < item_cells_)
        rest = sample < 2 ? sample * (item_cells_ - 1) : random.between(0, item_cells_ - 1);
      int64_t index = out_start_;
      for (std::size_t depth = axes_.size(); depth-- > 0; rest /= axes_[depth].count) {
        k[depth] = axes_[depth].first + (rest % axes_[depth].count);
        index += rest % axes_[depth].count * axes_[depth].out_stride;
      }
      Sums sums;
      is_complex(type_) ? add_terms<true>(k.data(), 0, a_start_, b_start_, sums)
                        : add_terms<false>(k.data(), 0, a_start_, b_start_, sums);
      cells.push_back(cell_of(index, sums));
    }
  }

  /// Lays the cells of `a` that the kept part needs, and `b`, on one line with room for their full result.
  void add_exact_cells(std::vector<Expected::Cell>& cells) const {
    const auto needed = [&](const Axis& axis) {
      const Range range{axis.first - axis.b + 1, axis.first + axis.count};
      return skips_outside() ? Range{std::max<int64_t>(range.begin, 0), std::min(range.end, axis.a)} : range;
    };
    const auto places_of = [&](auto range_of) {
      Places places;
      walk(
          range_of,
          [&](const Axis& axis, int64_t start, int64_t i) {
            return (start * (needed(axis).end - needed(axis).begin + axis.b - 1)) + i;
          },
          [&](int64_t place) { places.push_back(place); }, 0);
      return places;
    };
    const Places a_places =
        places_of([&](const Axis& axis) { return Range{0, needed(axis).end - needed(axis).begin}; });
    const Places b_places = places_of([](const Axis& axis) { return Range{0, axis.b}; });
    const Places kept = places_of([&](const Axis& axis) {
      return Range{axis.first - needed(axis).begin, axis.first - needed(axis).begin + axis.count};
    });

    std::array<Sequence, 2> x;
    std::array<Sequence, 2> y;
    Sequence presence;
    const auto append = [&](std::array<Sequence, 2>& parts, Complex value) {
      parts[0].push_back(value.real());
      if (is_complex(type_)) parts[1].push_back(value.imag());
    };
    walk_a(needed, [&](Complex value) {
      append(x, interpolates_ && has_nan(value) ? 0 : value);
      if (interpolates_) presence.push_back(has_nan(value) ? 0 : 1);
    });
    walk_b([&](Complex value) { append(y, value); });

    std::vector<Sums> sums(kept.size());
    const auto add = [&](const Sequence& first, const Sequence& second, Complex Sums::* member,
                         bool imaginary, Real sign) {
      if (first.empty() || second.empty()) return;
      const Sequence part = exact_sums(first, a_places, second, b_places, kept);
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i].*member += imaginary ? Complex(0, part[i]) : sign * part[i];
    };
    add(x[0], y[0], &Sums::terms, false, 1);
    add(x[1], y[1], &Sums::terms, false, -1);
    add(x[0], y[1], &Sums::terms, true, 1);
    add(x[1], y[0], &Sums::terms, true, 1);
    add(presence, y[0], &Sums::present, false, 1);
    add(presence, y[1], &Sums::present, true, 1);

    auto next = sums.begin();
    walk([](const Axis& axis) { return Range{0, axis.count}; },
         [](const Axis& axis, int64_t start, int64_t i) { return start + (i * axis.out_stride); },
         [&](int64_t index) { cells.push_back(cell_of(index, *next++)); }, out_start_);
  }

  Reader a_;
  Reader b_;
  Type type_;
  Real highest_;
  Dot dot_;
  bool integers_;
  bool interpolates_;
  bool correlates_;
  bool flushes_;
  Boundary boundary_;
  Complex fill_{};
  Extents shape_;
  std::vector<Axis> axes_;
  std::vector<Axis> batch_;
  int64_t item_cells_ = 1;
  Real item_full_cells_ = 1;
  /// The most in one cell's sum.
  Real terms_ = 1;
  Real relative_bound_ = 0;
  Real least_bound_ = 0;

  // Of the selected batch item.
  int64_t a_start_ = 0;
  int64_t b_start_ = 0;
  int64_t out_start_ = 0;
  Measures a_measures_;
  Measures b_measures_;
  Complex b_sum_{};
  Real b_magnitudes_ = 0;
  Real bound_ = 0;
  bool checks_terms_ = false;
};

}  // namespace

Expected expected_convolution(const Array& a, const Array& b, const ConvolutionOptions& options) {
  return Oracle(a, b, options).run(0);
}

Expected sampled_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                             int64_t samples) {
  return Oracle(a, b, options).run(samples);
}

}  // namespace papilio::test
