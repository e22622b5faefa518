// A list of types, whose places serve as their numbers. Listing a class does not instantiate it.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

template <class... Types>
struct TypeList {
  static constexpr int size = sizeof...(Types);
};

template <int Index, class List>
struct TypeAt;
template <class First, class... Rest>
struct TypeAt<0, TypeList<First, Rest...>> {
  using Type = First;
};
template <int Index, class First, class... Rest>
struct TypeAt<Index, TypeList<First, Rest...>> : TypeAt<Index - 1, TypeList<Rest...>> {};

/// The place of a type in a list. A type that is not in the list does not compile.
template <class Wanted, class List>
struct IndexOf;
template <class Wanted, class... Rest>
struct IndexOf<Wanted, TypeList<Wanted, Rest...>> {
  static constexpr int value = 0;
};
template <class Wanted, class First, class... Rest>
struct IndexOf<Wanted, TypeList<First, Rest...>> {
  static constexpr int value = 1 + IndexOf<Wanted, TypeList<Rest...>>::value;
};

}  // namespace papilio::math
