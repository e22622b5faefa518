// How each ring of a field holds its constants and its twiddles.
#pragma once

#include <cstddef>
#include <vector>

#include "network/twiddles.hpp"

namespace papilio::recipe {

/// The ring's Constants, for one of a network's primes.
std::vector<std::byte> field_constants(const Network& network, const Prime& prime);

/// As add_twiddles.
TwiddleTable add_field_twiddles(const Network& network, const Prime& prime, std::size_t index,
                                const TwiddleFormat& format, std::vector<std::byte>& bytes);

}  // namespace papilio::recipe
