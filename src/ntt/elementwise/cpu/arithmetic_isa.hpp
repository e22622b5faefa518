// Arithmetic on dense runs of a field's elements, in its ring.
//
// A modular product is a long chain of dependent instructions, so each loop takes several packets abreast.
#pragma once

#include "ntt/cpu/field_steps_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

template <class Entry, class Format>
class RunArithmetic {
  using Ring = typename Format::Ring;
  using Scalar = typename Format::Scalar;
  using Value = typename Ring::Value;
  using Operation = math::CellOperation;
  static constexpr int lanes = Format::lanes;
  static constexpr bool is_wide = sizeof(Scalar) > 8;
  static constexpr bool is_montgomery = Entry::montgomery_bits > 0;

 public:
  static constexpr int abreast = is_wide || lanes == 1 ? 1 : 4;

  static bool map(Operation operation, const void* constants, const Operands& given) {
    const RunArithmetic self(constants);
    const Operands run = given;
    switch (operation) {
      case Operation::add: self.template sums<false>(run); break;
      case Operation::subtract: self.template sums<true>(run); break;
      case Operation::multiply: self.template products<2>(run); break;
      case Operation::multiply_add: self.template products<3>(run); break;
      case Operation::power: self.powers(run); break;
      case Operation::dot: self.dot(run); break;
      default: return self.inverses(run);
    }
    return true;
  }

  static void multiply_spectra(const void* constants, void* into, const void* by, i64 count) {
    const RunArithmetic self(constants);
    auto* const a = static_cast<Scalar*>(into);
    const auto* const b = static_cast<const Scalar*>(by);
    for (i64 first = 0; first < count; first += abreast * lanes) {
      Value x[abreast];
      each([&](int i) PAPILIO_INLINE {
        x[i] = self.ring_.as_twiddle(self.narrow(Format::load(b + first + i * lanes)));
      });
      each([&](int i) PAPILIO_INLINE { x[i] = self.times(Format::load(a + first + i * lanes), x[i]); });
      each([&](int i) PAPILIO_INLINE { Format::store(a + first + i * lanes, x[i]); });
    }
  }

 private:
  /// How far ahead the inputs are prefetched.
  static constexpr int prefetch_bytes = 2048;

  PAPILIO_KERNEL explicit RunArithmetic(const void* constants) : ring_(constants_at<Format>(constants)) {}

  template <int Count = abreast, class Body>
  PAPILIO_KERNEL static void each(Body body) {
    static_for<Count>(body);
  }

  /// Gives `body()`. In a wide field that is a call, or the loops would take minutes to compile.
  template <class Body>
  PAPILIO_KERNEL static Value outlined(Body body) {
    if constexpr (is_wide) {
      return [&]() __attribute__((noinline)) { return body(); }();
    } else {
      return body();
    }
  }
  template <class Twiddle>
  PAPILIO_KERNEL Value times(const Value& x, const Twiddle& w) const {
    return outlined([&]() PAPILIO_INLINE { return ring_.product(x, w); });
  }
  PAPILIO_KERNEL Value combine(const Value& a, const Value& b) const {
    return outlined([&]() PAPILIO_INLINE { return ring_.combine(a, b); });
  }
  PAPILIO_KERNEL Value twiddle_of(const Value& x) const {
    return outlined([&]() PAPILIO_INLINE { return ring_.twiddle_of(x); });
  }
  PAPILIO_KERNEL Value narrow(const Value& x) const { return math::unmultiplied(ring_, Twiddled::rest, x); }
  /// The canonical word of a product. In Montgomery's form on words, that is its twiddle, which costs less.
  PAPILIO_KERNEL Value finish(const Value& x) const {
    if constexpr (is_montgomery && !is_wide) {
      return ring_.as_twiddle(x);
    } else {
      return ring_.canonical(x);
    }
  }
  template <bool Subtracts = false>
  PAPILIO_KERNEL Value sum(const Value& a, const Value& b) const {
    auto total = ring_.lead(ring_.lift(a));
    auto difference = ring_.lift(b);
    ring_.template butterfly<2, 0>(total, difference);
    return ring_.reduce(Subtracts ? difference : total);
  }

  PAPILIO_KERNEL Value admitted(const Scalar& word) const {
    Value x[1] = {Format::splat(word)};
    ring_.admit(x);
    return x[0];
  }
  /// A field on doubles admits the bits of integers.
  PAPILIO_KERNEL Value one() const {
    if constexpr (kernel::detail::same<Scalar, double>) {
      return admitted(kernel::detail::bit_cast<double>(u64{1}));
    } else {
      return admitted(Scalar{1});
    }
  }
  /// The twiddle of Montgomery's radix, which restores what a product by `as_twiddle` divides by.
  PAPILIO_KERNEL Value radix() const { return twiddle_of(twiddle_of(one())); }

  /// Calls `body(x, first)` on groups of packets, where x[k Count + i] is packet i of input k from element
  /// `first` on.
  template <int Inputs, bool HasRest = true, class Body>
  PAPILIO_KERNEL void for_each_group(const Operands& run, Body body) const {
    Scalar repeated[Inputs][abreast * lanes];
    const Scalar* inputs[Inputs];
    each<Inputs>([&](int k) PAPILIO_INLINE {
      inputs[k] = static_cast<const Scalar*>(run.inputs[k]);
      if (run.steps[k] != 0) return;
      for (Scalar& word : repeated[k]) word = *inputs[k];
      inputs[k] = repeated[k];
    });
    i64 first = 0;
    const auto loop = [&](auto count) PAPILIO_INLINE {
      for (; first + count * lanes <= run.count; first += count * lanes) {
        Value x[Inputs * count];
        each<Inputs * count>([&](int i) PAPILIO_INLINE {
          const Scalar* const at = inputs[i / count] + i % count * lanes;
          if (run.prefetches) __builtin_prefetch(reinterpret_cast<const char*>(at) + prefetch_bytes, 0, 2);
          x[i] = Format::load(at);
        });
        ring_.admit(x);
        body(x, first, count);
        each<Inputs>([&](int k) PAPILIO_INLINE { inputs[k] += run.steps[k] * count * lanes; });
      }
    };
    loop(math::Constant<abreast>{});
    if constexpr (HasRest && abreast > 1) loop(math::Constant<1>{});
  }
  PAPILIO_KERNEL static void store(const Operands& run, i64 first, int i, const Value& word) {
    Format::store(static_cast<Scalar*>(run.out) + first + i * lanes, word);
  }

  template <bool Subtracts>
  __attribute__((noinline)) void sums(const Operands run) const {
    for_each_group<2>(run, [&](auto& x, i64 first, auto count) PAPILIO_INLINE {
      each<count>([&](int i) PAPILIO_INLINE { x[i] = ring_.canonical(sum<Subtracts>(x[i], x[count + i])); });
      each<count>([&](int i) PAPILIO_INLINE { store(run, first, i, x[i]); });
    });
  }

  /// With three inputs, the third is added. A b that is one number is the factor itself.
  template <int Inputs>
  __attribute__((noinline)) void products(const Operands run) const {
    const bool has_one_b = run.steps[1] == 0;
    const auto factor =
        ready(ring_, has_one_b ? twiddle_of(admitted(*static_cast<const Scalar*>(run.inputs[1]))) : radix());
    for_each_group<Inputs>(run, [&](auto& x, i64 first, auto count) PAPILIO_INLINE {
      if (!has_one_b)
        each<count>([&](int i) PAPILIO_INLINE { x[i] = times(x[i], ring_.as_twiddle(x[count + i])); });
      if (has_one_b || is_montgomery) each<count>([&](int i) PAPILIO_INLINE { x[i] = times(x[i], factor); });
      each<count>([&](int i) PAPILIO_INLINE {
        if constexpr (Inputs == 3) {
          x[i] = ring_.canonical(sum(x[i], x[2 * count + i]));
        } else {
          x[i] = finish(x[i]);
        }
      });
      each<count>([&](int i) PAPILIO_INLINE { store(run, first, i, x[i]); });
    });
  }

  /// Takes narrow values to their powers, by squaring from the exponent's highest bit, which must be above
  /// bit 0. The last product is with a plain value, which takes the result out of Montgomery's form for
  /// nothing.
  PAPILIO_KERNEL void raise(Value (&x)[abreast], const math::WideWord& exponent, const Value& unit) const {
    Value base[abreast];
    Value power[abreast];
    each([&](int i) PAPILIO_INLINE { power[i] = base[i] = twiddle_of(x[i]); });
    for (int bit = math::bit_length(exponent) - 2;; --bit) {
      each([&](int i) PAPILIO_INLINE { power[i] = combine(power[i], power[i]); });
      if (bit == 0) break;
      if (math::has_bit(exponent, bit))
        each([&](int i) PAPILIO_INLINE { power[i] = combine(power[i], base[i]); });
    }
    const bool is_odd = math::has_bit(exponent, 0);
    each([&](int i) PAPILIO_INLINE { x[i] = times(is_odd ? x[i] : unit, power[i]); });
  }

  __attribute__((noinline)) void powers(const Operands run) const {
    const Value unit = one();
    for_each_group<1, false>(run, [&](Value(&x)[abreast], i64 first, auto /*count*/) PAPILIO_INLINE {
      raise(x, *run.exponent, unit);
      each([&](int i) PAPILIO_INLINE { store(run, first, i, finish(x[i])); });
    });
  }

  /// Montgomery's batch inversion, in which each lane inverts the product of its elements. Those count as
  /// twiddles as they stand. The radix R that each product then divides by cancels but for one factor R.
  __attribute__((noinline)) bool inverses(const Operands run) const {
    auto* const before = static_cast<Scalar*>(run.scratch);
    const Value unit = one();
    Value all[abreast];
    each([&](int i) PAPILIO_INLINE { all[i] = twiddle_of(unit); });
    for_each_group<1, false>(run, [&](Value(&x)[abreast], i64 first, auto /*count*/) PAPILIO_INLINE {
      each([&](int i) PAPILIO_INLINE {
        Format::store(before + first + i * lanes, all[i]);
        all[i] = combine(all[i], ring_.as_twiddle(x[i]));
      });
    });
    Scalar words[abreast * lanes];
    each([&](int i)
             PAPILIO_INLINE { Format::store(words + i * lanes, ring_.canonical(times(all[i], radix()))); });
    for (const Scalar& word : words) {
      const Scalar zero{};
      if (__builtin_memcmp(&word, &zero, sizeof word) == 0) return false;
    }
    // The exponent p - 2 is 1 modulo 3, where each element is its own inverse.
    if (math::bit_length(*run.exponent) > 1) raise(all, *run.exponent, unit);
    for (i64 first = run.count - abreast * lanes; first >= 0; first -= abreast * lanes) {
      Value x[abreast];
      each([&](int i) PAPILIO_INLINE {
        x[i] = Format::load(static_cast<const Scalar*>(run.inputs[0]) + first + i * lanes);
      });
      ring_.admit(x);
      each([&](int i) PAPILIO_INLINE {
        store(run, first, i, finish(times(all[i], Format::load(before + first + i * lanes))));
        all[i] = times(all[i], ring_.as_twiddle(x[i]));
      });
    }
    return true;
  }

  /// Leaves one packet of partial sums.
  __attribute__((noinline)) void dot(const Operands run) const {
    Value sums[abreast];
    each([&](int i) PAPILIO_INLINE { sums[i] = admitted(Scalar{}); });
    if constexpr (requires { Ring::max_terms; }) {
      for (i64 first = 0; first < run.count; first += Ring::max_terms * lanes) {
        const auto terms = int(math::min<i64>(Ring::max_terms, (run.count - first) / lanes));
        sums[0] = sum(sums[0], ring_.dot(terms, [&](int term, int k) PAPILIO_INLINE {
          const auto* const input = static_cast<const Scalar*>(run.inputs[k]);
          return run.steps[k] == 0 ? Format::splat(*input) : Format::load(input + first + term * lanes);
        }));
      }
    } else {
      for_each_group<2>(run, [&](auto& x, i64 /*first*/, auto count) PAPILIO_INLINE {
        each<count>([&](int i) PAPILIO_INLINE { x[i] = times(x[i], ring_.as_twiddle(x[count + i])); });
        each<count>([&](int i) PAPILIO_INLINE { sums[i] = narrow(sum(sums[i], x[i])); });
      });
    }
    static_for<abreast, 1>([&](int i) PAPILIO_INLINE { sums[0] = narrow(sum(sums[0], sums[i])); });
    store(run, 0, 0, finish(times(sums[0], radix())));
  }

  Ring ring_;
};

}  // namespace papilio::cpu::PAPILIO_TARGET
