// The public Fourier transform plans.
#include "papilio/fft.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/float_state.hpp"
#include "base/overlap.hpp"
#include "fft/factors.hpp"
#include "fft/planner.hpp"
#include "ring/roots.hpp"
#include "runtime/access.hpp"
#include "runtime/operands.hpp"

namespace papilio {
namespace {

/// The spectrum of the conjugate chirp, wrapped round, over its length. The CPU finds it for every device.
std::vector<std::complex<double>> chirp_spectrum(const recipe::FftStage& stage) {
  auto terms = zeroed_table<std::complex<double>>(stage.padded);
  recipe::for_each_chirp(stage.points(), true, [&](i64 j, recipe::Precise value) {
    terms[j] =
        terms[j == 0 ? 0 : stage.padded - j] = {static_cast<double>(value.re), static_cast<double>(value.im)};
  });
  const View<std::complex<double>> view(terms.data(), {stage.padded});
  RunOptions options;
  if (const Progress progress = planning_progress(); progress.wanted()) options.progress = *progress.callback;
  FftPlan(Device::cpu({.threads = 1}), view.layout(),
          {.norm = Norm::forward, .directions = Directions::forward})
      .forward(view, view, options);
  return terms;
}

/// Layout's ==, without a call: a short transform takes less time than a few of them.
bool is_like(const Layout& given, const Layout& planned) {
  if (given.type() != planned.type() || given.rank() != planned.rank()) return false;
  i64 differences = 0;
  for (std::size_t axis = 0; axis < planned.rank(); ++axis) {
    differences |=
        (given.shape()[axis] ^ planned.shape()[axis]) | (given.strides()[axis] ^ planned.strides()[axis]);
  }
  return differences == 0;
}

}  // namespace

struct FftPlan::State {
  Device device;
  const detail::Backend& backend;
  Layout input;
  Layout result;
  std::string description;
  /// Forward, then inverse.
  std::array<std::unique_ptr<recipe::FftProgram>, 2> programs{};
  /// With the planned strides: out of place, then in place.
  std::array<i64, 2> workspace_bytes{};
  /// Whether dense host arrays that are aligned and apart need no other check.
  bool is_plain = backend.is_host() && input.is_dense() && input.size() > 0 && result.size() > 0;
  i64 input_bytes = bytes_of(input);
  i64 result_bytes = bytes_of(result);

  /// `self` owns this state.
  void run(const std::shared_ptr<const State>& self, bool inverse, const View<const void>& in,
           const View<void>& out, const RunOptions& options) const {
    const recipe::FftProgram* const program = programs[inverse ? 1 : 0].get();
    if (program == nullptr) fail_direction(inverse);
    if (!passes_quickly(in, out)) return run_checked(self, *program, in, out, options);
    execute(*program, {in.data(), out.data(), &input.strides(), &result.strides(), true}, options);
  }

 private:
  [[nodiscard]] bool passes_quickly(const View<const void>& in, const View<void>& out) const {
    const auto from = reinterpret_cast<std::intptr_t>(in.data());
    const auto to = reinterpret_cast<std::intptr_t>(out.data());
    return is_plain && from != 0 && to != 0 && (from | to) % sizeof(double) == 0 &&
           (from + input_bytes <= to || to + result_bytes <= from || (from == to && input == result)) &&
           is_like(in.layout(), input) && is_like(out.layout(), result) &&
           detail::Access::is_host(in.device()) && detail::Access::is_host(out.device());
  }

  [[gnu::noinline]] void run_checked(const std::shared_ptr<const State>& self,
                                     const recipe::FftProgram& program, const View<const void>& in,
                                     const View<void>& out, const RunOptions& options) const {
    const View<const void> written = out;
    check_operand("in", in, input);
    check_operand("out", written, result);
    if (input.type() == result.type() && same_elements(in.data(), in.layout(), out.data(), out.layout())) {
      check_output("out", out, {});
    } else {
      check_output("out", out, {{"in", &in}});
    }
    if (result.size() == 0) return;
    keep_with_graph(device, options.stream, self);
    Resident from("in", in, device);
    const Resident to("out", written, device);
    from.fetch(options.stream);
    execute(program,
            {from.data(), to.data(), &from.layout().strides(), &to.layout().strides(),
             is_like(from.layout(), input) && is_like(to.layout(), result)},
            options);
    to.deliver(out, options.stream);
  }

  [[gnu::always_inline]] void execute(const recipe::FftProgram& program, const recipe::FftJob& job,
                                      const RunOptions& options) const {
    const DefaultVectorState float_state;
    const i64 bytes =
        job.as_planned ? workspace_bytes[job.in == job.out ? 1 : 0] : program.workspace_bytes(job);
    const Workspace workspace(backend, bytes, options, std::max(workspace_bytes[0], workspace_bytes[1]));
    program.run(job, workspace.run());
  }
};

FftPlan::FftPlan(const Device& device, const Layout& layout, const FftOptions& options) {
  check_directions(options.directions);
  const DefaultFloatState float_state;
  const detail::Backend& backend = detail::Access::backend(device);
  recipe::Fft recipe = fft_planner::plan(layout, options, backend.machine());
  for (recipe::FftStage& stage : recipe.stages) {
    if (stage.padded > 0)
      stage.chirp_spectrum = std::make_shared<const std::vector<std::complex<double>>>(chirp_spectrum(stage));
  }
  State state{device, backend, layout, recipe.output,
              concat("FFT of ", layout.type(), ' ', layout.shape(), " on ", device.name(), ":\n", recipe)};
  for (const bool inverse : {false, true}) {
    if (options.directions == (inverse ? Directions::forward : Directions::inverse)) continue;
    auto& program = state.programs[inverse ? 1 : 0] =
        backend.prepare(fft_planner::directed(recipe, inverse, options.norm));
    // Any two addresses tell a program whether it runs in place.
    std::array<std::byte, 2> places{};
    recipe::FftJob job{places.data(), places.data() + 1, &layout.strides(), &state.result.strides()};
    state.workspace_bytes[0] = program->workspace_bytes(job);
    if (layout.type() != state.result.type() || layout.shape() != state.result.shape()) continue;
    state.workspace_bytes[1] =
        program->workspace_bytes({job.in, places.data(), job.in_strides, job.in_strides});
  }
  state_ = std::make_shared<const State>(std::move(state));
}

const Layout& FftPlan::result_layout() const noexcept { return state_->result; }

std::size_t FftPlan::workspace_bytes() const noexcept {
  return Workspace::public_size(std::ranges::max(state_->workspace_bytes));
}

std::size_t FftPlan::table_bytes() const noexcept {
  std::size_t bytes = sizeof(State);
  for (const auto& program : state_->programs) bytes += program ? program->table_bytes() : 0;
  return bytes;
}

std::string FftPlan::describe() const { return state_->description; }

void FftPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(state_, false, in, out, options);
}

void FftPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  state_->run(state_, true, in, out, options);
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
