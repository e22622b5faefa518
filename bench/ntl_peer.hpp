// NTL as a peer for products of polynomials.
#pragma once

#include "peer.hpp"
#include "product_problem.hpp"

namespace papilio::bench {

/// A product of zz_pX, checked and ready to run. A prime with the roots for it takes one transform of its
/// own, and any other modulus NTL's primes. The peer is empty in a build without NTL.
Peer ntl_product(const ProductData& data);

}  // namespace papilio::bench
