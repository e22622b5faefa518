// Runs a method that suits only some values, and another where it must.
#include "convolve/attempt.hpp"

#include <mutex>

#include "convolve/methods.hpp"
#include "convolve/no_plan.hpp"

namespace papilio {
namespace {

class TwoChoices final : public MethodPlan {
 public:
  TwoChoices(const detail::Backend& backend, const recipe::Request& request,
             std::unique_ptr<AttemptPlan> first)
      : backend_(backend), request_(request), first_(std::move(first)) {
    if (!request.job.exact) reserve(first_->workspace_bytes());
  }

  void run(const math::Convolution& job, const Run& run) const override {
    if (!job.exact) return static_cast<void>(first_->attempt(job, run));
    bool is_done = false;
    with_memory(*first_, run, [&](const Run& own) { is_done = first_->attempt(job, own); });
    if (is_done) return;
    const MethodPlan& second = second_choice();
    with_memory(second, run, [&](Run own) {
      own.progress = own.progress.part(1, 1, 0);
      second.run(job, own);
    });
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return first_->table_bytes() + (second_ ? second_->table_bytes() : 0);
  }

  /// An exact run is given no workspace.
  void with_memory(const PlanBase& plan, Run run, const auto& work) const {
    std::optional<detail::Borrowed> memory;
    if (plan.workspace_bytes() > 0)
      run.workspace = memory.emplace(backend_, plan.workspace_bytes(), run.stream).data();
    const i64 before = std::exchange(run.outcome->bytes, 0);
    work(run);
    run.outcome->bytes = std::max(before, run.outcome->bytes + plan.workspace_bytes());
  }

  [[nodiscard]] const MethodPlan& second_choice() const {
    const std::scoped_lock lock(mutex_);
    if (second_) return *second_;
    recipe::Request request = request_;
    request.may_attempt = false;
    std::optional<convolve_planner::Candidate> best = convolve_planner::choose(request, backend_.machine());
    request.transforms = convolve_planner::has_transform(request.job);
    std::optional<convolve_planner::Candidate> tiles = convolve_planner::choose(request, backend_.machine());
    if (tiles && (!best || tiles->time < best->time)) best = std::move(tiles);
    if (!best) detail::fail_to_fit("max_memory is too small for the sums that these values need");
    return *(second_ = prepare_method(backend_, best->recipe));
  }

  const detail::Backend& backend_;
  recipe::Request request_;
  std::unique_ptr<const AttemptPlan> first_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const MethodPlan> second_;
};

}  // namespace

std::unique_ptr<MethodPlan> with_second_choice(const detail::Backend& backend, const recipe::Request& request,
                                               std::unique_ptr<AttemptPlan> first) {
  return std::make_unique<TwoChoices>(backend, request, std::move(first));
}

}  // namespace papilio
