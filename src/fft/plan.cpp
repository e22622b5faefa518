// The public Fourier transform plans.
#include "papilio/fft.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/overlap.hpp"
#include "base/same_layout.hpp"
#include "fft/chirp.hpp"
#include "fft/factors.hpp"
#include "fft/planner.hpp"
#include "runtime/operation.hpp"

namespace papilio {

class detail::Fft final : public Operation {
 public:
  Fft(const Device& device, recipe::Fft recipe, const FftOptions& options)
      : Operation(device, recipe.output), recipe_(recipe) {
    for (recipe::FftStage& stage : recipe.stages) {
      if (stage.padded > 0) stage.chirp = std::make_shared<const recipe::Chirp>(stage.points(), stage.padded);
    }
    for (const bool inverse : {false, true}) {
      if (options.directions == (inverse ? Directions::forward : Directions::inverse)) continue;
      const recipe::FftStages* const stages = directions_[inverse ? 1 : 0] =
          adopt(backend.prepare(fft_planner::directed(recipe, inverse, options.norm)));
      // Any two addresses tell the stages whether they run in place.
      std::array<std::byte, 2> places{};
      planned_bytes_[0] = stages->workspace_bytes_for(
          {places.data(), places.data() + 1, &input_.strides(), &result.strides()});
      if (input_.type() != result.type() || input_.shape() != result.shape()) continue;
      planned_bytes_[1] =
          stages->workspace_bytes_for({places.data(), places.data(), &input_.strides(), &input_.strides()});
    }
    reserve(std::ranges::max(planned_bytes_));
  }

  void describe(std::ostream& stream) const override {
    stream << "FFT of " << input_.type() << ' ' << input_.shape() << " on " << device.name() << ":\n"
           << recipe_;
  }

  void run(bool inverse, const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const recipe::FftStages* const stages = directions_[inverse ? 1 : 0];
    if (stages == nullptr) fail_direction(inverse);
    if (!passes_quickly(in, out)) return check_and_run(*stages, in, out, options);
    execute(*stages, {in.data(), out.data(), &input_.strides(), &result.strides(), true}, options);
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  /// Whether the arrays are the usual ones: on the host, laid out as planned, aligned, and apart or
  /// identical. Those skip the checks of a Call, which take longer than a short transform.
  [[nodiscard]] bool passes_quickly(const View<const void>& in, const View<void>& out) const {
    const auto from = reinterpret_cast<std::intptr_t>(in.data());
    const auto to = reinterpret_cast<std::intptr_t>(out.data());
    return is_plain_ && from != 0 && to != 0 && (from | to) % sizeof(double) == 0 &&
           (from + input_bytes_ <= to || to + result_bytes_ <= from || (from == to && input_ == result)) &&
           is_like(in.layout(), input_) && is_like(out.layout(), result) && Access::is_host(in.device()) &&
           Access::is_host(out.device());
  }

  [[gnu::noinline]] void check_and_run(const recipe::FftStages& stages, const View<const void>& in,
                                       const View<void>& out, const RunOptions& options) const {
    const View<const void> written = out;
    const Operand input{"in", in, input_};
    const Operand output{"out", written, result};
    const Call call{device,
                    {&input, 1},
                    output,
                    input_.type() == result.type() ? Aliasing::in_place : Aliasing::none,
                    options};
    if (!call.check()) return;
    keep_with_graph(options.stream);
    call.on_device([&](const Resident& from, const Resident& /*same*/, const Resident& to) {
      const bool as_planned = is_like(from.layout(), input_) && is_like(to.layout(), result);
      execute(stages, {from.data(), to.data(), &from.layout().strides(), &to.layout().strides(), as_planned},
              options);
    });
  }

  [[gnu::always_inline]] void execute(const recipe::FftStages& stages, const recipe::FftJob& job,
                                      const RunOptions& options) const {
    const DefaultVectorState float_state;
    const i64 bytes =
        job.as_planned ? planned_bytes_[job.in == job.out ? 1 : 0] : stages.workspace_bytes_for(job);
    const Workspace workspace(backend, bytes, options, std::max(planned_bytes_[0], planned_bytes_[1]));
    stages.run(job, workspace.run());
  }

  recipe::Fft recipe_;
  const Layout& input_ = recipe_.input;
  /// The forward stages, then the inverse ones. A direction that was not planned is null.
  std::array<const recipe::FftStages*, 2> directions_{};
  /// The bytes of workspace with the planned strides: out of place, then in place.
  std::array<i64, 2> planned_bytes_{};
  /// Whether dense host arrays that are aligned and apart need no other check.
  bool is_plain_ = backend.is_host() && input_.is_dense() && input_.size() > 0 && result.size() > 0;
  i64 input_bytes_ = bytes_of(input_);
  i64 result_bytes_ = bytes_of(result);
};

FftPlan::FftPlan(const Device& device, const Layout& layout, const FftOptions& options) {
  const DefaultFloatState float_state;
  state_ = std::make_shared<const detail::Fft>(
      device, fft_planner::plan(layout, options, detail::Access::backend(device).machine()), options);
}

const Layout& FftPlan::result_layout() const noexcept { return state_->result; }
std::size_t FftPlan::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t FftPlan::table_bytes() const noexcept { return state_->table_bytes(); }
std::string FftPlan::describe() const { return state_->description(); }

void FftPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(false, in, out, options);
}

void FftPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(true, in, out, options);
}

FftPlan detail::cached_plan(const Device& device, const Layout& layout, const FftOptions& options) {
  return cached<FftPlan>("fft", device, layout, options);
}

std::int64_t next_fast_len(std::int64_t least, bool real) {
  constexpr int max_bits = 62;
  if (least < 0 || least > power_of_two(max_bits)) {
    fail(ErrorCode::invalid_value, "the target length is ", least, "; it must be from 0 to 2^", max_bits);
  }
  constexpr std::array primes{2, 3, 5, 7, 11};
  return least == 0 ? 0 : fft_planner::smooth_lengths(least, std::span(primes).first(real ? 3 : 5)).front();
}

}  // namespace papilio
