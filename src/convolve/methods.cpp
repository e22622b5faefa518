// Hands a recipe to the plan of its method.
#include "convolve/methods.hpp"

namespace papilio {

using Method = recipe::Convolution::Method;

std::unique_ptr<recipe::ConvolutionProgram> cpu::make_plan(const Processor& processor,
                                                           const recipe::Convolution& convolution) {
  if (convolution.method == Method::marks) return mark_program(processor, convolution);
  if (convolution.method == Method::transform)
    return (convolution.job.exact ? exact_tile_program : tile_program)(processor, convolution);
  return convolution.job.exact ? kulisch_program(processor) : sum_program(processor, convolution);
}

std::unique_ptr<recipe::ConvolutionProgram> launch::make_plan(const Driver& driver,
                                                              const recipe::Convolution& convolution) {
  if (convolution.method == Method::marks) return mark_program(driver, convolution);
  if (convolution.method != Method::transform) return sum_program(driver, convolution);
  return (convolution.job.exact ? exact_tile_program : tile_program)(driver, convolution);
}

}  // namespace papilio
