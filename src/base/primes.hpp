// Number theory: primality, generators and roots of unity.
#pragma once

#include "base/modular.hpp"

namespace papilio {

/// Tests a number under 2^255. The answer is certain below 2^64; above, no composite is known to pass.
bool is_prime(const Uint256& n);

/// The least primitive root of a prime under 2^62.
u64 least_generator(u64 prime);
/// The least quadratic non-residue of an odd prime.
u64 least_non_residue(const Modular& field);
/// The least root of unity that has the same order as `root`. That order is a power of two.
u64 least_root_like(const Modular& field, u64 root, i64 order);

}  // namespace papilio
