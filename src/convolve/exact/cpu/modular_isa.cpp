// The routines of exact convolution modulo a prime: into residues, the steps of a tile, and back.
#include "convolve/exact/cpu/routines.hpp"
#include "network/cpu/field_format_isa.hpp"
#include "papilio/kernel/ring/word_field.hpp"
#include "ring/float_field.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

namespace exact = math::exact;

constexpr int leaf_radix = 8;

template <class F>
PAPILIO_KERNEL typename F::Ring::Constants constants_of(const StepTable& table) {
  return *static_cast<const typename F::Ring::Constants*>(table.constants);
}

/// One step of butterflies of radix R. Unlike a step of a public NTT, it works in place and converts nothing.
template <class F, int R, bool Merges, bool Twiddles>
struct TileStep {
  static void run(const StepTable& table, const Blocks& blocks) {
    using Scalar = typename F::Scalar;
    constexpr Twiddled twiddled = Twiddles ? Twiddled::rest : Twiddled::none;
    const auto constants = constants_of<F>(table);
    const typename F::Ring ring(constants);
    const i64 stride = blocks.stride;
    const i64 width = blocks.width;
    Prefetch* const ahead = blocks.ahead;
    auto* data = static_cast<Scalar*>(blocks.data);
    BlockCounter block(table, Twiddles ? blocks.first : 0);
    BlockTwiddles<F, R> twiddles;
    for (i64 left = blocks.count; left > 0; --left, data += R * stride, block.advance(table, 1)) {
      if constexpr (Twiddles) twiddles.set(ring, table, block);
      for (Scalar* at = data; at != data + width; at += F::lanes) {
        prefetch_some<R * F::lanes * sizeof(Scalar)>(ahead);
        run_in_place<F, R, Merges>(
            ring, twiddled, [&](int i) PAPILIO_INLINE { return twiddles(i); }, at, stride);
      }
    }
  }
};

/// The last forward step of a filter. It stores the spectrum in the form that the ring multiplies by.
template <class F>
void spectrum(const StepTable& table, const Blocks& blocks) {
  const auto constants = constants_of<F>(table);
  const typename F::Ring ring(constants);
  LeafTwiddles<F, leaf_radix> twiddles(table, blocks);
  for_each_leaf<F, leaf_radix>(blocks, [&](auto& x, i64 offset) PAPILIO_INLINE {
    auto* const to = static_cast<typename F::Scalar*>(blocks.data) + offset;
    math::split<leaf_radix>(
        ring, Twiddled::rest, twiddles.next(ring), [&](auto i) PAPILIO_INLINE { return x[i]; },
        [&](auto slot, const auto& value)
            PAPILIO_INLINE { F::store(to + slot * F::lanes, ring.twiddle_of(value)); });
    return false;
  });
}

/// The last forward step of a tile, the product with the filter's spectrum, and the first inverse step.
template <class F>
void filter(const StepTable& table, const Blocks& blocks) {
  const auto constants = constants_of<F>(table);
  const auto inverse_constants = constants_of<F>(*table.inverse);
  const typename F::Ring ring(constants);
  const typename F::Ring inverse_ring(inverse_constants);
  LeafTwiddles<F, leaf_radix> twiddles(table, blocks);
  LeafTwiddles<F, leaf_radix> inverse_twiddles(*table.inverse, blocks);
  for_each_leaf<F, leaf_radix>(blocks, [&](auto& x, i64 offset) PAPILIO_INLINE {
    prefetch_some<2 * sizeof(x)>(blocks.ahead);
    const auto* const from = static_cast<const typename F::Scalar*>(blocks.spectrum) + offset;
    const auto load = [&](auto i) PAPILIO_INLINE { return x[i]; };
    math::split<leaf_radix>(ring, Twiddled::rest, twiddles.next(ring), load,
                            [&](auto slot, const auto& value) PAPILIO_INLINE {
                              x[slot] = ring.product(value, F::load(from + slot * F::lanes));
                            });
    math::merge<leaf_radix>(inverse_ring, Twiddled::rest, inverse_twiddles.next(ring), load,
                            [&](auto i, const auto& value) PAPILIO_INLINE { x[i] = value; });
    return true;
  });
}

template <class T, class From>
PAPILIO_KERNEL T load_any(const From* from) {
  return kernel::detail::bit_cast<T>(
      kernel::load<kernel::Packet<From, int{sizeof(T)} / int{sizeof(From)}>>(from));
}
template <class To, class T>
PAPILIO_KERNEL void store_any(To* to, T value) {
  kernel::store(to, kernel::detail::bit_cast<kernel::Packet<To, int{sizeof(T)} / int{sizeof(To)}>>(value));
}

template <class Modulo>
struct Residues {
  using Real = typename Modulo::Real;
  using Word = typename Modulo::Word;
  using Point = kernel::detail::Lane<Word>;
  using Prime = exact::Prime<typename Modulo::Number>;
  static constexpr int lanes = int{sizeof(Real)} / int{sizeof(double)};

  static void enter(const void* prime, const exact::Reading& given, int channel, const double* first,
                    const double* second, i64 count, i64 next, void* to) {
    const Modulo modulo{*static_cast<const Prime*>(prime)};
    const auto run = [&](const exact::Reading reading, bool has_second) PAPILIO_INLINE {
      for (i64 x = 0; x < count; x += lanes) {
        __builtin_prefetch(first + x + next, 0, 2);
        __builtin_prefetch(static_cast<Point*>(to) + x + next, 0, 2);
        const Real own = load_any<Real>(first + x);
        store_any(static_cast<Point*>(to) + x,
                  exact::point_of(modulo, reading, channel, own, has_second,
                                  has_second ? load_any<Real>(second + x) : own));
      }
    };
    // The usual signal gets a loop with no branch.
    if (second == nullptr && given.is_short && given.gain == 0) {
      return given.is_cut ? run({given.scale, true, true, false, 0}, false)
                          : run({given.scale, false, true, false, 0}, false);
    }
    run(given, second != nullptr);
  }

  template <int Count>
  static void leave_with(const exact::TilePlan& tile_plan, const exact::Policy& policy, const Channels& given,
                         int part, i64 cells, Results& results) {
    const Channels channels = given;
    const exact::Target target = policy.target;
    const int count = Count > 0 ? Count : tile_plan.primes;
    const int parts = policy.parts;
    const bool is_integral = policy.result_is_integer;
    const int exponent = tile_plan.signal.scale + tile_plan.filter.scale;
    const double bound = tile_plan.bound;
    const auto* const primes = static_cast<const Prime*>(channels.primes);
    constexpr int packets = lanes > 1 ? 4 : 1;
    for (i64 first = 0; first < cells; first += packets * lanes) {
      // Past the end of the run, the last packet is computed again.
      const auto place = [&](int packet)
                             PAPILIO_INLINE { return math::min(first + packet * lanes, cells - lanes); };
      const auto point = [&](int packet, int prime, int channel) PAPILIO_INLINE {
        const char* const plane =
            static_cast<const char*>(channels.points) + (prime * parts + channel) * channels.stride;
        const Point* const at = reinterpret_cast<const Point*>(plane) + place(packet);
        __builtin_prefetch(at + 8 * packets * lanes, 0, 3);
        return load_any<Word>(at);
      };
      typename Modulo::Lane limbs[packets][Count > 0 ? Count : exact::max_primes];
      exact::find_limbs<Modulo, Count>(primes, count, parts, part, point, limbs);
      for (int packet = 0; packet < packets; ++packet) {
        const i64 x = place(packet);
        const auto limb = [&](int k) PAPILIO_INLINE { return Modulo::real_of(limbs[packet][k]); };
        for (int k = 0; k < count && is_integral; ++k) {
          store_any(results.rows[k] + x,
                    limb(k) * math::splat<Real>(kernel::detail::power_of_two<double>(k * Modulo::limb_bits)));
        }
        if (is_integral) continue;
        store_any(results.rows[0] + x,
                  exact::rounded_limbs<Modulo::limb_bits, Count>(count, limb, exponent, bound, target));
      }
    }
  }

  static int leave(const exact::TilePlan& tile_plan, const exact::Policy& policy, const Channels& channels,
                   int part, i64 cells, Results& results) {
    exact::with_count(tile_plan.primes, [&](auto count) {
      leave_with<count>(tile_plan, policy, channels, part, cells, results);
    });
    return policy.result_is_integer ? tile_plan.primes : 1;
  }
};

template <class Ring, class Modulo>
ModularRoutines routines_of() {
  using F = PacketFormat<Ring>;
  return {{F::lanes, find_step<TileStep, F, 2, 4, 8>, spectrum<F>, filter<F>, nullptr},
          {Residues<Modulo>::enter, Residues<Modulo>::leave}};
}

template <class Lane>
ModularRoutines words_unless_fused() {
  if constexpr (Lane::in_one_register) {
    return {};
  } else {
    return routines_of<math::WordField<kernel::Packet<math::u32, 1>, 2>, exact::WordModulo>();
  }
}

}  // namespace

/// The routines for primes of 50 bits. Without vector registers, they serve only axes that are too long for
/// the primes of 31 bits.
ModularRoutines exact_float_routines() {
  using Lane = kernel::Packet<double, Native<double>::in_one_register ? Native<double>::size : 1>;
  return routines_of<math::FloatField<Lane>, exact::FloatModulo<Lane>>();
}

ModularRoutines exact_word_routines() { return words_unless_fused<Native<double>>(); }

}  // namespace papilio::cpu::PAPILIO_TARGET
