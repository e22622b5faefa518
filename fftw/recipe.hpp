// The steps that solve a problem by a route: Papilio's transforms, and the moves round them.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "move.hpp"
#include "papilio/fft.hpp"

namespace papilio::fftw {

/// The step that runs an FftPlan, unscaled.
struct Transform {
  FftPlan plan;
  bool is_backward;
  /// Unlike those of Parts, these layouts may be complex.
  Place in;
  Place out;

  [[nodiscard]] View<const void> in_view(const Bases& bases) const {
    return {reinterpret_cast<const void*>(in.address(bases)), in.layout};
  }
  [[nodiscard]] View<void> out_view(const Bases& bases) const {
    return {reinterpret_cast<void*>(out.address(bases)), out.layout};
  }

  void run(const View<const void>& from, const View<void>& to, const RunOptions& options) const {
    if (is_backward) {
      plan.inverse(from, to, options);
    } else {
      plan.forward(from, to, options);
    }
  }
};

/// Steps that are run for each of several equal pieces of a batch, or once for all of a problem.
struct Pieces {
  std::vector<std::variant<Transform, Move>> steps{};
  i64 count = 1;
  /// The bytes by which the input and the output advance after each piece.
  i64 in_step = 0;
  i64 out_step = 0;
};

struct Recipe {
  /// A second entry does what is left of a batch after its equal pieces.
  std::vector<Pieces> pieces;
  /// The memory for the arrays that lie between steps. It is a multiple of 64.
  std::size_t scratch_bytes = 0;
  /// The most that any of the transforms asks for.
  std::size_t workspace_bytes = 0;
};

Recipe make_recipe(const Device& device, const Problem& problem, const Route& route);

}  // namespace papilio::fftw
