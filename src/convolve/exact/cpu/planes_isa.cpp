// The routines of exact convolution that work on doubles.
#include "convolve/exact/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"
#include "papilio/kernel/operations.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

namespace exact = math::exact;
using exact::TilePlan;
using math::splat;
using math::static_for;
using Lane = Native<double>;
constexpr int lanes = Lane::size;

template <bool Fine>
exact::InputStats<double> stats_of_all(const double* numbers, i64 count) {
  exact::InputStats<Lane> found = exact::empty_stats<Lane>();
  for (i64 x = 0; x < count; x += lanes) exact::take<Fine>(found, kernel::load<Lane>(numbers + x));
  const auto sum = [](Lane each) PAPILIO_INLINE { return kernel::reduce(each, kernel::add); };
  return {kernel::reduce(found.largest, kernel::maximum),
          kernel::reduce(found.finest, kernel::minimum),
          sum(found.sum),
          sum(found.squares),
          sum(found.exponents),
          sum(found.fineness),
          sum(found.nonzeros)};
}

exact::InputStats<double> stats(const double* numbers, i64 count, bool fine) {
  return fine ? stats_of_all<true>(numbers, count) : stats_of_all<false>(numbers, count);
}

bool clean(double* numbers, i64 count) {
  bool found = false;
  for (i64 x = 0; x < count; x += lanes) {
    const Lane given = kernel::load<Lane>(numbers + x);
    const Lane finite = exact::finite_or_zero(given);
    found = found || kernel::any(given != finite);
    kernel::store(numbers + x, finite);
  }
  return found;
}

void interleave(const double* re, const double* im, i64 count, i64 next, double* to) {
  for (i64 x = 0; x < count; x += lanes) {
    __builtin_prefetch(re + x + next, 0, 2);
    __builtin_prefetch(im + x + next, 0, 2);
    kernel::store(to + 2 * x, kernel::load<Lane>(re + x));
    kernel::store(to + 2 * x + lanes, kernel::load<Lane>(im + x));
  }
}

bool settle(const TilePlan& tile_plan, const exact::Target& given, const double* from, double factor,
            i64 count, Results& results) {
  const exact::Target target = given;
  const double bound = tile_plan.bound;
  const auto run = [&](double snap) PAPILIO_INLINE {
    Lane moved = splat<Lane>(0);
    for (i64 x = 0; x < count; x += lanes) {
      const Lane cell = kernel::load<Lane>(from + 2 * x) * splat<Lane>(factor);
      if (snap != 0) moved = kernel::max(moved, kernel::abs(cell - exact::snapped(cell, snap)));
      kernel::store(results.rows[0] + x, exact::settled(cell, bound, snap, target));
    }
    return snap == 0 || kernel::all(moved < splat<Lane>(tile_plan.slack));
  };
  return tile_plan.snap == 0 ? run(0) : run(tile_plan.snap);
}

enum class Kind { exact_chains, chains, pairs };

/// Adds to the sums of some packets of cells, from cell x on.
template <Kind K, int Packets>
PAPILIO_KERNEL void add_terms(const Terms& terms, double lift, i64 x, exact::Sum<Lane>* sums) {
  const i64 chain = K == Kind::chains ? exact::chain_terms : terms.count;
  for (i64 first = 0; first < terms.count; first += chain) {
    exact::Sum<Lane> own[Packets];
    for (i64 j = first, end = math::min(terms.count, first + chain); j < end; ++j) {
      const Lane weight = splat<Lane>(terms.weights[j] * (terms.sign * lift));
      const double* const cells = terms.plane + x - terms.offsets[j];
      static_for<Packets>([&](int p) PAPILIO_INLINE {
        const Lane cell = kernel::load_unaligned<Lane>(cells + p * lanes);
        if constexpr (K == Kind::pairs) {
          own[p].add_product(weight, cell);
        } else {
          own[p].head = kernel::mul_add(weight, cell, own[p].head);
          if constexpr (K == Kind::chains)
            own[p].size = kernel::mul_add(kernel::abs(weight), kernel::abs(cell), own[p].size);
        }
      });
    }
    static_for<Packets>([&](int p) PAPILIO_INLINE { sums[p].join(own[p]); });
  }
}

template <Kind K, int Packets>
PAPILIO_KERNEL void sum_from(const Terms& terms, double lift, i64 x, i64 count, exact::Sum<Lane>* sums) {
  for (; x + Packets * lanes <= count; x += Packets * lanes)
    add_terms<K, Packets>(terms, lift, x, sums + x / lanes);
  if constexpr (Packets > 1) sum_from<K, Packets / 2>(terms, lift, x, count, sums);
}

int sum(const TilePlan& tile_plan, const exact::Policy& policy, const Terms* terms, i64 count,
        Results& results) {
  const exact::Summing summing = tile_plan.summing;
  const exact::Target target = policy.target;
  const auto lift = kernel::detail::power_of_two<double>(summing.lift);
  const bool in_pairs = tile_plan.precision == 1;
  // Raw memory, since an array of sums would clear all of them, and a short run needs few.
  alignas(exact::Sum<Lane>) char room[Results::cells / lanes * sizeof(exact::Sum<Lane>)];
  auto* const sums = reinterpret_cast<exact::Sum<Lane>*>(room);
  for (i64 packet = 0; packet < count / lanes; ++packet) sums[packet] = {};
  for (int part = 0; part < policy.parts; ++part) {
    const Terms own = terms[part];
    // Each takes as many packets at once as the registers hold, to cover the latency of an addition.
    if (in_pairs) {
      sum_from<Kind::pairs, lanes == 8 ? 4 : 2>(own, lift, 0, count, sums);
    } else if (summing.chains_are_exact) {
      sum_from<Kind::exact_chains, 8>(own, lift, 0, count, sums);
    } else {
      sum_from<Kind::chains, 4>(own, lift, 0, count, sums);
    }
  }
  const bool is_integral = policy.result_is_integer;
  for (i64 x = 0; x < count; x += lanes) {
    const exact::Sum<Lane>& total = sums[x / lanes];
    kernel::store(results.rows[0] + x, is_integral ? total.head : total.result(summing, in_pairs, target));
    if (is_integral && in_pairs) kernel::store(results.rows[1] + x, total.tail);
  }
  return is_integral && in_pairs ? 2 : 1;
}

/// A dot product in two alternating sums, so that an addition need not wait for the one before.
template <class Add>
PAPILIO_KERNEL exact::Sum<Lane> dot_by(const Dot& dot, Add add) {
  exact::Sum<Lane> total;
  exact::Sum<Lane> even;
  exact::Sum<Lane> odd;
  const auto end_chains = [&]() PAPILIO_INLINE {
    total.join(even);
    total.join(odd);
    even = odd = {};
  };
  i64 room = exact::chain_terms;
  for (i64 index = 0; index < dot.row_count; ++index) {
    const double* const weights = dot.weights + index * dot.pitch;
    const double* const cells = dot.signal - dot.rows[index];
    __builtin_prefetch(dot.signal - dot.rows[math::min(index + 4, dot.row_count - 1)] + dot.begin, 0, 3);
    const auto term = [&](exact::Sum<Lane>& sum, i64 k) PAPILIO_INLINE {
      add(sum, kernel::load<Lane>(weights + k), kernel::load_unaligned<Lane>(cells + k));
    };
    for (i64 k = math::max(dot.begin, dot.rows[index] - dot.before) & -lanes; k < dot.end; k += 2 * lanes) {
      term(even, k);
      if (k + lanes < dot.end) term(odd, k + lanes);
      if (--room > 0) continue;
      end_chains();
      room = exact::chain_terms;
    }
  }
  end_chains();
  return total;
}

DotSum dot(const Dot& given, int lift, bool in_pairs, DotSum start) {
  const Dot dot = given;
  const Lane factor = splat<Lane>(kernel::detail::power_of_two<double>(lift));
  const auto chain = [](exact::Sum<Lane>& own, Lane a, Lane b) PAPILIO_INLINE {
    const Lane product = a * b;
    own.head = own.head + product;
    own.size = own.size + kernel::abs(product);
  };
  const auto lifted_chain = [&](exact::Sum<Lane>& own, Lane a, Lane b)
                                PAPILIO_INLINE { chain(own, a * factor, b); };
  const auto pair = [&](exact::Sum<Lane>& own, Lane a, Lane b)
                        PAPILIO_INLINE { own.add_product(a * factor, b); };
  const exact::Sum<Lane> total = in_pairs    ? dot_by(dot, pair)
                                 : lift != 0 ? dot_by(dot, lifted_chain)
                                             : dot_by(dot, chain);
  exact::Sum<double> sum{start.head, start.tail, start.size};
  for (int i = 0; i < lanes; ++i)
    sum.join({dot.sign * total.head.lane(i), dot.sign * total.tail.lane(i), total.size.lane(i)});
  return {sum.head, sum.tail, sum.size};
}

/// The loop is inlined twice, so that the compiler can vectorize the copy whose stride is a constant.
template <class T>
bool write_as(const double* numbers, i64 count, char* to, i64 stride) {
  i64 wrong = 0;
  const auto write = [&](i64 bytes) PAPILIO_INLINE {
    for (i64 x = 0; x < count; ++x) {
      T& cell = *reinterpret_cast<T*>(to + x * bytes);
      if constexpr (kernel::detail::Real<T>) {
        cell = T(numbers[x]);
        wrong |= math::is_nan(numbers[x]) ? 1 : 0;
      } else {
        const auto integer = i64(numbers[x]);
        cell = T(integer);
        wrong |= (i64(T(integer)) ^ integer) | (T(-1) > 0 ? integer >> 63 : 0);
      }
    }
  };
  stride == sizeof(T) ? write(sizeof(T)) : write(stride);
  return wrong == 0;
}

bool write(const double* numbers, i64 count, Type type, char* to, i64 stride, i64 ahead) {
  for (i64 line = 0; line < count * stride && stride <= line_bytes; line += line_bytes)
    __builtin_prefetch(to + ahead + line, 0, 2);
  switch (type) {
    case Type::int8: return write_as<signed char>(numbers, count, to, stride);
    case Type::int16: return write_as<short>(numbers, count, to, stride);
    case Type::int32: return write_as<math::i32>(numbers, count, to, stride);
    case Type::int64: return write_as<i64>(numbers, count, to, stride);
    case Type::uint8: return write_as<unsigned char>(numbers, count, to, stride);
    case Type::uint16: return write_as<unsigned short>(numbers, count, to, stride);
    case Type::uint32: return write_as<math::u32>(numbers, count, to, stride);
    case Type::uint64: return write_as<u64>(numbers, count, to, stride);
    case Type::float32: return write_as<float>(numbers, count, to, stride);
    case Type::float64: return write_as<double>(numbers, count, to, stride);
    default: break;
  }
  bool fine = true;
  for (i64 x = 0; x < count; ++x) {
    math::write_real(to + x * stride, type, numbers[x]);
    fine = fine && !math::is_nan(numbers[x]);
  }
  return fine;
}

i64 find_nan(const double* numbers, i64 first, i64 end) {
  for (; first + lanes <= end; first += lanes) {
    const Lane packet = kernel::load_unaligned<Lane>(numbers + first);
    if (kernel::any(packet != packet)) break;  // NOLINT(misc-redundant-expression): true of NaN
  }
  while (first < end && !math::is_nan(numbers[first])) ++first;
  return first;
}

}  // namespace

ExactRoutines exact_routines() { return {stats, clean, interleave, settle, sum, dot, write, find_nan}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
