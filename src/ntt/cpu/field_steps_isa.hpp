// The steps of a network on packets of a field's elements, and the making of their twiddles.
//
// A product is dear in a field, so a step reads its twiddles in the form that the ring multiplies fastest.
#pragma once

#include "network/cpu/field_format_isa.hpp"
#include "ntt/cpu/routines.hpp"

namespace papilio::cpu::PAPILIO_TARGET {

inline constexpr int bit_reversals[field_leaf] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};

template <class Format>
PAPILIO_KERNEL const typename Format::Ring::Constants& constants_at(const void* constants) {
  return *static_cast<const typename Format::Ring::Constants*>(constants);
}

/// TwiddleForm::shared: packets of ready twiddles, of which a butterfly takes one lane for each row.
template <class Format>
struct SharedTwiddles {
  using Ring = typename Format::Ring;
  using Lane = typename Format::Lane;
  using Stored = typename BlockTwiddles<Format, field_leaf>::Ready;

  PAPILIO_KERNEL static Stored make(const Ring& ring, const typename Ring::Value& entry) {
    return ready(ring, entry);
  }
  PAPILIO_KERNEL static auto read(const Stored* row, int i) {
    const Stored& packet = row[i / Format::lanes];
    if constexpr (requires { Ring::share(packet, i); }) {
      return Ring::share(packet, i % Format::lanes);
    } else {
      constexpr int count = sizeof(Stored) / (Format::lanes * sizeof(typename Lane::Element));
      struct Parts {
        Lane of[count];
      } parts;
      const auto* const words = reinterpret_cast<const typename Lane::Element*>(&packet) + i % Format::lanes;
      static_for<count>([&](int part) PAPILIO_INLINE {
        parts.of[part] = kernel::broadcast<Lane>(words[part * Format::lanes]);
      });
      return kernel::detail::bit_cast<Stored>(parts);
    }
  }
};

/// TwiddleForm::by_lanes: a packet for each row. Where ready ones would flood the cache, they are plain
/// values.
template <class Format>
struct LaneTwiddles {
  using Ring = typename Format::Ring;
  using Ready = typename SharedTwiddles<Format>::Stored;
  static constexpr bool are_ready = sizeof(Ready) <= 4 * sizeof(typename Ring::Value);
  using Stored = kernel::detail::Conditional<are_ready, Ready, typename Ring::Value>;

  PAPILIO_KERNEL static Stored make(const Ring& ring, const typename Ring::Value& entry) {
    if constexpr (are_ready) {
      return ready(ring, entry);
    } else {
      return entry;
    }
  }
  PAPILIO_KERNEL static const Stored& read(const Stored* row, int i) { return row[i]; }
};

/// The rows of one butterfly, at byte offsets from its first element.
template <class Format>
struct RowsAt {
  char* first;
  const i64* offsets;

  PAPILIO_KERNEL auto* operator[](int i) const {
    return reinterpret_cast<typename Format::Scalar*>(first + offsets[i]);
  }
};

/// Calls `butterfly(from, to, twiddles)` for each butterfly of a job.
template <class Format, class Butterfly>
PAPILIO_KERNEL void for_each_butterfly(const Butterflies& job, int radix, Butterfly butterfly) {
  constexpr i64 bytes = sizeof(typename Format::Scalar);
  i64 offsets[2][field_leaf];
  for (int i = 0; i < radix; ++i) {
    offsets[0][i] = job.from.order[i] * job.from.row * bytes;
    offsets[1][i] = job.to.order[i] * job.to.row * bytes;
  }
  const auto start_of = [](const Rows& rows, i64 block) PAPILIO_INLINE {
    if (rows.reversed_bits > 0) block = kernel::detail::reverse_index(block, rows.reversed_bits);
    return static_cast<char*>(rows.data) + block * rows.block * bytes;
  };
  const i64 last = job.width - Format::lanes;
  const auto* twiddles = static_cast<const char*>(job.twiddles);
  for (i64 block = job.first; block < job.first + job.count; ++block, twiddles += job.twiddle_stride) {
    char* const from = start_of(job.from, block);
    char* const to = start_of(job.to, block);
    for (i64 column = 0; column < job.width; column += job.column_step) {
      for (int part = 0; part < job.prefetches; ++part) prefetch_some<1024>(job.ahead);
      char* source = from + math::min(column, last) * bytes;
      char* sink = to + math::min(column, last) * bytes;
      asm("" : "+r"(source), "+r"(sink));  // Or the compiler adds the column to each row's offset.
      butterfly(RowsAt<Format>{source, offsets[0]}, RowsAt<Format>{sink, offsets[1]}, twiddles);
    }
  }
}

/// Transposes the squares of a group of leaves. Before or after that, the rows may be in bit-reversed order.
template <class Format, bool ReversesAfter, bool ReversesBefore>
PAPILIO_KERNEL void transpose(typename Format::Value (&x)[field_leaf]) {
  typename Format::Value y[field_leaf];
  static_for<field_leaf>([&](int i) PAPILIO_INLINE { y[i] = x[ReversesBefore ? bit_reversals[i] : i]; });
  static_for<field_leaf / Format::lanes>(
      [&](int square) PAPILIO_INLINE { Format::transpose(y + square * Format::lanes); });
  static_for<field_leaf>([&](int i) PAPILIO_INLINE { x[i] = y[ReversesAfter ? bit_reversals[i] : i]; });
}

/// A step whose butterflies lie in registers. Twiddles is SharedTwiddles or LaneTwiddles.
template <class Format, int R, bool Merges, bool IsTwiddled, class Twiddles>
void unrolled_step(const Butterflies& job) {
  using Value = typename Format::Ring::Value;
  constexpr bool by_lanes = kernel::detail::same<Twiddles, LaneTwiddles<Format>>;
  const typename Format::Ring ring(constants_at<Format>(job.constants));
  const Twiddled twiddled = !IsTwiddled                     ? Twiddled::none
                            : job.twiddled == Twiddled::all ? Twiddled::all
                                                            : Twiddled::rest;
  for_each_butterfly<Format>(job, R, [&](auto from, auto to, const void* row) PAPILIO_INLINE {
    Value x[R];
    static_for<R>([&](int i) PAPILIO_INLINE { x[i] = Format::load(from[i]); });
    if constexpr (by_lanes) {
      if (job.from.transposes) transpose<Format, Merges, false>(x);
    }
    if (job.admits) ring.admit(x);
    const auto twiddle = [&](int i) PAPILIO_INLINE {
      return Twiddles::read(static_cast<const typename Twiddles::Stored*>(row), i);
    };
    const auto load = [&](int i) PAPILIO_INLINE { return x[i]; };
    const auto store = [&](int i, const Value& value) PAPILIO_INLINE { x[i] = value; };
    if constexpr (Merges) {
      math::merge<R>(ring, twiddled, twiddle, load, store);
    } else {
      math::split<R>(ring, twiddled, twiddle, load, store);
    }
    if (job.finishes) static_for<R>([&](int i) PAPILIO_INLINE { x[i] = ring.canonical(x[i]); });
    if constexpr (by_lanes) {
      if (job.to.transposes) transpose<Format, false, !Merges>(x);
    } else if constexpr (Value::in_one_register) {
      if (job.streams) return static_for<R>([&](int i) PAPILIO_INLINE { x[i].stream(to[i]); });
    }
    static_for<R>([&](int i) PAPILIO_INLINE { Format::store(to[i], x[i]); });
  });
  if constexpr (Value::in_one_register) {
    if (job.streams) Value::end_streams();
  }
}

/// A step of a wide field, of any radix. One product fills the registers, and a butterfly of unrolled ones
/// would overflow the cache of instructions. So this is math::split or math::merge in loops, on values in L1.
template <class Format, bool Merges, class Twiddles>
void rolled_step(const Butterflies& job) {
  using Ring = typename Format::Ring;
  const Ring ring(constants_at<Format>(job.constants));
  const int radix = job.radix;
  for_each_butterfly<Format>(job, radix, [&](auto from, auto to, const void* row) PAPILIO_INLINE {
    const auto twiddle = [&](int i) PAPILIO_INLINE -> decltype(auto) {
      return Twiddles::read(static_cast<const typename Twiddles::Stored*>(row), i);
    };
    typename Ring::Lazy x[field_leaf];
    for (int i = 0; i < radix; ++i) x[bit_reversals[i] * radix / field_leaf] = Format::load(from[i]);
    for (int i = 0; !Merges && i < radix; ++i) {
      typename Ring::Lazy& own = x[bit_reversals[i] * radix / field_leaf];
      if (math::is_twiddled(job.twiddled, i)) own = ring.multiply(own, twiddle(i));
    }
    x[0] = ring.lead(x[0]);
    for (int half = 1, unit = field_leaf / 2; half < radix; half *= 2, unit /= 2) {
      for (int k = 0; k < half; ++k) {
        for (int i = k; i < radix; i += 2 * half) ring.rotate_and_mix(x[i], x[i + half], k * unit);
      }
    }
    for (int i = 0; i < radix; ++i) x[i] = ring.reduce(x[i]);
    for (int i = 0; Merges && i < radix; ++i) {
      if (math::is_twiddled(job.twiddled, i)) x[i] = ring.product(x[i], twiddle(i));
    }
    for (int i = 0; job.finishes && i < radix; ++i) x[i] = ring.canonical(x[i]);
    for (int i = 0; i < radix; ++i) Format::store(to[i], x[i]);
  });
}

template <class Format, int R, bool Merges, bool IsTwiddled, class Twiddles>
constexpr FieldRoutines::Step step_of() {
  if constexpr (sizeof(typename Format::Scalar) > 8) {
    return rolled_step<Format, Merges, Twiddles>;
  } else {
    return unrolled_step<Format, R, Merges, IsTwiddled, Twiddles>;
  }
}

template <class Format>
void make_entries(const void* constants, void* words, i64 count) {
  const typename Format::Ring ring(constants_at<Format>(constants));
  auto* const first = static_cast<typename Format::Scalar*>(words);
  for (auto* at = first; at < first + count; at += Format::lanes) {
    typename Format::Ring::Value x[1] = {Format::load(at)};
    ring.admit(x);
    Format::store(at, ring.twiddle_of(x[0]));
  }
}

template <class Format>
void multiply_twiddles(const void* constants, const TwiddleProducts& given) {
  using Scalar = typename Format::Scalar;
  const TwiddleProducts job = given;
  const typename Format::Ring ring(constants_at<Format>(constants));
  const auto* const row = static_cast<const Scalar*>(job.row);
  for (i64 at = 0, packet = 0; at < job.count; at += Format::lanes, ++packet) {
    const auto entry = ring.combine(Format::load(static_cast<const Scalar*>(job.table) + (at & job.mask)),
                                    job.spreads ? Format::splat(row[packet & (field_leaf - 1)])
                                                : Format::load(row + (at & (field_leaf - 1))));
    const auto store = [&]<class Form>(Form /*form*/) PAPILIO_INLINE {
      static_cast<typename Form::Stored*>(job.out)[packet] = Form::make(ring, entry);
    };
    switch (job.form) {
      case TwiddleForm::entries: Format::store(static_cast<Scalar*>(job.out) + at, entry); break;
      case TwiddleForm::shared: store(SharedTwiddles<Format>{}); break;
      case TwiddleForm::by_lanes: store(LaneTwiddles<Format>{}); break;
    }
  }
}

template <class Format>
void set_step_routines(FieldRoutines& routines) {
  using Shared = SharedTwiddles<Format>;
  using ByLanes = LaneTwiddles<Format>;
  routines.twiddle_bytes[int(TwiddleForm::entries)] = sizeof(typename Format::Scalar);
  routines.twiddle_bytes[int(TwiddleForm::shared)] = sizeof(typename Shared::Stored) / Format::lanes;
  routines.twiddle_bytes[int(TwiddleForm::by_lanes)] = sizeof(typename ByLanes::Stored) / Format::lanes;
  static_for<2>([&](auto merges) {
    static_for<4>([&](auto bits) {
      routines.steps[merges][0][bits] = step_of<Format, 2 << bits, merges, false, Shared>();
      routines.steps[merges][1][bits] = step_of<Format, 2 << bits, merges, true, Shared>();
    });
    if constexpr (Format::lanes > 1)
      routines.steps_by_lanes[merges] = step_of<Format, field_leaf, merges, true, ByLanes>();
  });
  routines.make_entries = make_entries<Format>;
  routines.multiply_twiddles = multiply_twiddles<Format>;
}

}  // namespace papilio::cpu::PAPILIO_TARGET
