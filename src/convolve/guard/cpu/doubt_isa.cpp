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

  PAPILIO_KERNEL static const Real* number_at(const Matrix& rows, i64 row, i64 x) {
    return reinterpret_cast<const Real*>(static_cast<const char*>(rows.first) + row * rows.stride) + x;
  }

  static Density signal_density(const Matrix& given) {
    const Matrix rows = given;
    Lane small = splat<Lane>(math::infinity());
    Lane large = small;
    for (i64 row = 0; row < rows.rows; row += large_group) {
      for (i64 next = 0; next < rows.columns; next += lanes) {
        const i64 x = math::min(next, rows.columns - lanes);
        Lane all = splat<Lane>(0);
        Lane least = splat<Lane>(math::infinity());
        math::static_for<large_group / small_group>([&](auto pair) PAPILIO_INLINE {
          const auto at = [&](i64 i) PAPILIO_INLINE {
            return kernel::abs(
                kernel::load_unaligned<Lane>(number_at(rows, row + small_group * pair + i, x)));
          };
          const Lane larger = kernel::max(at(0), at(1));
          all = kernel::max(all, larger);
          least = kernel::min(least, larger);
        });
        small = kernel::min(small, least);
        large = kernel::min(large, all);
      }
    }
    Density density{math::infinity(), math::infinity()};
    for (int i = 0; i < lanes; ++i)
      density = {math::min<double>(density.small, small.lane(i)),
                 math::min<double>(density.large, large.lane(i))};
    return density;
  }

  static Density filter_density(const Matrix& rows) {
    Lane small = splat<Lane>(0);
    Lane large = small;
    for (i64 x = 0; x < rows.columns; x += lanes) {
      const auto least_within = [&](i64 group) PAPILIO_INLINE {
        Lane least = splat<Lane>(math::infinity());
        for (i64 row = large_group - group; row < large_group + group - 1; ++row)
          least = kernel::min(
              least, kernel::abs(kernel::load_partial<Lane>(number_at(rows, row, x), rows.columns - x)));
        return least;
      };
      small = small + least_within(small_group);
      large = large + least_within(large_group);
    }
    Density density{};
    for (int i = 0; i < lanes; ++i) density = {density.small + small.lane(i), density.large + large.lane(i)};
    return density;
  }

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

  static constexpr i64 group = 4;

  PAPILIO_KERNEL static Lane term(const SomeTerms& terms, i64 x, i64 j) {
    return kernel::abs(kernel::load_unaligned<Lane>(static_cast<const Real*>(terms.signal) + x - j) *
                       splat<Lane>(static_cast<const Real*>(terms.weights)[j]));
  }
  PAPILIO_KERNEL static Lane group_from(const SomeTerms& terms, i64 x, i64 j) {
    return (term(terms, x, j) + term(terms, x, j + 1)) + (term(terms, x, j + 2) + term(terms, x, j + 3));
  }

  /// The bits of the packet at x that its terms after the eager ones do not clear.
  PAPILIO_KERNEL static u64 clear_packet(const SomeTerms& terms, i64 x, u64 bits) {
    Real* const sums = static_cast<Real*>(terms.sums) + x;
    Lane sum = terms.resumes || terms.eager_taps > 0 ? kernel::load<Lane>(sums) : splat<Lane>(0);
    const Lane hopeless = splat<Lane>(terms.floor * 2 / static_cast<double>(terms.taps));
    const bool is_inner = x >= terms.inner_begin && x + lanes <= terms.inner_end;
    for (i64 j = terms.first_tap + terms.eager_taps, left = terms.taps - terms.eager_taps; left > 0;) {
      if (is_inner && terms.taps - left >= 2 * group && (bits & lane_bits(hopeless < sum)) == 0) break;
      if (j == terms.taps) j = 0;
      const bool is_whole = left >= group && j + group <= terms.taps;
      sum = sum + (is_whole ? group_from(terms, x, j) : term(terms, x, j));
      left -= is_whole ? group : 1;
      j += is_whole ? group : 1;
      bits &= ~lane_bits(splat<Lane>(terms.floor) < sum);
      if (bits == 0) return 0;
    }
    kernel::store(sums, sum);
    return bits;
  }

  static Cleared clear(const SomeTerms& given, u64* bits) {
    const SomeTerms terms = given;
    for (i64 x = 0; x < terms.cells && terms.eager_taps > 0; x += lanes) {
      Lane sum = group_from(terms, x, terms.first_tap);
      for (i64 j = group; j < terms.eager_taps; j += group)
        sum = sum + group_from(terms, x, terms.first_tap + j);
      kernel::store(static_cast<Real*>(terms.sums) + x, sum);
      bits[x / 64] &= ~(lane_bits(splat<Lane>(terms.floor) < sum) << x % 64);
    }
    Cleared cleared{};
    for (i64 x = 0; x < terms.cells; x += 64) {
      u64 kept = 0;
      for (u64 left = bits[x / 64]; left != 0;) {
        const i64 bit = __builtin_ctzll(left) & -lanes;
        const u64 own = clear_packet(terms, x + bit, left >> bit & packet_bits);
        kept |= own << bit;
        cleared.late_packets += own == 0 ? 1 : 0;
        left &= ~(packet_bits << bit);
      }
      bits[x / 64] = kept;
      cleared.has_left = cleared.has_left || kept != 0;
    }
    return cleared;
  }
};

}  // namespace

template <class Real>
GuardRoutines guard_routines() {
  using D = Doubts<Real>;
  return {D::signal_density, D::filter_density, D::survey, D::mark, D::join_parts, D::clear};
}

template GuardRoutines guard_routines<float>();
template GuardRoutines guard_routines<double>();

}  // namespace papilio::cpu::PAPILIO_TARGET
