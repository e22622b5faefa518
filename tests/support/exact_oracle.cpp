// The bits of an exact convolution.
#include "support/exact_oracle.hpp"

#include <mpfr.h>

#include <array>
#include <cmath>

#include "support/convolution_items.hpp"

namespace papilio::test {
namespace {

using std::int64_t;

/// Rounds to a float type as IEEE 754 does.
class Rounder {
 public:
  Rounder(Type type, const ConvolutionOptions& options)
      : mode_(std::array{MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ}.at(static_cast<int>(options.rounding))),
        min_kept_(options.subnormals == Subnormals::flush ? min_normal(type) : 0),
        // MPFR's mantissas lie in [1/2, 1).
        min_exponent_(std::ilogb(min_normal(type) * epsilon(type)) + 1),
        greatest_exponent_(std::ilogb(highest(type)) + 1) {
    mpfr_init2(number_, 1 - std::ilogb(epsilon(type)));
  }
  Rounder(const Rounder&) = delete;
  Rounder& operator=(const Rounder&) = delete;
  ~Rounder() { mpfr_clear(number_); }

  Real operator()(const ExactSum& sum) {
    if (sum.non_finite != 0) return std::isnan(sum.non_finite) ? nan : sum.non_finite;
    const int direction = mpfr_set_z_2exp(number_, sum.digits.get_mpz_t(), sum.exponent, mode_);
    mpfr_set_emin(min_exponent_);
    mpfr_set_emax(greatest_exponent_);
    mpfr_subnormalize(number_, mpfr_check_range(number_, direction, mode_), mode_);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    const double value = mpfr_get_d(number_, MPFR_RNDN);
    return std::abs(value) < min_kept_ ? std::copysign(0.0, value) : value;
  }

 private:
  mpfr_rnd_t mode_;
  Real min_kept_;
  int min_exponent_;
  int greatest_exponent_;
  mpfr_t number_;
};

class ExactOracle : ConvolutionItems {
 public:
  ExactOracle(const Array& a, const Array& b, const ConvolutionOptions& options)
      : ConvolutionItems(a, b, options),
        limbs_(options.limbs),
        round_(is_integer(type_) ? Type::float64 : type_, options) {}

  Expected run(int64_t samples) {
    Extents shape = shape_;
    if (limbs_ > 0) shape.push_back(limbs_);
    Expected expected{.layout = {type_, shape}, .exact = true};
    const int64_t cells = Layout(type_, shape_).size();
    if (samples == 0) expected.cells.reserve(expected.layout.size());
    for (int64_t item = 0; item * item_cells_ < cells; ++item) {
      select(item);
      if (samples == 0) {
        add_all(expected.cells);
        continue;
      }
      sample(samples, [&](const Sample& cell) {
        std::array<ExactSum, 2> parts;
        add_terms(cell.k.data(), 0, a_start_, b_start_, parts);
        add_cell(cell.index, parts[0], parts[1], expected.cells);
      });
    }
    return expected;
  }

 private:
  void add_all(std::vector<Expected::Cell>& cells) {
    const Line all = line();
    const std::vector<ExactSum> reals = all.part(false, is_complex(type_));
    const std::vector<ExactSum> imaginaries =
        is_complex(type_) ? all.part(true, true) : std::vector<ExactSum>();
    const ExactSum zero;
    for (std::size_t i = 0; i < reals.size(); ++i)
      add_cell(all.indices[i], reals[i], is_complex(type_) ? imaginaries[i] : zero, cells);
  }

  void add_terms(const int64_t* k, std::size_t depth, int64_t a_start, int64_t b_start,
                 std::array<ExactSum, 2>& parts) const {
    if (depth < axes_.size()) {
      const Axis& axis = axes_[depth];
      const auto [begin, end] = taps(axis, *k);
      for (int64_t j = begin; j < end; ++j)
        add_terms(k + 1, depth + 1, axis.a_offset(a_start, *k - j, boundary_), b_offset(axis, b_start, j),
                  parts);
      return;
    }
    const Complex x = a_at(a_start);
    const Complex y = b_at(b_start);
    parts[0].add_product(x.real(), y.real());
    if (!is_complex(type_)) return;
    parts[0].add_product(-x.imag(), y.imag());
    parts[1].add_product(x.real(), y.imag());
    parts[1].add_product(x.imag(), y.real());
  }

  void add_cell(int64_t index, const ExactSum& real, const ExactSum& imaginary,
                std::vector<Expected::Cell>& cells) {
    if (limbs_ > 0) return add_limbs(index, real.digits << real.exponent, cells);
    // Rounding to odd changes only a number that no integer type holds, and leaves it so.
    const Complex value = is_integer(type_)
                              ? Complex(real.rounded_to_odd())
                              : Complex(round_(real), is_complex(type_) ? round_(imaginary) : 0);
    cells.push_back({.index = index, .value = value});
  }

  /// The limbs of a number that does not fit are infinite, which is an overflow of their type.
  void add_limbs(int64_t index, mpz_class number, std::vector<Expected::Cell>& cells) const {
    const mpz_class above = number >> ((64 * limbs_) - 1);
    const bool fits = above == 0 || above == -1;
    mpz_fdiv_r_2exp(number.get_mpz_t(), number.get_mpz_t(), 64 * limbs_);
    for (int limb = 0; limb < limbs_; ++limb) {
      const auto word = static_cast<Real>(mpz_getlimbn(number.get_mpz_t(), limb));
      cells.push_back({.index = (index * limbs_) + limb, .value = fits ? word : infinity});
    }
  }

  int limbs_;
  Rounder round_;
};

}  // namespace

Expected exact_convolution(const Array& a, const Array& b, const ConvolutionOptions& options,
                           int64_t samples) {
  return ExactOracle(a, b, options).run(samples);
}

}  // namespace papilio::test
