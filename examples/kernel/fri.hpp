// Evaluates polynomials over BabyBear on a subgroup, and folds the values as a round of FRI does.
#pragma once

#include <papilio/kernel/field.hpp>
#include <papilio/kernel/kernel.hpp>

namespace k = papilio::kernel;

using Words = k::Packet<k::u32, k::native_lanes<k::u32>>;

/// A polynomial lies across the lanes of a CPU's packets, or across the threads of a sub-group.
#if defined(PAPILIO_TARGET_CPU)
inline constexpr int lanes = Words::size;
#else
inline constexpr int lanes = 32;
#endif
inline constexpr int points = 16 * lanes;

/// Takes each polynomial's coefficients to its values, in bit-reversed order.
struct Evaluate {
  static constexpr int threads = 32;
  k::u32* polynomials;

#if defined(PAPILIO_TARGET_CPU)
  PAPILIO_KERNEL void in_packets(k::i64 count) const {
    const auto transform = k::lane_ntt<16, Words>(k::babybear);
    for (k::u32* own = polynomials; own < polynomials + count * points; own += points) {
      Words x[16];
      for (int j = 0; j < 16; ++j) x[j] = k::load<Words>(own + j * lanes);
      transform(x);
      for (int j = 0; j < 16; ++j) k::store(own + j * lanes, x[j]);
    }
  }
#else
  /// Each work-group takes one polynomial.
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const auto transform = k::lane_ntt<16>(k::babybear, group.sub_group());
    k::u32* const own = polynomials + group.index() * points + group.local_index();
    k::u32 x[16];
    for (int j = 0; j < 16; ++j) x[j] = own[j * lanes];
    transform(x);
    for (int j = 0; j < 16; ++j) own[j * lanes] = x[j];
  }
#endif
};

/// With f(x) = e(x^2) + x o(x^2), it gives the values of e + beta o. In bit-reversed order f(x) and f(-x) are
/// neighbours, and that is (f(x) + f(-x)) / 2 + beta (f(x) - f(-x)) / (2 x).
struct Fold {
  static constexpr int threads = 32;
  const k::u32* values;
  /// The x of each pair in one polynomial.
  const k::u32* places;
  k::u32 beta;
  k::u32* folded;

  PAPILIO_KERNEL void packet(k::i64 number) const {
    const auto field = k::babybear;
    const k::i64 first = number * Words::size;
    const Words plus = k::gather<Words>(values + 2 * first, 2);
    const Words minus = k::gather<Words>(values + 2 * first + 1, 2);
    const Words x = k::load<Words>(places + first % (points / 2));
    const Words ratio = field.multiply(k::broadcast<Words>(beta), field.inverse(x));
    const Words twice = field.add(field.add(plus, minus), field.multiply(field.subtract(plus, minus), ratio));
    k::store(folded + first, field.multiply(twice, k::broadcast<Words>((field.prime() + 1) / 2)));
  }

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    packet(group.global_index());
  }
};
