// The Fourier transform of one dense line, with vectors along it.
#pragma once

#include <memory>

#include "device/cpu/threads.hpp"
#include "fft/cpu/steps.hpp"

namespace papilio::cpu {

struct LineRun {
  std::byte* scratch;
  const Threads& threads;
  const Progress& progress;
  /// The next line's input and output, to be prefetched meanwhile, or null.
  const std::byte* next_in = nullptr;
  const std::byte* next_out = nullptr;
};

class Line {
 public:
  virtual ~Line() = default;
  /// The result is a multiple of `workspace_alignment`.
  [[nodiscard]] virtual i64 scratch_bytes(bool in_place, const Threads& threads) const = 0;
  [[nodiscard]] virtual i64 table_bytes() const = 0;
  /// `in` and `out` are either equal or do not overlap.
  virtual void run(const std::byte* in, std::byte* out, const LineRun& run) const = 0;
};

/// The transform of one line of a stage. If the stage is halved, one side is real and the other half of a
/// Hermitian spectrum. Otherwise both sides are complex.
std::unique_ptr<Line> line_of(const FftContext& context, const recipe::FftStage& stage);

/// A complex line in two or three passes.
std::unique_ptr<Line> four_step_line(const FftContext& context, const std::vector<recipe::FftPass>& passes,
                                     double scale);

}  // namespace papilio::cpu
