// Routines for Goldilocks transforms: steps, and the stages that gather, scatter and reorder.
#include "math/goldilocks.hpp"

#include "backend/cpu/isa/field_steps.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using Lane = Native<u64>;

struct Format {
  using Ring = math::GoldilocksLimbs<Lane>;
  using Scalar = u64;
  static constexpr int lanes = Lane::size;

  PAPILIO_KERNEL static Lane load(const u64* at) { return kernel::load_unaligned<Lane>(at); }
  PAPILIO_KERNEL static void store(u64* at, Lane value) { kernel::store_unaligned(at, value); }
  PAPILIO_KERNEL static Lane splat(u64 x) { return kernel::broadcast<Lane>(x); }
  PAPILIO_KERNEL static void transpose(Lane* rows) { kernel::transpose(rows); }
};
constexpr int lanes = Format::lanes;

template <Type From>
void gather(const Patch& patch_in, u64* tile, i64 width) {
  const Patch patch = patch_in;
  for (i64 row = 0; row < patch.rows; ++row, tile += width) {
    const i64 offset = patch.offset + row * patch.row_stride;
    i64 i = 0;
    if (From == Type::uint64 && patch.column_stride == 1) {
      for (; i + lanes <= patch.columns; i += lanes) {
        Format::store(tile + i, Format::load(static_cast<const u64*>(patch.data) + offset + i));
      }
    }
    for (; i < patch.columns; ++i)
      tile[i] = math::read_goldilocks(patch.data, From, offset + i * patch.column_stride);
    for (; i < width; ++i) tile[i] = 0;
  }
}

void scatter(const Patch& patch_in, const u64* tile, i64 width) {
  const Patch patch = patch_in;
  for (i64 row = 0; row < patch.rows; ++row, tile += width) {
    u64* const to = static_cast<u64*>(patch.data) + patch.offset + row * patch.row_stride;
    i64 i = 0;
    for (; patch.column_stride == 1 && i + lanes <= patch.columns; i += lanes) {
      Format::store(to + i, Format::Ring{}.canonical(Format::load(tile + i)));
    }
    for (; i < patch.columns; ++i) to[i * patch.column_stride] = math::GoldilocksWords{}.canonical(tile[i]);
  }
}

/// Index (high, middle, low) goes to (reverse low, reverse middle, reverse high). Where high and low count
/// lanes, that swaps two squares of packets and transposes them.
void reverse_squares(u64* data, i64 length, i64 part, i64 parts) {
  const i64 middles = length / (lanes * lanes);
  const auto row = [&](i64 middle, int i) PAPILIO_INLINE {
    return data + math::place(lanes, i, 1) * (length / lanes) + middle * lanes;
  };
  for (i64 middle = middles * part / parts; middle < middles * (part + 1) / parts; ++middle) {
    const i64 partner = kernel::detail::reverse_bits(middle, __builtin_ctzl(middles));
    if (partner < middle) continue;
    Lane first[lanes];
    Lane second[lanes];
    static_for<lanes>([&](auto i) PAPILIO_INLINE {
      first[i] = Format::load(row(middle, i));
      second[i] = Format::load(row(partner, i));
    });
    kernel::transpose(first);
    kernel::transpose(second);
    static_for<lanes>([&](auto i) PAPILIO_INLINE {
      Format::store(row(partner, i), first[i]);
      Format::store(row(middle, i), second[i]);
    });
  }
}

void reverse(const Patch& patch_in, i64 part, i64 parts) {
  const Patch patch = patch_in;
  u64* const data = static_cast<u64*>(patch.data) + patch.offset;
  if (patch.row_stride == 1 && patch.rows >= lanes * lanes) {
    for (i64 i = 0; i < patch.columns; ++i)
      reverse_squares(data + i * patch.column_stride, patch.rows, part, parts);
    return;
  }
  for (i64 row = patch.rows * part / parts; row < patch.rows * (part + 1) / parts; ++row) {
    const i64 partner = kernel::detail::reverse_bits(row, __builtin_ctzl(patch.rows));
    for (i64 i = 0; row < partner && i < patch.columns; ++i) {
      u64& first = data[row * patch.row_stride + i * patch.column_stride];
      u64& second = data[partner * patch.row_stride + i * patch.column_stride];
      const u64 kept = first;
      first = second;
      second = kept;
    }
  }
}

}  // namespace

FieldRoutines goldilocks_routines() {
  return {
      .step = find_step<FieldStep, Format, 2, 4, 8, 16>,
      .leaf = {leaf<Format, false>, leaf<Format, true>},
      .gather =
          [](Type type) {
            return for_type<Type::uint64>(
                type, [](auto from) -> FieldRoutines::Gather { return gather<Type(from.value)>; });
          },
      .scatter = scatter,
      .reverse = reverse,
  };
}

}  // namespace papilio::cpu::PAPILIO_TARGET
