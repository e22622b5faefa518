// Plans number-theoretic transforms.
#pragma once

#include <vector>

#include "ntt/recipe.hpp"
#include "papilio/ntt.hpp"
#include "runtime/machine.hpp"

namespace papilio::ntt_planner {

/// One direction, already checked. Orders are those of its own input and output.
struct Direction {
  /// Those of the forward transform, whose length is `copies` times the input's. The inverse is also
  /// multiplied by their scales.
  std::vector<recipe::Prime> primes;
  /// Whether they are one for each index of axis 0.
  bool is_list = false;
  /// Of one element of the result.
  i64 result_bytes = 8;
  /// Of the input's elements, without the axis of a wide element's words.
  Layout layout;
  std::size_t axis = 0;
  bool inverse = false;
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  NttMethod method = NttMethod::automatic;
  /// The input is padded with zeros to this many times its length.
  i64 copies = 1;
  /// It is part of an extension: never in place, and with no pass that only reorders.
  bool extends = false;
};

RingId ring_for(std::span<const recipe::Prime> primes, i64 element_bytes, const Machine& machine);

/// The numbers with which a direction evaluates, and scales.
std::vector<recipe::Prime> directed_primes(const Direction& direction);

/// For a length from 2 on, and any method but the direct one.
recipe::Ntt plan(const Direction& direction, const Machine& machine);

}  // namespace papilio::ntt_planner
