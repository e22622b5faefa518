// The public Fourier transform plans.
#include "papilio/fft.hpp"

#include <algorithm>
#include <utility>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "base/overlap.hpp"
#include "base/same_layout.hpp"
#include "fft/chirp.hpp"
#include "fft/factors.hpp"
#include "fft/planner.hpp"
#include "runtime/operation.hpp"

namespace papilio {

namespace {

/// Whether an input and an output with these layouts are in place if they start at one address. Either they
/// have the same elements, or each line of reals lies in its line of half a spectrum.
bool match_in_place(const Layout& in, const Layout& out, const FftOptions& options) {
  if (in.type() == out.type()) return same_elements(nullptr, in, nullptr, out);
  if (options.kind != FftKind::real_input && options.kind != FftKind::real_output) return false;
  const Layout& reals = options.kind == FftKind::real_input ? in : out;
  const Layout& terms = options.kind == FftKind::real_input ? out : in;
  if (!math::is_complex(terms.type()) || reals.type() != math::part_of(terms.type())) return false;
  for (std::size_t axis = 0; axis < in.rank(); ++axis) {
    const auto is_dense = [&](const Layout& layout) {
      return layout.shape()[axis] == 1 || layout.strides()[axis] == 1;
    };
    const i64 extent = reals.shape()[axis];
    const bool matches = std::cmp_equal(axis, options.axes[options.axes.size() - 1])
                             ? is_dense(reals) && is_dense(terms) && extent <= 2 * terms.shape()[axis]
                             : extent == terms.shape()[axis] &&
                                   (extent == 1 || reals.strides()[axis] == 2 * terms.strides()[axis]);
    if (!matches) return false;
  }
  return !may_overlap_itself(terms);
}

void add_chirps(std::vector<recipe::FftStage>& stages) {
  for (recipe::FftStage& stage : stages) {
    add_chirps(stage.parts);
    if (stage.padded > 0 && !stage.rader && stage.chirp == nullptr)
      stage.chirp = std::make_shared<const recipe::Chirp>(stage.points(), stage.padded);
  }
}

}  // namespace

class detail::Fft final : public Operation {
 public:
  Fft(const Device& device, const Layout& input, const FftProblem& problem)
      : Operation(device, problem.result),
        options_(problem.options),
        recipe_(fft_planner::plan(input, problem, backend.machine(),
                                  options_.directions == Directions::inverse)) {
    recipe::Fft recipe = recipe_;
    prepare(recipe);
    if (options_.directions == Directions::both) {
      // The inverse of a cosine or sine transform may have another kind of core.
      if (std::ranges::any_of(options_.kinds, is_trig)) {
        recipe = fft_planner::plan(input, problem, backend.machine(), true);
      } else {
        fft_planner::turn_round(recipe, options_.norm);
      }
      prepare(recipe);
    }
    reserve(promised_bytes_);
  }

  void describe(std::ostream& stream) const override {
    stream << "FFT of " << input_.type() << ' ' << input_.shape() << " on " << device.name() << ":\n"
           << recipe_;
  }

  void run(bool inverse, const View<const void>& in, const View<void>& out, const RunOptions& options) const {
    const recipe::FftStages* const stages = directions_[inverse ? 1 : 0];
    if (stages == nullptr) fail_direction(inverse);
    if (!passes_quickly(in, out)) return check_and_run(*stages, in, out, options);
    execute(*stages, planned_job(in.data(), out.data()), options);
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  void prepare(recipe::Fft& recipe) {
    add_chirps(recipe.stages);
    const recipe::FftStages* const stages = directions_[recipe.inverse ? 1 : 0] =
        adopt(backend.prepare(recipe));
    const auto allow = [&](i64& bytes, const recipe::FftJob& job) {
      bytes = std::max(bytes, stages->workspace_bytes_for(job));
      promised_bytes_ = std::max(promised_bytes_, bytes);
    };
    // Any two addresses tell the stages whether they run in place.
    std::array<std::byte, 2> places{};
    allow(planned_bytes_[0], planned_job(places.data(), places.data() + 1));
    if (runs_in_place_) {
      allow(planned_bytes_[1], planned_job(places.data(), places.data()));
    } else if (input_.type() == result.type() && input_.shape() == result.shape()) {
      allow(promised_bytes_, {places.data(), places.data(), &input_.strides(), &input_.strides()});
    }
  }

  [[nodiscard]] recipe::FftJob planned_job(const void* in, void* out) const {
    return {in, out, &input_.strides(), &output_.strides(), true, in == out && input_is_like_work_};
  }

  /// Whether the arrays are the usual ones: on the host, laid out as planned, aligned, and apart or in place.
  /// Those skip the checks of a Call, which take longer than a short transform.
  [[nodiscard]] bool passes_quickly(const View<const void>& in, const View<void>& out) const {
    const auto from = reinterpret_cast<std::intptr_t>(in.data());
    const auto to = reinterpret_cast<std::intptr_t>(out.data());
    return is_plain_ && from != 0 && to != 0 && ((from | to) & misaligned_bits_) == 0 &&
           (from + input_bytes_.end <= to + output_bytes_.begin ||
            to + output_bytes_.end <= from + input_bytes_.begin || (from == to && runs_in_place_)) &&
           is_like(in.layout(), input_) && is_like(out.layout(), output_) && Access::is_host(in.device()) &&
           Access::is_host(out.device());
  }

  [[gnu::noinline]] void check_and_run(const recipe::FftStages& stages, const View<const void>& in,
                                       const View<void>& out, const RunOptions& options) const {
    const View<const void> written = out;
    const Operand input{"in", in, input_};
    const Operand output{"out", written, result};
    const bool is_in_place = in.data() == out.data() && in.layout().rank() == input_.rank() &&
                             out.layout().rank() == input_.rank() &&
                             match_in_place(in.layout(), out.layout(), options_);
    const Call call{device, {&input, 1}, output, is_in_place ? Aliasing::any : Aliasing::none, options};
    if (!call.check()) return;
    keep_with_graph(options.stream);
    call.on_device([&](const Resident& from, const Resident& /*same*/, const Resident& to) {
      const bool as_planned = is_like(from.layout(), input_) && is_like(to.layout(), output_);
      // An empty input may have any address, and is never in place.
      const void* const source = input_.size() > 0 ? from.data() : nullptr;
      execute(stages,
              as_planned
                  ? planned_job(source, to.data())
                  : recipe::FftJob{source, to.data(), &from.layout().strides(), &to.layout().strides()},
              options);
    });
  }

  [[gnu::always_inline]] void execute(const recipe::FftStages& stages, const recipe::FftJob& job,
                                      const RunOptions& options) const {
    const DefaultVectorState float_state;
    const i64 bytes =
        job.as_planned ? planned_bytes_[job.in == job.out ? 1 : 0] : stages.workspace_bytes_for(job);
    const Workspace workspace(backend, bytes, options, promised_bytes_);
    stages.run(job, workspace.run());
  }

  FftOptions options_;
  /// That of the first direction.
  recipe::Fft recipe_;
  const Layout& input_ = recipe_.input;
  const Layout& output_ = recipe_.output;
  /// The forward stages, then the inverse ones. A direction that was not planned is null.
  std::array<const recipe::FftStages*, 2> directions_{};
  /// The bytes of workspace with the planned strides: out of place, then in place.
  std::array<i64, 2> planned_bytes_{};
  i64 promised_bytes_ = 0;
  /// Whether the planned layouts are in place if they start at one address.
  bool runs_in_place_ = match_in_place(input_, output_, options_);
  bool input_is_like_work_ = input_ == recipe_.work;
  /// Whether host arrays with the planned layouts that are aligned and apart need no other check.
  bool is_plain_ = backend.is_host() && input_.size() > 0 && result.size() > 0 &&
                   !may_overlap_itself(output_);
  std::intptr_t misaligned_bits_ = bytes_of(math::part_of(result.type())) - 1;
  ByteRange input_bytes_ = range_of(nullptr, input_);
  ByteRange output_bytes_ = range_of(nullptr, output_);
};

FftPlan::FftPlan(const Device& device, const Layout& layout, const FftOptions& options) {
  const DefaultFloatState float_state;
  state_ = std::make_shared<const detail::Fft>(device, layout, FftProblem(layout, options));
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
