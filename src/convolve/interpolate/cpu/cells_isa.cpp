// Splits real values from their presence, and divides their sums.
#include "convolve/interpolate/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;

template <class Real>
unsigned split(void* values, void* presence, i64 count) {
  using Lane = Native<Real>;
  const Lane zero = splat<Lane>(0);
  const Lane tiny = splat<Lane>(math::tiny_of(math::real_type<Real>));
  auto are_present = zero < tiny;
  auto has_tiny = tiny < zero;
  for (i64 x = 0; x < count; x += Lane::size) {
    const Lane value = kernel::load<Lane>(static_cast<Real*>(values) + x);
    const auto is_present = zero <= kernel::abs(value);
    kernel::store(static_cast<Real*>(values) + x, kernel::blend(is_present, value, zero));
    kernel::store(static_cast<Real*>(presence) + x, kernel::blend(is_present, splat<Lane>(1), zero));
    are_present = are_present & is_present;
    has_tiny = has_tiny | ((zero < kernel::abs(value)) & (kernel::abs(value) < tiny));
  }
  return (kernel::all(are_present) ? 0U : math::Seen::missing) | (has_tiny.any() ? math::Seen::tiny : 0U);
}

template <class Real>
void divide(const math::Division& given, void* sums, const void* weights, i64 count, u64* unsure) {
  using Lane = Native<Real>;
  const math::Division division = given;
  for (i64 x = 0; x < count; x += Lane::size) {
    Lane sum = kernel::load<Lane>(static_cast<Real*>(sums) + x);
    const Lane part = division.has_missing ? kernel::load<Lane>(static_cast<const Real*>(weights) + x)
                                           : splat<Lane>(division.whole.re);
    const auto is_unsure = math::divide_real(division, sum, part);
    kernel::store(static_cast<Real*>(sums) + x, sum);
    if (is_unsure.any()) unsure[x / 64] |= lane_bits(is_unsure) << x % 64;
  }
}

}  // namespace

template <class Real>
InterpolationRoutines interpolation_routines() {
  return {split<Real>, divide<Real>};
}

template InterpolationRoutines interpolation_routines<float>();
template InterpolationRoutines interpolation_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
