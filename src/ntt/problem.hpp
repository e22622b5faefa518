// A transform or an extension that has been checked, whatever the device.
#pragma once

#include <vector>

#include "network/network.hpp"
#include "papilio/ntt.hpp"

namespace papilio {

struct NttProblem {
  /// Each throws what is wrong with the arguments.
  NttProblem(const Layout& input, const NttOptions& options);
  NttProblem(const Layout& input, i64 blowup, const LdeOptions& options);

  /// The input, without the axis of a wide element's words.
  Layout elements;
  std::size_t axis;
  /// For each prime, the numbers of the cyclic forward transform that has the result's length.
  std::vector<recipe::Prime> primes;
  Layout result;

  /// Of one element of the result.
  i64 result_bytes = 0;

 private:
  NttProblem(const Layout& input, const Field& field, int given_axis);
  void set_result(const Extents& shape, const Field& field, std::optional<Type> dtype);
};

}  // namespace papilio
