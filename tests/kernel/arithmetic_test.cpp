// Arithmetic and conversions against MPFR, bit for bit, in every rounding and subnormal mode.
#include <mpfr.h>

#include <algorithm>
#include <array>

#include "support.hpp"

namespace papilio::kernel_test {
namespace {

using k::detail::Format;

/// One policy's results, as doubles, which hold every value of the three formats.
class Oracle {
 public:
  Oracle(k::Rounding rounding, bool flush_half, bool flush_float, bool flush_double)
      : mode_(std::array{MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ}[int(rounding)]),
        flush_{flush_half, flush_float, flush_double} {
    mpfr_inits2(64, a_, b_, c_, result_, nullptr);
  }
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;
  ~Oracle() { mpfr_clears(a_, b_, c_, result_, nullptr); }

  template <class T>
  void set_operands(T a, T b, T c) {
    mpfr_set_d(a_, flush<T>(exact(a)), MPFR_RNDN);
    mpfr_set_d(b_, flush<T>(exact(b)), MPFR_RNDN);
    mpfr_set_d(c_, flush<T>(exact(c)), MPFR_RNDN);
  }

  template <class T>
  double calculate(int calculation) {
    return round_to<T>([&] {
      switch (calculation) {
        case add: return mpfr_add(result_, a_, b_, mode_);
        case subtract: return mpfr_sub(result_, a_, b_, mode_);
        case multiply: return mpfr_mul(result_, a_, b_, mode_);
        case fma: return mpfr_fma(result_, a_, b_, c_, mode_);
        case divide: return mpfr_div(result_, a_, b_, mode_);
        default: return mpfr_sqrt(result_, a_, mode_);
      }
    });
  }

  /// Of the first operand. MPFR too saturates, and takes NaN to zero.
  template <class To>
  auto convert() {
    if constexpr (k::detail::Floating<To>) {
      return round_to<To>([&] { return mpfr_set(result_, a_, mode_); });
    } else if constexpr (std::is_signed_v<To>) {
      return To(std::clamp<i64>(mpfr_get_si(a_, mode_), std::numeric_limits<To>::min(),
                                std::numeric_limits<To>::max()));
    } else {
      return To(std::min<u64>(mpfr_get_ui(a_, mode_), std::numeric_limits<To>::max()));
    }
  }

  template <class To, class From>
  double from_integer(From x) {
    return round_to<To>([&] {
      return std::is_signed_v<From> ? mpfr_set_si(result_, x, mode_) : mpfr_set_ui(result_, x, mode_);
    });
  }

 private:
  template <class T>
  [[nodiscard]] double flush(double x) const {
    const double min_normal = exact(from_bits<T>(Format<T>::min_normal));
    return flush_[sizeof(T) / 4] && std::fabs(x) < min_normal ? std::copysign(0.0, x) : x;
  }

  template <class T, class Compute>
  double round_to(Compute compute) {
    constexpr int digits = sizeof(T) == 2 ? 11 : sizeof(T) == 4 ? 24 : 53;
    constexpr int top = sizeof(T) == 2 ? 16 : sizeof(T) == 4 ? 128 : 1024;
    mpfr_set_prec(result_, digits);
    const int direction = compute();
    mpfr_set_emin(4 - top - digits);
    mpfr_set_emax(top);
    mpfr_subnormalize(result_, mpfr_check_range(result_, direction, mode_), mode_);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    return flush<T>(mpfr_get_d(result_, MPFR_RNDN));
  }

  mpfr_rnd_t mode_;
  bool flush_[3];
  mpfr_t a_, b_, c_, result_;
};

template <class T>
struct Cases {
  std::vector<T> a, b, c;
  std::vector<u64> integers;
};

/// Long runs of zeros or ones make ties, exact results and carries.
u64 patterned_word() {
  const u64 sparse = u64{1} << random_below(64) | u64{1} << random_below(64);
  const u64 patterns[] = {random_word(), random_word(), sparse, ~sparse, random_word() << random_below(64), 0,
                          ~u64{0}};
  return patterns[random_below(7)];
}

/// With a random sign and fraction. An exponent below the normal range makes a subnormal.
template <class T>
T number_near(int exponent) {
  constexpr int bias = Format<T>::bias;
  const u64 sign = random_word() & Format<T>::sign;
  const u64 fraction = patterned_word() & (Format<T>::min_normal - 1U);
  if (exponent > -bias)
    return from_bits<T>(sign | u64(std::min(exponent, bias) + bias) << Format<T>::fraction | fraction);
  return from_bits<T>(sign | (Format<T>::min_normal | fraction) >>
                                 std::min(1 - bias - exponent, Format<T>::fraction));
}

/// Any exponent, or one where some format or integer type begins or ends.
template <class T>
int random_exponent() {
  constexpr int bias = Format<T>::bias;
  constexpr int fraction = Format<T>::fraction;
  if (random_below(2) == 0) return random_below(2 * bias + fraction) - bias - fraction + 1;
  constexpr int edges[] = {
      0, 0, -14, -24, 15, 23, 31, 52, 63, 127, -126, -149, bias, -bias, -bias - fraction};
  const int edge = edges[random_below(std::size(edges))];
  return (std::abs(edge) > bias + fraction ? 0 : edge) + random_below(5) - 2;
}

template <class T>
Cases<T> make_cases(std::size_t count) {
  constexpr u64 least = Format<T>::min_normal;
  constexpr u64 infinity = Format<T>::infinity;
  constexpr u64 one = u64{Format<T>::bias} * least;
  std::vector<T> special{from_bits<T>(infinity + 1)};
  for (const u64 bits : {u64{0}, u64{1}, least - 1, least, one - 1, one, one + 1, infinity - 1, infinity}) {
    special.push_back(from_bits<T>(bits));
    special.push_back(from_bits<T>(bits | Format<T>::sign));
  }

  Cases<T> cases;
  const auto push = [&](T a, T b, T c) {
    cases.a.push_back(a);
    cases.b.push_back(b);
    cases.c.push_back(c);
    cases.integers.push_back((patterned_word() >> random_below(2) * random_below(64)) *
                             (random_below(4) == 0 ? -1 : 1));
  };
  for (const T a : special) {
    for (const T b : special) {
      for (const T c : special) push(a, b, c);
    }
  }
  while (cases.a.size() < count) {
    // Aim the sum, the product or the quotient at a chosen exponent, and the addend at the product.
    const int first = random_exponent<T>();
    const int aim = random_exponent<T>();
    const int spread = 2 * Format<T>::fraction + 12;
    const int seconds[] = {aim, aim - first, first - aim, first - random_below(spread)};
    const int second = seconds[random_below(4)];
    const T a = number_near<T>(first);
    const T b = number_near<T>(second);
    const T addends[] = {number_near<T>(random_exponent<T>()),
                         from_bits<T>(bits_of(-(a * b)) + random_below(3) - 1),
                         number_near<T>(first + second + random_below(2 * spread) - spread)};
    push(a, b, addends[random_below(3)]);
  }
  return cases;
}

template <class T>
struct Results {
  std::vector<T> scalars, packets;
  std::vector<Conversions<T>> conversions;
};

template <class T>
Results<T> compute(const Cases<T>& cases) {
  using Job = ArithmeticJob<T>;
  const i64 count = std::ssize(cases.a);
  const DeviceArray a(cases.a), b(cases.b), c(cases.c);
  const DeviceArray integers(cases.integers);
  const DeviceArray<T> scalars(policy_count * calculation_count * count);
  const DeviceArray<T> packets(policy_count * calculation_count * count);
  const DeviceArray<Conversions<T>> conversions(policy_count * count);
  run(Job{count, a.data(), b.data(), c.data(), integers.data(), scalars.data(), packets.data(),
          conversions.data()},
      {1 + count / (Job::threads * Job::share)});
  return {scalars.read(), packets.read(), conversions.read()};
}

template <class T>
void check_policy(int policy, Oracle& oracle, const Cases<T>& cases, const Results<T>& results) {
  const std::size_t count = cases.a.size();
  for (std::size_t i = 0; i < count && !testing::Test::HasFailure(); ++i) {
    const u64 integer = cases.integers[i];
    const auto expect = [&](const char* name, auto actual, auto expected) {
      if (identical(actual, expected)) return;
      ADD_FAILURE() << std::hexfloat << name << " under policy " << policy << " gives " << actual << ", not "
                    << expected << ", for " << exact(cases.a[i]) << ", " << exact(cases.b[i]) << ", "
                    << exact(cases.c[i]) << " and the integer " << integer;
    };
    oracle.set_operands(cases.a[i], cases.b[i], cases.c[i]);
    for (int calculation = 0; calculation < calculation_count; ++calculation) {
      const char* const names[] = {"add", "subtract", "multiply", "fma", "divide", "sqrt"};
      const std::size_t at = (policy * calculation_count + calculation) * count + i;
      const double expected = oracle.calculate<T>(calculation);
      expect(names[calculation], exact(results.scalars[at]), expected);
      expect("a packet", exact(results.packets[at]), expected);
    }
    const Conversions<T>& converted = results.conversions[policy * count + i];
    expect("to half", exact(converted.to_half), oracle.convert<Half>());
    expect("to float", exact(converted.to_float), oracle.convert<float>());
    expect("to double", converted.to_double, oracle.convert<double>());
    expect("a packet to double", converted.packet_to_double, converted.to_double);
    expect("to i32", converted.to_i32, oracle.convert<i32>());
    expect("to u32", converted.to_u32, oracle.convert<u32>());
    expect("to i64", converted.to_i64, oracle.convert<i64>());
    expect("to u64", converted.to_u64, oracle.convert<u64>());
    expect("from i32", exact(converted.from_i32), oracle.from_integer<T>(i32(integer)));
    expect("from u32", exact(converted.from_u32), oracle.from_integer<T>(u32(integer)));
    expect("from i64", exact(converted.from_i64), oracle.from_integer<T>(i64(integer)));
    expect("from u64", exact(converted.from_u64), oracle.from_integer<T>(integer));
  }
}

template <class T>
void check_arithmetic() {
  const Cases<T> cases = make_cases<T>(1 << 15);
  const Results<T> results = compute(cases);
  k::detail::static_for<policy_count>([&]<int Policy>(k::detail::Constant<Policy>) {
    constexpr auto flush = k::Subnormals::flush;
    Oracle oracle(rounding_of<Policy>, subnormals_of<Policy, 2> == flush, subnormals_of<Policy, 4> == flush,
                  subnormals_of<Policy, 8> == flush);
    check_policy(Policy, oracle, cases, results);
  });
}

TEST(Arithmetic, Half) { check_arithmetic<Half>(); }
TEST(Arithmetic, Float) { check_arithmetic<float>(); }
TEST(Arithmetic, Double) { check_arithmetic<double>(); }

TEST(Arithmetic, ASubnormalRaisesOneOnlyIfKept) {
  constexpr int count = ArithmeticJob<float>::share;
  const std::vector<float> tiny(count, 1e-38F);
  const auto results = compute<float>({std::vector(count, 1.0F), tiny, tiny, std::vector<u64>(count)});
  constexpr int keep = 1;
  constexpr int flush = 5;
  static_assert(rounding_of<keep> == k::Rounding::up && rounding_of<flush> == k::Rounding::up);
  EXPECT_EQ(results.scalars[keep * calculation_count * count], 1 + 0x1p-23F);
  EXPECT_EQ(results.scalars[flush * calculation_count * count], 1);
}

}  // namespace
}  // namespace papilio::kernel_test
