// The vector routine that sums products of spectra.
#pragma once

#include "convolve/spectral_sums/products.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Sums all rows and columns of one group, over bytes [begin, end) of the spectra, which are whole packets.
using ProductRoutine = void (*)(const math::Products& products, math::u32 group, math::i64 begin,
                                math::i64 end);

PAPILIO_FOR_EACH_ISA(template <class Real> ProductRoutine product_routine())

}  // namespace papilio::cpu
