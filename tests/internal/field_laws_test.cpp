// The laws of every field's ring, at the ends of its ranges. It does not compile unless each field in
// ring/list.hpp has a trait here.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <vector>

#include "papilio/kernel/target.hpp"

// The rings' operations are calls here. Inlined in every butterfly, they take minutes and gigabytes to
// compile.
#undef PAPILIO_KERNEL
#undef PAPILIO_INLINE
#define PAPILIO_KERNEL inline
#define PAPILIO_INLINE

#include "network/twiddles.hpp"
#include "ntt/field.hpp"
#include "ring/goldilocks_ifma.hpp"
#include "ring/list.hpp"
#include "support/random.hpp"

namespace papilio::test {
namespace {

using kernel::Packet;
using math::Twiddled;
using math::u32;
using Number = mpz_class;

Number two_to(int bits) { return Number(1) << bits; }
Number number_of(const Uint256& x) { return Number(x.to_string()); }
Uint256 words_of(const Number& x) { return Uint256::parse(x.get_str()); }

/// The numbers from `least` up to, but without, `end`.
struct Range {
  Number least;
  Number end;
};

// A trait names a ring and its primes; says what its values, twiddles and narrow values range over; and
// converts one lane of a value to a number, or to the word that `admit` takes and `canonical` gives.

template <class Lane>
struct Integers {
  static constexpr int lanes = int{sizeof(Lane)} / int{sizeof(math::WordOf<Lane>)};
  static constexpr int word_bits = 8 * sizeof(math::WordOf<Lane>);
  static Lane pack(const std::array<Number, lanes>& numbers) {
    std::array<math::WordOf<Lane>, lanes> words{};
    for (int lane = 0; lane < lanes; ++lane) words[lane] = numbers[lane].get_ui();
    return std::bit_cast<Lane>(words);
  }
  static Number number(Lane x, int lane) {
    return std::bit_cast<std::array<math::WordOf<Lane>, lanes>>(x)[lane];
  }
  static Lane pack_words(const std::array<Number, lanes>& numbers) { return pack(numbers); }
  static Number word(Lane x, int lane) { return number(x, lane); }
};

template <class Arithmetic, class Entry = math::GoldilocksEntry>
struct Goldilocks : Integers<typename Arithmetic::Value> {
  using Ring = Arithmetic;
  static constexpr auto id = math::id_of<Entry>;
  static constexpr std::array primes{"goldilocks"};
  static Range values(const Number& /*p*/) { return {0, two_to(64)}; }
  static Range twiddles(const Number& p) { return values(p); }
  static Range narrow(const Number& p) { return values(p); }
};

template <class Lane, int Room>
struct Words : Integers<Lane> {
  using Ring = math::WordField<Lane, Room>;
  static constexpr auto id = math::id_of<math::WordEntry<math::WordOf<Lane>, Room>>;
  /// The first prime is the largest with a root of order 16 that leaves this much room in a word.
  static constexpr std::array primes{Room == 2   ? "2147483489"
                                     : Room == 4 ? "4611686018427387761"
                                                 : "1152921504606846577",
                                     "17", "1073741857", "babybear"};
  static Range values(const Number& p) { return {0, Room * p}; }
  static Range twiddles(const Number& p) { return {0, p}; }
  static Range narrow(const Number& p) { return {0, Ring::product_bound * p}; }
};

/// A lane stands for its low 52 bits, so a packed value has noise above them.
struct Ifma : Integers<Packet<u64, 2>> {
  using Lane = Packet<u64, 2>;
  using Ring = math::IfmaField<Lane>;
  static constexpr auto id = math::id_of<math::IfmaEntry>;
  /// The first two lie just under 2^50 and 2^49, and the third just over 2^49.
  static constexpr std::array primes{"1125899906842273", "562949953421201", "562949953421729", "17",
                                     "babybear"};
  static Range values(const Number& p) { return {0, 4 * p}; }
  static Range twiddles(const Number& p) { return {0, p}; }
  static Range narrow(const Number& p) { return {0, 2 * p}; }
  static Lane pack(const std::array<Number, lanes>& numbers) {
    return pack_words(numbers) | Lane::generate([&](int lane) { return ~numbers[lane].get_ui() << 52; });
  }
  static Number number(Lane x, int lane) { return x.lane(lane) & kernel::detail::mask52; }
};

template <class Lane>
struct Floats {
  using Ring = math::FloatField<Lane>;
  static constexpr auto id = rings::float50;
  static constexpr std::array primes{"1125899906842273", "562949953421729", "17", "babybear"};
  static constexpr int lanes = int{sizeof(Lane)} / 8;
  static constexpr int word_bits = 64;
  static Range values(const Number& p) { return {-4 * p, 4 * p + 1}; }
  static Range twiddles(const Number& p) { return {-(p + 1) / 2, (p + 1) / 2 + 1}; }
  static Range narrow(const Number& p) { return {-p, p + 1}; }
  static Lane pack(const std::array<Number, lanes>& numbers) {
    std::array<double, lanes> doubles{};
    for (int lane = 0; lane < lanes; ++lane) doubles[lane] = numbers[lane].get_d();
    return std::bit_cast<Lane>(doubles);
  }
  static Number number(Lane x, int lane) { return std::bit_cast<std::array<double, lanes>>(x)[lane]; }
  static Lane pack_words(const std::array<Number, lanes>& numbers) {
    return math::from_bits<Lane>(Integers<math::BitsOf<Lane>>::pack(numbers));
  }
  static Number word(Lane x, int lane) { return Integers<math::BitsOf<Lane>>::word(math::bits_of(x), lane); }
};

constexpr std::array wide_primes{
    "bn254", "bls12-381", "4611686018427388081", "340282366920938463463374607431768211537",
    "57896044618658097711785492504343953926634992332820282019728792003956564819937"};

struct WideWords {
  using Ring = math::WideWords;
  static constexpr auto id = math::id_of<math::WideWordsEntry>;
  static constexpr std::array primes = wide_primes;
  static constexpr int lanes = 1;
  static constexpr int word_bits = 256;
  static Range values(const Number& p) { return {0, p}; }
  static Range twiddles(const Number& p) { return values(p); }
  static Range narrow(const Number& p) { return values(p); }
  static math::WideWord pack(const std::array<Number, 1>& numbers) { return to_wide(words_of(numbers[0])); }
  static Number number(const math::WideWord& x, int /*lane*/) {
    return number_of(Uint256(std::bit_cast<std::array<u64, 4>>(x)));
  }
  static constexpr auto pack_words = pack;
  static constexpr auto word = number;
};

struct WideLimbs {
  using Lane = Packet<u64, 2>;
  using Ring = math::WideLimbs<Lane>;
  static constexpr auto id = math::id_of<math::WideLimbsEntry>;
  static constexpr std::array primes = wide_primes;
  static constexpr int lanes = 2;
  static constexpr int word_bits = 256;
  static Range values(const Number& /*p*/) { return {0, two_to(256)}; }
  static Range twiddles(const Number& p) { return {0, 2 * p}; }
  static Range narrow(const Number& p) { return values(p); }
  static Ring::Value pack(const std::array<Number, lanes>& numbers) {
    Lane words[4];
    for (int i = 0; i < 4; ++i)
      words[i] = Lane::generate([&](int lane) { return words_of(numbers[lane]).words[i]; });
    return Ring::unpack(words);
  }
  static Number number(const Ring::Value& x, int lane) {
    Number sum = 0;
    for (int i = 0; i < math::limb_count; ++i) sum += Number(x.limbs[i].lane(lane)) << (math::limb_bits * i);
    return sum;
  }
  static constexpr auto pack_words = pack;
  static constexpr auto word = number;
};

struct WideIfma {
  using Lane = Packet<u64, 2>;
  using Ring = math::WideIfma<Lane>;
  static constexpr auto id = math::id_of<math::WideIfmaEntry>;
  /// The last four lie on both sides of 2^248, below which Barrett's reduction takes a multiple of p, and of
  /// 2^252, below which `canonical` takes a product. They have 248, 249, 252 and 253 bits.
  static constexpr std::array primes{wide_primes[0],
                                     wide_primes[1],
                                     wide_primes[2],
                                     wide_primes[4],
                                     "0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffffff551",
                                     "0x100000000000000000000000000000000000000000000000000000000000051",
                                     "0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff71",
                                     "0x1000000000000000000000000000000000000000000000000000000000000471"};
  static constexpr int lanes = 2;
  static constexpr int word_bits = 256;
  /// The portable form of the multiplier is slow, so the laws take one round in so many.
  static constexpr int thinning = 5;
  static Range values(const Number& /*p*/) { return {0, two_to(256)}; }
  static Range twiddles(const Number& p) { return values(p); }
  static Range narrow(const Number& p) { return values(p); }
  static Ring::Value pack(const std::array<Number, lanes>& numbers) {
    Lane words[4];
    for (int i = 0; i < 4; ++i)
      words[i] = Lane::generate([&](int lane) { return words_of(numbers[lane]).words[i]; });
    return Ring::unpack(words);
  }
  /// As the multiplier reads it.
  static Number number(const Ring::Value& x, int lane) {
    Number sum = 0;
    for (int i = 0; i < Ring::limbs; ++i)
      sum += Number(x.limbs[i].lane(lane) & kernel::detail::mask52) << (52 * i);
    return sum;
  }
  static constexpr auto pack_words = pack;
  static Number word(const Ring::Value& x, int lane) {
    Lane words[4];
    Ring::pack(x, words);
    return number_of(
        Uint256({words[0].lane(lane), words[1].lane(lane), words[2].lane(lane), words[3].lane(lane)}));
  }
};

/// How a butterfly gets its twiddles: as entries of a table, from `factor_of`, or as one lane of that.
enum class TwiddleForm { entry, factor, shared_factor };

template <class Trait>
class FieldLaws : public testing::Test {
 protected:
  using Ring = typename Trait::Ring;
  using Value = typename Ring::Value;
  using Row = std::array<Number, Trait::lanes>;

  static constexpr bool has_factors = requires(const Ring ring, Value x) { ring.factor_of(x); };

  static int rounds(int usual) {
    if constexpr (requires { Trait::thinning; }) return usual / Trait::thinning;
    return usual;
  }

  template <class Body>
  void for_each_prime(Body body) {
    for (const char* const name : Trait::primes) {
      SCOPED_TRACE(name);
      const detail::FieldPointer field = detail::field_named(name);
      const detail::PrimeData& prime = field->primes[0];
      p = number_of(prime.modular.modulus());
      constexpr u64 fixed_root = facts_of(Trait::id).fixed_root;
      root = number_of(fixed_root != 0 ? fixed_root : prime.root_of(16));
      typename Ring::Constants constants;
      const auto bytes = recipe::field_constants(Trait::id, 16, {prime.modular.modulus(), words_of(root)});
      ASSERT_EQ(bytes.size(), sizeof(constants));
      std::memcpy(static_cast<void*>(&constants), bytes.data(), bytes.size());
      body(Ring(constants));
    }
  }

  /// Mostly the ends of the range, and the neighbours of 0 and of multiples of p and of p / 2.
  Row draw(const Range& range) {
    Row row;
    for (Number& x : row) {
      const Number near = random.between(-1, 1);
      switch (random.between(0, 5)) {
        case 0: x = range.least; break;
        case 1: x = range.end - 1; break;
        case 2: x = near; break;
        case 3: x = p * random.between(1, 8) / 2 + near; break;
        case 4: x = two_to(32 * static_cast<int>(random.between(1, Trait::word_bits / 32))) + near; break;
        default:
          for (int word = 0; word < 5; ++word) x = (x << 64) + random.word();
      }
      x = range.least + residue(x - range.least, range.end - range.least);
    }
    return row;
  }

  static Number residue(const Number& x, const Number& modulus) { return (x % modulus + modulus) % modulus; }

  static Value admitted(const Ring& ring, const Row& words) {
    Value x[1] = {Trait::pack_words(words)};
    ring.admit(x);
    return x[0];
  }

  [[nodiscard]] bool is_within(const Value& x, int lane, const Range& range) const {
    return Trait::number(x, lane) >= range.least && Trait::number(x, lane) < range.end;
  }

  template <TwiddleForm Form>
  void check_each_radix() {
    for_each_prime([&](const Ring& ring) {
      for (int round = 0; round < rounds(240) && !HasFatalFailure(); ++round) {
        math::static_for<5, 1>([&](auto bits) {
          check_butterflies<1 << bits, Form>(ring, round % 2 != 0, static_cast<Twiddled>(round % 3),
                                             round % 4 < 2);
        });
      }
    });
  }

  template <int R, TwiddleForm Form>
  void check_butterflies(const Ring& ring, bool merges, Twiddled twiddled, bool alike) {
    const bool takes_narrow = merges || twiddled == Twiddled::none;
    std::array<Row, R> x;
    std::array<Row, R> w;
    std::array<Value, R> out;
    // Inputs that are equal or opposite, by the parity of some bits, drive one sum of each level to its end.
    const u64 mask = random.between(0, R - 1);
    const Range range = takes_narrow ? Trait::narrow(p) : Trait::values(p);
    const std::array two{draw(range), draw(range)};
    for (int i = 0; i < R; ++i) {
      x[i] = alike ? two[std::popcount(i & mask) % 2] : draw(range);
      w[i] = alike && i > 0 ? w[0] : draw({0, p});
    }
    const auto prepare = [&](int i) {
      const auto entry = ring.twiddle_of(admitted(ring, w[i]));
      if constexpr (Form == TwiddleForm::entry) {
        return entry;
      } else {
        return ring.factor_of(entry);
      }
    };
    std::array<decltype(prepare(0)), R> prepared;
    for (int i = 0; i < R; ++i) {
      prepared[i] = prepare(i);
      if (Form == TwiddleForm::shared_factor) w[i].fill(Number(w[i][i % Trait::lanes]));
    }
    const auto twiddle = [&](int i) {
      if constexpr (Form == TwiddleForm::shared_factor) {
        return Ring::share(prepared[i], i % Trait::lanes);
      } else {
        return prepared[i];
      }
    };
    const auto load = [&](int i) { return Trait::pack(x[i]); };
    const auto store = [&](int i, const Value& value) { out[i] = value; };
    merges ? math::merge<R>(ring, twiddled, twiddle, load, store)
           : math::split<R>(ring, twiddled, twiddle, load, store);

    for (int lane = 0; lane < Trait::lanes; ++lane) {
      const auto factor = [&](bool used, int i) {
        return used && math::is_twiddled(twiddled, i) ? w[i][lane] : Number(1);
      };
      for (int k = 0; k < R; ++k) {
        Number point;
        mpz_powm_ui(point.get_mpz_t(), root.get_mpz_t(), 16 / R * k, p.get_mpz_t());
        Number sum = 0;
        for (int i = R - 1; i >= 0; --i) sum = (sum * point + x[i][lane] * factor(!merges, i)) % p;
        ASSERT_TRUE(Trait::word(ring.canonical(out[k]), lane) == residue(sum * factor(merges, k), p))
            << "radix " << R;
        ASSERT_TRUE(is_within(out[k], lane,
                              merges && twiddled != Twiddled::none ? Trait::narrow(p) : Trait::values(p)));
      }
    }
  }

  Number p;
  Number root;
  Random random{1};
};

using Traits =
    testing::Types<Goldilocks<math::GoldilocksWords>, Goldilocks<math::GoldilocksLimbs<Packet<u64, 2>>>,
                   Words<u32, 2>, Words<u64, 4>, Words<u64, 16>, Words<Packet<u32, 4>, 2>,
                   Words<Packet<u64, 2>, 4>, Words<Packet<u64, 2>, 16>, Floats<double>,
                   Floats<Packet<double, 2>>, WideWords, WideLimbs, Ifma,
                   Goldilocks<math::GoldilocksIfma<Packet<u64, 2>>, math::GoldilocksIfmaEntry>, WideIfma>;
TYPED_TEST_SUITE(FieldLaws, Traits);

/// The laws must cover the ring that a GPU runs, and for a CPU a ring on packets. The second has no name in
/// the entry, since it depends on the instruction set.
template <class Entry, class... Trait>
constexpr bool is_covered(testing::Types<Trait...> /*traits*/) {
  using OnGpu = typename Entry::OnGpu;
  static_assert((math::FieldRing<typename Trait::Ring> && ...));
  static_assert(std::is_void_v<OnGpu> || (Entry::is_field ? math::FieldRing<OnGpu> : math::Ring<OnGpu>));
  if constexpr (Entry::is_field) {
    static_assert(std::is_void_v<OnGpu> || (std::is_same_v<typename Trait::Ring, OnGpu> || ...),
                  "add a trait for the GPU's ring");
    static_assert(!Entry::has_cpu_routines || ((Trait::id == math::id_of<Entry> && Trait::lanes > 1) || ...),
                  "add a trait for the CPU's ring");
  }
  return true;
}

static_assert([]<class... Entry>(math::TypeList<Entry...> /*rings*/) {
  return (is_covered<Entry>(Traits{}) && ...);
}(math::Rings{}));

TYPED_TEST(FieldLaws, WordsAndProductsKeepTheirResidues) {
  this->for_each_prime([&](const auto& ring) {
    const Number& p = this->p;
    for (int round = 0; round < this->rounds(1500); ++round) {
      const auto a = this->draw({0, round % 2 == 0 ? two_to(TypeParam::word_bits) : p});
      const auto b = this->draw({0, two_to(TypeParam::word_bits)});
      const auto c = this->draw(TypeParam::values(p));
      const auto x = this->admitted(ring, a);
      const auto w = ring.twiddle_of(this->admitted(ring, b));
      const auto product = ring.product(TypeParam::pack(c), ring.combine(w, ring.twiddle_of(x)));
      for (int lane = 0; lane < TypeParam::lanes; ++lane) {
        ASSERT_TRUE(this->residue(TypeParam::number(x, lane) - a[lane], p) == 0);
        ASSERT_TRUE(this->is_within(x, lane, TypeParam::narrow(p)));
        ASSERT_TRUE(this->is_within(w, lane, TypeParam::twiddles(p)));
        ASSERT_TRUE(TypeParam::word(ring.canonical(product), lane) ==
                    this->residue(a[lane] * b[lane] * c[lane], p));
        ASSERT_TRUE(this->is_within(product, lane, TypeParam::narrow(p)));
        if constexpr (TestFixture::has_factors) {
          const auto fast = ring.product(TypeParam::pack(c), ring.factor_of(w));
          ASSERT_TRUE(TypeParam::word(ring.canonical(fast), lane) == b[lane] * c[lane] % p);
          ASSERT_TRUE(this->is_within(fast, lane, TypeParam::narrow(p)));
        }
      }
    }
  });
}

TYPED_TEST(FieldLaws, ProductsOfTwiddlesAreTwiddles) {
  this->for_each_prime([&](const auto& ring) {
    for (int round = 0; round < this->rounds(100); ++round) {
      auto w = ring.twiddle_of(this->admitted(ring, this->draw({0, this->p})));
      for (int square = 0; square < 100; ++square) {
        w = ring.combine(w, w);
        ASSERT_TRUE(this->is_within(w, 0, TypeParam::twiddles(this->p)));
      }
    }
  });
}

// The entry keeps the residue x, and so multiplies by x over Montgomery's radix.
TYPED_TEST(FieldLaws, NarrowValuesServeAsTwiddles) {
  this->for_each_prime([&](const auto& ring) {
    const Number& p = this->p;
    const Number radix = two_to(facts_of(TypeParam::id).montgomery_bits);
    for (int round = 0; round < this->rounds(500); ++round) {
      const auto x = this->draw(TypeParam::narrow(p));
      const auto y = this->draw(TypeParam::values(p));
      const auto w = ring.as_twiddle(TypeParam::pack(x));
      const auto product = ring.canonical(ring.product(TypeParam::pack(y), w));
      for (int lane = 0; lane < TypeParam::lanes; ++lane) {
        ASSERT_TRUE(this->is_within(w, lane, TypeParam::twiddles(p)));
        ASSERT_TRUE((TypeParam::number(w, lane) - x[lane]) % p == 0);
        ASSERT_TRUE((TypeParam::word(product, lane) * radix - x[lane] * y[lane]) % p == 0);
      }
    }
  });
}

TYPED_TEST(FieldLaws, ButterfliesAreTransformsOfTheirRadix) {
  this->template check_each_radix<TwiddleForm::entry>();
}

// Only a CPU prepares factors, and its rings are on packets.
TYPED_TEST(FieldLaws, ButterfliesTakePreparedFactors) {
  if constexpr (TestFixture::has_factors && TypeParam::lanes > 1)
    this->template check_each_radix<TwiddleForm::factor>();
  if constexpr (requires { &TypeParam::Ring::share; })
    this->template check_each_radix<TwiddleForm::shared_factor>();
}

using WideProducts = FieldLaws<WideWords>;

TEST_F(WideProducts, AreTheSameByWordsOf32And64Bits) {
  for_each_prime([&](const math::WideWords& /*ring*/) {
    const math::WideModulus m = Modular(words_of(p)).wide();
    for (int round = 0; round < 3000; ++round) {
      const Row x = draw({0, two_to(256)});
      const Row w = draw({0, p});
      for (const auto rounds : {math::montgomery_rounds_32, math::montgomery_rounds_64}) {
        const Number product = WideWords::number(rounds(m, WideWords::pack(x), WideWords::pack(w)), 0);
        ASSERT_TRUE(product < 2 * p && (product * two_to(256) - x[0] * w[0]) % p == 0);
      }
    }
  });
}

}  // namespace
}  // namespace papilio::test
