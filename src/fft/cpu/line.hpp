// The Fourier transform of one dense line, with vectors along it.
#pragma once

#include <algorithm>
#include <memory>

#include "device/cpu/processor.hpp"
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

/// The transform of one line of a stage.
std::unique_ptr<Line> line_of(const FftContext& context, const Processor& processor,
                              const recipe::FftStage& stage);

/// Each wraps a line: a complex one for a real kind, and the core of a cosine or sine transform.
std::unique_ptr<Line> real_line(const FftContext& context, const recipe::FftStage& stage,
                                std::unique_ptr<Line> inner);
std::unique_ptr<Line> trig_line(const FftContext& context, const recipe::FftStage& stage,
                                std::unique_ptr<Line> core);

/// The line of a stage that has parts. It is complex, or real and odd.
std::unique_ptr<Line> split_line(const FftContext& context, const Processor& processor,
                                 const recipe::FftStage& stage);

/// A complex line in two or three passes.
std::unique_ptr<Line> four_step_line(const FftContext& context, const std::vector<recipe::FftPass>& passes,
                                     double scale);

/// Makes a line in the context's precision.
template <template <class> class Kind, class... Arguments>
std::unique_ptr<Line> make_line(const FftContext& context, Arguments&&... arguments) {
  if (context.ring == rings::complex64)
    return std::make_unique<Kind<float>>(context, std::forward<Arguments>(arguments)...);
  return std::make_unique<Kind<double>>(context, std::forward<Arguments>(arguments)...);
}

/// The points in one task of a pointwise loop.
inline constexpr i64 part_points = 1 << 12;

/// Calls `body(first, end)` on parts of [0, count), in parallel.
template <class Body>
void by_parts(const LineRun& run, i64 count, const Body& body) {
  if (count <= 0) return;
  if (count <= part_points) return body(0, count);
  run.threads.for_each({divide_up(count, part_points), part_points}, {}, [&](i64 part, int /*worker*/) {
    body(part * part_points, std::min(count, (part + 1) * part_points));
  });
}

/// The rest of a run, from its number `first` on.
template <class Real>
RealRun from_number(RealRun run, i64 first) {
  run.data = static_cast<const Real*>(run.data) + first * run.step;
  return run;
}

/// FftRoutines' routines of these names, in parallel.
template <class Real>
void copy_run(const FftRoutines& routines, const RealRun& from, i64 count, Real* to, const LineRun& run) {
  by_parts(run, count, [&](i64 first, i64 end) {
    routines.copy_run(from_number<Real>(from, first), end - first, to + first);
  });
}
template <class Real>
void zip_runs(const FftRoutines& routines, const RealRun& even, const RealRun& odd, i64 count, Real* to,
              const LineRun& run) {
  by_parts(run, count, [&](i64 first, i64 end) {
    routines.zip_runs(from_number<Real>(even, first), from_number<Real>(odd, first), end - first,
                      to + 2 * first);
  });
}

}  // namespace papilio::cpu
