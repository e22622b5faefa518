// The public separable convolution.
#include <mutex>

#include "base/bytes.hpp"
#include "convolve/no_plan.hpp"
#include "convolve/separable/trips.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

using convolve_planner::ConvolutionProblem;
using convolve_planner::Factor;
using convolve_planner::Trip;

/// The problem of the factors' outer product.
ConvolutionProblem problem_of(const Layout& a, std::span<const View<const void>> factors,
                              const ConvolutionOptions& options) {
  if (!options.sum_axes.empty())
    fail(ErrorCode::invalid_value,
         "all items share a separable kernel, so it takes no sum_axes; sum a first");
  const std::size_t axes = options.axes.empty() ? a.rank() : options.axes.size();
  if (factors.size() != axes || axes == 0) {
    fail(ErrorCode::invalid_value, "there are ", factors.size(), " factors and ", axes,
         " convolved axes, but each axis needs one factor; name them in axes");
  }
  if (options.exact || options.limbs != 0)
    fail(ErrorCode::invalid_value,
         "a separable convolution rounds after each factor, so it takes no exact result or limbs; convolve "
         "with the outer product");
  Extents shape;
  Type type = Type::boolean;
  for (const View<const void>& factor : factors) {
    if (factor.layout().rank() != 1 || factor.layout().size() == 0)
      fail(ErrorCode::invalid_value, "factor ", shape.size(), " has shape ", factor.shape(),
           ", but must have one axis, and a cell");
    check_operand("a factor", factor, factor.layout());
    shape.push_back(factor.layout().size());
    type = convolve_planner::promoted(type, factor.layout().type());
  }
  ConvolutionOptions named = options;
  while (named.axes.size() < axes) named.axes.push_back(std::ssize(named.axes));
  // Each factor lies along its own axis even where the ranks are equal.
  return {a, convolve_planner::raised({type, shape}, a, named.axes), named};
}

/// A dense copy on the host, as a convolution's factor.
Buffer<void> copy_of(const View<const void>& factor, bool correlates, Stream stream) {
  const Type type = factor.layout().type();
  const i64 count = factor.layout().size();
  Buffer<void> made(Device(), type, {count});
  char* const cells = static_cast<char*>(made.data());
  copy(
      factor,
      correlates ? View<void>(cells + (count - 1) * bytes_of(type), {type, {count}, {-1}}) : View<void>(made),
      stream);
  for (i64 tap = 0; tap < count && correlates && math::is_complex(type); ++tap) {
    const math::Complex<double> weight = math::read_cell(cells + tap * bytes_of(type), type, false);
    math::write_cell(cells + tap * bytes_of(type), type, {weight.re, -weight.im}, false);
  }
  return made;
}

}  // namespace

class detail::Separable final : public Operation {
 public:
  Separable(const Device& device, const ConvolutionProblem& problem,
            std::span<const View<const void>> factors, Stream stream)
      : Operation(device, problem.result),
        problem_(problem),
        limit_(static_cast<i64>(
                   std::min<std::size_t>(problem.options.max_memory - 1, convolve_planner::no_limit - 1)) +
               1) {
    const DefaultFloatState float_state;
    const auto rank = static_cast<i64>(problem.a.rank());
    for (std::size_t index = 0; index < factors.size(); ++index) {
      factors_.push_back({static_cast<std::size_t>((problem.options.axes[index] + rank) % rank),
                          weights_.emplace_back(copy_of(factors[index], problem.options.correlate, stream))});
    }
    // The last two axes are the likeliest to share a trip on a GPU.
    std::ranges::sort(factors_, std::greater(), &Factor::axis);
    if (problem.interpolates() || (result.size() > 0 && !plan_trips())) static_cast<void>(whole());
  }

  void describe(std::ostream& stream) const override {
    if (trips_.empty() && result.size() > 0) {
      stream << "the factors' outer product, by " << whole().describe();
      return;
    }
    stream << "separable convolution on " << device.name() << ": " << (trips_.empty() ? "no cells\n" : "");
    for (const Trip& trip : trips_) stream << (&trip == trips_.data() ? "" : "then ") << trip.method.recipe;
  }
  [[nodiscard]] std::size_t all_workspace_bytes() const {
    return trips_.empty() && whole_ ? whole_->workspace_bytes() : public_workspace_bytes();
  }

  [[nodiscard]] Report run(const View<const void>& a, const View<void>& out,
                           const RunOptions& options) const {
    const View<const void> written = out;
    const Operand input{"a", a, problem_.a};
    const Operand output{"out", written, result};
    const Call call{device, {&input, 1}, output, Aliasing::none, options};
    if (!call.check()) return {ConvolutionMethod::direct};
    const i64 copied = (is_fetched(input, device) ? bytes_of(problem_.a) : 0) +
                       (is_fetched(output, device) ? bytes_of(result) : 0);
    if (trips_.empty()) return whole().run(a, out, options);
    if (copied > 0 && copied + workspace_bytes() > limit_)
      return whole().run(a, out, {.stream = options.stream, .progress = options.progress});

    Outcome outcome;
    run_checked(call, workspace_bytes(),
                [&](const Resident& first, const Resident& /*same*/, const Resident& last, const Run& run) {
                  const void* from = first.data();
                  const Layout* layout = &first.layout();
                  for (std::size_t index = 0; index < trips_.size(); ++index) {
                    const Trip& trip = trips_[index];
                    const bool is_last = index + 1 == trips_.size();
                    void* const to = is_last ? last.data() : run.at(between_[index % 2]);
                    Run own = for_children(run.part(static_cast<i64>(index), std::ssize(trips_)));
                    own.outcome = &outcome;
                    own.is_awaited = copied > 0;
                    plans_[index]->run(trip.bind(from, *layout, filters_[index].get(), to,
                                                 is_last ? last.layout() : trip.result),
                                       own);
                    outcome.transformed = outcome.transformed || (trip.method.recipe.common().transforms &&
                                                                  !trip.method.recipe.common().job.exact);
                    from = to;
                    layout = &trip.result;
                  }
                });
    return {outcome.transformed ? ConvolutionMethod::transform : ConvolutionMethod::direct,
            public_workspace_bytes() + static_cast<std::size_t>(copied + outcome.bytes), outcome.primes,
            outcome.saturated};
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override {
    i64 bytes = i64{sizeof(*this)} + std::ssize(trips_) * i64{sizeof(Trip)};
    for (const Buffer<void>& weights : weights_) bytes += 2 * bytes_of(weights.layout());
    const std::scoped_lock lock(mutex_);
    return bytes + (whole_ ? static_cast<i64>(whole_->table_bytes()) : 0);
  }

  /// Returns false if the trips, and the arrays between them, do not fit the limit.
  bool plan_trips() {
    std::vector<Trip> trips;
    std::array<i64, 2> bytes{};
    try {
      for (i64 taken = 0, before = -1; before < taken;) {
        before = taken;
        const i64 left =
            limit_ < convolve_planner::no_limit ? limit_ - taken - 3 * workspace_alignment : limit_;
        if (left <= 0) return false;
        trips = convolve_planner::plan_trips(problem_, factors_, left, backend.machine());
        bytes = {};
        for (std::size_t index = 0; index + 1 < trips.size(); ++index)
          bytes[index % 2] = std::max(bytes[index % 2], bytes_of(trips[index].result));
        if (limit_ < convolve_planner::no_limit) taken = bytes[0] + bytes[1];
      }
    } catch (const NoPlanFits&) {
      return false;
    }
    trips_ = std::move(trips);
    between_ = {reserve(bytes[0]), reserve(bytes[1])};
    for (const Trip& trip : trips_) {
      plans_.push_back(adopt(prepare_method(backend, trip.method.recipe)));
      const View<const void>& weights = factors_[trip.factor].weights;
      filters_.push_back(trip.filter ? allocate_shared(backend, bytes_of(weights.layout())) : nullptr);
      if (trip.filter)
        backend.transfer(weights.data(), filters_.back().get(), bytes_of(weights.layout()),
                         backend.planning_stream());
    }
    return true;
  }

  /// The convolution with the factors' outer product. Only that can interpolate, or keep within any limit.
  [[nodiscard]] const Convolver& whole() const {
    const std::scoped_lock lock(mutex_);
    if (whole_) return *whole_;
    const Type type = problem_.b.type();
    const Type product = math::is_integer(type) ? Type::int64 : type;
    if (bytes_of(Layout(product, problem_.b.shape())) > limit_) {
      fail_to_fit("max_memory is ", limit_,
                  " bytes, which holds neither the sums between the factors nor their outer product");
    }
    Buffer<void> kernel(Device(), product, Extents(std::vector<i64>(problem_.a.rank(), 1)));
    math::is_integer(type) ? void(*static_cast<i64*>(kernel.data()) = 1)
                           : math::write_cell(static_cast<char*>(kernel.data()), product, {1, 0}, false);
    for (const Factor& factor : factors_) {
      kernel = convolve<void>(
          kernel, factor.weights,
          {.axes = {static_cast<i64>(factor.axis)}, .dtype = product, .method = ConvolutionMethod::direct});
    }
    ConvolutionOptions options = problem_.options;
    options.correlate = false;
    options.dtype = result.type();
    return whole_.emplace(device, problem_.a, kernel, options);
  }

  ConvolutionProblem problem_;
  i64 limit_;
  std::vector<Buffer<void>> weights_;
  std::vector<Factor> factors_;
  std::vector<Trip> trips_;
  /// For each trip: its plan, and its filter on the device if it is an ordinary one.
  std::vector<const MethodPlan*> plans_;
  std::vector<std::shared_ptr<std::byte>> filters_;
  std::array<Region, 2> between_;
  mutable std::mutex mutex_;
  mutable std::optional<Convolver> whole_;
};

SeparableConvolver::SeparableConvolver(const Device& device, const Layout& a,
                                       std::span<const View<const void>> factors,
                                       const ConvolutionOptions& options, Stream stream)
    : state_(std::make_shared<const detail::Separable>(device, problem_of(a, factors, options), factors,
                                                       stream)) {}

const Layout& SeparableConvolver::result_layout() const noexcept { return state_->result; }
std::size_t SeparableConvolver::workspace_bytes() const noexcept { return state_->all_workspace_bytes(); }
std::size_t SeparableConvolver::table_bytes() const noexcept { return state_->table_bytes(); }
std::string SeparableConvolver::describe() const { return state_->description(); }

Report SeparableConvolver::run(const View<const void>& a, const View<void>& out,
                               const RunOptions& options) const {
  return state_->run(a, out, options);
}

}  // namespace papilio
