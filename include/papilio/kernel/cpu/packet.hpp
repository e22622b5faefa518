// Packets that fill one vector register, on Highway's static target.
#pragma once

#include <hwy/highway.h>

#include "papilio/kernel/scalar.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {
namespace hn = hwy::HWY_NAMESPACE;
inline constexpr int vector_bytes = HWY_MAX_BYTES;
}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

template <class T, int N>
  requires(sizeof(T) * N == detail::vector_bytes)
struct Packet<T, N> {
  using Element = T;
  static constexpr int size = N;
  using Tag = detail::hn::ScalableTag<T>;
  using Mask = detail::hn::Mask<Tag>;
  detail::hn::Vec<Tag> lanes;

  PAPILIO_KERNEL static Packet broadcast(T value) { return {detail::hn::Set(Tag{}, value)}; }
  PAPILIO_KERNEL static Packet load(const T* from) { return {detail::hn::Load(Tag{}, from)}; }
  PAPILIO_KERNEL static Packet load_unaligned(const T* from) { return {detail::hn::LoadU(Tag{}, from)}; }
  PAPILIO_KERNEL void store(T* to) const { detail::hn::Store(lanes, Tag{}, to); }
  PAPILIO_KERNEL void store_unaligned(T* to) const { detail::hn::StoreU(lanes, Tag{}, to); }

  PAPILIO_KERNEL friend Packet operator+(Packet a, Packet b) { return {a.lanes + b.lanes}; }
  PAPILIO_KERNEL friend Packet operator-(Packet a, Packet b) { return {a.lanes - b.lanes}; }
  PAPILIO_KERNEL friend Packet operator*(Packet a, Packet b) { return {a.lanes * b.lanes}; }
  PAPILIO_KERNEL friend Packet operator&(Packet a, Packet b) { return {a.lanes & b.lanes}; }
  PAPILIO_KERNEL friend Mask operator<(Packet a, Packet b) { return a.lanes < b.lanes; }
  PAPILIO_KERNEL static Packet blend(Mask mask, Packet yes, Packet no) {
    return {detail::hn::IfThenElse(mask, yes.lanes, no.lanes)};
  }
  PAPILIO_KERNEL static Packet min(Packet a, Packet b) { return {detail::hn::Min(a.lanes, b.lanes)}; }
  PAPILIO_KERNEL static Packet mul_add(Packet a, Packet b, Packet c) {
    return {detail::hn::MulAdd(a.lanes, b.lanes, c.lanes)};
  }
  PAPILIO_KERNEL static Packet neg_mul_add(Packet a, Packet b, Packet c) {
    return {detail::hn::NegMulAdd(a.lanes, b.lanes, c.lanes)};
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_left() const {
    return {detail::hn::ShiftLeft<Bits>(lanes)};
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_right() const {
    return {detail::hn::ShiftRight<Bits>(lanes)};
  }
  template <int Bits>
  PAPILIO_KERNEL Packet shift_right_signed() const {
    const auto signed_lanes = detail::hn::BitCast(detail::hn::RebindToSigned<Tag>{}, lanes);
    return {detail::hn::BitCast(Tag{}, detail::hn::ShiftRight<Bits>(signed_lanes))};
  }
  PAPILIO_KERNEL static Packet multiply_low_halves(Packet a, Packet b) {
    const detail::hn::Repartition<u32, Tag> halves;
    return {detail::hn::MulEven(detail::hn::BitCast(halves, a.lanes), detail::hn::BitCast(halves, b.lanes))};
  }
  // Each round of unzipping rotates the bits of (row, lane) by one; log2 N rounds swap the two.
  PAPILIO_KERNEL static void transpose(Packet* rows) {
    PAPILIO_UNROLL
    for (int round = 0; round < __builtin_ctz(N); ++round) {
      Packet next[N];
      PAPILIO_UNROLL
      for (int i = 0; i < N / 2; ++i) {
        next[i] = {detail::hn::ConcatEven(Tag{}, rows[2 * i + 1].lanes, rows[2 * i].lanes)};
        next[i + N / 2] = {detail::hn::ConcatOdd(Tag{}, rows[2 * i + 1].lanes, rows[2 * i].lanes)};
      }
      PAPILIO_UNROLL
      for (int i = 0; i < N; ++i) rows[i] = next[i];
    }
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
