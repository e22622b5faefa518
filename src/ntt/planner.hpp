// Plans number-theoretic transforms.
#pragma once

#include <vector>

#include "ntt/recipe.hpp"
#include "papilio/ntt.hpp"
#include "runtime/machine.hpp"

namespace papilio::ntt_planner {

/// One direction of a transform that has been checked. The orders are those of its own input and output.
struct Direction {
  /// The primes, roots and shifts of the forward transform, whose length is `copies` times the input's. The
  /// inverse is also multiplied by their scales.
  std::vector<recipe::Prime> primes;
  /// Whether there is a prime for each index of axis 0.
  bool is_list = false;
  /// The bytes of one element of the result.
  i64 result_bytes = 8;
  /// The layout of the input's elements, without the axis of a wide element's words.
  Layout layout;
  std::size_t axis = 0;
  bool inverse = false;
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  NttMethod method = NttMethod::automatic;
  /// The input is padded with zeros to this many times its length.
  i64 copies = 1;
  /// Whether this is part of a low-degree extension, which never runs in place.
  bool extends = false;
  /// Whether it is all of one: the input holds values on the subgroup, and is first taken to coefficients.
  bool interpolates = false;
  /// Whether it is the transform of a product, whose recipe also has its inverse, with the primes' scales.
  bool multiplies = false;
};

/// The first ring in ring/list.hpp, and so the fastest, that holds all these primes in elements of this size.
RingId ring_for(std::span<const recipe::Prime> primes, i64 element_bytes, const Machine& machine);

/// The primes as this direction uses them. An inverse has the inverse roots and shifts, and scales by 1 / n.
std::vector<recipe::Prime> directed_primes(const Direction& direction);

/// Plans a length of at least 2, by any method but the direct one.
recipe::Ntt plan(const Direction& direction, const Machine& machine);

/// How a batch of lines lies in memory. A line is the points of one transform.
struct Batch {
  /// How many lines lie side by side, closer together than the points of one.
  i64 columns;
};

/// These two set a recipe's steps, its passes and their tiles, for a CPU and for a GPU.
void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine);
void arrange_for_blocks(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                        const Machine& machine);

/// Gives a recipe's network the steps of these radices.
void add_steps(recipe::Ntt& ntt, std::span<const int> radices, const Direction& direction);

}  // namespace papilio::ntt_planner
