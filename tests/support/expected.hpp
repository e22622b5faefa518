// What is promised of the cells of a result, and the judgement of a result by it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/array.hpp"

namespace papilio::test {

struct Expected {
  struct Cell {
    /// Row-major.
    std::int64_t index = 0;
    /// Any NaN or infinity passes too, as where a finite term overflows.
    bool may_be_non_finite = false;
    Complex value{};
    /// On the error of each part.
    Real bound = 0;
    /// The same beside the cell's own terms, which holds for every method but the plain transform.
    Real own_bound = infinity;
    bool is_never_negative = false;
  };

  Layout layout;
  /// All of them, or samples.
  std::vector<Cell> cells{};
  /// These two are promised of every cell, sampled or not.
  bool finite = false;
  bool flushed = false;
  /// Each value is one of the type, and the cell has its very bits: so too for a zero or a NaN.
  bool exact = false;

  bool is_guarded = false;

  /// The same, with what the guard promises too.
  [[nodiscard]] Expected guarded() const {
    Expected stricter = *this;
    stricter.is_guarded = true;
    return stricter;
  }

  /// Whether a cell does not fit an integer type.
  [[nodiscard]] bool overflows() const;

  /// Empty if all is right. Unless exact, each part is within its bound, or is the right value rounded; NaN
  /// and infinity pass only where they are right, and nothing else passes there.
  [[nodiscard]] std::string faults_of(const Array& actual) const;
};

}  // namespace papilio::test
