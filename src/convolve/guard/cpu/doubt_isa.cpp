// Finds a tile's peaks, and its cells that are in doubt.
#include "convolve/guard/cpu/routines.hpp"
#include "convolve/guard/noise.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::splat;

template <class Real>
struct Doubts {
  using Lane = Native<Real>;
  static constexpr i64 lanes = Lane::size;
  static constexpr u64 packet_bits = (u64{1} << lanes) - 1;

  static void survey(const Surveyed& given, bool zeroes) {
    const Surveyed run = given;
    auto* const numbers = static_cast<Real*>(run.numbers);
    const i64 end = run.packets * lanes;
    const i64 stride = 2 * run.slots * lanes;
    for (i64 pair = 0; pair < math::min(run.slots, run.packets / 2); ++pair) {
      const i64 slot = ((run.first + pair) & (run.slots - 1)) * lanes;
      Real* const peaks = static_cast<Real*>(run.peaks) + slot;
      Lane peak = kernel::load<Lane>(peaks);
      // A sum of magnitudes is NaN only if one of them is.
      Lane total = splat<Lane>(0);
      for (i64 x = 2 * pair * lanes; x < end; x += stride) {
        const Lane first = kernel::abs(kernel::load<Lane>(numbers + x));
        const Lane second = kernel::abs(kernel::load<Lane>(numbers + x + lanes));
        peak = kernel::max(peak, kernel::max(first, second));
        total = total + (first + second);
      }
      const auto is_clean = splat<Lane>(0) <= total;
      for (i64 x = 2 * pair * lanes; x < end && !kernel::all(is_clean); x += stride) {
        for (Real* packet = numbers + x; packet < numbers + x + 2 * lanes; packet += lanes) {
          const Lane found = kernel::load<Lane>(packet);
          const Lane number = kernel::blend(splat<Lane>(0) <= kernel::abs(found), found, splat<Lane>(0));
          peak = kernel::max(peak, kernel::abs(number));
          if (zeroes) kernel::store(packet, number);
        }
      }
      kernel::store(peaks, peak);
      Real* const nans = static_cast<Real*>(run.nans) + slot;
      kernel::store(nans, kernel::blend(is_clean, kernel::load<Lane>(nans), splat<Lane>(1)));
    }
  }

  static bool mark(const void* from, i64 count, double limit, bool others, u64* bits) {
    const auto* const numbers = static_cast<const Real*>(from);
    const Lane most = splat<Lane>(limit);
    const u64 flip = others ? ~u64{} : 0;
    u64 any = 0;
    i64 x = 0;
    for (; x + 64 <= count; x += 64) {
      u64 word = 0;
      math::static_for<64 / lanes>([&](auto p) PAPILIO_INLINE {
        const Lane size = kernel::abs(kernel::load_unaligned<Lane>(numbers + x + p * lanes));
        word |= lane_bits(size <= most) << (p * lanes);
      });
      any |= bits[x / 64] = word ^ flip;
    }
    if (x == count) return any != 0;
    u64 word = 0;
    for (i64 bit = 0; x + bit < count; bit += lanes)
      word |= lane_bits(kernel::abs(kernel::load_partial<Lane>(numbers + x + bit, count - x - bit)) <= most)
              << bit;
    any |= bits[x / 64] = (word ^ flip) & ((u64{1} << (count - x)) - 1);
    return any != 0;
  }

  static void join_parts(void* real, const void* imaginary, i64 count) {
    for (i64 x = 0; x < count; x += lanes) {
      Real* const sizes = static_cast<Real*>(real) + x;
      const Lane size = kernel::abs(kernel::load<Lane>(sizes)) +
                        kernel::abs(kernel::load<Lane>(static_cast<const Real*>(imaginary) + x));
      kernel::store(sizes, size * splat<Lane>(math::modulus_per_size));
    }
  }

  /// The bits of the packet at x that its terms do not clear.
  PAPILIO_KERNEL static u64 clear_packet(const SomeTerms& terms, i64 x, u64 bits) {
    constexpr i64 group = 4;
    const auto* const signal = static_cast<const Real*>(terms.signal) + x;
    const auto* const weights = static_cast<const Real*>(terms.weights);
    Real* const sums = static_cast<Real*>(terms.sums) + x;
    Lane sum = terms.resumes ? kernel::load<Lane>(sums) : splat<Lane>(0);
    const auto term = [&](i64 j) PAPILIO_INLINE {
      return kernel::abs(kernel::load_unaligned<Lane>(signal - j) * splat<Lane>(weights[j]));
    };
    for (i64 j = terms.first_tap, left = terms.taps; left > 0;) {
      const bool is_whole = left >= group && j + group <= terms.taps;
      sum = sum + (is_whole ? (term(j) + term(j + 1)) + (term(j + 2) + term(j + 3)) : term(j));
      left -= is_whole ? group : 1;
      j += is_whole ? group : 1;
      if (j == terms.taps) j = 0;
      bits &= ~lane_bits(splat<Lane>(terms.floor) < sum);
      if (bits == 0) return 0;
      if (terms.skips_zeros && terms.taps - left >= 2 * group &&
          (bits & lane_bits(splat<Lane>(0) < sum)) == 0)
        break;
    }
    kernel::store(sums, sum);
    return bits;
  }

  static bool clear(const SomeTerms& given, u64* bits) {
    const SomeTerms terms = given;
    u64 any = 0;
    for (i64 x = 0; x < terms.cells; x += 64) {
      u64 kept = 0;
      for (u64 left = bits[x / 64]; left != 0;) {
        const i64 bit = __builtin_ctzll(left) & -lanes;
        kept |= clear_packet(terms, x + bit, left >> bit & packet_bits) << bit;
        left &= ~(packet_bits << bit);
      }
      any |= bits[x / 64] = kept;
    }
    return any != 0;
  }
};

}  // namespace

template <class Real>
GuardRoutines guard_routines() {
  using D = Doubts<Real>;
  return {D::survey, D::mark, D::join_parts, D::clear};
}

template GuardRoutines guard_routines<float>();
template GuardRoutines guard_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
