// The plans of convolution's methods on each kind of device.
#pragma once

#include "convolve/clip/saturate.hpp"
#include "convolve/exact/box.hpp"
#include "convolve/recipe.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

/// A job may be shorter than its recipe's, on any axis but in its filter, and may start elsewhere if the
/// recipe's starts after the filter's margin.
class ConvolutionProgram : public Plan<math::Convolution> {
 public:
  /// Where the recipe keeps spectra, this makes them from the job's filter, before the first run.
  virtual void keep_spectra(const math::Convolution& /*job*/, const Run& /*run*/) {}
  /// Only exact tiles have it.
  [[nodiscard]] virtual math::exact::Box find_box(const math::Convolution& /*job*/, math::Role /*input*/,
                                                  Stream /*stream*/) const {
    return {};
  }
};

/// Rounding and saturating a block of sums. Its plan counts the saturated cells in the run's outcome, throws
/// at a NaN, and so waits for a GPU. Its workspace is `flag_bytes`.
struct Saturation {};

[[noreturn]] inline void fail_overflow(const math::Convolution& job) {
  if (job.limbs > 0)
    fail(ErrorCode::overflow, "a cell of the result does not fit ", job.limbs, " limbs; 3 hold any");
  fail(ErrorCode::overflow, "a cell of the result does not fit ", job.result.type,
       "; choose a wider or a float dtype");
}

[[noreturn]] inline void fail_clipped_nan(Type result) {
  fail(ErrorCode::invalid_value, "a cell of the result is nan, which no ", result,
       " stands for, even with clip; choose a float dtype");
}

}  // namespace papilio::recipe

namespace papilio::cpu {

std::unique_ptr<recipe::ConvolutionProgram> make_plan(const Processor& processor,
                                                      const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> sum_program(const Processor& processor,
                                                        const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> tile_program(const Processor& processor,
                                                         const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> exact_tile_program(const Processor& processor,
                                                               const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> mark_program(const Processor& processor,
                                                         const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> kulisch_program(const Processor& processor);
std::unique_ptr<Plan<math::ClipJob>> make_plan(const Processor& processor, recipe::Saturation saturation);

}  // namespace papilio::cpu

namespace papilio::launch {

std::unique_ptr<recipe::ConvolutionProgram> make_plan(const Driver& driver,
                                                      const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> sum_program(const Driver& driver,
                                                        const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> tile_program(const Driver& driver,
                                                         const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> exact_tile_program(const Driver& driver,
                                                               const recipe::Convolution& convolution);
std::unique_ptr<recipe::ConvolutionProgram> mark_program(const Driver& driver,
                                                         const recipe::Convolution& convolution);
std::unique_ptr<Plan<math::ClipJob>> make_plan(const Driver& driver, recipe::Saturation saturation);

}  // namespace papilio::launch
