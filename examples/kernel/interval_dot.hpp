// An interval that is sure to hold the dot product of two float arrays. The same code runs on every target.
#pragma once

#include <papilio/kernel/kernel.hpp>

namespace k = papilio::kernel;

struct Interval {
  float low;
  float high;
};

struct IntervalDot {
  static constexpr int threads = 128;
  using Down = k::Arithmetic<k::Rounding::down>;
  using Up = k::Arithmetic<k::Rounding::up>;
  using Floats = k::Packet<float, k::native_lanes<float>>;

  /// Both arrays are aligned to alignof(Floats).
  const float* x;
  const float* y;
  k::i64 length;
  /// Starts as [0, 0].
  Interval* result;

  /// The part of one of several workers, who take packets in turn.
  PAPILIO_KERNEL Interval part(k::i64 worker, k::i64 workers) const {
    auto low = k::broadcast<Floats>(0);
    auto high = low;
    for (k::i64 i = worker * Floats::size; i < length; i += workers * Floats::size) {
      const bool whole = length - i >= Floats::size;
      const auto a = whole ? k::load_read_only<Floats>(x + i) : k::load_partial<Floats>(x + i, length - i);
      const auto b = whole ? k::load_read_only<Floats>(y + i) : k::load_partial<Floats>(y + i, length - i);
      low = Down::fma(a, b, low);
      high = Up::fma(a, b, high);
    }
    return {k::reduce(low, Down::add), k::reduce(high, Up::add)};
  }

  PAPILIO_KERNEL void add_to_result(Interval sum) const {
    k::atomic_update<k::MemoryOrder::relaxed>(&result->low, sum.low, Down::add);
    k::atomic_update<k::MemoryOrder::relaxed>(&result->high, sum.high, Up::add);
  }

  /// On a device, a work-group joins its threads' parts before it touches the result.
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Interval own = part(group.global_index(), group.count() * group.size());
    const Interval sum{k::reduce(group, own.low, Down::add), k::reduce(group, own.high, Up::add)};
    if (group.is_leader()) add_to_result(sum);
  }
};
