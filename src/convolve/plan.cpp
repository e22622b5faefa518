// The public convolution plans.
#include <mutex>

#include "base/bytes.hpp"
#include "base/progress.hpp"
#include "convolve/planner.hpp"
#include "convolve/streaming/plan.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

/// Host arrays of more bytes than this go through a GPU in chunks, where their halos allow it.
constexpr i64 streamed_bytes = 256 << 20;

/// Interpolation divides by parts of each kernel's sum, so that sum must be finite and not zero.
void check_weights(const convolve_planner::ConvolutionProblem& problem, const View<const void>& b,
                   Stream stream) {
  if (!problem.interpolates()) return;
  const DefaultFloatState float_state;
  const HostCopy fetched(b, stream);
  const Layout layout = problem.with_full_rank(fetched.view().layout());
  const auto* const data = static_cast<const char*>(fetched.view().data());
  Extents batch = layout.shape();
  Extents kernel = layout.shape();
  for (std::size_t axis = 0; axis < layout.rank(); ++axis)
    (problem.axes[axis].convolved ? batch : kernel)[axis] = 1;
  const Walk taps(kernel, layout.strides(), layout.strides());
  Walk(batch, layout.strides(), layout.strides()).for_each([&](i64 item, i64 /*same*/) {
    math::CarefulSum re;
    math::CarefulSum im;
    taps.for_each([&](i64 tap, i64 /*same*/) {
      const math::Complex<double> weight =
          math::read_cell(data + (item + tap) * bytes_of(layout.type()), layout.type(),
                          problem.options.subnormals == Subnormals::flush);
      re.add(weight.re);
      im.add(weight.im);
    });
    recipe::check_kernel_sum({re.total(), im.total()});
  });
}

}  // namespace

class detail::Convolution final : public Operation {
 public:
  Convolution(const Device& device, const convolve_planner::ConvolutionProblem& problem, const Layout& b,
              bool keeps_b)
      : Operation(device, problem.result), problem_(problem), b_(b) {
    if (result.size() == 0) return;
    const DefaultFloatState float_state;
    choice_ = convolve_planner::plan(problem_, keeps_b, backend.machine());
    plan_ = adopt(prepare_method(backend, choice_->recipe));
  }

  /// Copies b to the device, and makes its spectra if the recipe keeps them. The plan must be for a dense b.
  void keep(const View<const void>& b, Stream stream) {
    check_operand("b", b, b_);
    const DefaultFloatState float_state;
    // The default stream would wait for other streams, though none can be writing to host memory that is not
    // pinned.
    if (stream == nullptr && b.device().is_cpu() && !backend.is_pinned(b.data()))
      stream = backend.planning_stream();
    check_weights(problem_, b, stream);
    copy(b, kept_.emplace(device, b.layout().type(), b.shape()), stream);
    if (!choice_) return;
    if (choice_->recipe.common().keeps_spectra) {
      const RunOptions options{.stream = stream};
      const Workspace workspace(backend, backend.is_host() ? plan_->workspace_bytes() : 0, options);
      Run run = workspace.run();
      run.progress = planning_progress();
      plan_->keep_spectra(
          choice_->arrangement.bind(nullptr, problem_.a, kept_->data(), problem_.b, nullptr, problem_.result),
          run);
    }
    backend.synchronize(stream);
  }

  void describe(std::ostream& stream) const override {
    stream << "convolution on " << device.name() << ": "
           << (choice_ ? concat(choice_->recipe) : "no cells\n");
  }
  [[nodiscard]] View<const void> kept() const { return kept_.value(); }

  [[nodiscard]] Report run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                           const RunOptions& options) const {
    const View<const void> written = out;
    const std::array inputs{Operand{"a", a, problem_.a}, Operand{"b", b, b_}};
    const Operand output{"out", written, result};
    const Call call{device, inputs, output, Aliasing::none, options};
    const bool has_cells = call.check();
    if (!kept_) check_weights(problem_, b, options.stream);
    Outcome outcome;
    const auto report = [&](i64 bytes) {
      const bool transforms = problem_.options.method == ConvolutionMethod::transform ||
                              outcome.transformed ||
                              (choice_ && !problem_.is_exact() && choice_->recipe.common().transforms);
      return Report{transforms ? ConvolutionMethod::transform : ConvolutionMethod::direct,
                    static_cast<std::size_t>(bytes + outcome.bytes), outcome.primes, outcome.saturated};
    };
    if (!has_cells) return report(0);

    i64 copied = 0;
    for (const Operand* const operand : {&inputs.front(), &inputs.back(), &output})
      copied += is_fetched(*operand, device) ? bytes_of(operand->expected) : 0;
    if (const Streamer* const streamer = streamer_for(copied)) {
      const DefaultFloatState float_state;
      const bool swapped = choice_->arrangement.swapped();
      streamer->run(
          bind(a, b, out),
          {(swapped ? b : a).device().is_cpu(), (swapped ? a : b).device().is_cpu(), out.device().is_cpu()},
          {.stream = options.stream, .progress = {&options.progress}, .outcome = &outcome});
      return report(streamer->bytes());
    }

    run_checked(call, workspace_bytes(),
                [&](const Resident& first, const Resident& second, const Resident& third, const Run& run) {
                  Run child = for_children(run);
                  child.outcome = &outcome;
                  child.taken_bytes = copied;
                  child.is_awaited = copied > 0;
                  plan_->run(bind(first, second, third), child);
                });
    return report(static_cast<i64>(public_workspace_bytes()) + copied);
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override {
    return i64{sizeof(*this)} + (kept_ ? bytes_of(problem_.b) : 0);
  }

  /// The job for these views, or for these arrays on the device.
  [[nodiscard]] math::Convolution bind(const auto& a, const auto& b, const auto& out) const {
    const auto with = [&](const Layout& filter) {
      return choice_.value().arrangement.bind(a.data(), a.layout(), b.data(), filter, out.data(),
                                              out.layout());
    };
    return b_.rank() < problem_.a.rank() ? with(problem_.with_full_rank(b.layout())) : with(b.layout());
  }

  /// The streamer for this many bytes of host arrays, or null where they are better copied whole.
  [[nodiscard]] const Streamer* streamer_for(i64 copied) const {
    const recipe::Convolution& recipe = choice_.value().recipe;
    const recipe::Method& whole = recipe.common();
    const bool fits = copied + whole.workspace_bytes + whole.kept_bytes <= whole.memory_limit;
    if (copied == 0 || (fits && copied <= streamed_bytes)) return nullptr;
    const DefaultFloatState float_state;
    const std::scoped_lock lock(mutex_);
    if (!streamer_) {
      convolve_planner::Streaming plan = convolve_planner::plan_streaming(recipe, backend.machine());
      if (fits && plan.chunks == 1) return nullptr;
      streamer_.emplace(backend, std::move(plan));
    }
    return &*streamer_;
  }

  convolve_planner::ConvolutionProblem problem_;
  /// As the caller gives it.
  Layout b_;
  /// An empty result has no choice and no plan.
  std::optional<convolve_planner::Choice> choice_;
  MethodPlan* plan_ = nullptr;
  std::optional<Buffer<void>> kept_;
  mutable std::mutex mutex_;
  mutable std::optional<Streamer> streamer_;
};

ConvolutionPlan::ConvolutionPlan(const Device& device, const Layout& a, const Layout& b,
                                 const ConvolutionOptions& options)
    : state_(std::make_shared<const detail::Convolution>(
          device, convolve_planner::ConvolutionProblem(a, b, options), b, false)) {}

const Layout& ConvolutionPlan::result_layout() const noexcept { return state_->result; }
std::size_t ConvolutionPlan::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t ConvolutionPlan::table_bytes() const noexcept { return state_->table_bytes(); }
std::string ConvolutionPlan::describe() const { return state_->description(); }

Report ConvolutionPlan::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                            const RunOptions& options) const {
  return state_->run(a, b, out, options);
}

Convolver::Convolver(const Device& device, const Layout& a, const View<const void>& b,
                     const ConvolutionOptions& options, Stream stream) {
  const Layout dense(b.layout().type(), b.shape());
  auto state = std::make_shared<detail::Convolution>(
      device, convolve_planner::ConvolutionProblem(a, dense, options), dense, true);
  state->keep(b, stream);
  state_ = std::move(state);
}

const Layout& Convolver::result_layout() const noexcept { return state_->result; }
std::size_t Convolver::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t Convolver::table_bytes() const noexcept { return state_->table_bytes(); }
std::string Convolver::describe() const { return state_->description(); }

Report Convolver::run(const View<const void>& a, const View<void>& out, const RunOptions& options) const {
  return state_->run(a, state_->kept(), out, options);
}

ConvolutionPlan detail::cached_plan(const Device& device, const Layout& a, const Layout& b,
                                    const ConvolutionOptions& options) {
  // An exact plan makes its tables as it runs, so the cache could not count them.
  if (facts_of(a, b, options).is_exact) return {device, a, b, options};
  return cached<ConvolutionPlan>("convolve", device, a, b, options);
}

detail::ConvolutionFacts detail::facts_of(const Layout& a, const Layout& b,
                                          const ConvolutionOptions& options) {
  const convolve_planner::ConvolutionProblem problem(a, b, options);
  return {problem.result, problem.is_exact()};
}

}  // namespace papilio
