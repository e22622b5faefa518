// A transform across lanes, which are the members of a group or the elements of a packet.
//
// Each of L lanes holds N points. It transforms them in registers, and multiplies them by the twiddles of the
// four-step algorithm. What is left is N transforms of length L across the lanes, by decimation in frequency.
// Before each level, two lanes swap half of their points, so that each has whole butterflies.
#pragma once

#include "papilio/kernel/group.hpp"
#include "papilio/kernel/ring/butterfly.hpp"

namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

/// A residue, or a packet of them, in the form in which a product takes it.
template <class Value>
struct Factor {
  Value entry;
};

// Both kinds of lanes take their patterns as functors of a lane's number that capture nothing.

template <class Word, class Group>
struct GroupLanes {
  static_assert(Group::kind == GroupKind::fixed, "a transform takes a sub-group or a fixed-size group");
  using Value = Word;
  static constexpr int count = Group::max_members;
  Group group;

  template <class Make>
  PAPILIO_KERNEL Value generate(Make make) const {
    return make(group.local_index());
  }
  template <class Test>
  PAPILIO_KERNEL Value select(Test test, Value yes, Value no) const {
    return test(group.local_index()) != 0 ? yes : no;
  }
  template <class Source>
  PAPILIO_KERNEL Value read(Source source, Value x) const {
    return shuffle(group, x, source(group.local_index()));
  }
};

template <class P>
struct PacketLanes {
  static_assert(P::size <= 32, "a transform takes packets of up to 32 lanes");
  using Value = P;
  static constexpr int count = P::size;

  template <class Make>
  PAPILIO_KERNEL Value generate(Make make) const {
    return P::generate(make);
  }
  template <class Test>
  PAPILIO_KERNEL Value select(Test /*test*/, Value yes, Value no) const {
    return P::pick(yes, no, [](int i) { return Test{}(i) != 0 ? i : count + i; });
  }
  template <class Source>
  PAPILIO_KERNEL Value read(Source source, Value x) const {
    return P::pick(x, x, source);
  }
};

template <int N, bool Inverse, class Field, class Lanes>
class LaneTransform {
  using Word = typename Field::Word;
  using Value = typename Lanes::Value;
  using Twiddle = Factor<Value>;
  static constexpr int lanes = Lanes::count;
  static constexpr int levels = lanes == 32 ? 5 : lanes == 16 ? 4 : lanes == 8 ? 3 : lanes / 2;

 public:
  PAPILIO_KERNEL LaneTransform(const Field& field, Lanes own) : field_(field), lanes_(own) {
    const Word root = field.template papilio_root<N * lanes, Inverse>();
    const auto powers = [&](Word base, int mask) PAPILIO_INLINE {
      return lanes_.generate([&](int lane) { return field.power(base, lane & mask); });
    };
    const Twiddle ratio = field.factor(powers(root, lanes - 1));
    Value power = splat<Value>(Inverse ? field.template papilio_reciprocal<N * lanes>() : 1);
    static_for<N>([&](int i) PAPILIO_INLINE {
      between_[i] = field.factor(power);
      power = field.multiply(power, ratio);
    });
    static_for<levels, 1>([&](int level) PAPILIO_INLINE {
      across_[level] = field.factor(powers(field.power(root, N * lanes / 2 >> level), (1 << level) - 1));
    });
  }

  PAPILIO_KERNEL void operator()(Value (&x)[N]) const {
    if constexpr (!Inverse) in_registers(x);
    if constexpr (N == 1) {
      Value copy = x[0];
      across_lanes(x[0], copy);
    } else {
      static_for<N / 2>([&](int i) PAPILIO_INLINE { across_lanes(x[i], x[i + N / 2]); });
    }
    if constexpr (Inverse) in_registers(x);
  }

 private:
  PAPILIO_KERNEL void in_registers(Value (&x)[N]) const {
    Value y[N];
    if constexpr (Inverse) {
      static_for<N>([&](int k)
                        PAPILIO_INLINE { y[k] = field_.multiply(x[math::place(N, k, 1)], between_[k]); });
      field_.template papilio_transform<true>(y);
      static_for<N>([&](int i) PAPILIO_INLINE { x[i] = y[i]; });
    } else {
      field_.template papilio_transform<false>(x);
      static_for<N>([&](int k) PAPILIO_INLINE { y[k] = k == 0 ? x[0] : field_.multiply(x[k], between_[k]); });
      static_for<N>([&](int k) PAPILIO_INLINE { x[math::place(N, k, 1)] = y[k]; });
    }
  }

  /// Two transforms across the lanes. Each swap exchanges the bit that tells a from b with a bit of the
  /// lane's number, so after all levels the bits have moved down by one, and a rotation puts them back.
  PAPILIO_KERNEL void across_lanes(Value& a, Value& b) const {
    if constexpr (Inverse && levels > 0) rotate(a, b);
    static_for<levels>([&](auto step) PAPILIO_INLINE {
      constexpr int level = Inverse ? step.value : levels - 1 - step.value;
      if constexpr (!Inverse) trade<1 << level>(a, b);
      if constexpr (Inverse && level > 0) b = field_.multiply(b, across_[level]);
      const Value difference = field_.subtract(a, b);
      a = field_.add(a, b);
      b = difference;
      if constexpr (!Inverse && level > 0) b = field_.multiply(b, across_[level]);
      if constexpr (Inverse) trade<1 << level>(a, b);
    });
    if constexpr (!Inverse && levels > 0) rotate(a, b);
  }

  template <int Bit>
  struct HasBit {
    PAPILIO_KERNEL constexpr int operator()(int lane) const { return lane & Bit; }
  };
  template <int Bit>
  struct Partner {
    PAPILIO_KERNEL constexpr int operator()(int lane) const { return lane ^ Bit; }
  };
  /// The lane's number rotated right by one bit, or left if `Inverse`, with the bit that wraps round flipped.
  template <int Flip>
  struct Rotated {
    PAPILIO_KERNEL constexpr int operator()(int lane) const {
      return Inverse ? (2 * lane % lanes + lane / (lanes / 2)) ^ Flip
                     : lane / 2 + ((lane & 1) ^ Flip) * (lanes / 2);
    }
  };

  /// A lane without the bit gives its b for its partner's a.
  template <int Bit>
  PAPILIO_KERNEL void trade(Value& a, Value& b) const {
    const Value taken = lanes_.read(Partner<Bit>{}, lanes_.select(HasBit<Bit>{}, a, b));
    a = lanes_.select(HasBit<Bit>{}, taken, a);
    b = lanes_.select(HasBit<Bit>{}, b, taken);
  }

  PAPILIO_KERNEL void rotate(Value& a, Value& b) const {
    const HasBit<Inverse ? 1 : lanes / 2> giving;
    const HasBit<Inverse ? lanes / 2 : 1> taking;
    const Value first = lanes_.read(Rotated<0>{}, lanes_.select(giving, b, a));
    const Value second = lanes_.read(Rotated<1>{}, lanes_.select(giving, a, b));
    a = lanes_.select(taking, second, first);
    b = lanes_.select(taking, first, second);
  }

  Field field_;
  Lanes lanes_;
  /// The twiddles between the two parts. Those of the inverse also divide by the length.
  Twiddle between_[N];
  /// For the level whose butterflies span 2^level lanes. Those of level 0 are 1.
  Twiddle across_[levels + 1];
};

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
