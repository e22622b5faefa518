// The C++ type in which a cell of each element type lies in memory.
#pragma once

#include "base/type_list.hpp"
#include "device/cpu/native_isa.hpp"
#include "papilio/kernel/cpu/vector.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

using kernel::detail::bit_cast;
using kernel::detail::converted;
using kernel::detail::load_vector;
using kernel::detail::store_vector;
using kernel::detail::Vector;
using Short = unsigned short;

template <Type Of>
using CellOf =
    typename math::TypeAt<int(Of == Type::bfloat16 ? Type::float16 : Of) - int(Type::boolean),
                          math::TypeList<unsigned char, signed char, short, math::i32, i64, unsigned char,
                                         Short, math::u32, u64, Short, float, double>>::Type;

}  // namespace papilio::cpu::PAPILIO_TARGET
