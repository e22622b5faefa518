// FLINT as a peer for products of polynomials.
#pragma once

#include "peer.hpp"
#include "product_problem.hpp"

namespace papilio::bench {

/// A product of nmod_poly for each line, checked and ready to run. FLINT has no negacyclic one, so the top
/// half of a full product is subtracted. The peer's name says whether FLINT has fft_small, its vectorised
/// transform, without which long products are much slower. The peer is empty in a build without FLINT 3.
Peer flint_product(const ProductData& data);

}  // namespace papilio::bench
