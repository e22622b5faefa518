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
  /// Whether this is part of a low-degree extension, which never runs in place and has no pass that only
  /// reorders.
  bool extends = false;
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
  /// Whether the input is in the result's type, and is one run of memory for each line or matrix.
  bool dense;
  /// Bailey's six-step method takes n points as a matrix of about sqrt(n) by sqrt(n), and transforms its
  /// columns and then its rows. This is the first step of the rows. For other methods it is 0.
  std::size_t middle;
};

/// These two set a recipe's passes and their tiles, for a CPU and for a GPU.
void arrange_for_vectors(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                         const Machine& machine);
void arrange_for_blocks(recipe::Ntt& ntt, const Direction& direction, const Batch& batch,
                        const Machine& machine);

/// Appends passes for steps [begin, end). The last takes `last_steps`, and the others `outer_steps` each,
/// counted from the end. Steps 0 to 5 with 3 and 2 become the passes {0}, {1, 2} and {3, 4, 5}.
void cut_passes(recipe::Network& network, std::size_t begin, std::size_t end, std::size_t last_steps,
                std::size_t outer_steps);

}  // namespace papilio::ntt_planner
