// The constants and the twiddle tables of a network over a field, in its ring's representation.
#pragma once

#include <cstddef>
#include <vector>

#include "network/twiddles.hpp"

namespace papilio::recipe {

/// The bytes of the ring's Constants, for one of a network's primes.
std::vector<std::byte> field_constants(const Network& network, const Prime& prime);

/// Appends the tables of step `index` for one prime to `bytes`, in the layout of add_twiddles.
TwiddleTable add_field_twiddles(const Network& network, const Prime& prime, std::size_t index,
                                const TwiddleFormat& format, std::vector<std::byte>& bytes);

}  // namespace papilio::recipe
