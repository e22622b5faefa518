// The public plans: they compare the ranks' arguments, learn each other's boxes, and run an algorithm.
#include <algorithm>
#include <mutex>

#include "base/fail.hpp"
#include "base/float_state.hpp"
#include "base/options.hpp"
#include "base/overlap.hpp"
#include "mpi/runner.hpp"
#include "runtime/access.hpp"
#include "runtime/operands.hpp"

namespace papilio::mpi {

using papilio::detail::Access;

namespace {

/// A chunk on a GPU must pay for its launches and waits. One on a CPU takes a quarter of each thread's L2.
constexpr i64 gpu_chunk_bytes = 64 << 20;
/// Where their rows would be short, chunks grow to the first of these, or in a large array to the second.
/// Those that go by messages always do, and among many nodes they grow further, until each gets a long
/// message.
constexpr i64 min_wide_bytes = 1 << 20;
constexpr i64 wide_chunk_bytes = 4 << 20;
constexpr i64 wanted_message_bytes = 64 << 10;
/// A rank holds several chunks at once, so one over `ample_chunk_bytes` is at most 1 / `min_chunks` of its
/// share of the result. A GPU takes twice that, and a caller may ask for it.
constexpr i64 ample_chunk_bytes = 2 << 20;
constexpr i64 min_chunks = 32;

/// A caller's array, with this rank's box of it.
struct Operand {
  const char* name;
  Array array;
  Box box;

  [[nodiscard]] bool is_empty() const { return cells_of(box) == 0; }
};

}  // namespace

Box share_of(const Extents& shape, int rank, int ranks) {
  if (rank < 0 || rank >= ranks)
    fail(ErrorCode::invalid_value, "rank is ", rank, " and ranks is ", ranks, "; use 0 <= rank < ranks");
  if (Layout(Type::uint8, shape).rank() == 0)
    fail(ErrorCode::invalid_value, "the shape has no axis to share; give it at least one");
  return share_of(whole(shape), {}, rank, ranks);
}

class detail::Job {
 public:
  /// Gives the kind of plan and its options as text, with semicolons between them, for the ranks to compare.
  using Words = std::function<std::string()>;
  using MakeOperation = std::function<DistributedOperation(std::span<const Layout> inputs)>;

  static std::shared_ptr<Job> make(const Context& context, std::initializer_list<const Input*> inputs,
                                   const std::optional<Box>& out, const Words& words,
                                   const MakeOperation& operation) {
    std::shared_ptr<Job> job;
    together(context.communicator, [&] { job = std::make_shared<Job>(); });
    job->communicator_ = Group(context.communicator).duplicate();
    job->group_.emplace(job->communicator_).guard([&] { job->plan(context, inputs, out, words, operation); });
    return job;
  }

  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0 && communicator_ != MPI_COMM_NULL) MPI_Comm_free(&communicator_);
  }

  [[nodiscard]] const Layout& result_layout() const { return operation_->result; }
  [[nodiscard]] const Box& result_box() const { return operands_.back().box; }
  [[nodiscard]] const Runner& runner() const { return *runner_; }

  Report run(std::initializer_list<const View<const void>*> inputs, const View<void>& out, bool inverse,
             const RunOptions& options) {
    const std::scoped_lock lock(mutex_);
    const DefaultFloatState float_state;
    group_->guard([&] {
      if (operation_->directions == Directions::both) group_->check_same(inverse ? "inverse" : "forward");
      if (operation_->directions == (inverse ? Directions::forward : Directions::inverse))
        fail_direction(inverse);
      if (inverse && !no_inverse_.empty()) fail(ErrorCode::invalid_value, no_inverse_);
      const std::vector<Operand>& operands = operands_of(inverse);
      check(operands, inputs, out);
      const std::shared_ptr<void> current =
          runner_->device().is_cpu() ? nullptr : Access::opened(runner_->device())->make_current();
      runner_->begin(&options);
      if (result_layout().size() > 0) run_algorithm(operands, inputs, out, inverse, options);
    });
    Report report = runner_->report();
    report.workspace_bytes += runner_->held_bytes();
    return report;
  }

 private:
  /// Every rank's box of an array, with this rank's as the caller gave it.
  struct Boxes {
    Holdings all;
    Box own;
  };

  /// Regular boxes are recognised by two reductions. Only others are gathered.
  [[nodiscard]] Boxes boxes_of(const char* name, const Layout& layout, const Box& given) const {
    const Box own = checked_box(name, given, layout.shape());
    const GridHints hints = group_->joined(GridHints(own, group_->rank()));
    const std::vector<Holdings> candidates = regular_holdings(hints, layout.shape(), group_->size());
    Extents misses;
    for (const Holdings& candidate : candidates)
      misses.push_back(same_cells(candidate.boxes[group_->rank()], own) ? 0 : 1);
    misses = group_->greatest(misses);
    const auto* const hit = std::ranges::find(misses, 0);
    return {hit != misses.end() ? candidates[hit - misses.begin()]
                                : Holdings::irregular(group_->gather(own), layout.shape()),
            own};
  }

  [[nodiscard]] Operand operand_of(const char* name, const Layout& layout, const Boxes& boxes,
                                   bool is_input) const {
    return {name, array_of(name, layout, boxes.all, group_->rank(), is_input), boxes.own};
  }

  [[nodiscard]] const std::vector<Operand>& operands_of(bool inverse) const {
    return inverse && !inverse_operands_.empty() ? inverse_operands_ : operands_;
  }

  /// An inverse that undoes the plan's forward transform goes back from the result's boxes to the input's.
  /// Every rank comes to the same end, since all have the same boxes.
  void plan_inverse_boxes(const Layout& in, const Boxes& in_boxes, const Boxes& out_boxes) {
    if (operation_->directions != Directions::both || in.shape() != result_layout().shape() ||
        !group_->any(in_boxes.own != out_boxes.own))
      return;
    try {
      inverse_operands_ = {operand_of("in", in, out_boxes, true),
                           operand_of("out", result_layout(), in_boxes, false)};
    } catch (const Error& error) {
      no_inverse_ = concat("the inverse reads from the boxes that the forward transform writes, and there ",
                           error.what());
    }
  }

  [[nodiscard]] ChunkSizes chunk_sizes_for(const Context& context, const Neighbours& neighbours) const {
    const Device& device = context.device;
    const Device host = host_for(device);
    const i64 own = device.is_cpu()
                        ? threads_of(host).count() * Access::opened(host)->machine().cache_bytes / 4
                        : gpu_chunk_bytes;
    const i64 cached = group_->greatest({own})[0];
    const i64 share = bytes_of(result_layout()) / group_->size();
    const int nodes = neighbours.nodes.count();
    const i64 grown = std::max(wide_chunk_bytes, nodes * wanted_message_bytes);
    const u64 given = context.chunk_bytes;
    const i64 max_bytes =
        std::max(ample_chunk_bytes, share / min_chunks) * (given > 0 || neighbours.has_gpus ? 2 : 1);
    u64 bytes = given > 0 ? given : std::max({cached, min_wide_bytes, std::min(grown, share / min_chunks)});
    if (operation_->max_memory > 0)
      bytes = std::clamp<u64>(operation_->max_memory / (2 * min_chunks), 1, bytes);
    const auto widest = static_cast<i64>(std::min<u64>(bytes, max_bytes));
    return {given > 0 || nodes > 1 ? widest : std::min(cached, widest), widest};
  }

  void plan(const Context& context, std::initializer_list<const Input*> given, const std::optional<Box>& out,
            const Words& options_words, const MakeOperation& operation) {
    const DefaultFloatState float_state;
    const std::array<const char*, 2> names{given.size() == 1 ? "in" : "a", "b"};
    std::vector<Layout> layouts;
    std::string words = concat(options_words(), ";chunk_bytes ", context.chunk_bytes);
    for (const Input* const input : given) {
      words += concat(';', names[layouts.size()], " of ", input->type, " with shape ", input->shape);
      layouts.emplace_back(input->type, input->shape);
    }
    group_->check_same(words);

    std::optional<Boxes> in_boxes;
    for (std::size_t index = 0; index < layouts.size(); ++index) {
      in_boxes = boxes_of(names[index], layouts[index], given.begin()[index]->box);
      operands_.push_back(operand_of(names[index], layouts[index], *in_boxes, true));
    }

    operation_ = operation(layouts);
    const Box all = whole(result_layout().shape());
    const Axes words_axis = operation_->has_words ? only(all.shape.size() - 1) : Axes();
    const Boxes out_boxes = boxes_of("out", result_layout(),
                                     out.value_or(share_of(all, words_axis, group_->rank(), group_->size())));
    operands_.push_back(operand_of("out", result_layout(), out_boxes, false));
    plan_inverse_boxes(layouts[0], *in_boxes, out_boxes);
    double bytes = 0;
    for (const Operand& operand : operands_)
      bytes += static_cast<double>(cells_of(operand.array.bounds) * bytes_of(operand.array.type));
    const Neighbours neighbours = Neighbours::of(*group_, context.device);
    runner_.emplace(*group_, context, neighbours, chunk_sizes_for(context, neighbours),
                    bytes / group_->size());
    for (const bool inverse : {false, true}) {
      if (operation_->directions == (inverse ? Directions::forward : Directions::inverse)) continue;
      if (inverse && !no_inverse_.empty()) continue;
      const std::vector<Operand>& operands = operands_of(inverse);
      std::vector<Array> inputs(layouts.size());
      for (std::size_t index = 0; index < layouts.size(); ++index) inputs[index] = operands[index].array;
      runner_->begin(nullptr);
      runner_->note(concat(inverse ? "inverse " : "", words.substr(0, words.find(';')), " on ",
                           group_->size(), group_->size() == 1 ? " rank" : " ranks", ", to ",
                           result_layout().type(), ' ', all.shape, ':'));
      if (result_layout().size() > 0) operation_->algorithm(*runner_, inputs, operands.back().array, inverse);
    }
  }

  void check(const std::vector<Operand>& operands, std::initializer_list<const View<const void>*> inputs,
             const View<void>& out) const {
    const Operand& result = operands.back();
    if (!result.is_empty()) check_operand("out", out, {result.array.type, result.box.shape});
    for (const Operand* operand = operands.data(); const View<const void>* const in : inputs) {
      const Operand& input = *operand++;
      if (!input.is_empty()) check_operand(input.name, *in, {input.array.type, input.box.shape});
      const bool is_in_place = operation_->may_run_in_place && input.box == result.box &&
                               in->layout().type() == result.array.type &&
                               same_elements(in->data(), in->layout(), out.data(), out.layout());
      if (!result.is_empty()) check_output("out", out, {});
      if (!result.is_empty() && !input.is_empty() && !is_in_place)
        check_output("out", out, {{input.name, in}});
    }
  }

  /// Arrays on a GPU that is not this rank's device go through copies on the host.
  void run_algorithm(const std::vector<Operand>& operands,
                     std::initializer_list<const View<const void>*> inputs, const View<void>& out,
                     bool inverse, const RunOptions& options) {
    const auto is_foreign = [&](const Device& device) {
      return !device.is_cpu() && !Access::same_memory(device, runner_->device());
    };
    std::vector<Buffer<void>> copies;
    std::vector<Array> arrays;
    for (const Operand& operand : operands) {
      const bool is_input = arrays.size() < inputs.size();
      View<const void> view = is_input ? *inputs.begin()[arrays.size()] : out;
      arrays.push_back(operand.array);
      if (operand.is_empty()) continue;
      if (is_foreign(view.device())) {
        Buffer<void>& staged = copies.emplace_back(Device(), operand.array.type, operand.box.shape);
        if (is_input) copy(view, staged, options.stream);
        view = staged;
      }
      arrays.back().own = piece_of(view, operand.box);
    }
    // A GPU must have ended its work on the caller's arrays before the call ends, even by a failure.
    FirstFailure failure;
    failure.guard([&] {
      operation_->algorithm(*runner_, std::span(arrays).first(inputs.size()), arrays.back(), inverse);
    });
    failure.guard([&] { runner_->cells().wait(); });
    failure.rethrow();
    if (!operands.back().is_empty() && is_foreign(out.device())) copy(copies.back(), out, options.stream);
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::optional<Group> group_;
  std::optional<DistributedOperation> operation_;
  /// The inputs, and then the result.
  std::vector<Operand> operands_;
  /// The same for the inverse, if its boxes differ; or the reason why those boxes cannot serve it.
  std::vector<Operand> inverse_operands_;
  std::string no_inverse_;

  std::optional<Runner> runner_;
  std::mutex mutex_;
};

MPI_Comm detail::communicator_of(const Plan& plan) { return plan.job_->runner().group().communicator(); }

const Layout& Plan::result_layout() const noexcept { return job_->result_layout(); }
const Box& Plan::result_box() const noexcept { return job_->result_box(); }
std::size_t Plan::workspace_bytes() const noexcept { return job_->runner().held_bytes(); }
std::string Plan::describe() const { return job_->runner().description(); }

FftPlan::FftPlan(const Context& context, const Input& in, const FftOptions& options,
                 const std::optional<Box>& out)
    : Plan(detail::Job::make(
          context, {&in}, out, [&] { return "FFT;" + words_of(options); },
          [&](auto layouts) { return fft_operation(layouts[0], options); })) {}

Report FftPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  return job_->run({&in}, out, false, options);
}

Report FftPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  return job_->run({&in}, out, true, options);
}

NttPlan::NttPlan(const Context& context, const Input& in, const NttOptions& options,
                 const std::optional<Box>& out)
    : Plan(detail::Job::make(
          context, {&in}, out, [&] { return "NTT;" + words_of(options); },
          [&](auto layouts) { return ntt_operation(layouts[0], options); })) {}

Report NttPlan::forward(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  return job_->run({&in}, out, false, options);
}

Report NttPlan::inverse(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  return job_->run({&in}, out, true, options);
}

LdePlan::LdePlan(const Context& context, const Input& in, std::int64_t blowup, const LdeOptions& options,
                 const std::optional<Box>& out)
    : Plan(detail::Job::make(
          context, {&in}, out, [&] { return concat("LDE;blowup ", blowup, ';', words_of(options)); },
          [&](auto layouts) { return lde_operation(layouts[0], blowup, options); })) {}

Report LdePlan::run(const View<const void>& in, const View<void>& out, const RunOptions& options) const {
  return job_->run({&in}, out, false, options);
}

ConvolutionPlan::ConvolutionPlan(const Context& context, const Input& a, const Input& b,
                                 const ConvolutionOptions& options, const std::optional<Box>& out)
    : Plan(detail::Job::make(
          context, {&a, &b}, out, [&] { return "convolution;" + words_of(options); },
          [&](auto layouts) {
            if (!options.sum_axes.empty())
              fail(ErrorCode::invalid_value,
                   "a convolution over MPI takes no sum_axes; convolve along those axes too");
            return convolution_operation(layouts[0], layouts[1], options);
          })) {}

Report ConvolutionPlan::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                            const RunOptions& options) const {
  return job_->run({&a, &b}, out, false, options);
}

}  // namespace papilio::mpi
