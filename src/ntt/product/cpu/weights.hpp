// The weights with which digits are joined modulo a number up to 2^64.
#pragma once

#include <span>

#include "base/modular.hpp"
#include "ntt/product/cpu/routines.hpp"

namespace papilio::cpu {

inline Weights weights_of(const Modular& ring, std::span<const Uint256> residues) {
  Weights weights{ring.word(), {}};
  for (std::size_t index = 0; index < residues.size(); ++index) {
    // The quotient by the modulus, in 106 binary places.
    Uint256 quotient = residues[index] << (ring.word().value != 0 ? 106 : 106 - 64);
    if (ring.word().value != 0) divide(quotient, ring.word().value);
    weights.of[index] = {residues[index].words[0], static_cast<double>((quotient >> 53).words[0]) * 0x1p-53,
                         static_cast<double>(quotient.words[0] & ((u64{1} << 53) - 1)) * 0x1p-106};
  }
  return weights;
}

}  // namespace papilio::cpu
