// Packets that fill one vector register, and those of four floats, on Highway's static target.
#pragma once

#include "papilio/kernel/cpu/highway.hpp"
#include "papilio/kernel/lanes.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

namespace hn = hwy::HWY_NAMESPACE;
inline constexpr int vector_bytes = HWY_MAX_BYTES;

#if defined(__AVX512F__)
static_assert(vector_bytes == 64,
              "Highway uses AVX-512 only with -mavx512vl -mavx512dq -mavx512bw -mavx512cd and the flags of "
              "AVX2, or -march=native");
#elif defined(__AVX2__)
static_assert(vector_bytes >= 32,
              "Highway uses AVX2 only with -mavx2 -mfma -mbmi -mbmi2 -mf16c, or -march=native");
#endif

template <class T, int N>
concept FillsRegister =
    (same<T, float> && N == 4) || (sizeof(T) * N == vector_bytes &&
                                   (Real<T> || same<T, i32> || same<T, u32> || same<T, i64> || same<T, u64>));

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail

namespace papilio::kernel {
inline namespace PAPILIO_TARGET {

template <class T, int N>
  requires detail::FillsRegister<T, N>
struct Mask<T, N> {
  using Tag = detail::hn::FixedTag<T, N>;
  detail::hn::Mask<Tag> lanes;

  PAPILIO_KERNEL bool any() const { return !detail::hn::AllFalse(Tag{}, lanes); }
  /// Bit i is set if lane i is.
  PAPILIO_KERNEL u64 papilio_bits() const {
    u64 word = 0;
    detail::hn::StoreMaskBits(Tag{}, lanes, reinterpret_cast<unsigned char*>(&word));
    return word;
  }
  PAPILIO_KERNEL friend Mask operator!(Mask a) { return {detail::hn::Not(a.lanes)}; }
  PAPILIO_KERNEL friend Mask operator&(Mask a, Mask b) { return {detail::hn::And(a.lanes, b.lanes)}; }
  PAPILIO_KERNEL friend Mask operator|(Mask a, Mask b) { return {detail::hn::Or(a.lanes, b.lanes)}; }
};

template <class T, int N>
  requires detail::FillsRegister<T, N>
struct Packet<T, N> {
  using Element = T;
  using Mask = kernel::Mask<T, N>;
  using Tag = detail::hn::FixedTag<T, N>;
  static constexpr int size = N;
  static constexpr bool in_one_register = true;
  detail::hn::Vec<Tag> lanes;

  template <class Lane>
  PAPILIO_KERNEL static Packet generate(Lane lane) {
    alignas(Packet) T values[N];
    PAPILIO_UNROLL
    for (int i = 0; i < N; ++i) values[i] = T(lane(i));
    return load(values);
  }
  PAPILIO_KERNEL T lane(int i) const {
    alignas(Packet) T values[N];
    store(values);
    return values[i];
  }
  PAPILIO_KERNEL static Packet broadcast(T value) { return {detail::hn::Set(Tag{}, value)}; }

  PAPILIO_KERNEL static Packet load(const T* from) { return {detail::hn::Load(Tag{}, from)}; }
  PAPILIO_KERNEL static Packet load_read_only(const T* from) { return load(from); }
  PAPILIO_KERNEL static Packet load_unaligned(const T* from) { return {detail::hn::LoadU(Tag{}, from)}; }
  template <class From>
  PAPILIO_KERNEL static Packet load_widened(const From* from) {
    typedef From Narrow __attribute__((vector_size(sizeof(From) * N)));  // NOLINT(modernize-use-using)
    typedef T Wide __attribute__((vector_size(sizeof(T) * N)));          // NOLINT(modernize-use-using)
    Narrow narrow;
    detail::copy_bytes<sizeof narrow>(&narrow, from);
    return detail::bit_cast<Packet>(__builtin_convertvector(narrow, Wide));
  }
  PAPILIO_KERNEL void store(T* to) const { detail::hn::Store(lanes, Tag{}, to); }
  PAPILIO_KERNEL void store_unaligned(T* to) const { detail::hn::StoreU(lanes, Tag{}, to); }
  /// An aligned store past the caches. Other threads see it only after `end_streams`.
  PAPILIO_KERNEL void stream(T* to) const { detail::hn::Stream(lanes, Tag{}, to); }
  PAPILIO_KERNEL static void end_streams() { hwy::FlushStream(); }

  // Before AVX-512, a masked access may fault on a lane that is masked off.
  PAPILIO_KERNEL static Packet load_partial(const T* from, i64 count, T fill) {
    if (count >= N) return load_unaligned(from);
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      return generate([&](int i) PAPILIO_INLINE { return i < count ? from[i] : fill; });
    } else {
      const Mask first{detail::hn::FirstN(Tag{}, count < 0 ? 0 : count)};
      return blend(first, {detail::hn::MaskedLoad(first.lanes, Tag{}, from)}, broadcast(fill));
    }
  }
  PAPILIO_KERNEL void store_partial(T* to, i64 count) const {
    if (count >= N) return store_unaligned(to);
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      for (int i = 0; i < count; ++i) to[i] = lane(i);
    } else {
      detail::hn::BlendedStore(lanes, detail::hn::FirstN(Tag{}, count < 0 ? 0 : count), Tag{}, to);
    }
  }

  PAPILIO_KERNEL friend Packet operator-(Packet a) {
    if constexpr (detail::Real<T>) {
      return {detail::hn::Neg(a.lanes)};
    } else {
      return broadcast(0) - a;
    }
  }
  PAPILIO_KERNEL friend Packet operator+(Packet a, Packet b) { return {a.lanes + b.lanes}; }
  PAPILIO_KERNEL friend Packet operator-(Packet a, Packet b) { return {a.lanes - b.lanes}; }
  PAPILIO_KERNEL friend Packet operator*(Packet a, Packet b) { return {detail::hn::Mul(a.lanes, b.lanes)}; }
  PAPILIO_KERNEL friend Packet operator/(Packet a, Packet b) { return {a.lanes / b.lanes}; }
  PAPILIO_KERNEL friend Packet operator&(Packet a, Packet b) { return {a.lanes & b.lanes}; }
  PAPILIO_KERNEL friend Packet operator|(Packet a, Packet b) { return {a.lanes | b.lanes}; }
  PAPILIO_KERNEL friend Packet operator^(Packet a, Packet b) { return {a.lanes ^ b.lanes}; }
  PAPILIO_KERNEL friend Mask operator==(Packet a, Packet b) { return {a.lanes == b.lanes}; }
  PAPILIO_KERNEL friend Mask operator!=(Packet a, Packet b) { return !(a == b); }
  PAPILIO_KERNEL friend Mask operator<(Packet a, Packet b) { return {a.lanes < b.lanes}; }
  PAPILIO_KERNEL friend Mask operator<=(Packet a, Packet b) {
    if constexpr (detail::Real<T>) {
      return {a.lanes <= b.lanes};
    } else {
      return !(b < a);
    }
  }

  PAPILIO_KERNEL static Packet blend(Mask mask, Packet yes, Packet no) {
    return {detail::hn::IfThenElse(mask.lanes, yes.lanes, no.lanes)};
  }
  // x86 gives its second operand for a tie or a NaN. Arm's instructions treat both otherwise.
  PAPILIO_KERNEL static Packet min(Packet a, Packet b) {
    if constexpr (detail::Real<T> && !HWY_ARCH_X86) return blend(b < a, b, a);
    return {detail::hn::Min(b.lanes, a.lanes)};
  }
  PAPILIO_KERNEL static Packet max(Packet a, Packet b) {
    if constexpr (detail::Real<T> && !HWY_ARCH_X86) return blend(a < b, b, a);
    return {detail::hn::Max(b.lanes, a.lanes)};
  }
  PAPILIO_KERNEL Packet abs() const {
    if constexpr (detail::Real<T> || detail::Signed<T>) {
      return {detail::hn::Abs(lanes)};
    } else {
      return *this;
    }
  }
  PAPILIO_KERNEL Packet sqrt() const { return {detail::hn::Sqrt(lanes)}; }
  // Every target that comes here has the fused instruction.
  PAPILIO_KERNEL static Packet fma(Packet a, Packet b, Packet c) { return mul_add(a, b, c); }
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

  /// Each odd lane, in its own place and in the even one before it.
  PAPILIO_KERNEL Packet odd_twice() const { return {detail::hn::DupOdd(lanes)}; }
  /// The odd lanes of `even` and of `odd`, by turns.
  PAPILIO_KERNEL static Packet zip_odds(Packet even, Packet odd) {
    if constexpr (detail::vector_bytes == 64) {
      return pick(even, odd, [](int i) { return i % 2 * N + (i | 1); });
    } else {
      return {detail::hn::OddEven(odd.lanes, detail::hn::DupOdd(even.lanes))};
    }
  }
  /// x - m where that is not negative, and else x. The difference must fit a signed word.
  PAPILIO_KERNEL static Packet subtract_unless_less(Packet x, Packet m) {
    const Packet less = x - m;
    if constexpr (sizeof(T) == 4 || detail::vector_bytes == 64) {
      return min(x, less);
    } else {
      const detail::hn::RebindToFloat<Tag> signs;
      const auto cast = [&](Packet a) PAPILIO_INLINE { return detail::hn::BitCast(signs, a.lanes); };
      return {detail::hn::BitCast(Tag{}, detail::hn::IfNegativeThenElse(cast(less), cast(x), cast(less)))};
    }
  }

  /// The lanes of the first or second half of `even` and `odd`, by turns.
  template <int Half>
  PAPILIO_KERNEL static Packet zip(Packet even, Packet odd) {
    return pick(even, odd, [](int i) { return i % 2 * N + (Half * N + i) / 2; });
  }
  /// The even lanes of `low`, then those of `high`; and likewise the odd ones.
  PAPILIO_KERNEL static Packet evens(Packet low, Packet high) {
    return {detail::hn::ConcatEven(Tag{}, high.lanes, low.lanes)};
  }
  PAPILIO_KERNEL static Packet odds(Packet low, Packet high) {
    return {detail::hn::ConcatOdd(Tag{}, high.lanes, low.lanes)};
  }

  /// Lane i of the result is lane `index(i)` of `low` followed by `high`.
  template <class Index>
  PAPILIO_KERNEL static Packet pick(Packet low, Packet high, Index /*index*/) {
    return pick_each<Index>(low, high, detail::Counting<0, N>{});
  }
  PAPILIO_KERNEL Packet reversed() const {
    return pick(*this, *this, [](int i) { return N - 1 - i; });
  }

  // Shuffles within 16-byte blocks, and of whole blocks, are the cheap ones.
  static constexpr int block = 16 / sizeof(T);

  /// In each block: the even or odd runs of `Run` lanes of `low`, then those of `high`.
  template <int Run, int Odd, int Block = block>
  PAPILIO_KERNEL static Packet unzip_blocks(Packet low, Packet high) {
    return pick(low, high, [](int i) {
      const int within = i % (Block / 2);
      return i % Block / (Block / 2) * N + i / Block * Block + (within / Run * 2 + Odd) * Run + within % Run;
    });
  }
  /// In each block: the lanes of the first or second half of `even` and `odd`, by turns.
  template <int Half>
  PAPILIO_KERNEL static Packet zip_blocks(Packet even, Packet odd) {
    return pick(even, odd,
                [](int i) { return i % 2 * N + i / block * block + (Half * block + i % block) / 2; });
  }

  /// Transposes N / Run rows, whose elements are runs of `Run` lanes. Each round of unzipping rotates the
  /// bits of (row, element) by one: first those within a block, and then those that number the blocks.
  template <int Run>
  PAPILIO_KERNEL static void transpose_runs(Packet* rows) {
    constexpr int side = block / Run;
    detail::static_for<N / block>(
        [&](int group) PAPILIO_INLINE { unzip_rounds<side, Run, block>(rows + group * side, 1); });
    detail::static_for<side>([&](int first)
                                 PAPILIO_INLINE { unzip_rounds<N / block, block, N>(rows + first, side); });
  }
  PAPILIO_KERNEL static void transpose(Packet* rows) { transpose_runs<1>(rows); }

 private:
  template <class Index, int... Each>
  PAPILIO_KERNEL static Packet pick_each(Packet low, Packet high, detail::Indices<Each...> /*lanes*/) {
    using Word = detail::Conditional<sizeof(T) == 4, float, double>;
    typedef Word Words __attribute__((vector_size(sizeof(T) * N)));  // NOLINT(modernize-use-using)
    return detail::bit_cast<Packet>(Words(__builtin_shufflevector(
        detail::bit_cast<Words>(low), detail::bit_cast<Words>(high), Index{}(Each)...)));
  }

  template <int Rows, int Run, int Block>
  PAPILIO_KERNEL static void unzip_rounds([[maybe_unused]] Packet* rows, [[maybe_unused]] int apart) {
    if constexpr (Rows > 1) {
      detail::static_for<__builtin_ctz(Rows)>([&](int /*round*/) PAPILIO_INLINE {
        Packet next[Rows];
        detail::static_for<Rows / 2>([&](int i) PAPILIO_INLINE {
          next[i] = unzip_blocks<Run, 0, Block>(rows[2 * i * apart], rows[(2 * i + 1) * apart]);
          next[i + Rows / 2] = unzip_blocks<Run, 1, Block>(rows[2 * i * apart], rows[(2 * i + 1) * apart]);
        });
        detail::static_for<Rows>([&](int i) PAPILIO_INLINE { rows[i * apart] = next[i]; });
      });
    }
  }
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel
