// The kernel that opens docs/kernel.md.
#pragma once

#include <papilio/kernel/kernel.hpp>

namespace k = papilio::kernel;

struct UpperSums {  // an upper bound on the sum of each 1024 values
  static constexpr int threads = 256;
  const float* x;
  float* sums;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using Up = k::Arithmetic<k::Rounding::up, k::Subnormals::keep>;
    auto four = k::load<k::Packet<float, 4>>(x + 4 * group.global_index());
    float sum = k::reduce(group, k::reduce(four, Up::add), Up::add);
    if (group.is_leader()) sums[group.index()] = sum;
  }
};
