// Atomics on CUDA, as PTX.
#pragma once

#include "papilio/kernel/memory.hpp"
#include "papilio/kernel/meta.hpp"

// NOLINTBEGIN(bugprone-branch-clone): the check does not compare the text of instructions.
namespace papilio::kernel::detail {
inline namespace PAPILIO_TARGET {

// An instruction's text must be a literal, so these spell out each scope, order and width. The narrowest
// scope in PTX is the work-group.
#define PAPILIO_DETAIL_SCOPED(name, rest, ...)                                                             \
  {                                                                                                        \
    if constexpr (Scope <= MemoryScope::work_group) asm volatile(name ".cta" rest __VA_ARGS__ : "memory"); \
    if constexpr (Scope == MemoryScope::device) asm volatile(name ".gpu" rest __VA_ARGS__ : "memory");     \
    if constexpr (Scope == MemoryScope::system) asm volatile(name ".sys" rest __VA_ARGS__ : "memory");     \
  }
#define PAPILIO_DETAIL_ORDERED(...)                                                                 \
  {                                                                                                 \
    if constexpr (Order == MemoryOrder::relaxed) PAPILIO_DETAIL_SCOPED("atom.relaxed", __VA_ARGS__) \
    if constexpr (Order == MemoryOrder::release) PAPILIO_DETAIL_SCOPED("atom.release", __VA_ARGS__) \
    if constexpr (Order == MemoryOrder::acq_rel) PAPILIO_DETAIL_SCOPED("atom.acq_rel", __VA_ARGS__) \
    if constexpr (acquire_only) PAPILIO_DETAIL_SCOPED("atom.acquire", __VA_ARGS__)                  \
  }
#define PAPILIO_DETAIL_SIZED(text, operands)                                              \
  {                                                                                       \
    if constexpr (sizeof(T) == 4) {                                                       \
      PAPILIO_DETAIL_ORDERED(text "32 " operands, : "+r"(word) : "l"(target), "r"(other)) \
    } else {                                                                              \
      PAPILIO_DETAIL_ORDERED(text "64 " operands, : "+l"(word) : "l"(target), "l"(other)) \
    }                                                                                     \
  }
#define PAPILIO_DETAIL_UPDATE(text) PAPILIO_DETAIL_SIZED(text, "%0, [%1], %2;")

template <MemoryOrder Order, MemoryScope Scope>
struct Atomics {
  // A sequentially consistent access is a fence.sc, and then an acquire load, an acquire update or a
  // relaxed store.
  static constexpr bool acquire_only = Order == MemoryOrder::acquire || Order == MemoryOrder::seq_cst;
  PAPILIO_KERNEL static void begin() {
    if constexpr (Order == MemoryOrder::seq_cst) fence();
  }

  PAPILIO_KERNEL static void fence() {
    if constexpr (Order == MemoryOrder::seq_cst) {
      PAPILIO_DETAIL_SCOPED("fence.sc", ";", : :)
    } else if constexpr (Order != MemoryOrder::relaxed) {
      PAPILIO_DETAIL_SCOPED("fence.acq_rel", ";", : :)
    }
  }
  template <class T>
  PAPILIO_KERNEL static T load(const T* from) {
    Bits<T> word;
    begin();
    if constexpr (sizeof(T) == 4 && acquire_only) {
      PAPILIO_DETAIL_SCOPED("ld.acquire", ".b32 %0, [%1];", : "=r"(word) : "l"(from))
    } else if constexpr (sizeof(T) == 4) {
      PAPILIO_DETAIL_SCOPED("ld.relaxed", ".b32 %0, [%1];", : "=r"(word) : "l"(from))
    } else if constexpr (acquire_only) {
      PAPILIO_DETAIL_SCOPED("ld.acquire", ".b64 %0, [%1];", : "=l"(word) : "l"(from))
    } else {
      PAPILIO_DETAIL_SCOPED("ld.relaxed", ".b64 %0, [%1];", : "=l"(word) : "l"(from))
    }
    return bit_cast<T>(word);
  }
  template <class T>
  PAPILIO_KERNEL static void store(T* to, T value) {
    const auto word = bit_cast<Bits<T>>(value);
    begin();
    if constexpr (sizeof(T) == 4 && Order == MemoryOrder::release) {
      PAPILIO_DETAIL_SCOPED("st.release", ".b32 [%0], %1;", : : "l"(to), "r"(word))
    } else if constexpr (sizeof(T) == 4) {
      PAPILIO_DETAIL_SCOPED("st.relaxed", ".b32 [%0], %1;", : : "l"(to), "r"(word))
    } else if constexpr (Order == MemoryOrder::release) {
      PAPILIO_DETAIL_SCOPED("st.release", ".b64 [%0], %1;", : : "l"(to), "l"(word))
    } else {
      PAPILIO_DETAIL_SCOPED("st.relaxed", ".b64 [%0], %1;", : : "l"(to), "l"(word))
    }
  }
  template <class T>
  PAPILIO_KERNEL static T exchange(T* target, T value) {
    Bits<T> word = 0;
    const auto other = bit_cast<Bits<T>>(value);
    begin();
    PAPILIO_DETAIL_UPDATE(".exch.b")
    return bit_cast<T>(word);
  }
  template <class T>
  PAPILIO_KERNEL static T compare_exchange(T* target, T expected, T desired) {
    auto word = bit_cast<Bits<T>>(expected);
    const auto other = bit_cast<Bits<T>>(desired);
    begin();
    PAPILIO_DETAIL_SIZED(".cas.b", "%0, [%1], %0, %2;")
    return bit_cast<T>(word);
  }

  template <Operator Code, class T>
  static constexpr bool has_fetch = Integer<T> || Code == Operator::add;
  template <Operator Code, class T>
  PAPILIO_KERNEL static T fetch(T* target, T value) {
    Bits<T> word = 0;
    const auto other = bit_cast<Bits<T>>(value);
    begin();
    if constexpr (Code == Operator::add && Real<T>) PAPILIO_DETAIL_UPDATE(".add.f")
    if constexpr (Code == Operator::add && Integer<T>) PAPILIO_DETAIL_UPDATE(".add.u")
    if constexpr (Code == Operator::minimum && Signed<T>) PAPILIO_DETAIL_UPDATE(".min.s")
    if constexpr (Code == Operator::minimum && !Signed<T>) PAPILIO_DETAIL_UPDATE(".min.u")
    if constexpr (Code == Operator::maximum && Signed<T>) PAPILIO_DETAIL_UPDATE(".max.s")
    if constexpr (Code == Operator::maximum && !Signed<T>) PAPILIO_DETAIL_UPDATE(".max.u")
    if constexpr (Code == Operator::bit_and) PAPILIO_DETAIL_UPDATE(".and.b")
    if constexpr (Code == Operator::bit_or) PAPILIO_DETAIL_UPDATE(".or.b")
    if constexpr (Code == Operator::bit_xor) PAPILIO_DETAIL_UPDATE(".xor.b")
    return bit_cast<T>(word);
  }
};

#undef PAPILIO_DETAIL_UPDATE
#undef PAPILIO_DETAIL_SIZED
#undef PAPILIO_DETAIL_ORDERED
#undef PAPILIO_DETAIL_SCOPED

}  // namespace PAPILIO_TARGET
}  // namespace papilio::kernel::detail
// NOLINTEND(bugprone-branch-clone)
