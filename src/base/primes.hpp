// Number theory: primality, generators and roots of unity.
#pragma once

#include "base/modular.hpp"

namespace papilio {

/// For a number under 2^255. It is certain below 2^64; above, no composite is known to pass.
bool is_prime(const Uint256& n);

/// For a prime under 2^62.
u64 least_generator(u64 prime);
/// For an odd prime.
u64 least_non_residue(const Modular& field);
/// The least of the roots that have the order of this one, a power of two.
u64 least_root_like(const Modular& field, u64 root, i64 order);

}  // namespace papilio
