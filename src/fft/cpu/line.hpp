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
  /// The lines that come next, if they are worth fetching into cache meanwhile.
  const std::byte* next_in = nullptr;
  const std::byte* next_out = nullptr;
};

class Line {
 public:
  virtual ~Line() = default;
  /// A multiple of the workspace's alignment.
  [[nodiscard]] virtual i64 scratch_bytes(bool in_place, const Threads& threads) const = 0;
  [[nodiscard]] virtual i64 table_bytes() const = 0;
  /// `in` is `out`, or else they are apart.
  virtual void run(const std::byte* in, std::byte* out, const LineRun& run) const = 0;
};

/// For the stage's whole length if it is halved, and otherwise for complex points.
std::unique_ptr<Line> line_of(const FftContext& context, const recipe::FftStage& stage);

/// For two or three passes.
std::unique_ptr<Line> four_step_line(const FftContext& context, const std::vector<recipe::FftPass>& passes,
                                     double scale);

}  // namespace papilio::cpu
