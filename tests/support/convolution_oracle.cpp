// The right results of inexact convolutions, with their promised bounds.
#include "support/convolution_oracle.hpp"

#include <algorithm>
#include <cmath>

#include "support/convolution_items.hpp"
#include "support/exact_oracle.hpp"

namespace papilio::test {
namespace {

using std::int64_t;

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }
bool has_nan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

/// The modulus, by a quicker way than std::abs.
Real modulus(Complex value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::sqrt(std::norm(value));
}

/// One cell's sums.
struct Sums {
  Complex terms{};
  Real magnitudes = 0;
  /// Of the cells of b that met no missing value.
  Complex present{};
  bool term_overflows = false;
};

/// Adds each x[i * x_step] * y[i * y_step], or with the conjugate of y.
template <class T>
void dot(const void* xs, int64_t x_step, const void* ys, int64_t y_step, int64_t count, bool conjugates,
         Sums& sums) {
  Real magnitudes = 0;
  Real real = 0;
  Real imaginary = 0;
  for (int64_t i = 0; i < count; ++i) {
    const T x = static_cast<const T*>(xs)[i * x_step];
    const T y = static_cast<const T*>(ys)[i * y_step];
    if constexpr (std::is_floating_point_v<T>) {
      real += static_cast<Real>(x) * y;
      magnitudes += std::abs(static_cast<Real>(x) * y);
    } else {
      const Real y_imaginary = conjugates ? -y.imag() : y.imag();
      real += (static_cast<Real>(x.real()) * y.real()) - (x.imag() * y_imaginary);
      imaginary += (x.real() * y_imaginary) + (static_cast<Real>(x.imag()) * y.real());
      magnitudes += std::sqrt(std::norm(Complex(x)) * std::norm(Complex(y)));
    }
  }
  sums.terms += Complex(real, imaginary);
  sums.magnitudes += magnitudes;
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

/// What the bound needs to know of one input of one batch item.
struct Measures {
  Real squares = 0;
  Real greatest = 0;
  bool finite = true;
  bool has_negative = false;

  void add(Real part) {
    has_negative = has_negative || part < 0;
    if (!std::isfinite(part)) {
      finite = false;
    } else if (part != 0) {
      squares += part * part;
      greatest = std::max(greatest, std::abs(part));
    }
  }
};

class Oracle : ConvolutionItems {
 public:
  Oracle(const Array& a, const Array& b, const ConvolutionOptions& options)
      : ConvolutionItems(a, b, options),
        highest_(highest(type_)),
        dot_(dot_for(a.type(), b.type(), type_, options)),
        min_weight_(options.min_weight),
        tolerance_(part_of(type_) == Type::float64 ? 0x1p-30 : 0x1p-10),
        flushes_(options.subnormals == Subnormals::flush),
        min_bound_(min_normal(type_) * (flushes_ ? 1 : epsilon(type_) / 2)) {
    Real full_cells = 1;
    for (const Axis& axis : batch_) full_cells *= axis.count;
    for (const Axis& axis : axes_) {
      full_cells *= axis.a + axis.b - 1;
      item_full_cells_ *= (skips_outside() ? axis.a : axis.count + axis.b - 1) + axis.b - 1;
      terms_ *= skips_outside() ? std::min(axis.a, axis.b) : axis.b;
    }
    relative_bound_ = 2 * std::log2(full_cells + 2) * epsilon(type_);
  }

  /// With no samples, every cell by the quicker way.
  Expected run(int64_t samples) {
    Expected expected{.layout = {type_, shape_}, .finite = true, .flushed = flushes_};
    if (expected.layout.size() == 0) return expected;
    if (samples == 0) expected.cells.reserve(expected.layout.size());
    for (int64_t item = 0; item < expected.layout.size() / item_cells_; ++item) {
      select(item);
      measure();
      const Real greatest_term = a_measures_.greatest * b_measures_.greatest;
      checks_terms_ = (is_complex(type_) ? 2 : 1) * greatest_term > highest_;
      expected.finite = expected.finite && a_measures_.finite && b_measures_.finite &&
                        2 * greatest_term * terms_ < highest_;
      // A cell of an exact product costs about as much as so many terms.
      const Real terms_per_cell = dot_ == nullptr ? 100 : 250;
      const bool long_sums = terms_ * item_cells_ > terms_per_cell * item_full_cells_;
      if (samples == 0 && long_sums && !checks_terms_) {
        add_exact_cells(expected.cells);
      } else {
        add_summed_cells(samples == 0 ? item_cells_ : samples, expected.cells);
      }
    }
    return expected;
  }

 private:
  void measure() {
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
    const bool is_signed = is_complex(type_) || a_measures_.has_negative || b_measures_.has_negative;
    cell.is_never_negative = !is_signed;
    Real own_bound = tolerance_ * sums.magnitudes;
    if (interpolates_) {
      const Real present = std::abs(sums.present);
      // A cell whose weights are within their error of the least may be NaN or not.
      const Real least = min_weight_ * b_magnitudes_;
      const Real slack =
          std::min(4 * tolerance_ * least, 256 * epsilon(type_) * b_magnitudes_) + (tolerance_ * least);
      if (present == 0 || present < least - slack) return {.index = index, .value = {nan, nan}};
      if (present < least + slack) cell.may_be_non_finite = true;
      const Real doubt = relative_bound_ * b_magnitudes_ / present;
      const Complex scale = b_sum_ / sums.present;
      if (is_finite(sums.terms)) {
        cell.value *= scale;
        // The sum and the weights each have their error, which weights of both signs may magnify.
        own_bound *= b_measures_.has_negative || is_complex(type_) ? infinity : 3 * std::abs(scale);
        cell.bound = (bound_ * std::max<Real>(1, std::abs(scale))) + (std::abs(cell.value) * doubt);
      } else if (is_complex(type_) || doubt >= 1) {
        return {.index = index, .may_be_non_finite = true, .value = {nan, nan}};
      } else {
        cell.value *= scale.real();
      }
    }
    cell.bound += min_bound_;
    cell.own_bound =
        sums.magnitudes == 0 ? 0 : own_bound + (epsilon(type_) * std::abs(cell.value)) + min_normal(type_);
    return cell;
  }

  template <bool Complexes>
  void add_terms(const int64_t* k, std::size_t depth, int64_t a_start, int64_t b_start, Sums& sums) const {
    const Axis& axis = axes_[depth];
    const auto [begin, end] = taps(axis, *k);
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
          dot_ != nullptr && !checks_terms_ && a_start != Axis::outside && i >= 0 && i < axis.a) {
        const int64_t count = std::min(end - j, i + 1);
        dot_(a_.address(a_start + (i * axis.a_stride)), -axis.a_stride,
             b_.address(b_offset(axis, b_start, j)),
             correlates_ || axis.is_summed ? -axis.b_stride : axis.b_stride, count, correlates_, sums);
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
      sums.magnitudes += modulus(x) * modulus(y);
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
    sample(count, [&](const Sample& cell) {
      Sums sums;
      is_complex(type_) ? add_terms<true>(cell.k.data(), 0, a_start_, b_start_, sums)
                        : add_terms<false>(cell.k.data(), 0, a_start_, b_start_, sums);
      cells.push_back(cell_of(cell.index, sums));
    });
  }

  void add_exact_cells(std::vector<Expected::Cell>& cells) const {
    Line all = line();
    Sequence presence;
    for (Complex& value : all.a) {
      if (!interpolates_) break;
      presence.push_back(has_nan(value) ? 0 : 1);
      if (has_nan(value)) value = 0;
    }
    std::vector<Sums> sums(all.kept.size());
    const auto add = [&](const std::vector<ExactSum>& part, Complex Sums::* member, bool imaginary) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const Real value = part[i].rounded_to_odd();
        sums[i].*member += imaginary ? Complex(0, value) : value;
      }
    };
    for (const bool imaginary : {false, true}) {
      if (imaginary && !is_complex(type_)) break;
      add(all.part(imaginary, is_complex(type_)), &Sums::terms, imaginary);
      if (interpolates_) add(all.sums(presence, parts_of(all.b, imaginary)), &Sums::present, imaginary);
    }
    // The magnitudes would double the work, so only cells that are summed one by one have them.
    for (Sums& each : sums) each.magnitudes = infinity;
    for (std::size_t i = 0; i < sums.size(); ++i) cells.push_back(cell_of(all.indices[i], sums[i]));
  }

  Real highest_;
  Dot dot_;
  Real min_weight_;
  Real tolerance_;
  bool flushes_;
  Real min_bound_;
  Real relative_bound_ = 0;
  Real item_full_cells_ = 1;
  /// The most in one cell's sum.
  Real terms_ = 1;

  // Of the selected batch item.
  Measures a_measures_;
  Measures b_measures_;
  Complex b_sum_{};
  Real b_magnitudes_ = 0;
  Real bound_ = 0;
  bool checks_terms_ = false;
};

}  // namespace

Expected expected_convolution(const Array& a, const Array& b, const ConvolutionOptions& options) {
  return sampled_convolution(a, b, options, 0);
}

Expected sampled_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                             int64_t samples) {
  return is_exact(a.type(), b.type(), options) ? exact_convolution(a, b, options, samples)
                                               : Oracle(a, b, options).run(samples);
}

}  // namespace papilio::test
