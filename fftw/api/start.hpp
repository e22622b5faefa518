// Where the arrays start that a program gives as pointers.
#pragma once

#include "precision.hpp"
#include "route.hpp"

namespace papilio::fftw {

inline Start start_of(const Real* real, const Real* imaginary = nullptr) {
  return {reinterpret_cast<Address>(real), reinterpret_cast<Address>(imaginary)};
}

inline Start start_of(const Complex* array) {
  const auto address = reinterpret_cast<Address>(array);
  return {address, address + sizeof(Real)};
}

}  // namespace papilio::fftw
