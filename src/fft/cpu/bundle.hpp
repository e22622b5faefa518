// The transform of a bundle: as many lines as a vector has lanes, with one in each.
//
// Each vector operation then does what a scalar algorithm would do to one number. So any kind and length runs
// on whole vectors, and the permutations of all algorithms become part of the copies to the tile and back.
#pragma once

#include "fft/cpu/bundle_program.hpp"

namespace papilio::cpu {

/// The slot and the weight of each real number of a line.
struct TapList {
  std::vector<math::i32> slots;
  std::vector<double> weights;
};

class Bundle {
 public:
  Bundle(const FftContext& context, const BundleRoutines& routines, const recipe::FftStage& stage);

  /// Where the source's numbers go before `run`, and where the sink's are after it.
  [[nodiscard]] const TapList& source() const { return source_; }
  [[nodiscard]] const TapList& sink() const { return sink_; }
  [[nodiscard]] i64 slots() const { return program_.slots(); }
  [[nodiscard]] i64 table_bytes() const;
  void run(std::byte* tile) const { program_.run(tile); }

 private:
  BundleProgram program_;
  TapList source_;
  TapList sink_;
};

}  // namespace papilio::cpu
