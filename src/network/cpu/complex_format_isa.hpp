// How packets of complex points lie in memory. Lane is a packet, or a single number.
#pragma once

#include "device/cpu/native_isa.hpp"
#include "network/cpu/routines.hpp"
#include "ring/complex.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class LaneType>
struct ComplexFormat {
  using Lane = LaneType;
  using Real = kernel::detail::Lane<Lane>;
  using Ring = math::ComplexRing<Lane>;
  using Scalar = math::Complex<Real>;
  using Value = math::Complex<Lane>;
  static constexpr int lanes = int{sizeof(Lane)} / int{sizeof(Real)};

  PAPILIO_KERNEL static Lane load_lane(const Real* at) {
    if constexpr (lanes == 1) {
      return *at;
    } else {
      return kernel::load_unaligned<Lane>(at);
    }
  }
  PAPILIO_KERNEL static void store_lane(Real* at, Lane lane) {
    if constexpr (lanes == 1) {
      *at = lane;
    } else {
      kernel::store_unaligned(at, lane);
    }
  }
  PAPILIO_KERNEL static void store_lane(Real* at, Lane lane, Storing storing) {
    if constexpr (lanes > 1) {
      if (storing == Storing::streaming) return lane.stream(at);
    }
    store_lane(at, lane);
  }
  PAPILIO_KERNEL static void end_stores(Storing storing) {
    if constexpr (lanes > 1) {
      if (storing == Storing::streaming) Lane::end_streams();
    }
  }

  /// A packet holds the real parts of `lanes` points, and then their imaginary parts.
  PAPILIO_KERNEL static Value load(const void* at) {
    return {load_lane(static_cast<const Real*>(at)), load_lane(static_cast<const Real*>(at) + lanes)};
  }
  PAPILIO_KERNEL static void store(void* at, const Value& value) {
    store_lane(static_cast<Real*>(at), value.re);
    store_lane(static_cast<Real*>(at) + lanes, value.im);
  }
  PAPILIO_KERNEL static Value splat(const Scalar& x) {
    return {math::splat<Lane>(x.re), math::splat<Lane>(x.im)};
  }
  PAPILIO_KERNEL static void transpose(Value* rows) {
    math::static_for<2>([&](auto part) PAPILIO_INLINE {
      Lane square[lanes];
      math::static_for<lanes>([&](auto i)
                                  PAPILIO_INLINE { square[i] = part == 0 ? rows[i].re : rows[i].im; });
      kernel::transpose(square);
      math::static_for<lanes>([&](auto i)
                                  PAPILIO_INLINE { (part == 0 ? rows[i].re : rows[i].im) = square[i]; });
    });
  }

  /// Loads mixed (interleaved) points. The lanes get them in the order of point_of_lane.
  PAPILIO_KERNEL static Value load_mixed(const Real* at) {
    const Value halves = load(at);
    if constexpr (lanes == 1) {
      return halves;
    } else {
      return {Lane::template unzip_blocks<1, 0>(halves.re, halves.im),
              Lane::template unzip_blocks<1, 1>(halves.re, halves.im)};
    }
  }
  /// Interleaves the parts: `re` gets the first half of the points as mixed ones, and `im` the second half.
  PAPILIO_KERNEL static Value mix(const Value& value) {
    if constexpr (lanes == 1) {
      return value;
    } else {
      return {Lane::template zip_blocks<0>(value.re, value.im),
              Lane::template zip_blocks<1>(value.re, value.im)};
    }
  }
  PAPILIO_KERNEL static void store_mixed(Real* at, const Value& value, Storing storing = Storing::plainly) {
    const Value halves = mix(value);
    store_lane(at, halves.re, storing);
    store_lane(at + lanes, halves.im, storing);
  }

  PAPILIO_KERNEL static Value reverse(const Value& value) {
    if constexpr (lanes == 1) {
      return value;
    } else {
      return {value.re.reversed(), value.im.reversed()};
    }
  }
};

}  // namespace papilio::cpu::PAPILIO_TARGET
