// Applies a field's arithmetic and its transforms.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/field.hpp"

namespace papilio::kernel_test {

template <FieldName Name>
PAPILIO_DETAIL_CONSTANT k::PrimeField<WordIn<Name>, max_points<Name>> own_field(primes[int(Name)],
                                                                                generators[int(Name)]);

template <FieldName Name>
PAPILIO_KERNEL auto field_named() {
  if constexpr (Name == FieldName::babybear) {
    return k::babybear;
  } else if constexpr (Name == FieldName::koalabear) {
    return k::koalabear;
  } else if constexpr (Name == FieldName::goldilocks) {
    return k::goldilocks;
  } else {
    return own_field<Name>;
  }
}

template <FieldName Name>
struct Probe<FieldJob<Name>> : FieldJob<Name> {
  using Word = WordIn<Name>;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using P = k::Packet<Word, k::native_lanes<Word>>;
    const i64 i = group.global_index();
    exercise(
        i, this->results[2 * i], [](const Word* from) { return *from; }, [](Word* to, Word x) { *to = x; });
    exercise(
        i, this->results[2 * i + 1], [](const Word* from) { return k::load<P>(from); },
        [](Word* to, P x) { k::store(to, x); });
  }

  template <class Load, class Store>
  PAPILIO_KERNEL void exercise(i64 i, FieldResults<Word>& out, Load load, Store store) const {
    const auto field = field_named<Name>();
    const auto a = load(this->a[i].cell);
    const auto b = load(this->b[i].cell);
    out.lanes = k::detail::same<decltype(a), const Word> ? 1 : k::native_lanes<Word>;
    store(out.reduced.cell, field.reduce(load(this->any[i].cell)));
    store(out.sum.cell, field.add(a, b));
    store(out.difference.cell, field.subtract(a, b));
    store(out.product.cell, field.multiply(a, b));
    store(out.power.cell, field.power(a, i * i));
    store(out.inverse.cell, field.inverse(a));
  }
};

template <FieldName Name, int Points, int Lanes>
struct Probe<TransformJob<Name, Points, Lanes>> : TransformJob<Name, Points, Lanes> {
  using Word = WordIn<Name>;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const auto field = field_named<Name>();
    const i64 line = group.global_index() / (Lanes > 0 ? Lanes : 1);
    const Word* const input = this->input + 512 * line;
    Transformed<Word>& out = this->results[line];
    if constexpr (Lanes == 0) {
      using P = k::Packet<Word, k::native_lanes<Word>>;
      P x[Points];
      P y[Points];
      for (int j = 0; j < Points; ++j) x[j] = k::load<P>(input + j * P::size);
      for (int j = 0; j < Points; ++j) y[j] = x[j];
      k::lane_ntt<Points, P>(field)(x);
      k::lane_intt<Points, P>(field)(y);
      for (int j = 0; j < Points; ++j) k::store(out.forward + j * P::size, x[j]);
      for (int j = 0; j < Points; ++j) k::store(out.inverse + j * P::size, y[j]);
      out.lanes = P::size;
    } else {
      const int lane = int(group.global_index() % Lanes);
      Word x[Points];
      Word y[Points];
      for (int j = 0; j < Points; ++j) x[j] = input[lane + Lanes * j];
      for (int j = 0; j < Points; ++j) y[j] = x[j];
      if constexpr (Lanes == 1) {
        k::ntt(field, x);
        k::intt(field, y);
      } else {
#if !defined(PAPILIO_TARGET_CPU)
        const auto lanes = k::fixed_size_group<Lanes>(group.sub_group());
        k::lane_ntt<Points>(field, lanes)(x);
        k::lane_intt<Points>(field, lanes)(y);
#endif
      }
      for (int j = 0; j < Points; ++j) out.forward[lane + Lanes * j] = x[j];
      for (int j = 0; j < Points; ++j) out.inverse[lane + Lanes * j] = y[j];
      if (lane == 0) out.lanes = Lanes;
    }
  }
};

}  // namespace papilio::kernel_test
