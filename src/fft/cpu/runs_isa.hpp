// Copies runs of real numbers that are reversed, or take every second one. F is a ComplexFormat.
#pragma once

#include "fft/cpu/routines.hpp"
#include "network/cpu/complex_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class F>
class FftRuns {
  using Real = typename F::Real;
  using Lane = typename F::Lane;
  static constexpr int lanes = F::lanes;

 public:
  static void copy(const RealRun& from, i64 count, void* to) {
    const FftRuns run(from);
    auto* const out = static_cast<Real*>(to);
    for_each(
        count, [&](i64 j) PAPILIO_INLINE { out[j] = run.number(j); },
        [&](auto j) PAPILIO_INLINE { F::store_lane(out + j, run.vector(j)); });
  }

  static void zip(const RealRun& even, const RealRun& odd, i64 count, void* to) {
    const FftRuns first(even);
    const FftRuns second(odd);
    auto* const out = static_cast<Real*>(to);
    for_each(
        count,
        [&](i64 j) PAPILIO_INLINE {
          out[2 * j] = first.number(j);
          out[2 * j + 1] = second.number(j);
        },
        [&](auto j) PAPILIO_INLINE {
          const auto a = first.vector(j);
          const auto b = second.vector(j);
          F::store(out + 2 * j, {decltype(a)::template zip<0>(a, b), decltype(a)::template zip<1>(a, b)});
        });
  }

 private:
  PAPILIO_KERNEL explicit FftRuns(const RealRun& run)
      : data_(static_cast<const Real*>(run.data)),
        step_(run.step),
        signs_{Real(run.sign), Real(run.alternates ? -run.sign : run.sign)} {}

  /// The last vector overlaps the one before it.
  template <class Number, class Vector>
  PAPILIO_KERNEL static void for_each(i64 count, Number number, Vector vector) {
    if constexpr (lanes > 1) {
      if (count >= lanes) {
        for (i64 j = 0; j < count; j += lanes) vector(math::min(j, count - lanes));
        return;
      }
    }
    for (i64 j = 0; j < count; ++j) number(j);
  }

  [[nodiscard]] PAPILIO_KERNEL Real number(i64 j) const { return data_[j * step_] * signs_[j % 2]; }

  /// It reads nothing beyond the first and last of its numbers.
  template <class Index>
  [[nodiscard]] PAPILIO_KERNEL Lane vector(Index j) const {
    const Real* const at = data_ + j * step_;
    const Lane signs =
        Lane::template zip<0>(Lane::broadcast(signs_[j % 2]), Lane::broadcast(signs_[1 - j % 2]));
    if (step_ == 0) return Lane::broadcast(*at) * signs;
    if (step_ == 1) return F::load_lane(at) * signs;
    if (step_ == -1) return F::load_lane(at + 1 - lanes).reversed() * signs;
    // The two vectors share a number, so the second has the wanted ones in its odd lanes.
    const Real* const lowest = step_ > 0 ? at : at + 2 - 2 * lanes;
    const Lane x = Lane::pick(F::load_lane(lowest), F::load_lane(lowest + lanes - 1),
                              [](int i) { return 2 * i + int{2 * i >= lanes}; });
    return (step_ > 0 ? x : x.reversed()) * signs;
  }

  const Real* data_;
  i64 step_;
  Real signs_[2];
};

}  // namespace papilio::cpu::PAPILIO_TARGET
