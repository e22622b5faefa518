// Exact convolution for a caller that has its own transforms modulo a prime, such as a distributed one.
#pragma once

#include <array>
#include <cmath>

#include "convolve/methods.hpp"

namespace papilio::math::exact {

/// Takes two whole inputs as one tile of Strategy::primes, a cell at a time. A channel is one cyclic
/// convolution: there is one for each prime, or two if the result is complex. See convolve/exact/crt.hpp.
class ResidueSums {
 public:
  using Modulo = FloatModulo<double>;
  /// The primes have roots of unity for axes of up to 2^root_bits cells.
  static constexpr int root_bits = convolve_planner::max_exact_bits;

  /// In units of the inputs' lowest set bits, a part of a sum is at most the signal's largest number times
  /// the filter's sum of magnitudes. The converse bound would be wrong where a boundary repeats the signal.
  ResidueSums(const Convolution& job, const InputStats<double>& signal, const InputStats<double>& filter)
      : job_(job), parts_(parts_of(job)) {
    if (signal.nonzeros == 0 || filter.nonzeros == 0) return;
    const ExponentRange a = exponent_range_of(signal, job, Role::signal);
    const ExponentRange b = exponent_range_of(filter, job, Role::filter);
    scales_ = {a.low, b.low};
    primes_ = list_->count_for(a.top + b.total - a.low - b.low + spare_bits);
    tables_ = reinterpret_cast<const Prime<double>*>(list_->tables(primes_));
  }

  [[nodiscard]] int primes() const { return primes_; }
  [[nodiscard]] int channels() const { return primes_ * parts_; }
  [[nodiscard]] u64 prime_of(int channel) const { return list_->primes()[channel / parts_]; }

  /// Gives a function from an input's number, re + rest + i im, to its point in a channel, which is under
  /// twice the prime. A number has a rest or an imaginary part, but not both. Infinities and NaNs count as 0.
  [[nodiscard]] auto reader(Role input, int channel) const {
    const bool is_filter = input == Role::filter;
    return [modulo = Modulo{tables_[channel / parts_]}, side = channel % parts_,
            scale = scales_[is_filter ? 1 : 0],
            gain = is_filter ? parts_ - 1 : 0](double re, double im, double rest) {
      const double second = rest + finite_or_zero(im);
      return static_cast<u64>(modulo.table.prime + point_of(modulo, {scale, false, false, rest != 0, gain},
                                                            side, finite_or_zero(re), second != 0, second));
    };
  }

  /// Writes one part of a cell from the sums of its channels, and from the sum of its terms that are not
  /// finite. Throws if an integer does not fit, unless the job clips.
  Fit write(char* cell, int part, const u64* sums, double non_finite) const {
    double limbs[1][max_primes];
    const auto point = [&](int /*sum*/, int prime, int side) {
      return static_cast<double>(sums[prime * parts_ + side]);
    };
    find_limbs<Modulo, 0>(tables_, primes_, parts_, part, point, limbs);
    const auto limb = [&](int k) { return limbs[0][k]; };
    const int exponent = scales_[0] + scales_[1];
    if (!job_.clips) {
      if (!write_limbs<Modulo::limb_bits>(job_, cell, part, 0, primes_, limb, exponent, non_finite))
        recipe::fail_overflow(job_);
      return Fit::inside;
    }
    double value = non_finite;
    if (value == 0 && primes_ > 0)
      value = rounded_limbs<Modulo::limb_bits, 0>(primes_, limb, exponent, 0, integer_target(job_.rounding));
    return write_clipped(job_, cell, value, [&] {
      KulischAccumulator sum{};
      for (int k = 0; k < primes_; ++k) {
        if (limb(k) == 0) continue;
        add_product({static_cast<u64>(std::abs(limb(k))), 0, limb(k) < 0},
                    {1, exponent + k * Modulo::limb_bits, false},
                    [&](int index, i64 amount) { sum.limbs[index] += amount; });
      }
      return round_to_integer(sum, 0, KulischAccumulator::count, job_.rounding);
    });
  }

 private:
  Convolution job_;
  int parts_;
  /// The same on every device.
  recipe::ExactPrimes* list_ = &recipe::ExactPrimes::of(rings::float50, root_bits);
  const Prime<double>* tables_ = nullptr;
  int primes_ = 0;
  /// The exponents of the lowest set bits of the signal and of the filter.
  std::array<int, 2> scales_{};
};

}  // namespace papilio::math::exact
