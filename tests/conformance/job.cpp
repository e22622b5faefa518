// The table of jobs.
#include "conformance/job.hpp"

#include <utility>

namespace papilio::test {

using enum ConvolutionMethod;

Job::Job(Type type, const Extents& a, const Extents& b, ConvolutionMethod method)
    : input_(Random(1).array(type, a, 24)),
      kernel_(Random(2).array(type, b, 24)),
      convolution_{.method = method} {}

Job::Job(const Extents& shape, int axis, Order out_order)
    : input_(Random(3).array(Type::uint64, shape)),
      ntt_{.axis = axis, .out_order = out_order, .directions = Directions::forward} {}

Job::Job(Type type, const Extents& shape, const FftOptions& options)
    : input_(Random(4).array(type, shape)), fft_(options) {}

Job::Job(int index) : Job(numbered(index)) {}

Job Job::numbered(int index) {
  const std::int64_t side = scaled(600, 150);
  switch (index) {
    case 0: return {Type::float32, {side, side + 1}, {5, 5}, direct};
    case tiled_image: return {Type::float32, {side, side + 1}, {9, 12}, transform};
    case 2: return {Type::float64, {side * side}, {70}, transform};
    case 3: return {Type::float64, {side / 2, 140}, {(side / 2) + 5, 141}, transform};
    case 4: return {Type::float32, {side * 100}, {side * 101}, transform};
    case 5: return {Type::int32, {side / 2, side / 2}, {9, 12}, automatic};
    case 6: return {Type::float32, {100}, {100}, transform};
    case 7: {
      Job careful(Type::float32, {side, side + 1}, {9, 12}, transform);
      careful.input_.set(side * 70, nan);
      careful.input_.set(side * 140, infinity);
      return careful;
    }
    case long_ntt: return {{scaled(1 << 19, 1 << 16)}, 0, Order::natural};
    case 9: return {{scaled(67, 5), 4096}, 1, Order::bitrev};
    case 10: return {{4096, scaled(67, 16)}, 0, Order::natural};
    case 11: return {Type::complex64, {1024}, {}};
    case 12: return {Type::complex128, {scaled(3 << 16, 1 << 15)}, {.norm = Norm::ortho}};
    case 13: return {Type::float32, {scaled(2 * 65537, 2 * 4099)}, {.kind = FftKind::real_input}};
    case 14: return {Type::complex64, {side / 2, side / 2 + 1}, {.kind = FftKind::real_output}};
    default: return {Type::complex128, {side / 6, 1009}, {}};
  }
}

Job Job::lengthy(int index) {
  switch (index) {
    case 0: return {Type::float32, {400, 400}, {63, 63}, direct};
    case 1: return {Type::float32, {2048, 2048}, {63, 63}, transform};
    case 2: return {Type::float32, {1024, 1024}, {1024, 1024}, transform};
    case 3: return {{1 << 22}, 0, Order::bitrev};
    case 4: return {{1024, 4096}, 1, Order::natural};
    case 5: return {Type::complex64, {1 << 23}, {}};
    default: return {Type::complex64, {2048, 4096}, {}};
  }
}

Array Job::run(const Device& device) const {
  ReadyJob ready(*this, device);
  ready.run();
  return ready.result();
}

testing::AssertionResult Job::is_right(const Array& result) const {
  if (fft_) return near(result, fft_reference(input_, *fft_, false));
  if (!kernel_) {
    return identical(result,
                     reordered(textbook_ntt(goldilocks, input_, ntt_.axis), ntt_.out_order, ntt_.axis));
  }
  const Real bound = is_float(input_.type()) ? error_bound(input_, *kernel_, input_.type()) : 0;
  return within(result, full_convolution(input_, *kernel_), bound);
}

ReadyJob::Plan ReadyJob::plan_of(const Job& job, const Device& device) {
  if (job.kernel_)
    return ConvolutionPlan(device, job.input_.layout(), job.kernel_->layout(), job.convolution_);
  if (job.fft_) return FftPlan(device, job.input_.layout(), *job.fft_);
  return NttPlan(device, job.input_.layout(), job.ntt_);
}

ReadyJob::ReadyJob(const Job& job, const Device& device) : ReadyJob(job, device, plan_of(job, device)) {}

ReadyJob::ReadyJob(const Job& job, const Device& device, Plan plan)
    : job_(&job),
      device_(device),
      plan_(std::move(plan)),
      input_(device, job.input_),
      out_(device, std::visit([](const auto& made) { return made.result_layout(); }, plan_)) {
  if (job.kernel_) kernel_.emplace(device, *job.kernel_);
}

std::size_t ReadyJob::workspace_bytes() const {
  return std::visit([](const auto& plan) { return plan.workspace_bytes(); }, plan_);
}

void ReadyJob::run(const RunOptions& options) {
  if (kernel_) {
    std::get<ConvolutionPlan>(plan_).run(input_.view(), kernel_->view(), out_.view(), options);
  } else if (job_->fft_) {
    std::get<FftPlan>(plan_).forward(input_.view(), out_.view(), options);
  } else {
    std::get<NttPlan>(plan_).forward(input_.view(), out_.view(), options);
  }
}

}  // namespace papilio::test
