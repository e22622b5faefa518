// Applies every calculation and conversion, under every policy, to a thread's cases.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/arithmetic.hpp"

namespace papilio::kernel_test {

template <class T>
struct Probe<ArithmeticJob<T>> : ArithmeticJob<T> {
  // Other packets than those in a register go lane by lane, which two lanes show as well as more.
  using Native = k::Packet<T, k::native_lanes<T>>;
  using P = k::detail::Conditional<Native::in_one_register, Native, k::Packet<T, 2>>;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 first = group.global_index() * this->share;
    const i64 end = first + this->share < this->cases ? first + this->share : this->cases;
    k::detail::static_for<policy_count>([&](auto policy) {
      constexpr int number = decltype(policy)::value;
      using Math = k::Arithmetic<rounding_of<number>, subnormals_of<number, 2>, subnormals_of<number, 4>,
                                 subnormals_of<number, 8>>;
      const i64 offset = number * calculation_count * this->cases;
      for (i64 i = first; i < end; ++i) {
        calculate<Math>(this->a[i], this->b[i], this->c[i], this->scalars + offset + i);
        convert<Math>(this->a[i], this->integers[i], this->conversions[number * this->cases + i]);
      }
      for (i64 i = first; i < end; i += P::size) {
        calculate<Math>(k::load_unaligned<P>(this->a + i), k::load_unaligned<P>(this->b + i),
                        k::load_unaligned<P>(this->c + i), this->packets + offset + i);
      }
    });
  }

  PAPILIO_KERNEL static void put(T* to, T value) { *to = value; }
  PAPILIO_KERNEL static void put(T* to, P value) { k::store_unaligned(to, value); }

  template <class Math, class Value>
  PAPILIO_KERNEL void calculate(Value a, Value b, Value c, T* out) const {
    put(out + add * this->cases, Math::add(a, b));
    put(out + subtract * this->cases, Math::subtract(a, b));
    put(out + multiply * this->cases, Math::multiply(a, b));
    put(out + fma * this->cases, Math::fma(a, b, c));
    put(out + divide * this->cases, Math::divide(a, b));
    put(out + sqrt * this->cases, Math::sqrt(a));
  }

  template <class Math>
  PAPILIO_KERNEL static void convert(T x, u64 integer, Conversions<T>& out) {
    out.to_half = Math::template convert<Half>(x);
    out.to_float = Math::template convert<float>(x);
    out.to_double = Math::template convert<double>(x);
    out.packet_to_double = k::first_lane(Math::template convert<double>(k::broadcast<k::Packet<T, 2>>(x)));
    out.to_i32 = Math::template convert<i32>(x);
    out.to_u32 = Math::template convert<u32>(x);
    out.to_i64 = Math::template convert<i64>(x);
    out.to_u64 = Math::template convert<u64>(x);
    out.from_i32 = Math::template convert<T>(i32(integer));
    out.from_u32 = Math::template convert<T>(u32(integer));
    out.from_i64 = Math::template convert<T>(i64(integer));
    out.from_u64 = Math::template convert<T>(integer);
  }
};

}  // namespace papilio::kernel_test
