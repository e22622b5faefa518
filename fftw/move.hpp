// The step of a plan that moves reals between layouts: it copies, transposes, splits and interleaves.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "place.hpp"

namespace papilio::fftw {

class Move {
 public:
  enum class Operation {
    copy,
    /// From two parts a and b, to a - b and a + b.
    butterfly,
  };

  /// Both have one part, or both have two, and all parts have one shape. At a run, the two arrays are apart,
  /// or else they are identical and nothing is done. They need no alignment.
  Move(const Parts& from, const Parts& to, Operation operation = Operation::copy);

  void run(const Bases& bases) const;
  [[nodiscard]] std::string describe() const;

  /// The addresses of the two parts that are read, and then of the two that are written.
  using Cursor = std::array<Address, 4>;

  struct Loop {
    i64 count;
    /// The bytes by which each address of a Cursor advances.
    std::array<i64, 4> steps;
  };

 private:
  void run_loops(std::size_t depth, const Cursor& cursor) const;

  std::array<Base, 4> bases_{};
  std::array<i64, 4> offsets_{};
  /// The outermost is first. There are at least two.
  std::vector<Loop> loops_;
  /// Runs the last two loops.
  void (*move_plane_)(const Cursor& start, const Loop& rows, const Loop& columns);
  Operation operation_;
};

}  // namespace papilio::fftw
